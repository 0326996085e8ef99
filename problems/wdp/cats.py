"""The files of CATS, the Combinatorial Auction Test Suite."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from problems.diagnostics import Warn, check_item_count, create_error_at, quote_token_at
from problems.sparse import Rows
from problems.wdp.auction import Auction
from problems.wdp.limits import MAX_QUANTITY
from problems.wdp.names import compact_numbers, find_bid
from problems.wdp.parsed_auction import ParsedAuction
from problems.wdp.scanner import BLANKS, create_truncation_error, scan_bids

_BLANKS = re.compile(BLANKS)
_COUNT = re.compile(rb"(goods|bids|dummy)\s++(\d{1,18})(?![^\s%])" + BLANKS, re.IGNORECASE)
# Two counts, since a spreadsheet's title may be "Bids 2026".
_FIRST_COUNT = re.compile(rb"(?<![^\r\n])[ \t]*+(?=(?:goods|bids|dummy)\s++\d++" + BLANKS + rb"(?:goods|bids|dummy)\s)")
_MAXIMUMS = re.compile(rb"maximums?" + BLANKS + rb"([^%\r\n]*+)", re.IGNORECASE)
_BID_END = re.compile(rb"\d\s*+#[ \t]*+[\r\n]")
_MAX_TITLE_BYTES = 1 << 12


def is_cats(data: bytes) -> bool:
    return _find_header(data)[1] is not None


def read_cats(data: bytes, ignore_header: bool, is_reverse: bool, warn: Warn) -> ParsedAuction:
    counts, start = _read_header(data, warn)
    maximums, start = _read_maximums(data, start, counts)
    scan = scan_bids(data, start, is_cats=True)
    parsed, declared_bids = scan.parsed, counts[b"bids"]
    bid_count = len(parsed.ids)
    # A bid may span lines, but if bids are missing too, a missing '#' has more likely merged two.
    if bid_count < declared_bids and scan.first_multiline_bid >= 0:
        cause = f"the line does not end with '#', and the file has only {bid_count:,} of {declared_bids:,} bids"
        raise parsed.create_error(scan.first_multiline_bid, f"{cause}: end each bid with '#', or correct the header")
    # Without a final newline, the last bid may be truncated even if the bid count matches.
    is_truncated = bid_count < declared_bids or not data.rstrip(b" \t\x1a").endswith((b"\n", b"\r"))
    if scan.is_unterminated and is_truncated and not ignore_header:
        raise create_truncation_error(data, declared_bids, bid_count)
    if scan.is_unterminated:
        warn("the last bid does not end with '#'")
    check_item_count(declared_bids, bid_count, "bids", ignore_header, warn)
    if maximums is not None:
        parsed = _split_quantities(parsed)
    total = counts[b"goods"] + counts.get(b"dummy", 0)
    if (max_good := int(parsed.goods[-1]) if parsed.goods else -1) >= total:
        warn(f"the header declares {total:,} goods and dummies, numbered from 0, but the file uses good {max_good}")
    # Goods past the declared count are dummies, unless the header has "dummy 0": some files count from 1.
    end = len(parsed.goods) if counts.get(b"dummy") == 0 else bisect_left(parsed.goods, counts[b"goods"], key=int)
    real_goods = slice(bisect_left(parsed.goods, 0, key=int), end)
    limits = {str(good): limit for good, limit in enumerate(maximums or ())}
    if is_reverse and maximums is None and end - real_goods.start < counts[b"goods"]:
        offered = set(parsed.goods[real_goods])
        first_good = int(max_good == counts[b"goods"] and counts.get(b"dummy") == 0)
        limits = {str(next(good for good in count(first_good) if good not in offered)): 1}  # one proves infeasibility
    return replace(parsed, real_goods=real_goods, limits=limits)


def write_cats(auction: Auction) -> bytes:
    """The auction with the ids 0 to n-1. CATS has no reserves, so a bid that is below them gets the price 0."""
    names = [f"{good}\t" for good in range(auction.good_count)]
    goods = [names[good] for good in auction.bundles.items.tolist()]
    lines = [f"goods {auction.good_count}\nbids {len(auction.prices)}\ndummy 0\n\n"]
    for bid, (start, end) in enumerate(pairwise(auction.bundles.offsets.tolist())):
        price = auction.prices[bid] if auction.eligible[bid] else min(auction.prices[bid], 0)
        lines.append(f"{bid}\t{auction.format_amount(price)}\t{''.join(goods[start:end])}#\n")
    return "".join(lines).encode()


def _find_header(data: bytes) -> tuple[int, int | None]:
    """The offsets of the end of the leading comments and of the counts, which may follow a title."""
    comments = _BLANKS.match(data)
    assert comments is not None
    start = comments.end()
    header = _FIRST_COUNT.search(data[start : start + _MAX_TITLE_BYTES].lower())
    return start, start + header.end() if header else None


def _read_header(data: bytes, warn: Warn) -> tuple[dict[bytes, int], int]:
    """The declared counts by name, and the offset of the first bid."""
    start, position = _find_header(data)
    assert position is not None
    if early_bid := _BID_END.search(data, start, position):
        raise create_error_at(data, early_bid.start(), "a bid precedes the header")
    if start < position:
        warn("the text above the header was skipped")
    counts: dict[bytes, int] = {}
    while (match := _COUNT.match(data, position)) and match[1].lower() not in counts:
        counts[match[1].lower()] = int(match[2])
        position = match.end()
    for name in (b"goods", b"bids"):
        if name not in counts:
            cause = f"expected '{name.decode()}' and an integer, found {quote_token_at(data, position)}"
            raise create_error_at(data, position, cause)
    return counts, position


def _read_maximums(data: bytes, start: int, counts: dict[bytes, int]) -> tuple[list[int] | None, int]:
    """The units of each real good in a multi-unit file, and the offset of the first bid."""
    if not (match := _MAXIMUMS.match(data, start)):
        return None, start
    tokens, good_count = match[1].split(), counts[b"goods"]
    if not all(token.isdigit() and len(token) <= 18 and int(token) <= MAX_QUANTITY for token in tokens):
        raise create_error_at(data, match.start(1), f"'maximums' must be integers from 0 to {MAX_QUANTITY:,}")
    maximums = list(map(int, tokens))
    if len(maximums) not in (good_count, good_count + counts.get(b"dummy", 0)) or set(maximums[good_count:]) - {1}:
        cause = f"expected one line of {good_count:,} 'maximums', one for each good, and at most a 1 for each dummy"
        raise create_error_at(data, match.start(1), cause)
    return maximums[:good_count], match.end()


def _split_quantities(parsed: ParsedAuction) -> ParsedAuction:
    """The scanner reads a multi-unit bid's pairs of a good and its quantity as goods."""
    numbers, offsets = np.array(parsed.goods, np.int64)[parsed.bundles.items], parsed.bundles.offsets
    if (is_odd := offsets[1:] % 2 == 1).any():
        raise parsed.create_error(int(is_odd.argmax()), "in a multi-unit file, each good needs a quantity after it")
    quantities = numbers[1::2].copy()
    if (is_invalid := (quantities < 1) | (quantities > MAX_QUANTITY)).any():
        bid = find_bid(parsed.bundles, 2 * int(is_invalid.argmax()))
        raise parsed.create_error(
            bid, f"in a multi-unit file, each good needs a quantity from 1 to {MAX_QUANTITY:,} after it"
        )
    items, goods = compact_numbers(numbers[::2])
    return replace(
        parsed, bundles=Rows(offsets // 2, items.astype(np.uint32)), goods=goods.tolist(), quantities=quantities
    )
