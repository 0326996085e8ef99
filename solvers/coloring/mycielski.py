"""A lower bound that can exceed the clique number, from Mycielski's construction.

The generalized Mycielskian of a graph H stacks layers of vertex copies on it. Each copy is adjacent to the copies of
its neighbors in the layer below, and an apex to the whole top layer. Applied repeatedly to a clique, it raises the
chromatic number by one each time (Stiebitz 1985). The bound also holds for any graph that the result has a
homomorphism into, so copies may coincide and extra edges are allowed.

The construction is inverted from the top: H lies among the vertices at maximum distance from an apex.
"""

import numpy as np

from problems.coloring.graph import Graph, are_adjacent, get_span
from problems.kernels import Int32s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring.greedy import find_greedy_clique, order_smallest_last, search_breadth_first

_APEX_COUNT = 3  # candidates per level, by highest degree
_MAX_LEVELS = 16  # each at least doubles the vertices of a graph without triangles
_BASE_TESTS, _TESTS_PER_EDGE = 50_000, 2


def compute_mycielski_bound(graph: Graph) -> int:
    """Return 0 if no level is found."""
    bound = 0
    for level in range(1, _MAX_LEVELS + 1):
        apexes = np.argsort(-graph.degrees, kind="stable")[:_APEX_COUNT].tolist()
        bases = (_find_base(graph, apex) for apex in apexes)
        graph = max(bases, key=lambda base: base.edge_count / max(base.vertex_count, 1), default=graph)
        if not graph.edge_count:
            break
        bound = max(bound, level + find_greedy_clique(graph, order_smallest_last(graph)).size)
    return bound


def _find_base(graph: Graph, apex: int) -> Graph:
    """Return a subgraph whose Mycielskian has a homomorphism into `graph`."""
    order, depths = search_breadth_first(graph.neighbors, apex)
    other_roots = np.flatnonzero(depths[order] == 0)[1:]
    depths[order[other_roots[0] if other_roots.size else order.size :]] = -1
    furthest = np.flatnonzero(depths == depths.max()).astype(np.int32)
    base = graph.induce_subgraph(furthest)
    copies, max_tests = furthest.copy(), _BASE_TESTS + _TESTS_PER_EDGE * graph.edge_count
    _copy_layers(graph.neighbors, depths, int(depths.max()), base.neighbors, copies, furthest, max_tests)
    return base.induce_subgraph(np.flatnonzero(copies >= 0).astype(np.int32))


@in_place_kernel
def _copy_layers(
    neighbors: Rows, depths: Int32s, max_depth: int, base: Rows, copies: Int32s, below: Int32s, max_tests: int
) -> None:
    """Advance `copies`, a graph vertex per `base` vertex, through the BFS `depths` up to depth 1; -1 if none exists.

    `below` is scratch space for the previous layer's copies.
    """
    for depth in range(max_depth - 1, 0, -1):
        for vertex in range(copies.size):
            below[vertex] = copies[vertex]
        for vertex in range(copies.size):
            copies[vertex] = -1
            if below[vertex] >= 0 and max_tests > 0:
                copy, tests = _find_copy(neighbors, depths, depth, base.items[get_span(base, vertex)], below)
                copies[vertex], max_tests = copy, max_tests - tests


@inline_kernel
def _find_copy(neighbors: Rows, depths: Int32s, depth: int, adjacent: UInt32s, below: Int32s) -> tuple[int, int]:
    """Return a vertex at `depth` that is adjacent to the copies in `below` of all `adjacent`, or -1; and the work."""
    anchor, tests = -1, 0
    for other in adjacent:
        anchor = max(anchor, below[other])
    if anchor >= 0:
        for candidate in neighbors.items[get_span(neighbors, to_int64(anchor))]:
            is_copy = depths[candidate] == depth
            for other in adjacent:
                if not is_copy:
                    break
                is_copy = below[other] < 0 or are_adjacent(neighbors, to_int64(candidate), to_int64(below[other]))
                tests += 1
            if is_copy:
                return to_int64(candidate), tests
    return -1, tests
