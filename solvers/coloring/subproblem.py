"""A graph with its best coloring, clique and lower bound: the unit on which the searches operate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from problems.coloring.answer import compact_colors, count_colors
from problems.coloring.graph import Graph
from problems.kernels import Int32s
from solvers.coloring.greedy import find_greedy_clique, order_smallest_last

SLICE_WORK = 1_000_000
"""Work is counted in steps of about a nanosecond, so that a bounded search is the same on every machine."""


@dataclass
class SharedBound:
    """A lower bound on the whole graph's chromatic number. A subproblem is closed once its coloring reaches it."""

    value: int


class Subproblem:
    def __init__(self, graph: Graph, colors: Int32s, bound: SharedBound) -> None:
        self.graph, self._bound = graph, bound
        self.colors = compact_colors(colors)
        self.color_count = count_colors(self.colors)
        self.has_maximum_clique = False

    @cached_property
    def order(self) -> Int32s:
        """The smallest-last order, which starts with the densest region."""
        return order_smallest_last(self.graph)

    @cached_property
    def clique(self) -> Int32s:
        """The largest known clique."""
        clique = find_greedy_clique(self.graph, self.order)
        self.raise_bound(clique.size)
        return clique

    @property
    def lower_bound(self) -> int:
        return self._bound.value

    @property
    def is_open(self) -> bool:
        return self.color_count > self.lower_bound

    def rank_colors(self) -> Int32s:
        """Return the coloring with its colors renumbered by decreasing class size."""
        ranks = np.argsort(np.argsort(-np.bincount(self.colors), kind="stable"))
        return ranks.astype(np.int32)[self.colors]

    def raise_bound(self, color_count: int) -> None:
        """Record a proof that this subproblem needs at least `color_count` colors."""
        self._bound.value = max(self._bound.value, color_count)

    def update_coloring(self, colors: Int32s) -> None:
        colors = compact_colors(colors)
        if count_colors(colors) < self.color_count:
            self.colors, self.color_count = colors, count_colors(colors)


Search = Callable[[Subproblem], Iterator[object]]
"""Improves a subproblem's coloring or bound, yielding after each slice of work, until it is exhausted.

Other searches may improve the subproblem between two slices.
"""
