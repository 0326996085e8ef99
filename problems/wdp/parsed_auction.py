"""A parser's output, and the format-independent validation that converts it to an `Auction`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from problems.diagnostics import Warn, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.kernels import Bools, Int64s
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, transpose_rows
from problems.wdp.auction import Auction
from problems.wdp.goods import GoodTable, sum_by_bid
from problems.wdp.names import (
    QUANTITY_HINT,
    Name,
    check_confusables,
    check_control_characters,
    find_bid,
    normalize_name,
)
from problems.wdp.prices import ErrorFactory, read_prices, remap_errors
from problems.wdp.start import read_start


@dataclass(frozen=True, eq=False)
class ParsedAuction:
    ids: Sequence[Name]
    prices: Sequence[str]  # as written, with a decimal point
    bundles: Rows  # indices into `goods`, in any order
    goods: Sequence[Name]  # only those that occur in a bundle
    create_error: ErrorFactory  # by bid index
    bidders: Sequence[str | None] = ()  # one per bid, or empty
    reserves: Mapping[str, str] = field(default_factory=dict)
    real_goods: slice | None = None  # the part of `goods` that is for sale, if the file has dummies of its own
    quantities: Int64s | None = None  # positive, and parallel to `bundles.items`
    limits: Mapping[str, int] = field(default_factory=dict)  # supplies or demands, by the name of the good
    options: Mapping[str, Any] = field(default_factory=dict)  # those of the request, if the body adds to them
    start: Sequence[Name] | None = None


def build_auction(parsed: ParsedAuction, options: Mapping[str, Any], warn: Warn) -> Auction:
    def warn_about(bids: Bools, description: str) -> None:
        if count := np.count_nonzero(bids):
            first = quote_excerpt(str(parsed.ids[int(bids.argmax())]))
            warn(f"{description}: {count:,} of {bids.size:,}, the first with the id {first}")

    options = parsed.options or options
    literal_names, is_reverse = bool(options.get("literal_names")), options.get("direction") == "reverse"
    prices, decimals = read_prices(parsed.prices, parsed.create_error)
    _check_unique_ids(parsed)
    parsed, table = _sort_bundles(parsed), GoodTable(parsed.goods, literal_names, warn)
    limits, unused = (
        table.read_limits(parsed.limits, "demand" if is_reverse else "supply") if parsed.limits else (None, [])
    )
    positive = np.array([price > 0 for price in prices], np.bool_)
    eligible = positive | is_reverse
    if not prices:
        warn("the auction has no bids")
    outcome = "can win, although" if is_reverse else "cannot win, as"
    warn_about(~positive, f"bids that {outcome} their price is zero or negative")
    reserve_totals: Sequence[Fraction | None] = ()
    if parsed.reserves:
        meets_reserves, reserve_totals = _apply_reserves(parsed, table, prices, decimals, options)
        side = "above" if is_reverse else "below"
        warn_about(eligible & ~meets_reserves, f"bids that cannot win, as their price is {side} their goods' reserves")
        eligible &= meets_reserves
    if not is_reverse and (limits is not None or parsed.quantities is not None):
        supplies = 1 if limits is None else limits[parsed.bundles.items]
        fits = sum_by_bid(parsed.bundles, _get_quantities(parsed) > supplies) == 0
        warn_about(eligible & ~fits, "bids that cannot win, as they exceed a supply, which is 1 by default")
        eligible &= fits
    warn_about(get_row_sizes(parsed.bundles) == 0, "bids for no goods, which can win beside any other bidder's")
    dummies = _assign_xor_dummies(parsed, options, warn)
    bundles, good_count = _append_dummies(parsed.bundles, len(parsed.goods), dummies)
    quantities = None
    if parsed.quantities is not None and parsed.quantities.max(initial=1) > 1:
        quantities = np.ones(bundles.items.size, np.int64)
        quantities[bundles.items < len(parsed.goods)] = parsed.quantities
    auction = Auction(
        parsed.ids,
        prices,
        decimals,
        bundles,
        good_count,
        eligible,
        canonical_ties=options.get("ties") == "canonical",
        good_names=parsed.goods[parsed.real_goods] if parsed.real_goods else parsed.goods,
        first_real_good=parsed.real_goods.start if parsed.real_goods else 0,
        bidders=_intern_names(parsed.bidders),
        bidding=options.get("bidding"),
        quantities=quantities,
        good_limits=None
        if limits is None or (limits == 1).all()
        else np.pad(limits, (0, good_count - limits.size), constant_values=1),
        is_reverse=is_reverse,
        unoffered_goods=unused if is_reverse else (),
        max_winners=options.get("max_winners"),
        gap=Fraction(str(options.get("gap", 0))),
        payment_rule=options.get("payments"),
        reserve_totals=reserve_totals,
    )
    return auction if parsed.start is None else replace(auction, start=read_start(auction, parsed.start, warn))


def _get_quantities(parsed: ParsedAuction) -> Int64s:
    return np.ones(parsed.bundles.items.size, np.int64) if parsed.quantities is None else parsed.quantities


def _intern_names(bidders: Sequence[str | None]) -> list[str | None]:
    """`bidders` with one string object per distinct name, or empty if no bid names a bidder."""
    if not any(bidders):
        return []
    interned: dict[str | None, str | None] = {"": None}
    return list(map(interned.setdefault, bidders, bidders))


def _is_ascii(names: Iterable[Name | None]) -> bool:
    return "".join([name for name in names if type(name) is str]).isascii()


def _check_unique_ids(parsed: ParsedAuction) -> None:
    ids = parsed.ids
    if not _is_ascii(ids):
        ids = [normalize_name(name) if isinstance(name, str) else name for name in ids]
    if len(set(ids)) < len(ids):
        first: dict[Name, int] = {}
        for bid, name in enumerate(ids):
            if first.setdefault(name, bid) != bid:
                raise parsed.create_error(
                    bid, f"the bid id {quote_excerpt(str(name))} is repeated: give each bid a unique id"
                )


def _sort_bundles(parsed: ParsedAuction) -> ParsedAuction:
    bundles, quantities = parsed.bundles, parsed.quantities
    if _compare_adjacent(bundles, np.greater_equal).any():
        if quantities is not None:
            quantities = quantities[
                np.lexsort((bundles.items, np.repeat(np.arange(len(parsed.ids)), get_row_sizes(bundles))))
            ]
        bundles = transpose_rows(transpose_rows(bundles, len(parsed.goods)), len(parsed.ids))
        if (repeats := _compare_adjacent(bundles, np.equal)).any():
            position = int(repeats.argmax())
            good = quote_excerpt(str(parsed.goods[bundles.items[position]]))
            cause = f"the good {good} is twice in one bid: {QUANTITY_HINT}"
            raise parsed.create_error(find_bid(bundles, position), cause)
    return replace(parsed, bundles=bundles, quantities=quantities)


def _compare_adjacent(bundles: Rows, compare: Callable[..., Bools]) -> Bools:
    """`compare(previous, item)` for each item; False for the first item of a bundle."""
    results = np.zeros(bundles.items.size + 1, np.bool_)
    compare(bundles.items[:-1], bundles.items[1:], out=results[1:-1])
    results[bundles.offsets] = False
    return results


def _apply_reserves(
    parsed: ParsedAuction, table: GoodTable, prices: list[int], decimals: int, options: Mapping[str, Any]
) -> tuple[Bools, list[Fraction | None]]:
    """By bid: whether it meets its goods' reserves, and their total if payments need it. None is no limit."""
    reserves, reserve_decimals = table.read_reserves(parsed.reserves)
    bundles, unit = parsed.bundles, 10**reserve_decimals
    # Python integers, with both sides scaled to a common unit, keep the comparison exact.
    amounts = np.array([(reserve or 0) * 10**decimals for reserve in reserves], object)[bundles.items]
    totals = sum_by_bid(bundles, amounts if parsed.quantities is None else amounts * parsed.quantities)
    scaled_prices, is_unlimited = np.array(prices, object) * unit, np.zeros(len(prices), np.bool_)
    if options.get("direction") == "reverse":
        is_unlimited = (
            sum_by_bid(bundles, np.array([reserve is None for reserve in reserves], np.bool_)[bundles.items]) > 0
        )
        meets_reserves = is_unlimited | (scaled_prices <= totals)
    else:
        meets_reserves = scaled_prices >= totals
    pairs = zip(totals, is_unlimited, strict=True) if options.get("payments") else ()
    return meets_reserves, [None if unlimited else Fraction(total, unit) for total, unlimited in pairs]


