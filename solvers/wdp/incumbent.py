"""The best allocation and bound known for a packing or program, in exact prices."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from problems.kernels import Int64s
from problems.wdp.packing import PricedBids


@dataclass
class Incumbent:
    """Searches use weights, which may be rounded up, so they submit each allocation that reaches the target and resume.

    The methods' `packing` is the one that was searched, which may be a subset of this incumbent's component.
    """

    bound: int
    revenue: int = 0
    winners: Int64s = field(default_factory=lambda: np.empty(0, np.int64))  # bid indices in the upload
    on_change: Callable[[], None] = lambda: None
    gap: Fraction | int = 0  # a relative improvement of at most this is not searched for
    is_feasible: bool = True  # if not, `revenue` is below that of every allocation

    @property
    def cutoff(self) -> int:
        """An allocation counts as improving only if its revenue is above this. It never decreases."""
        return self.revenue + int(self.gap * abs(self.revenue)) * self.is_feasible

    @property
    def is_optimal(self) -> bool:
        """Whether no improving allocation exists."""
        return self.bound <= self.cutoff

    def get_target(self, packing: PricedBids) -> int:
        """The minimum weight of an improving allocation."""
        return max(-1 << 60, min(math.ceil((self.cutoff // packing.tick + 1) * packing.tick * packing.scale), 1 << 60))

    def update_solution(self, packing: PricedBids, indices: Int64s) -> None:
        revenue = int(packing.prices[indices].sum())
        if revenue > self.revenue:
            self.revenue, self.winners, self.is_feasible = revenue, packing.bids[indices], True
            self.on_change()

    def update_bound(self, packing: PricedBids, max_weight: int) -> None:
        """Record that no improving allocation has a weight above `max_weight`."""
        bound = max(self.cutoff, math.floor(max_weight / packing.scale) // packing.tick * packing.tick)
        if bound < self.bound:
            self.bound = bound
            self.on_change()

    def mark_optimal(self) -> None:
        self.bound = max(self.revenue, min(self.bound, self.cutoff))
        self.on_change()
