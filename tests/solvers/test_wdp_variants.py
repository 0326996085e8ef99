"""Auctions with quantities, demands, capped winners, gaps, starts and payments, against brute force."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from features.wdp import FEATURE_GROUPS
from problems.errors import InputError
from problems.wdp.answer import Allocation, accept_answer, get_status
from problems.wdp.description import describe_answer
from problems.wdp.reader import read_auction
from solvers.wdp import SOLVERS

SOLVERS_BY_NAME = {solver.name: solver for solver in SOLVERS}
PRICE_SAMPLERS = [
    lambda rng, size: f"{size * rng.uniform(50, 150):.2f}",
    lambda rng, size: str(size * rng.randint(1, 2)),
    lambda rng, size: str(rng.randint(-1, 6)),
    lambda rng, size: f"{size * 10**12}.{rng.randint(0, 99):03}",
    lambda rng, size: f"{size * 10**12}.{rng.randint(0, 99):020}",
]


def generate_market(seed, bid_count=10, good_count=4, bidder_count=5, price_samplers=PRICE_SAMPLERS):
    rng = random.Random(seed)
    is_reverse, max_quantity = rng.random() < 0.5, rng.choice([1, 1, 3, 3, 10**8])
    sample_price, goods = rng.choice(price_samplers), [f"g{index}" for index in range(good_count)]
    bids = []
    for _ in range(bid_count):
        bundle = {good: rng.randint(1, max_quantity) for good in rng.sample(goods, rng.randint(1, 3))}
        bidder = f"b{rng.randrange(bidder_count)}"
        bids.append({"bidder": bidder, "price": sample_price(rng, len(bundle)), "goods": bundle})
    market = {"bids": bids, "bidding": rng.choice(["xor", "or"]), "direction": "reverse" if is_reverse else "forward"}
    if max_quantity > 1 or rng.random() < 0.3:
        max_limit = max_quantity + 1 if is_reverse else 2 * max_quantity
        market["demand" if is_reverse else "supply"] = {good: rng.randint(0, max_limit) for good in goods[1:]}
    if rng.random() < 0.4:
        market["max_winners"] = rng.randint(1, bidder_count - 1)
    if rng.random() < 0.2:
        market["reserves"] = {good: sample_price(rng, 1 + is_reverse).lstrip("-") for good in goods[1:]}
    return market


def get_sign(market):
    return -1 if market["direction"] == "reverse" else 1


def sum_reserves(market, bids):
    """None if a good of a tender has no reserve."""
    reserves, entries = market.get("reserves", {}), [entry for bid in bids for entry in bid["goods"].items()]
    if get_sign(market) < 0 and any(good not in reserves for good, _ in entries):
        return None
    return sum(Fraction(reserves.get(good, 0)) * quantity for good, quantity in entries)


def enumerate_allocations(market):
    """Each feasible allocation's revenue or negated cost, with the canonical one first among equals."""
    bids, sign = market["bids"], get_sign(market)
    limits = {good: 1 for bid in bids for good in bid["goods"]} | market.get("supply", {}) | market.get("demand", {})
    partial = [((), 0, Counter())]
    for index, bid in reversed(list(enumerate(bids))):
        value, reserve = sign * Fraction(bid["price"]), sum_reserves(market, [bid])
        if (sign > 0 and value <= 0) or (reserve is not None and value < sign * reserve):
            continue
        partial = [
            ((index, *winners), total + value, units + Counter(bid["goods"]))
            for winners, total, units in partial
            for bidders in [{bids[winner]["bidder"] for winner in winners}]
            if (market["bidding"] == "or" or bid["bidder"] not in bidders)
            and len(bidders | {bid["bidder"]}) <= market.get("max_winners", len(bids))
        ] + partial
    return {
        winners: total
        for winners, total, units in partial
        if all(sign * units[good] <= sign * limit for good, limit in limits.items())
    }


def solve_market(market, solver="lp-branch", **options):
    """The status, the solution, and the objective and bound of each reported allocation."""
    auction, answers, best = read_auction(json.dumps(market).encode(), options, lambda warning: None), [], None
    if solver == "probes":
        answers = [group.measure(auction).answer for group in FEATURE_GROUPS if group.is_affordable(auction)]
    else:
        SOLVERS_BY_NAME[solver].solve(auction, answers.append)
    for answer in filter(None, answers):
        if (best := accept_answer(auction, answer, best)).proven:
            break
    assert best.proven
    unit = Fraction(1, 10**auction.decimals)
    history = [(each.revenue * unit, each.upper_bound * unit) for each in answers if isinstance(each, Allocation)]
    return get_status(best), describe_answer(auction, best), history


def check_optimum(seed, solver):
    market, ties = generate_market(seed), ["any", "canonical"][seed % 2 and solver != "probes"]
    allocations = enumerate_allocations(market)
    status, solution, history = solve_market(market, solver, ties=ties)
    assert status == ("solved" if allocations else "infeasible")
    if allocations:
        expected = max(allocations, key=allocations.get)
        assert allocations[tuple(solution["winners"])] == allocations[expected]
        assert get_sign(market) * Fraction(solution.get("cost") or solution["revenue"]) == allocations[expected]
        assert all(bound >= allocations[expected] for _, bound in history)
        assert ties == "any" or solution["winners"] == list(expected)
    return status


