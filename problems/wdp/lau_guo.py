"""The files of the Lau-Guo benchmark: a line of two sizes, then a line for each bid with its price and goods."""

import re

from problems.diagnostics import Warn, check_item_count
from problems.wdp.parsed_auction import ParsedAuction
from problems.wdp.scanner import BLANKS, create_truncation_error, scan_bids

_SIZES = re.compile(BLANKS + rb"(\d{1,18})[ \t]++(\d{1,18})[ \t]*+(?![^\r\n%])")


def is_lau_guo(data: bytes) -> bool:
    """Only for a file known to be an auction: many other formats open with two numbers."""
    return _SIZES.match(data) is not None


def read_lau_guo(data: bytes, ignore_header: bool, warn: Warn) -> ParsedAuction:
    header = _SIZES.match(data)
    assert header is not None
    scan = scan_bids(data, header.end(), is_cats=False)
    smaller, larger = sorted(map(int, header.groups()))
    bid_count, goods = len(scan.parsed.ids), scan.parsed.goods
    # The format does not fix the order of the sizes. The bid count is the smaller only if the goods need the larger.
    max_good = int(goods[-1]) if goods else 0
    needs_larger = bid_count <= smaller and (len(goods) > smaller or smaller < max_good <= larger)
    declared_goods, declared_bids = (larger, smaller) if needs_larger else (smaller, larger)
    if scan.is_unterminated and bid_count < declared_bids and not ignore_header:
        raise create_truncation_error(data, declared_bids, bid_count)
    check_item_count(declared_bids, bid_count, "bids", ignore_header, warn)
    if len(goods) > declared_goods:
        warn(f"the header declares {declared_goods:,} goods, but the file has {len(goods):,}")
    return scan.parsed
