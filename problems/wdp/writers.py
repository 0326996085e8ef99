"""Auction writers. Each format encodes XOR with dummy goods, so that reading needs no option."""

from collections.abc import Iterator

import msgspec

from problems.file_format import FileFormat
from problems.wdp.auction import Auction
from problems.wdp.cats import write_cats


def write_cats_with_dummies(auction: Auction) -> bytes:
    """The header counts real and dummy goods separately, as CATS does."""
    real_count = _count_real_goods(auction)
    header = f"goods {real_count}\nbids {len(auction.prices)}\ndummy {auction.good_count - real_count}\n\n"
    return header.encode() + _write_bid_lines(auction)


def write_json(auction: Auction) -> bytes:
    bids = [{"id": bid, "price": price, "goods": goods} for bid, price, goods in _iter_named_bids(auction)]
    return msgspec.json.encode({"bids": bids}) + b"\n"


def write_csv(auction: Auction) -> bytes:
    rows = (f"{bid},{price},{';'.join(goods)}\n" for bid, price, goods in _iter_named_bids(auction))
    return "".join(["id,price,goods\n", *rows]).encode()


def _iter_named_bids(auction: Auction) -> Iterator[tuple[int, str, list[str]]]:
    """Names have letters, since a spreadsheet program may parse a list of numbers as a date."""
    real_count = _count_real_goods(auction)
    names = [f"g{good}" if good < real_count else f"xor{good - real_count}" for good in range(auction.good_count)]
    for line in _write_bid_lines(auction).decode().splitlines():
        bid, price, *goods, _ = line.split()
        yield int(bid), price, [names[int(good)] for good in goods]


def _write_bid_lines(auction: Auction) -> bytes:
    return write_cats(auction).partition(b"\n\n")[2]


def _count_real_goods(auction: Auction) -> int:
    """The number of goods before the trailing dummy goods."""
    return auction.good_count if auction.good_names is None else auction.first_real_good + len(auction.good_names)


FORMATS = {
    "cats": FileFormat(".txt", write_cats_with_dummies),
    "json": FileFormat(".json", write_json),
    "csv": FileFormat(".csv", write_csv),
}
