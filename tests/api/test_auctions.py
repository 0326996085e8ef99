from decimal import Decimal

import pytest

from problems.wdp.cats import write_cats
from training.generators.registry import GENERATORS

TIED_AUCTION = {
    "bids": [
        {"id": "left", "price": "0.1", "goods": ["x"]},
        {"id": "both", "price": "0.3", "goods": ["x", "y"]},
        {"id": "right", "price": 0.2, "goods": ["y"]},
    ]
}


def test_the_example_formats_give_equal_solutions(client, examples):
    solutions = [
        client.post("/solve?bidding=xor", content=(examples / name).read_bytes()).json()["solution"]
        for name in ("auction.json", "auction.csv", "auction.txt")
    ]
    assert solutions[0] == solutions[1]
    assert solutions[0]["revenue"] == solutions[2]["revenue"] == solutions[2]["upper_bound"]


def test_a_bidder_with_several_bids_needs_a_bidding_language(client):
    bids = {"bids": [{"price": 2, "goods": ["x"], "bidder": "Acme"}, {"price": 3, "goods": ["y"], "bidder": "Acme"}]}
    assert "bidding=xor" in client.post("/solve", json=bids).json()["detail"]
    winners = [
        client.post(f"/solve?bidding={language}", json=bids).json()["solution"]["winners"] for language in ("XOR", "or")
    ]
    assert winners == [[1], [0, 1]]


@pytest.mark.parametrize("solver", ["", "&solver=clique", "&solver=highs", "&solver=cass"])
def test_the_earliest_bid_wins_an_exact_tie(client, solver):
    result = client.post(f"/solve?ties=canonical{solver}", json=TIED_AUCTION).json()
    assert result["solution"] == {
        "winners": ["left", "right"],
        "direction": "forward",
        "revenue": "0.3",
        "upper_bound": "0.3",
        "winning_bids": [TIED_AUCTION["bids"][0], TIED_AUCTION["bids"][2] | {"price": "0.2"}],
    }


def test_a_bid_below_the_reserve_cannot_win(client):
    solution = client.post("/solve", json=TIED_AUCTION | {"reserves": {"x": "0.11"}}).json()["solution"]
    assert solution["winners"] == ["both"]


@pytest.mark.parametrize("bids", [[], [{"price": 0, "goods": ["x"]}, {"price": -1, "goods": []}]])
def test_an_auction_without_eligible_bids_has_zero_revenue(client, bids):
    assert client.post("/predict", json={"bids": bids}).json()["settled_by"] == "probe:tiny"
    result = client.post("/solve", json={"bids": bids}).json()
    assert result["status"] == "solved"
    assert result["solution"] == {
        "winners": [],
        "revenue": "0",
        "upper_bound": "0",
        "winning_bids": [],
        "direction": "forward",
    }


@pytest.mark.parametrize("solver", ["", "&solver=highs", "&solver=annealing"])
def test_a_timeout_has_an_allocation_and_a_bound(client, solver):
    body = write_cats(GENERATORS["wdp"]["L3"].build_instance(0, {"goods": 400, "bids": 2000, "integer_prices": True}))
    result = client.post(f"/solve?timeout_s=0.5{solver}", content=body).json()
    assert result["status"] == "timeout"
    assert 0 < Decimal(result["solution"]["revenue"]) < Decimal(result["solution"]["upper_bound"])


def test_an_auction_option_is_rejected_for_a_formula(client):
    response = client.post("/solve?ties=canonical", json={"clauses": [[1]]})
    assert (response.status_code, response.json()["detail"]) == (422, "the option ties does not apply to the kind sat")


def test_literal_names_resolves_an_ambiguous_name(client):
    body = "price,goods\n9,110\n7,011\n"
    assert "literal_names=true" in client.post("/solve", content=body).json()["detail"]
    assert client.post("/solve?literal_names=true", content=body).json()["solution"]["revenue"] == "16"


def test_ignore_header_reads_a_truncated_auction(client):
    body = "goods 2\nbids 3\n0 9 0 #\n1 7 1 #\n"
    assert "declares 3 bids" in client.post("/solve", content=body).json()["detail"]
    assert client.post("/solve?ignore_header=true", content=body).json()["solution"]["revenue"] == "16"


TENDER = "Bid ID,Carrier,Lanes,Cost\nT1,Alder,A,1000\nT2,Birch,A,9000\nT3,Cedar,B,700\nT4,Dogwood,A;B,1650\n"


def test_a_tender_is_solved_with_its_payments(client):
    result = client.post("/solve?direction=reverse&payments=core&max_winners=2", content=TENDER).json()
    assert result["status"] == "solved"
    assert result["solution"] == {
        "winners": ["T4"],
        "cost": "1650",
        "lower_bound": "1650",
        "winning_bids": [{"id": "T4", "price": "1650", "goods": ["A", "B"], "bidder": "Dogwood"}],
        "payments": {"Dogwood": "1700"},
        "direction": "reverse",
        "max_winners": 2,
    }


def test_an_essential_winner_has_no_payment(client):
    reply = client.post("/solve?direction=reverse&payments=vcg", content=TENDER.replace("Cedar,B", "Cedar,A"))
    assert (reply.status_code, reply.json()["option"]) == (422, "payments")
    assert "'Dogwood'" in reply.json()["detail"]


def test_an_infeasible_tender_names_the_uncovered_good(client):
    tender = {"direction": "reverse", "demand": {"x": 3}, "bids": [{"price": 1, "goods": {"x": 2, "y": 1}}]}
    result = client.post("/solve", json=tender).json()
    assert (result["status"], result["solution"]["uncovered_good"]) == ("infeasible", "x")


def test_a_forecast_for_a_variant_is_unfamiliar(client):
    bids = [{"price": 10 + index % 7, "goods": [index % 13, 13 + index % 11]} for index in range(100)]
    forecast = client.post("/predict?direction=reverse", json={"bids": bids}).json()
    assert forecast["unfamiliar"]
    assert "no runs of auctions with" in forecast["warnings"][0]


def test_a_gap_stops_a_sale_early(client):
    bids = [{"price": 100 + index % 7, "goods": [index % 31, 31 + index % 11, 42 + index % 9]} for index in range(200)]
    result = client.post("/solve?gap=0.9", json={"bids": bids}).json()
    assert result["status"] == "within_gap"
    assert 1 < int(result["solution"]["upper_bound"]) / int(result["solution"]["revenue"]) <= 1.9