def _assign_xor_dummies(parsed: ParsedAuction, options: Mapping[str, Any], warn: Warn) -> list[int]:
    """For each bid, the index of its bidder's dummy good, or -1. Empty if no dummy good is needed."""
    bidders, bidding, literal_names = parsed.bidders, options.get("bidding"), bool(options.get("literal_names"))
    bidder_option = next((name for name in ("max_winners", "payments") if name in options), None)
    if bidder_option and parsed.ids and not (bidders and all(bidders)):
        bid = next((bid for bid, name in enumerate(bidders) if not name), 0)
        cause = f"the bid names no bidder, which the option {bidder_option} needs"
        raise parsed.create_error(bid, cause, code=ErrorCode.INVALID_OPTION, option=bidder_option)
    counts = Counter(filter(None, bidders))
    if bidding and not counts:
        warn("the option 'bidding' has no effect, as no bid names a bidder")
    if bidding == "or" and not bidder_option:
        return []
    if not _is_ascii(counts):
        bidders = [bidder and normalize_name(bidder) for bidder in bidders]
        counts = Counter(filter(None, bidders))
    names = list(counts)
    create_error = remap_errors(parsed.create_error, lambda index: bidders.index(names[index]))
    if not literal_names:
        check_control_characters(names, create_error)
    check_confusables(names, "bidders", literal_names, create_error)
    xor_bidders = [name for name in names if counts[name] > 1 and bidding != "or"]
    if xor_bidders and bidding is None:
        raise InputError(
            f"the bidder {quote_excerpt(xor_bidders[0])} has {counts[xor_bidders[0]]:,} bids: set "
            "bidding=xor if at most "
            "one of a bidder's bids may win, or bidding=or if any number may",
            code=ErrorCode.OPTION_REQUIRED,
            option="bidding",
        )
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(xor_bidders)}
    return [numbers.get(bidder, -1) for bidder in bidders] if xor_bidders else []


def _append_dummies(bundles: Rows, good_count: int, dummies: list[int]) -> tuple[Rows, int]:
    if not dummies:
        return bundles, good_count
    numbers = np.array(dummies)
    has_dummy = numbers >= 0
    items = np.insert(bundles.items, bundles.offsets[1:][has_dummy].astype(np.int64), good_count + numbers[has_dummy])
    return build_sparse_rows(get_row_sizes(bundles) + has_dummy, items), good_count + int(numbers.max()) + 1