def check_payments(seed, rule, solver="lp-branch"):
    """Returns whether the discounts differ from VCG's."""
    market = generate_market(seed, good_count=5, bidder_count=7, price_samplers=PRICE_SAMPLERS[:3])
    if not (allocations := enumerate_allocations(market)):
        return False
    bids, sign, optimum = market["bids"], get_sign(market), max(allocations.values())
    by_coalition = {}
    for winners, total in allocations.items():
        coalition = frozenset(bids[winner]["bidder"] for winner in winners)
        by_coalition[coalition] = max(total, by_coalition.get(coalition, total))
    if frozenset.intersection(*by_coalition):
        with pytest.raises(InputError, match="without the bidder"):
            solve_market(market, solver, payments=rule)
        return False
    status, solution, _ = solve_market(market, solver, payments=rule)
    assert status == "solved"
    assert solution["payments"].keys() == {bids[winner]["bidder"] for winner in solution["winners"]}
    actual, vcg = [], []
    for bidder, payment in solution["payments"].items():
        won = [bids[winner] for winner in solution["winners"] if bids[winner]["bidder"] == bidder]
        price, reserve = sum(Fraction(bid["price"]) for bid in won), sum_reserves(market, won)
        discount = optimum - max(total for coalition, total in by_coalition.items() if bidder not in coalition)
        actual.append(sign * (price - Fraction(payment)))
        vcg.append(discount if reserve is None else min(discount, sign * (price - reserve)))
    if rule == "vcg" or not vcg:
        assert actual == vcg
        return False
    rows = np.array([[bidder not in coalition for bidder in solution["payments"]] for coalition in by_coalition], int)
    losses = [optimum - total for total in by_coalition.values()]
    assert all(row @ actual <= loss for row, loss in zip(rows, losses, strict=True))
    assert all(0 <= discount <= limit for discount, limit in zip(actual, vcg, strict=True))
    point, target, ones = np.array(actual, float), np.array(vcg, float), np.ones(len(vcg))
    core = {"A_ub": rows, "b_ub": np.array(losses, float), "bounds": [(0, limit) for limit in target]}
    max_total = -linprog(-ones, **core).fun
    assert point.sum() == pytest.approx(max_total, abs=1e-5)
    # The nearest point of a convex set is the one from which no direction in the set leads toward the target.
    descent = linprog(point - target, **core, A_eq=[ones], b_eq=[max_total]).fun - (point - target) @ point
    assert descent > -1e-4
    return actual != vcg


@pytest.mark.parametrize(("solver", "count"), [("lp-branch", 100), ("highs", 30), ("probes", 20)])
def test_every_variant_agrees_with_brute_force(solver, count):
    assert {check_optimum(seed, solver) for seed in range(count)} == {"solved", "infeasible"}


def test_vcg_payments_agree_with_brute_force():
    for seed in range(25):
        check_payments(seed, "vcg")


def test_core_payments_agree_with_an_lp_over_all_coalitions():
    assert sum(check_payments(seed, "core") for seed in range(50)) >= 3


def test_core_payments_share_a_blocking_bid_and_round_toward_the_core():
    bids = [{"bidder": good, "price": 10, "goods": [good]} for good in "xyz"]
    market = {"bids": [*bids, {"bidder": "all", "price": 10, "goods": list("xyz")}]}
    assert solve_market(market, "clique", payments="vcg")[1]["payments"] == dict.fromkeys("xyz", "0")
    assert solve_market(market, "clique", payments="core")[1]["payments"] == dict.fromkeys("xyz", "3.333334")


def test_the_search_agrees_with_highs_and_respects_a_gap_on_larger_auctions():
    statuses = set()
    for seed in range(12):
        market = generate_market(seed, 70, 14, 12, PRICE_SAMPLERS[:1])
        status, _, history = solve_market(market, "highs")
        assert solve_market(market)[2][-1:] == history[-1:]
        for solver in ["lp-branch", "highs"] if status == "solved" else []:
            status, solution, _ = solve_market(market, solver, gap=0.1)
            keys = ("cost", "lower_bound") if "cost" in solution else ("revenue", "upper_bound")
            total, bound = (get_sign(market) * Fraction(solution[key]) for key in keys)
            assert total <= history[-1][0] <= bound <= total + abs(total) / 10
            assert status == ("solved" if total == bound else "within_gap")
            statuses.add(status)
    assert "within_gap" in statuses


def test_the_first_answer_is_at_least_as_good_as_a_feasible_start():
    for seed in range(30):
        market = generate_market(seed)
        for start, total in sorted(enumerate_allocations(market).items(), key=lambda item: -item[1])[:2]:
            assert solve_market(market | {"start": start})[2][0][0] >= total


def test_only_the_general_solvers_take_a_variant():
    for first, second in combinations([{"supply": {"x": 2}}, {"direction": "reverse"}, {"max_winners": 1}, {}], 2):
        if "supply" in first and "direction" in second:
            continue
        market = {"bids": [{"bidder": "a", "price": 1, "goods": ["x"]}]} | first | second
        auction = read_auction(json.dumps(market).encode(), {}, print)
        assert [solver.name for solver in SOLVERS if not solver.get_unsupported_reason(auction)] == [
            "lp-branch",
            "highs",
        ]


@pytest.mark.parametrize("solver", ["lp-branch", "clique", "branch-cut", "cass", "lp-fixing", "highs"])
def test_a_gap_and_a_start_keep_the_bound_valid_in_set_packing(solver):
    rng = random.Random(0)
    bundles = [rng.sample(range(first, first + 20), rng.randint(2, 4)) for first in (0, 20) for _ in range(50)]
    market = {"bids": [{"price": len(goods) * rng.randint(50, 150), "goods": goods} for goods in bundles]}
    optimum = int(solve_market(market, "clique")[1]["revenue"])
    _, solution, _ = solve_market(market | {"start": rng.sample(range(100), 8)}, solver, gap=0.05)
    assert int(solution["revenue"]) <= optimum <= int(solution["upper_bound"]) <= 1.05 * int(solution["revenue"])
