"""The best known coloring and bound of a graph, cached so that a solver starts from the probes' results."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from problems.coloring.answer import Coloring, compact_colors
from problems.coloring.graph import Graph
from problems.kernels import Int32s
from solvers.coloring.greedy import UNCOLORED, color_by_saturation, color_in_order, order_smallest_last
from solvers.coloring.reduction import find_components, reduce_graph
from solvers.coloring.subproblem import Search, SharedBound, Subproblem

_RESTART_SIZE_RATIO = 0.9  # searches restart only if the core shrinks below this ratio

_states: WeakKeyDictionary[Graph, "SolverState"] = WeakKeyDictionary()


class Core:
    """The graph that remains after reduction with the current lower bound."""

    def __init__(self, root: Subproblem, bound: SharedBound) -> None:
        self._root, self._bound, self.reduction_bound = root, bound, bound.value
        self.reduction = reduce_graph(root.graph, bound.value)
        self.graph = root.graph.induce_subgraph(self.reduction.kept)
        self._colors = compact_colors(root.colors[self.reduction.kept])

    @cached_property
    def components(self) -> list[tuple[Int32s, Subproblem]]:
        """The components that were open at reduction, smallest first, each with its vertices in the core."""
        vertex_sets = find_components(self.graph, self._colors >= self.reduction_bound)
        return [
            (vertices, Subproblem(graph, self._colors[vertices], self._bound))
            for vertices, graph in zip(vertex_sets, self.graph.induce_subgraphs(vertex_sets), strict=True)
        ]

    def update_root(self) -> None:
        """Extend the components' colorings to the whole graph, if that reduces its color count."""
        color_counts = (subproblem.color_count for _, subproblem in self.components)
        if max([self.reduction_bound, *color_counts]) < self._root.color_count:
            for vertices, subproblem in self.components:
                self._colors[vertices] = subproblem.colors
            colors = np.full(self._root.graph.vertex_count, UNCOLORED, np.int32)
            colors[self.reduction.kept] = self._colors
            self._root.update_coloring(color_in_order(self._root.graph, self.reduction.removed, colors))


class SolverState:
    def __init__(self, graph: Graph) -> None:
        graph, order = Graph(graph.neighbors), order_smallest_last(graph)  # a copy: the original is a weak key
        self._bound = SharedBound(0)
        self.root = Subproblem(graph, color_in_order(graph, order), self._bound)
        self.root.order = order
        self.initial_color_count, self.initial_clique_size = self.root.color_count, self.root.clique.size
        if self.root.is_open:
            self.root.update_coloring(color_by_saturation(graph, self.root.color_count))
            self.root.raise_bound(min(self.root.color_count, 3))  # greedy DSATUR is exact on bipartite graphs
        self._core: Core | None = None

    @property
    def core(self) -> Core:
        if self._core is None:
            self._core = Core(self.root, self._bound)
        elif self._core.reduction_bound < self._bound.value and self.get_coloring().color_count > self._bound.value:
            smaller = Core(self.root, self._bound)
            if smaller.graph.vertex_count < _RESTART_SIZE_RATIO * self._core.graph.vertex_count:
                self._core = smaller
            self._core.reduction_bound = self._bound.value
        return self._core

    def list_open_subproblems(self) -> list[Subproblem]:
        """Smallest first."""
        return [subproblem for _, subproblem in self.core.components if subproblem.is_open] if self.root.is_open else []

    def get_coloring(self) -> Coloring:
        if self._core and self.root.is_open:
            self._core.update_root()
        return Coloring(self.root.colors, self._bound.value)

    def run_search(self, search: Search, report: Callable[[Coloring], None]) -> None:
        """Search the open subproblems round-robin, so that a hard one does not block a proof in another."""
        report(self.get_coloring())
        while self._run_round_robin(search, report):
            report(self.get_coloring())
        report(self.get_coloring())

    def _run_round_robin(self, search: Search, report: Callable[[Coloring], None]) -> bool:
        """Return whether the search must restart on a smaller core."""
        queue = deque((subproblem, search(subproblem)) for subproblem in self.list_open_subproblems())
        core, reported = self._core, self.get_coloring()
        # Only subproblems with the maximum color count can improve the answer. Counting them avoids rescans.
        critical_count = sum(subproblem.color_count >= reported.color_count for subproblem, _ in queue)
        while queue and self.root.is_open:
            subproblem, slices = queue.popleft()
            was_critical = subproblem.color_count >= self.root.color_count
            if subproblem.is_open and next(slices, StopIteration) is not StopIteration and subproblem.is_open:
                queue.append((subproblem, slices))
            critical_count -= was_critical and subproblem.color_count < self.root.color_count
            if critical_count == 0 or self._bound.value > reported.lower_bound:
                report(reported := self.get_coloring())
                if self.core is not core:
                    return True
                critical_count = max(1, sum(subproblem.color_count >= reported.color_count for subproblem, _ in queue))
        return False


def get_state(graph: Graph) -> SolverState:
    if graph not in _states:
        _states[graph] = SolverState(graph)
    return _states[graph]
