import json

import msgspec
import numpy as np
import pytest

from problems.sparse import build_sparse_rows
from problems.wdp.answer import Allocation
from problems.wdp.auction import Auction
from problems.wdp.description import describe_answer
from problems.wdp.reader import read_auction


def read_text(text, **options):
    return read_auction(text.encode(), options, lambda _: None)


def describe_winning_bids(auction, *winners):
    solution = describe_answer(auction, Allocation(np.array(winners, np.int64), 0, 0, True))
    return json.loads(msgspec.json.encode(solution))["winning_bids"]


def test_json_keeps_its_names_and_numbers():
    bids = [
        {"id": "a", "price": 0.05, "goods": [7, "x"], "bidder": "Acme"},
        {"price": 2, "goods": [], "bidder": "Acme"},
        {"price": "1e30", "goods": ["7", "8"]},
        {"price": 1, "goods": [8, 9], "bidder": ""},
        {"price": 1, "goods": ["y"], "bidder": 0},
    ]
    assert describe_winning_bids(read_text(json.dumps({"bids": bids}), bidding="xor"), *range(5)) == [
        {"id": "a", "price": "0.05", "goods": [7, "x"], "bidder": "Acme"},
        {"id": 1, "price": "2.00", "goods": [], "bidder": "Acme"},
        {"id": 2, "price": f"{10**30}.00", "goods": [7, "8"]},
        {"id": 3, "price": "1.00", "goods": ["8", 9]},
        {"id": 4, "price": "1.00", "goods": ["y"], "bidder": "0"},
    ]


@pytest.mark.parametrize(
    ("text", "bid"),
    [
        ("id,price,goods\na,1,x\nb,2,y;z\n", {"id": "b", "price": "2", "goods": ["y", "z"]}),
        (
            "Bidder;Bid;unsold;n;e\nA;1,5;0;1;0\nA total;1,5;;;\nB;1.200,50 €;;x;x\n",
            {"id": 1, "price": "1200.50", "goods": ["n", "e"], "bidder": "B"},
        ),
        ("3 2\n10.5 1 2\n7 30 2\n", {"id": 1, "price": "7.0", "goods": [2, 30]}),
    ],
)
def test_csv_and_lau_guo_keep_their_names(text, bid):
    assert describe_winning_bids(read_text(text), 1) == [bid]


@pytest.mark.parametrize(
    ("header", "goods"),
    [
        ("goods 5 dummy 1", [0, 4]),
        ("goods 5", [0, 4]),
        ("goods 5 dummy 0", [0, 4, 5]),
        ("goods 9", [0, 4, 5]),
        ("goods 0 dummy 6", []),
    ],
)
def test_cats_dummies_are_omitted(header, goods):
    auction = read_text(f"bids 2 {header}\n7 1 2 -1 #\n9 2 5 4 -1 0 #\n")
    assert describe_winning_bids(auction, 1) == [{"id": 9, "price": "2", "goods": goods}]
    assert describe_winning_bids(auction) == []


def test_a_generated_auction_has_numbers_for_names():
    auction = Auction(range(1), [5], 0, build_sparse_rows([2], [0, 1]), 2, np.ones(1, np.bool_))
    assert describe_winning_bids(auction, 0) == [{"id": 0, "price": "5", "goods": [0, 1]}]


def test_bidder_names_are_interned():
    first, second = read_text("bidder,price,goods\nAcme,1,x\nAcme,2,y\n", bidding="or").bidders
    assert first is second
    assert not read_text('{"bids": [{"price": 1, "goods": ["x"]}]}').bidders
