import json
from pathlib import Path

import pytest

from problems.errors import InputError
from problems.sparse import get_row_sizes
from problems.wdp.reader import read_auction


def build_bid(price=1, goods="x", **fields):
    return {"price": price, "goods": list(goods), **fields}


def encode_auction(*bids, **fields):
    return json.dumps({"bids": bids, **fields}).encode()


def ignore_warning(warning):
    pass


def test_numbers_are_read_exactly():
    data = b'{"bids": [{"price": 0.1000000000000000000000000000001, "goods": []}, {"price": "2e1", "goods": []}]}'
    auction = read_auction(data, {}, ignore_warning)
    assert (auction.prices, auction.decimals) == ([10**30 + 1, 20 * 10**31], 31)


def test_ids_keep_their_type_and_default_to_positions():
    assert read_auction(encode_auction(build_bid(id="a:b"), build_bid(id=7), build_bid()), {}, ignore_warning).ids == [
        "a:b",
        7,
        2,
    ]


def test_a_number_and_its_text_are_one_good():
    assert (
        read_auction(encode_auction(build_bid(goods=[7]), build_bid(goods=["7"])), {}, ignore_warning).good_count == 1
    )


def test_names_may_contain_json_delimiters():
    names = ['a"', "b\\", "[c, d]", "urn:lot:{1}", 'a longer name, with "quotes" and \\ and é']
    data = encode_auction(build_bid(goods=names, id=None), build_bid(goods=names[::-1], bidder=None)).replace(
        b"\\u00e9", "é".encode(), 1
    )
    auction = read_auction(data, {"literal_names": True}, ignore_warning)
    assert (auction.good_names, auction.ids, auction.bundles.items.tolist()) == (names, [0, 1], [0, 1, 2, 3, 4] * 2)


@pytest.mark.parametrize(
    ("bidding", "sizes", "items"), [("or", [1, 0, 1, 1, 1], [0, 1, 0, 1]), ("xor", [2, 1, 1, 1, 1], [0, 2, 2, 1, 0, 1])]
)
def test_only_xor_bidders_with_several_bids_get_a_dummy(bidding, sizes, items):
    data = encode_auction(
        build_bid(bidder="A"),
        build_bid(goods="", bidder="A"),
        build_bid(goods="y", bidder="B"),
        build_bid(),
        build_bid(goods="y"),
    )
    auction = read_auction(data, {"bidding": bidding}, ignore_warning)
    assert (get_row_sizes(auction.bundles).tolist(), auction.bundles.items.tolist()) == (sizes, items)
    assert auction.good_count == max(items) + 1


def test_a_bid_must_cover_the_sum_of_its_reserves():
    bids = (
        build_bid("0.3", "xy"),
        build_bid(1, ""),
        build_bid("0.29", "xy"),
        build_bid("0.01", "z"),
        build_bid("0.10"),
        build_bid(1, ""),
    )
    warnings = []
    auction = read_auction(encode_auction(*bids, reserves={"x": 0.1001, "y": "0.1999", "w": 1}), {}, warnings.append)
    assert auction.eligible.tolist() == [True, True, False, True, False, True]
    assert auction.decimals == 2
    assert "nobody bids on: 1, the first for 'w'" in warnings[0]
    assert "reserves: 2 of 6" in warnings[1]


@pytest.mark.parametrize("bids", [[], [build_bid(goods="")]])
def test_reserves_for_unused_goods_exclude_no_bid(bids):
    auction = read_auction(encode_auction(*bids, reserves={"x": 1}), {}, ignore_warning)
    assert auction.eligible.tolist() == [True] * len(bids)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encode_auction(build_bid(bidder="A"), build_bid(bidder="A")), "'A' has 2 bids: set bidding=xor"),
        (encode_auction(build_bid(bidder="Acme"), build_bid(bidder="ACME")), "'Acme' and 'ACME' differ only"),
        (encode_auction(build_bid(), build_bid(goods="X")), r"'x' and 'X' differ only.*bids\[1\]"),
        (encode_auction(build_bid(), reserves={"X": 1}), "reserve for 'X': the goods 'x' and 'X'"),
        (encode_auction(build_bid(), reserves={"x": -1}), "'x': a reserve price cannot be negative"),
        (encode_auction(build_bid(), reserves={"x": "free"}), "reserve for 'x': expected a price"),
        (encode_auction(build_bid(id="a"), build_bid(id="a")), r"'a' is repeated.*bids\[1\]"),
        (encode_auction(build_bid(goods="xyx")), "'x' is twice"),
        (encode_auction(build_bid(goods=[""])), "empty name"),
        *[
            (encode_auction(build_bid(), build_bid(goods=[1, good])), r"bids\[1\].goods\[1\]")
            for good in [1.5, None, ["x"], {"x": 1}]
        ],
        (b'{"bids": [{"price": 1, "goods": "x"}]}', r"Expected `object . array`.*bids\[0\].goods"),
        (encode_auction(build_bid(quantity=2)), "unknown field `quantity`"),
        (encode_auction(build_bid(), minimise=True), "unknown field `minimise`"),
        *[
            (encode_auction(build_bid(price)), r"expected a price.*bids\[0\]")
            for price in ["NaN", "", "1,5", None, True, [1]]
        ],
        (b'{"bids": [], "reserves": {"x": 1, "x": 2}}', "'x' occurs twice"),
        (b'{"bids": [{"price": 1, "goods": [], "price": 2}]}', "'price' occurs twice"),
        (b'{"bids": [{"price": 1, "goods": []}], "bids": []}', "'bids' occurs twice"),
    ],
)
def test_invalid_auctions_are_rejected(data, cause):
    with pytest.raises(InputError, match=cause):
        read_auction(data, {}, ignore_warning)


@pytest.mark.parametrize("options", [{"bidding": "and"}, {"ties": "first"}, {"decimal": "comma"}])
def test_invalid_options_are_rejected(options):
    with pytest.raises(InputError, match="the option"):
        read_auction(encode_auction(build_bid()), options, ignore_warning)


@pytest.mark.parametrize("suffix", ["txt", "csv", "json"])
def test_the_example_files_contain_the_same_auction(suffix):
    path = Path(__file__).parents[2] / "examples" / f"auction.{suffix}"
    auction = read_auction(path.read_bytes(), {"bidding": "xor"}, ignore_warning)
    assert auction.prices == [125050, 90000, 70025, 148000, 41075, 132000]
    assert auction.bundles.items.tolist() == [0, 1, 4, 2, 4, 0, 1, 2, 3, 2, 3]
    assert auction.eligible.all()
