"""Built-in exact methods. Each improves an incumbent to optimality, on a packing without empty bundles."""

from collections.abc import Callable
from itertools import count

from problems.wdp.packing import Packing
from solvers.wdp.annealing import run_annealing
from solvers.wdp.cass import create_cass_search
from solvers.wdp.clique import create_clique_search
from solvers.wdp.cuts import add_goods, find_violated_cliques
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.lp_tree import create_lp_search, create_tree
from solvers.wdp.presolve import drop_redundant_goods
from solvers.wdp.relaxation import MAX_ROWS, Relaxation
from solvers.wdp.search import Search

Method = Callable[[Packing, Incumbent], None]

_INITIAL_WORK = 10_000_000
_MAX_ROUND_WORK = 4_000_000_000
# Annealing gets this fraction of the work: a depth-first search alone finds good allocations late.
_ANNEALING_FRACTION = 0.15
_MAX_CUT_ROUNDS = 12
_MIN_GAP_CLOSED = 0.03  # the fraction of the gap that a round of cuts must close for another to run


def solve_with_cliques(packing: Packing, incumbent: Incumbent) -> None:
    _interleave_annealing(create_clique_search(packing), incumbent, None)


def solve_with_cass(packing: Packing, incumbent: Incumbent) -> None:
    _relax_and_search(packing, incumbent, lambda lp: create_cass_search(lp, incumbent.get_target(lp.packing)))


def solve_with_lp_branching(packing: Packing, incumbent: Incumbent) -> None:
    _relax_and_search(packing, incumbent, lambda lp: create_lp_search(lp, create_tree(lp)))


def solve_with_branch_and_cut(packing: Packing, incumbent: Incumbent) -> None:
    """Clique cuts are added as goods, so the branch-and-bound needs no change."""
    last_bound = incumbent.bound
    for round_number in range(_MAX_CUT_ROUNDS):
        relaxation = solve_relaxation(packing, incumbent)
        closed, gap = last_bound - incumbent.bound, last_bound - incumbent.revenue
        if incumbent.is_optimal or (round_number and closed < _MIN_GAP_CLOSED * gap):
            break
        last_bound = incumbent.bound
        max_cuts = min(packing.good_count, MAX_ROWS - packing.good_count)
        cliques = find_violated_cliques(packing, relaxation.lp_values, relaxation.surpluses, max_cuts)
        packing = drop_redundant_goods(add_goods(packing, cliques).select_bids(relaxation.find_unfixed_bids()))
    solve_with_lp_branching(packing, incumbent)


def solve_relaxation(packing: Packing, incumbent: Incumbent) -> Relaxation:
    """Solve the LP, and anneal with its prices for about a third as long."""
    relaxation = Relaxation(packing, incumbent)
    if not incumbent.is_optimal:
        run_annealing(packing, incumbent, relaxation.work // 3, relaxation.good_prices)
    relaxation.check_optimality()
    return relaxation


def _relax_and_search(
    packing: Packing, incumbent: Incumbent, create_search: Callable[[Relaxation], Search[Packing]]
) -> None:
    while not incumbent.is_optimal:
        relaxation = solve_relaxation(packing, incumbent)
        if not incumbent.is_optimal:
            _interleave_annealing(create_search(relaxation), incumbent, relaxation)
        relaxation.check_optimality()
        if not incumbent.is_optimal:
            packing = relaxation.build_subproblem()


def _interleave_annealing(search: Search[Packing], incumbent: Incumbent, relaxation: Relaxation | None) -> None:
    """Alternate search and annealing in doubling rounds, until optimal or until fixing justifies a restart."""
    total_work = 0
    for round_number in count():
        # The work is the annealing's seed, so `round_number` keeps seeds distinct at `_MAX_ROUND_WORK`.
        work = min(max(_INITIAL_WORK, total_work), _MAX_ROUND_WORK) + 100 * round_number
        total_work += work
        search.advance(incumbent, total_work)
        if incumbent.is_optimal:
            return
        if relaxation is None:
            run_annealing(search.packing, incumbent, int(_ANNEALING_FRACTION * work))
            continue
        run_annealing(relaxation.packing, incumbent, int(_ANNEALING_FRACTION * work), relaxation.good_prices)
        if total_work > 2 * relaxation.work and 2 * relaxation.find_unfixed_bids().size < relaxation.packing.bid_count:
            return
