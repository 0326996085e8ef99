import json
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.optimize import linprog

from features.wdp import FEATURE_GROUPS
from features.wdp.tiny import TINY_PROBE
from problems.errors import WrongAnswerError
from problems.sparse import build_sparse_rows, get_row_sizes
from problems.wdp.answer import Allocation, accept_answer
from problems.wdp.description import describe_answer
from problems.wdp.packing import Packing
from problems.wdp.reader import read_auction
from solvers.wdp import SOLVERS, libraries, lp_tree, methods, simplex
from solvers.wdp.clique import estimate_work
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.relaxation import Relaxation
from solvers.wdp.state import get_solver_state

COMPLETE_SOLVERS = [solver for solver in SOLVERS if solver.is_complete]
EXACT_METHODS = [
    methods.solve_with_lp_branching,
    methods.solve_with_cliques,
    methods.solve_with_branch_and_cut,
    methods.solve_with_cass,
]
PRICE_SAMPLERS = {
    "cents": lambda rng, size: f"{size * rng.uniform(50, 150):.2f}",
    "ties": lambda rng, size: str(size * rng.randint(1, 2)),
    "tiny": lambda rng, size: f"{size * rng.randint(500, 1500)}e-15",
    "signs": lambda rng, size: str(rng.randint(-2, 6)),
    "beyond floats": lambda rng, size: f"{size * 10**12}.{rng.randint(0, 99):03}",
    "beyond 64 bits": lambda rng, size: f"{size * 10**12}.{rng.randint(0, 99):020}",
}


def generate_bids(seed, prices, bid_count=22, good_count=12):
    rng = random.Random(seed)
    bundles = [rng.sample(range(good_count), rng.choice([0, 1, 2, 2, 3, 3, 3, 3, 4, 4])) for _ in range(bid_count)]
    return [{"price": PRICE_SAMPLERS[prices](rng, len(goods)), "goods": goods} for goods in bundles]


def build_auction(bids, **options):
    return read_auction(json.dumps({"bids": bids}).encode(), options, lambda warning: None)


def solve_by_brute_force(bids):
    """The highest revenue, and the first optimum in an order that tries earlier bids first."""

    def solve_suffix(index, sold):
        if index == len(bids):
            return Decimal(0), []
        price, goods = Decimal(bids[index]["price"]), set(bids[index]["goods"])
        skipped = solve_suffix(index + 1, sold)
        if price <= 0 or goods & sold:
            return skipped
        revenue, winners = solve_suffix(index + 1, sold | goods)
        return (revenue + price, [index, *winners]) if revenue + price >= skipped[0] else skipped

    with localcontext(prec=100):
        return solve_suffix(0, frozenset())


def check_answers(auction, answers, optimum):
    """Every intermediate answer must be feasible and bound the optimum."""
    best = None
    for answer in answers:
        best = accept_answer(auction, answer, best)
        assert Decimal(auction.format_amount(answer.upper_bound)) >= optimum
    return best


