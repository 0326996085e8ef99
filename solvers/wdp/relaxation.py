"""A packing's LP relaxation, which gives an upper bound, a rounded allocation and reduced-cost fixing."""

import numpy as np

from problems.kernels import Floats, Int64s
from problems.wdp.packing import Packing, PricedBids
from solvers.wdp import simplex
from solvers.wdp.annealing import allocate_greedily
from solvers.wdp.bounds import compute_dual_bound
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.presolve import drop_redundant_goods
from solvers.wdp.search import UNLIMITED

# The inverse of the basis is dense, so its memory and the cost of a pivot grow with the square of this.
MAX_ROWS = 3000


def get_dual_tolerance(bids: PricedBids) -> float:
    """The errors within the tolerance must sum to less than a tick, or ties could not be pruned."""
    median_cost = float(np.median(np.abs(bids.weights).astype(np.float64)))
    return max(1e-14 * median_cost, min(1e-9 * median_cost, 1e-3 * float(bids.tick * bids.scale)))


class Relaxation:
    def __init__(self, packing: Packing, incumbent: Incumbent, max_work: int = UNLIMITED) -> None:
        """Solve the LP within `max_work`, and update the solution and bound of `incumbent`."""
        self.packing, self._incumbent = packing, incumbent
        costs = packing.weights.astype(np.float64)
        self.lp = lp = simplex.create_simplex(packing.bundles, packing.good_count, costs, get_dual_tolerance(packing))
        max_pivots = 1000 + 30 * packing.good_count
        for _ in range(2):
            self.is_solved = simplex.run_dual_simplex(lp, -np.inf, max_pivots, max_work) == simplex.OPTIMAL
            self.lp_values: Floats = simplex.get_solution(lp).clip(0, 1)
            simplex.refine_solution(lp)
        self.work = int(lp.work[0])
        surpluses = np.zeros(lp.costs.size, np.int64)
        self.bound = compute_dual_bound(lp, packing.weights, surpluses)
        self.surpluses, self.good_prices = surpluses[: packing.bid_count], -surpluses[packing.bid_count :]
        incumbent.update_solution(packing, allocate_greedily(packing, self.lp_values + 1e-3 * self.surpluses / costs))
        incumbent.update_bound(packing, self.bound)

    def find_unfixed_bids(self) -> Int64s:
        """The bids that can be in an allocation better than the incumbent (reduced-cost fixing)."""
        return np.flatnonzero(-self.surpluses <= self.bound - self._incumbent.get_target(self.packing))

    def build_subproblem(self) -> Packing:
        """The unfixed bids, without redundant goods."""
        return drop_redundant_goods(self.packing.select_bids(self.find_unfixed_bids()))

    def check_optimality(self) -> None:
        """Mark the incumbent optimal if it has reached `bound`, or if all bids are fixed to 0."""
        target = self._incumbent.get_target(self.packing)
        if not self._incumbent.is_optimal and (self.bound < target or not self.find_unfixed_bids().size):
            self._incumbent.mark_optimal()
