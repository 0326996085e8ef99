"""A lower bound from small, dense subgraphs. The chromatic number of a large graph is often attained locally."""

from collections.abc import Iterator

import numpy as np

from problems.coloring.graph import get_span
from problems.kernels import Int32s, in_place_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring import dsatur
from solvers.coloring.subproblem import SharedBound, Subproblem

_INITIAL_EXTRA_VERTICES = 24  # a subgraph's initial size is the lower bound plus this
_INITIAL_WORK = 300_000
_SIZE_GROWTH, _WORK_GROWTH = 1.35, 4


def search_bound(subproblem: Subproblem) -> Iterator[None]:
    """Cover the graph with subgraphs, densest region first. Repeat with larger subgraphs and work limits."""
    graph, extra_count, work = subproblem.graph, _INITIAL_EXTRA_VERTICES, _INITIAL_WORK
    degrees, visited = np.zeros((2, graph.vertex_count), np.int32)
    while (size := subproblem.lower_bound + extra_count) < graph.vertex_count / _SIZE_GROWTH:
        covered = np.zeros(graph.vertex_count, np.bool_)
        for seed in subproblem.order:
            if not covered[seed]:
                _grow_subgraph(graph.neighbors, int(seed), size, degrees, visited)
                covered[visited[: size // 2]] = True  # overlap, since a critical subgraph may span a boundary
                vertices, bound = np.sort(visited[:size]), SharedBound(subproblem.lower_bound)
                region = Subproblem(graph.induce_subgraph(vertices), subproblem.colors[vertices], bound)
                subproblem.raise_bound(region.clique.size)
                if region.clique.size > subproblem.clique.size:
                    subproblem.clique = vertices[region.clique]
                while region.is_open and (yield from dsatur.raise_bound(region, work)):
                    subproblem.raise_bound(region.lower_bound)
                yield
        extra_count, work = int(extra_count * _SIZE_GROWTH), work * _WORK_GROWTH


@in_place_kernel
def _grow_subgraph(neighbors: Rows, seed: int, size: int, degrees: Int32s, visited: Int32s) -> None:
    """Fill `visited[:size]` from `seed` in a connected graph, adding the vertex of maximum `degrees` each time.

    `degrees` counts each vertex's selected neighbors, and is zero on entry and exit.
    """
    visited[0], degrees[seed], count = seed, 1, 1
    for selected_count in range(size):
        best = selected_count
        for index in range(selected_count, count):
            if degrees[visited[index]] > degrees[visited[best]]:
                best = index
        visited[selected_count], visited[best] = visited[best], visited[selected_count]
        for neighbor in neighbors.items[get_span(neighbors, to_int64(visited[selected_count]))]:
            if degrees[neighbor] == 0:
                visited[count], count = neighbor, count + 1
            degrees[neighbor] += 1
    for vertex in visited[:count]:
        degrees[vertex] = 0
