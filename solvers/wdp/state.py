"""Solving a set packing auction: presolve, a method on each component, then tie-breaking."""

import time
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from problems.wdp.answer import Allocation
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.annealing import allocate_greedily, run_annealing
from solvers.wdp.bounds import compute_share_bound
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.methods import Method
from solvers.wdp.presolve import reduce_packing
from solvers.wdp.ties import find_canonical_winners

_INITIAL_WORK_PER_BID = 2_000

_states: WeakKeyDictionary[Auction, "SolverState"] = WeakKeyDictionary()


class SolverState:
    """The components and their incumbents. Probes and solvers share it, so a solver is warm-started by the probes."""

    def __init__(self, auction: Auction) -> None:
        self.packing = Packing.from_auction(auction)
        self.reduction = reduce_packing(self.packing)
        self.components = [(packing, _create_incumbent(packing)) for packing in self.reduction.components]
        self._ties_settled = not auction.canonical_ties or not self.components
        self._start = auction.start
        self._start_revenue = 0 if auction.start is None else auction.sum_prices(auction.start)
        for packing, incumbent in self.components:
            if auction.start is not None:
                is_in_start = np.isin(packing.bids, auction.start)
                incumbent.update_solution(packing, allocate_greedily(packing, is_in_start + packing.weights / 2**60))
            incumbent.gap = auction.gap

    def get_open_components(self) -> list[tuple[Packing, Incumbent]]:
        return [(packing, incumbent) for packing, incumbent in self.components if not incumbent.is_optimal]

    def build_allocation(self) -> Allocation:
        fixed = self.reduction.fixed_winners
        incumbents, fixed_revenue = [incumbent for _, incumbent in self.components], int(fixed.prices.sum())
        allocation = Allocation(
            winners=np.sort(np.concatenate([fixed.bids, *(incumbent.winners for incumbent in incumbents)])),
            revenue=fixed_revenue + sum(incumbent.revenue for incumbent in incumbents),
            upper_bound=fixed_revenue + sum(incumbent.bound for incumbent in incumbents),
            ties_settled=self._ties_settled,
        )
        if self._start is not None and self._start_revenue > allocation.revenue:  # presolve has removed some of it
            return replace(allocation, winners=self._start, revenue=self._start_revenue)
        return allocation

    def solve_exactly(self, method: Method, report: Callable[[Allocation], None]) -> None:
        self._report_changes(report)
        for packing, incumbent in self.get_open_components():
            method(packing, incumbent)
        if not self._ties_settled and not self.get_open_components():
            for packing, incumbent in self.components:
                incumbent.winners = find_canonical_winners(packing, incumbent.winners, method)
            self._ties_settled = True
        report(self.build_allocation())

    def solve_by_annealing(self, report: Callable[[Allocation], None]) -> None:
        """Anneal with increasing budgets. Applies to any auction, but proves optimality only by the share bound."""
        self._report_changes(report)
        work_per_bid = _INITIAL_WORK_PER_BID
        while components := self.get_open_components():
            for packing, incumbent in components:
                run_annealing(packing, incumbent, work_per_bid * packing.bid_count)
            work_per_bid += work_per_bid // 2
        report(self.build_allocation())

    def _report_changes(self, report: Callable[[Allocation], None]) -> None:
        next_report_s = 0.0

        def report_throttled() -> None:
            # A report takes time linear in the number of components, so reports are throttled if there are many.
            nonlocal next_report_s
            if (start_s := time.process_time()) >= next_report_s:
                report(self.build_allocation())
                next_report_s = start_s + 5 * (time.process_time() - start_s) * (len(self.components) > 10)

        report_throttled()
        for _, incumbent in self.components:
            incumbent.on_change = report_throttled


def get_solver_state(auction: Auction) -> SolverState:
    if auction not in _states:
        _states[auction] = SolverState(auction)
    return _states[auction]


def _create_incumbent(packing: Packing) -> Incumbent:
    incumbent = Incumbent(bound=int(packing.prices.sum()))
    incumbent.update_solution(packing, allocate_greedily(packing))
    incumbent.update_bound(packing, compute_share_bound(packing))
    return incumbent
