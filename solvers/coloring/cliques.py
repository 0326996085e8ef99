"""Exact searches for cliques and independent sets."""

from collections.abc import Iterator

import numpy as np

from problems.kernels import Bools, Int32s, Int64s
from problems.named_graph import from_matrix, to_matrix
from solvers.clique_search import WORK, advance_clique_search, create_stack
from solvers.coloring.subproblem import SLICE_WORK, Subproblem
from solvers.search_status import FINISHED, FOUND

_MAX_VERTICES = 4_000  # reordering unpacks the adjacency matrix to a byte per entry


class IndependentSetSearch:
    """Search for heavy independent sets of the graph `conflicts`. The first of `vertices` are branched on last."""

    def __init__(self, conflicts: Bools, vertices: Int32s, weights: Int64s) -> None:
        self.vertices, self.is_finished = vertices, False
        (all_vertices,) = from_matrix(np.ones((1, vertices.size), np.bool_))
        self._stack = create_stack(from_matrix(conflicts), weights, all_vertices, vertices.size)

    @property
    def work(self) -> int:
        return int(self._stack.counters[WORK])

    def find_next(self, min_weight: int, max_work: int) -> Int32s | None:
        """Return a set of at least `min_weight`, or None if the search is finished or its total work is `max_work`."""
        status, size = advance_clique_search(self._stack, min_weight, max_work)
        self.is_finished = status == FINISHED
        return self.vertices[self._stack.clique[:size]] if status == FOUND else None


def create_search(subproblem: Subproblem, max_vertices: int = _MAX_VERTICES) -> IndependentSetSearch:
    """Search the complement graph of the densest `max_vertices` vertices."""
    vertices = subproblem.order[:max_vertices]
    ascending = np.sort(vertices)
    indices = np.searchsorted(ascending, vertices)
    complement = ~to_matrix(subproblem.graph.induce_subgraph(ascending).matrix)[indices].take(indices, axis=1)
    np.fill_diagonal(complement, False)
    return IndependentSetSearch(complement, vertices, np.ones(vertices.size, np.int64))


def advance_search(subproblem: Subproblem, search: IndependentSetSearch, work: int) -> None:
    max_work = search.work + work
    while (clique := search.find_next(subproblem.clique.size + 1, max_work)) is not None:
        subproblem.clique = clique
        subproblem.raise_bound(clique.size)
    subproblem.has_maximum_clique |= search.is_finished and search.vertices.size == subproblem.graph.vertex_count


def search_cliques(subproblem: Subproblem) -> Iterator[None]:
    if not subproblem.has_maximum_clique:
        search = create_search(subproblem)
        while not search.is_finished:
            advance_search(subproblem, search, SLICE_WORK)
            yield
