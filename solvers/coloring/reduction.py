"""Removal of low-degree and dominated vertices, and decomposition of the remaining graph into components.

Both can be colored last without a new color: the first have degree below the lower bound, and the second can reuse
the color of a vertex whose neighborhood contains theirs.
"""

from dataclasses import dataclass

import numpy as np

from problems.coloring.graph import Graph, are_adjacent, get_span
from problems.kernels import Bools, Int32s, Int64s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring.greedy import search_breadth_first

# Work limit for the domination rule, in adjacency tests.
_BASE_WORK, _WORK_PER_EDGE = 200_000, 1


@dataclass(frozen=True)
class Reduction:
    kept: Int32s  # ascending
    removed: Int32s  # in an order in which greedy coloring needs no extra color
    dominated_count: int


def reduce_graph(graph: Graph, lower_bound: int) -> Reduction:
    kept, removed = np.ones(graph.vertex_count, np.bool_), np.empty(graph.vertex_count, np.int32)
    max_work = _BASE_WORK + _WORK_PER_EDGE * graph.edge_count
    tail, dominated = _remove_vertices(graph.neighbors, graph.degrees.copy(), lower_bound, max_work, kept, removed)
    return Reduction(np.flatnonzero(kept).astype(np.int32), removed[:tail][::-1].copy(), dominated)


def find_components(graph: Graph, marked: Bools) -> list[Int32s]:
    """Return the ascending vertices of each component that has a `marked` vertex, smallest component first."""
    order, depths = search_breadth_first(graph.neighbors, 0)
    starts = np.flatnonzero(depths[order] == 0)
    bounds = np.column_stack([starts, np.append(starts, order.size)[1:]])[np.logical_or.reduceat(marked[order], starts)]
    return sorted((np.sort(order[start:end]) for start, end in bounds.tolist()), key=len)


@in_place_kernel
def _remove_vertices(
    neighbors: Rows, degrees: Int64s, lower_bound: int, max_work: int, kept: Bools, removed: Int32s
) -> tuple[int, int]:
    """Clear `kept`, update `degrees` and append to `removed`. Return the counts of removed and dominated vertices."""
    tail = head = dominated = work = 0
    for vertex in range(kept.size):
        if degrees[vertex] < lower_bound:
            kept[vertex], removed[tail] = False, vertex
            tail += 1
    vertex, unchanged = 0, 0
    while head < tail or (unchanged < kept.size and work < max_work):
        if head < tail:
            for neighbor in neighbors.items[get_span(neighbors, to_int64(removed[head]))]:
                degrees[neighbor] -= 1
                if kept[neighbor] and degrees[neighbor] < lower_bound:
                    kept[neighbor], removed[tail] = False, neighbor
                    tail += 1
            head += 1
            continue
        vertex, unchanged, work = (vertex + 1) % kept.size, unchanged + 1, work + (dominated > 0)
        if kept[vertex]:
            is_dominated, tests = _is_dominated(neighbors, degrees, kept, vertex, max_work - work)
            work += tests
            if is_dominated:
                kept[vertex], removed[tail] = False, vertex
                tail, dominated, unchanged = tail + 1, dominated + 1, 0
    return tail, dominated


@inline_kernel
def _is_dominated(neighbors: Rows, degrees: Int64s, kept: Bools, vertex: int, max_work: int) -> tuple[bool, int]:
    """Also return the work. A dominator is adjacent to every neighbor, so only the min-degree neighbor is scanned."""
    pivot, tests = -1, 0
    for neighbor in neighbors.items[get_span(neighbors, vertex)]:
        if kept[neighbor] and (pivot < 0 or degrees[neighbor] < degrees[pivot]):
            pivot = to_int64(neighbor)
    if pivot < 0:
        return False, 1
    for candidate in neighbors.items[get_span(neighbors, pivot)]:
        tests += 1
        if tests > max_work:
            break
        dominates = kept[candidate] and candidate != vertex and degrees[candidate] >= degrees[vertex]
        if dominates and not are_adjacent(neighbors, vertex, to_int64(candidate)):
            for neighbor in neighbors.items[get_span(neighbors, vertex)]:
                tests += 1
                if kept[neighbor] and not are_adjacent(neighbors, to_int64(candidate), to_int64(neighbor)):
                    dominates = False
                    break
            if dominates:
                return True, tests
    return False, tests