def generate_packing(seed, bid_count, good_count, max_price=1000):
    rng = np.random.default_rng(seed)
    bundles = [np.sort(rng.choice(good_count, rng.integers(2, 6), replace=False)) for _ in range(bid_count)]
    rows = build_sparse_rows(list(map(len, bundles)), np.concatenate(bundles))
    prices = get_row_sizes(rows) * rng.integers(max_price // 2, max_price + 1, bid_count)
    return Packing(np.arange(bid_count), prices.astype(object), rows, good_count).select_bids(np.arange(bid_count))


def find_optimum(method, packing):
    incumbent = Incumbent(bound=int(packing.prices.sum()))
    method(packing, incumbent)
    assert incumbent.is_optimal
    return incumbent.revenue


@pytest.mark.parametrize("prices", PRICE_SAMPLERS)
@pytest.mark.parametrize("solver", COMPLETE_SOLVERS, ids=lambda solver: solver.name)
def test_solvers_agree_with_brute_force_and_on_the_canonical_winners(solver, prices):
    for seed in range(12):
        bids, ties = generate_bids(seed, prices), ["any", "canonical"][seed % 2]
        auction, answers = build_auction(bids, ties=ties), []
        if solver.get_unsupported_reason(auction):
            assert prices.startswith("beyond")
            continue
        solver.solve(auction, answers.append)
        optimum, winners = solve_by_brute_force(bids)
        best = check_answers(auction, answers, optimum)
        solution = describe_answer(auction, best)
        assert best.proven
        assert Decimal(solution["revenue"]) == Decimal(solution["upper_bound"]) == optimum
        assert ties == "any" or solution["winners"] == winners


@pytest.mark.parametrize("prices", PRICE_SAMPLERS)
@pytest.mark.parametrize(("bid_count", "ties"), [(1, "any"), (9, "canonical"), (20, "canonical"), (24, "any")])
def test_the_tiny_probe_agrees_with_brute_force(prices, bid_count, ties):
    for seed in range(8):
        bids = generate_bids(seed, prices, bid_count)
        auction, (optimum, winners) = build_auction(bids, ties=ties), solve_by_brute_force(bids)
        answer = TINY_PROBE.measure(auction).answer
        if answer or prices != "beyond 64 bits":  # rounded weights may not distinguish the best two allocations
            best = check_answers(auction, [answer], optimum)
            assert best.proven
            assert Decimal(auction.format_amount(best.revenue)) == optimum
            assert ties == "any" or best.winners.tolist() == winners


@pytest.mark.parametrize("prices", PRICE_SAMPLERS)
@pytest.mark.parametrize("ties", ["any", "canonical"])
def test_probes_agree_with_brute_force(prices, ties):
    for seed in range(8):
        bids = generate_bids(seed, prices)
        auction, (optimum, winners) = build_auction(bids, ties=ties), solve_by_brute_force(bids)
        best = check_answers(
            auction, filter(None, [group.measure(auction).answer for group in FEATURE_GROUPS]), optimum
        )
        assert Decimal(auction.format_amount(best.revenue)) == optimum
        assert best.proven if ties == "any" else (not best.proven or best.winners.tolist() == winners)


@pytest.mark.parametrize("name", ["highs", "lp-fixing"])
def test_floating_point_solvers_reject_prices_beyond_their_precision(name):
    (solver,) = (solver for solver in SOLVERS if solver.name == name)
    assert "cannot resolve" in solver.get_unsupported_reason(build_auction(generate_bids(0, "beyond floats")))
    assert solver.get_unsupported_reason(build_auction(generate_bids(0, "tiny"))) is None


@pytest.mark.parametrize("max_price", [2, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_built_in_methods_agree_with_highs_on_deep_trees(seed, max_price):
    packing = generate_packing(seed, 90, 36, max_price)
    assert {find_optimum(method, packing) for method in EXACT_METHODS} == {
        find_optimum(libraries.solve_with_highs, packing)
    }


def test_the_lp_tree_rebuilds_overwritten_snapshots(monkeypatch):
    packings = [generate_packing(seed, 200, 60) for seed in range(3)]
    expected = [find_optimum(methods.solve_with_lp_branching, packing) for packing in packings]
    monkeypatch.setattr(lp_tree, "_SNAPSHOT_BYTES", 1)
    assert [find_optimum(methods.solve_with_lp_branching, packing) for packing in packings] == expected


@pytest.mark.parametrize("max_price", [2, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_the_simplex_agrees_with_scipy_and_bounds_even_when_stopped(seed, max_price):
    packing = generate_packing(seed, 400, 90, max_price)
    matrix = np.unpackbits(packing.bid_sets.view(np.uint8), axis=1, count=400, bitorder="little")
    expected = -linprog(-packing.prices.astype(float), matrix, np.ones(len(matrix)), bounds=(0, 1)).fun
    solved, stopped = (Relaxation(packing, Incumbent(10**9), work) for work in (10**12, 10**5))
    assert (solved.is_solved, stopped.is_solved) == (True, False)
    assert float(solved.bound / packing.scale) == pytest.approx(expected, rel=1e-9)
    assert (matrix @ simplex.get_solution(solved.lp)).max() < 1 + 1e-7
    assert stopped.bound / packing.scale > expected


def test_random_dives_estimate_the_clique_search():
    packing = generate_packing(0, 90, 36)
    incumbent = Incumbent(10**9, find_optimum(methods.solve_with_cliques, packing))
    search = methods.create_clique_search(packing)
    search.advance(incumbent, 10**12)
    work = search.get_work()
    assert estimate_work(packing, incumbent.get_target(packing), 10**8) == pytest.approx(work, rel=0.3)


@pytest.mark.parametrize(
    ("winners", "revenue", "bound", "message"),
    [
        ([0, 1], 5, 9, "sold twice"),
        ([0, 0], 4, 9, "not distinct"),
        ([7], 1, 9, "not distinct"),
        ([2], 0, 9, "not positive"),
        ([1], 4, 9, "not the sum"),
        ([1], 3, 2, "below a known revenue"),
    ],
)
def test_invalid_allocations_are_rejected(winners, revenue, bound, message):
    auction = build_auction([{"price": 2, "goods": [1]}, {"price": 3, "goods": [1]}, {"price": 0, "goods": [2]}])
    with pytest.raises(WrongAnswerError, match=message):
        accept_answer(auction, Allocation(np.array(winners), revenue, bound, True), None)


@pytest.mark.parametrize("prices", PRICE_SAMPLERS)
def test_many_tiny_components_are_solved_in_presolve(prices):
    components = [generate_bids(seed, prices, bid_count=14, good_count=8) for seed in range(200)]
    bids = [
        bid | {"goods": [8 * n + good for good in bid["goods"]]}
        for n, component in enumerate(components)
        for bid in component
    ]
    auction, answers = build_auction(bids, ties="canonical"), []
    assert prices.startswith("beyond") or not get_solver_state(auction).components
    COMPLETE_SOLVERS[0].solve(auction, answers.append)
    expected = [
        14 * n + winner for n, component in enumerate(components) for winner in solve_by_brute_force(component)[1]
    ]
    assert (answers[-1].proven, answers[-1].winners.tolist()) == (True, expected)
