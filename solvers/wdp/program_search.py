"""Branch-and-bound for a binary program, interleaved with large-neighborhood search."""

from dataclasses import replace

import numpy as np

from problems.kernels import Floats, Int64s
from problems.sparse import build_sparse_rows
from problems.wdp.program import Program
from solvers.wdp import simplex
from solvers.wdp.bounds import NO_BOUND
from solvers.wdp.general_rows import compute_general_bound
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.lp_tree import create_program_search
from solvers.wdp.relaxation import get_dual_tolerance
from solvers.wdp.search import UNLIMITED

_INITIAL_WORK = 3_000_000
_MAX_ROUND_WORK = 2_000_000_000
_NEIGHBORHOOD_FRACTION = 0.3  # of the work
_NEIGHBORHOOD_WORK = 10_000_000
_SETUP_WORK = 1_000_000  # the cost of building a subproblem in Python
_RESTART_FRACTION = 0.6  # the search restarts when fewer columns than this remain unfixed


class _Relaxation:
    def __init__(self, program: Program, incumbent: Incumbent, max_work: int) -> None:
        self.program, self._incumbent = program, incumbent
        order = np.lexsort((program.rows, program.columns))
        columns = build_sparse_rows(np.bincount(program.columns, minlength=program.bid_count), program.rows[order])
        rows = simplex.GeneralRows(program.coefficients[order], program.limits, program.max_slacks)
        costs = program.weights.astype(np.float64)
        self.lp = lp = simplex.create_simplex(columns, program.limits.size, costs, get_dual_tolerance(program), rows)
        for attempt in range(2):
            if attempt:
                simplex.refine_solution(lp)
            status = simplex.run_dual_simplex(lp, -np.inf, 1000 + 30 * program.limits.size, max_work)
        surpluses = np.zeros(lp.costs.size, np.int64)
        self.bound = compute_general_bound(lp, program.weights, surpluses, status == simplex.UNFINISHED)
        self.surpluses, self.work = surpluses[: program.bid_count], int(lp.work[0]) + _SETUP_WORK
        if self.bound < incumbent.get_target(program):
            incumbent.mark_optimal()
        elif self.bound < NO_BOUND:
            incumbent.update_bound(program, self.bound)

    def find_unfixed_columns(self) -> Int64s:
        """The columns that can be 1 in a solution better than the incumbent."""
        margin = self.bound - self._incumbent.get_target(self.program)
        return np.flatnonzero((-self.surpluses <= margin) | (self.bound == NO_BOUND))


def search_program(program: Program, incumbent: Incumbent, max_work: int = UNLIMITED) -> int:
    """Improve `incumbent` until it is optimal or `max_work` is spent. Returns the work done."""
    work, round_work = 0, _INITIAL_WORK
    neighborhoods = _NeighborhoodSearch(program) if max_work == UNLIMITED else None
    while work < max_work and not settle_trivial_program(program, incumbent):
        relaxation = _Relaxation(program, incumbent, max_work - work)
        work += relaxation.work
        search, unfixed = None, relaxation.find_unfixed_columns()
        while not incumbent.is_optimal and work < max_work and unfixed.size >= _RESTART_FRACTION * program.bid_count:
            search = search or create_program_search(program, relaxation.lp)
            start_work = search.get_work()
            search.advance(incumbent, start_work + min(round_work, max_work - work))
            work += search.get_work() - start_work
            if neighborhoods:
                neighborhoods.improve(incumbent, relaxation, int(_NEIGHBORHOOD_FRACTION * round_work))
            round_work = min(max(round_work, work // 2), _MAX_ROUND_WORK)
            unfixed = relaxation.find_unfixed_columns()
        if not incumbent.is_optimal:
            program = program.select_columns(unfixed)
    return work


def settle_trivial_program(program: Program, incumbent: Incumbent) -> bool:
    """Solve a program that has no rows or an unsatisfiable one. Returns whether `incumbent` is optimal."""
    if not incumbent.is_optimal and (not program.limits.size or program.max_slacks.min() < 0):
        if not program.limits.size:
            incumbent.update_solution(program, np.flatnonzero(program.prices > 0))
        incumbent.mark_optimal()
    return incumbent.is_optimal


class _NeighborhoodSearch:
    """Releases some related winners, keeps the others, and searches the rest with a work limit."""

    def __init__(self, program: Program) -> None:
        self._program, self._rng = program, np.random.default_rng(0)
        self._released_count, self._credit = 8.0, 0

    def improve(self, incumbent: Incumbent, relaxation: _Relaxation, work: int) -> None:
        self._credit += work
        while self._credit > 0 and incumbent.winners.size and not incumbent.is_optimal:
            candidate = replace(incumbent, gap=0, on_change=lambda: None)
            self._credit -= _SETUP_WORK + search_program(
                self._build_subproblem(incumbent, relaxation), candidate, _NEIGHBORHOOD_WORK + relaxation.work
            )
            factor = 1.1 if candidate.is_optimal else 0.85
            self._released_count = min(max(2, factor * self._released_count), incumbent.winners.size)
            incumbent.update_solution(self._program, np.searchsorted(self._program.bids, candidate.winners))

    def _build_subproblem(self, incumbent: Incumbent, relaxation: _Relaxation) -> Program:
        bids = np.union1d(relaxation.program.bids[relaxation.find_unfixed_columns()], incumbent.winners)
        program = self._program.select_columns(np.searchsorted(self._program.bids, bids))
        winners = np.searchsorted(program.bids, incumbent.winners)
        winners = winners[program.bids[winners] < program.first_indicator]
        if not winners.size:
            return program
        proximity = _measure_proximity(program, self._rng.choice(winners))[winners]
        order = np.argsort(-(proximity + 1e-12) * self._rng.lognormal(0, 1, winners.size))
        kept = winners[order[round(self._released_count) :]]
        return program.require_columns(kept, kept.size)


def _measure_proximity(program: Program, column: int) -> Floats:
    """By column, the probability that a random walk of two steps through shared rows ends there."""
    values = np.zeros(program.bid_count)
    values[column] = 1
    row_sizes = np.bincount(program.rows, minlength=program.limits.size).clip(1)
    for _ in range(2):
        by_row = np.bincount(program.rows, values[program.columns], row_sizes.size) / row_sizes
        values = np.bincount(program.columns, by_row[program.rows], program.bid_count).astype(np.float64)
    return values
