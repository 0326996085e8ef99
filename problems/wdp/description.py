"""The `solution` of a reply."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from problems.diagnostics import quote_excerpt
from problems.kernels import Int64s
from problems.sparse import get_row_sizes, take_rows
from problems.wdp.answer import AuctionAnswer, Infeasibility
from problems.wdp.auction import Auction
from problems.wdp.names import Name

_MAX_EXTRA_DECIMALS = 6  # of a payment, beyond those of the prices


class WinningBid(msgspec.Struct, omit_defaults=True, gc=False):
    """Four times faster to create than a dict; each improved answer creates one per winner."""

    id: Name
    price: str
    goods: tuple[Name, ...]
    bidder: str | None = None
    quantities: list[int] | None = None


def describe_answer(auction: Auction, answer: AuctionAnswer) -> dict[str, Any]:
    options = {
        "direction": "reverse" if auction.is_reverse else "forward",
        "bidding": auction.bidding,
        "max_winners": auction.max_winners,
    }
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(answer, Infeasibility):
        return _explain_infeasibility(auction) | options
    winners = answer.winners.tolist()
    ids = [auction.ids[winner] for winner in winners]
    prices = [auction.format_amount(auction.prices[winner]) for winner in winners]
    bidders = [auction.bidders[winner] for winner in winners] if auction.bidders else [None] * len(winners)
    bids = list(map(WinningBid, ids, prices, _iter_real_goods(auction, answer.winners), bidders))
    if auction.quantities is not None:
        for bid, winner in zip(bids, winners, strict=True):
            entries = slice(*auction.bundles.offsets[winner : winner + 2])
            indices = auction.bundles.items[entries].astype(np.int64) - auction.first_real_good
            is_real = (indices >= 0) & (indices < len(auction.real_good_names))
            bid.quantities = auction.quantities[entries][is_real].tolist()
    total_key, bound_key = ("cost", "lower_bound") if auction.is_reverse else ("revenue", "upper_bound")
    return {
        "winners": ids,
        total_key: auction.format_amount(auction.sign * answer.revenue),
        bound_key: auction.format_amount(auction.sign * answer.upper_bound),
        "winning_bids": bids,
        **({} if answer.discounts is None else {"payments": _format_payments(auction, winners, answer.discounts)}),
        **options,
    }


def _iter_real_goods(auction: Auction, bids: Int64s) -> Iterator[tuple[Name, ...]]:
    """The uploaded names of each bid's goods, without dummy goods."""
    names, bundles = auction.real_good_names, take_rows(auction.bundles, bids)
    indices = bundles.items.astype(np.int64) - auction.first_real_good
    real = np.flatnonzero((indices >= 0) & (indices < len(names)))
    goods = tuple(map(names.__getitem__, indices[real].tolist()))
    return (goods[start:end] for start, end in pairwise(np.searchsorted(real, bundles.offsets).tolist()))


def _format_payments(auction: Auction, winners: list[int], discounts: Mapping[int, Fraction]) -> dict[str, str]:
    """Discounts are rounded down, which keeps core payments in the core."""
    bids_by_bidder: dict[int, list[int]] = {}
    for winner in winners:
        bids_by_bidder.setdefault(int(auction.bidder_indices[winner]), []).append(winner)
    payments = {}
    for bidder, bids in bids_by_bidder.items():
        discount = discounts[bidder]
        exact_counts = (count for count in range(_MAX_EXTRA_DECIMALS) if 10**count % discount.denominator == 0)
        extra = next(exact_counts, _MAX_EXTRA_DECIMALS)
        units = auction.sum_prices(np.array(bids)) * 10**extra - auction.sign * math.floor(discount * 10**extra)
        payments[str(auction.bidders[bids[0]])] = auction.format_amount(units, extra)
    return payments


def _explain_infeasibility(auction: Auction) -> dict[str, Any]:
    offered, demands = _count_offered_units(auction), auction.get_good_limits()
    if auction.unoffered_goods:
        good, cause = auction.unoffered_goods[0], "no bid offers it"
    elif (uncovered := np.flatnonzero(auction.is_demanded & (offered < demands))).size:
        good = auction.real_good_names[int(uncovered[0]) - auction.first_real_good]
        cause = (
            f"its demand is {demands[uncovered[0]]:,}, and bids that can win offer at most {offered[uncovered[0]]:,}"
        )
    else:
        rules = ["one bid per XOR bidder"] * (not auction.is_demanded.all())
        rules += [f"max_winners={auction.max_winners}"] * (auction.max_winners is not None)
        return {"reason": f"no allocation covers the demand for all goods with {' and '.join(rules)}"}
    return {"reason": f"the good {quote_excerpt(str(good))} cannot be covered: {cause}", "uncovered_good": good}


def _count_offered_units(auction: Auction) -> Int64s:
    """By good, the eligible bids' total quantity, in which only the largest of an XOR bidder's counts."""
    bids = np.repeat(np.arange(len(auction.ids)), get_row_sizes(auction.bundles))
    groups = (
        auction.bidder_indices[bids] if auction.bidding == "xor" and auction.bidders and all(auction.bidders) else bids
    )
    pairs, pair_indices = np.unique(groups * auction.good_count + auction.bundles.items, return_inverse=True)
    largest = np.zeros(pairs.size, np.int64)
    np.maximum.at(largest, pair_indices, auction.get_quantities() * auction.eligible[bids])
    return np.bincount(pairs % max(1, auction.good_count), largest, auction.good_count).astype(np.int64)
