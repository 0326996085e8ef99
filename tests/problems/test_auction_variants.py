"""Reading quantities, supplies, demands, reserves and starts."""

import json

import pytest

from problems.errors import ErrorCode, InputError
from problems.wdp.reader import read_auction

MATRIX = "Bidder,Price,R1,R2\nA,10,2,1\nB,9,3,0\nC,8,,x\n"
BIDS = [
    {"bidder": "A", "price": 10, "goods": {"R1": 2, "R2": 1}},
    {"bidder": "B", "price": 9, "goods": {"R2": 0, "R1": 3}},
    {"bidder": "C", "price": 8, "goods": ["R2"]},
]
CATS = "goods 2\nbids 3\nmaximums 4 2\n0 10 1 1 0 2 #\n1 9 0 3 #\n2 8 1 1 #\n"


def read_text(text, warnings=None, **options):
    return read_auction(text.encode(), options, ([] if warnings is None else warnings).append)


def encode_json(**fields):
    return json.dumps({"bids": BIDS, **fields})


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        (encode_json(supply={"R2": 2, "R1": 4}), "forward"),
        (encode_json(demand={"R1": 4, "R2": 2}), "reverse"),
        (MATRIX + "Total available,,4,2\n", "forward"),
        (MATRIX + "Total,27,5,2\nSupply (units),,4.0,2\n", "forward"),
        (MATRIX.replace("Bidder,Price", "Carrier,Cost (USD)") + "Total demand,,4,2\n", "reverse"),
        (CATS, "forward"),
        (CATS.replace("maximums ", "MAXIMUMS\n"), "reverse"),
    ],
)
def test_every_format_gives_the_same_rows(text, direction):
    auction = read_text(text, direction=direction)
    assert (auction.prices, auction.is_reverse) == ([10, 9, 8], direction == "reverse")
    assert auction.bundles.items.tolist() == [0, 1, 0, 1]
    assert (auction.quantities.tolist(), auction.good_limits.tolist()) == ([2, 1, 3, 1], [4, 2])


@pytest.mark.parametrize(
    ("rows", "direction", "expected"),
    [
        ("Supply,,4,2\nReserve,,3.10,\n", "forward", [True, False, True]),
        ("Supply,,2,2\n", "forward", [True, False, True]),
        ("Demand,,4,2\nReserve price,,3,3.50\n", "reverse", [False, True, False]),
        ("Demand,,4,2\nReserve,,2,\n", "reverse", [True, False, True]),
    ],
)
def test_reserves_are_per_unit_and_a_bid_must_fit_the_supply(rows, direction, expected):
    assert read_text(MATRIX + rows, direction=direction).eligible.tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        'Bid ID,Carrier,Lanes,Cost (USD)\nT1,Alder,CHI-DAL,"$1,000.00"\n',
        "bidder,cost,goods\nA,1,x\n",
        "Vendor,price,goods\nA,1,x\n",
        "Freight tender 2026\nbidder,price,goods\nA,1,x\n",
        MATRIX + "Demand,,1,1\n",
        encode_json(demand={}),
    ],
)
def test_a_tender_needs_a_direction(text):
    with pytest.raises(InputError, match="direction=reverse") as caught:
        read_text(text)
    assert (caught.value.code, caught.value.option) == (ErrorCode.OPTION_REQUIRED, "direction")
    assert read_text(text, direction="reverse").is_reverse


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (MATRIX, {}, "line 2: .*need a row of supplies"),
        (MATRIX + "Supply,,4,\n", {}, "line 5: expected the units of 'R2'"),
        (MATRIX + "Supply,,4,1.000\n", {}, "line 5: expected the units of 'R2'"),
        (MATRIX.replace("x", "1.000") + "Supply,,4,2\n", {}, "line 4: .*without separators"),
        (MATRIX + "Supply,,4,2\nCapacity,,4,3\n", {}, "line 6: an earlier row"),
        (MATRIX + "Acme Supply,,4,2\n", {}, "line 5: .*may give supplies"),
        (MATRIX + "Total units,,5,2\n", {}, "line 5: .*may give supplies"),
        (MATRIX + "Supply,,4,2\n", {"direction": "reverse"}, "labeled 'Demand'"),
        (MATRIX.replace("Price", "Rate") + "Demand,,4,2\n", {"direction": "reverse"}, "may be per unit"),
        ("Demand,,4,2\n" + MATRIX, {"direction": "reverse"}, "line 1: .*above the header"),
        (encode_json(supply={"r1": 4}), {}, "differ only in letter case"),
        (encode_json(supply={"R1": -1}), {}, "supply"),
        (encode_json(supply={}), {"direction": "reverse"}, "in place of 'supply'"),
        (encode_json(max_winners=2), {"max_winners": 1}, "1 in the request, but 2 in the JSON"),
        (encode_json().replace('"R2": 1', '"R1": 1'), {}, "'R1' occurs twice"),
        (encode_json(), {"gap": 0.1, "payments": "vcg"}, "cannot be combined"),
        (CATS, {"payments": "vcg"}, "names no bidder"),
        (CATS.replace("9 0 3", "9 0"), {}, "line 5: .*needs a quantity"),
        (CATS.replace("4 2", "4"), {}, "line 3: .*one for each good"),
    ],
)
def test_an_ambiguous_or_contradictory_auction_is_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text, **options)


@pytest.mark.parametrize(
    ("text", "good"),
    [
        (encode_json(demand={"R3": 1, "R4": 0}), "R3"),
        ("Carrier,Cost,R1,R3\nA,1,1,0\n", "R3"),
        ("goods 3\nbids 1\n0 1 0 2 #\n", "1"),
    ],
)
def test_a_good_in_no_bid_keeps_its_demand(text, good):
    assert read_text(text, direction="reverse").unoffered_goods == [good]


def test_an_infeasible_start_is_repaired_or_dropped():
    warnings = []
    assert read_text(encode_json(supply={"R1": 4, "R2": 2}, start=[0, "1", 2, 7]), warnings).start.tolist() == [0, 2]
    assert read_text(encode_json(direction="reverse", start=[1]), warnings).start is None
    assert [warning[:17] for warning in warnings] == ["ids in start that", "1 of the 3 bids i", "start was ignored"]
