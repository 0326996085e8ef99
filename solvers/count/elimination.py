"""Min-degree and min-fill elimination orders. Their width is an upper bound on the treewidth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from problems.kernels import Floats, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes, take_rows
from solvers.count.primal_graph import get_primal_graph
from solvers.count.tournament import create_tournament, pop_min, set_key

_MAX_WIDTH_TO_IMPROVE = 45
_MAX_FILL_DEGREE = 64  # above this degree, all pairs of neighbors count as fill
_WORK_PER_ROW = 1  # budget for improving the order, per table row of the best order
_MAX_ARENA = 2**31


@dataclass(frozen=True)
class Elimination:
    order: UInt32s  # only a prefix if the work limit was reached
    degrees: Int64s  # of the variables in `order`, when they were eliminated
    depths: Floats  # of each variable in the elimination tree, where one bag is one level; 0 if not eliminated
    work: int

    @property
    def remaining_count(self) -> int:
        return self.depths.size - self.order.size

    @property
    def width(self) -> int:
        return max(int(self.degrees.max(initial=0)), self.remaining_count - 1)

    @property
    def log_rows(self) -> float:
        """The base-2 logarithm of the total row count of the dynamic programming tables."""
        return float(np.logaddexp2.reduce(self.degrees + 1.0, initial=self.remaining_count))


class _Graph(NamedTuple):
    """Adjacency lists in `arena`, with start, size and capacity by variable. A full list moves to the arena's end."""

    arena: UInt32s
    starts: Int64s
    sizes: Int64s
    capacities: Int64s
    marks: Int64s  # by variable: the stamp at which it was last marked
    counters: Int64s  # indexed by `_END`, `_STAMP` and `_WORK`


_END, _STAMP, _WORK = range(3)


def find_elimination(formula: Formula, max_work: int) -> Elimination:
    """Try min-degree, then min-fill with random tie-breaking while smaller tables could outweigh the work."""
    graph, variable_count = get_primal_graph(formula), formula.variable_count
    if graph is None:
        return Elimination(np.zeros(0, np.uint32), np.zeros(0, np.int64), np.zeros(variable_count), 0)
    best = eliminate_variables(graph, np.arange(variable_count), False, max_work)
    rng, spent, tie_order = np.random.default_rng(0), best.work, np.arange(variable_count)
    while best.width <= _MAX_WIDTH_TO_IMPROVE and 4 * spent < min(4 * max_work, _WORK_PER_ROW * 2**best.log_rows):
        trial = eliminate_variables(graph, tie_order, True, max_work - spent)
        best = min(best, trial, key=lambda elimination: elimination.log_rows)
        spent, tie_order = spent + trial.work + 100_000, rng.permutation(variable_count)
    return best


def eliminate_variables(graph: Rows, tie_order: Int64s, by_fill: bool, max_work: int) -> Elimination:
    """Ties are broken by position in `tie_order`."""
    variable_count, ranks = tie_order.size, np.argsort(tie_order)
    shuffled = take_rows(graph, tie_order)
    edges, sizes = shuffled.items.size, get_row_sizes(shuffled)
    fill_capacity = min(max_work, 4 * variable_count**2, 8 * edges + 400 * variable_count)
    arena = np.empty(min(edges + fill_capacity, _MAX_ARENA), np.uint32)
    arena[:edges] = ranks[shuffled.items]
    starts, marks = shuffled.offsets[:-1].astype(np.int64), np.zeros(variable_count, np.int64)
    state = _Graph(arena, starts, sizes, sizes.copy(), marks, np.array([edges, 0, 0]))
    order, depths = np.empty(variable_count, np.uint32), np.zeros(variable_count)
    order = order[: _eliminate_greedily(state, create_tournament(variable_count), by_fill, max_work, order)]
    _compute_depths(state, order, np.full(variable_count, variable_count), depths)
    return Elimination(tie_order[order].astype(np.uint32), sizes[order], depths[ranks], int(state.counters[_WORK]))


@in_place_kernel
def _eliminate_greedily(graph: _Graph, queue: Int64s, by_fill: bool, max_work: int, order: UInt32s) -> int:
    """Fill `order` using the tournament tree `queue`, and return its length. Eliminated variables keep their lists."""
    for variable in range(order.size):
        set_key(queue, variable, _compute_score(graph, variable, by_fill and graph.counters[_WORK] < max_work))
    for index in range(order.size):
        variable = pop_min(queue)
        neighbors = graph.arena[_get_span(graph, variable)]
        for neighbor in neighbors:
            if graph.counters[_WORK] > max_work or not _add_fill_edges(graph, to_int64(neighbor), variable):
                return index
        for neighbor in neighbors:
            set_key(queue, to_int64(neighbor), _compute_score(graph, to_int64(neighbor), by_fill))
        order[index] = variable
    return order.size


@inline_kernel
def _get_span(graph: _Graph, variable: int) -> slice:
    return slice(graph.starts[variable], graph.starts[variable] + graph.sizes[variable])


@inline_kernel
def _mark_neighbors(graph: _Graph, variable: int) -> int:
    graph.counters[_STAMP] += 1
    graph.counters[_WORK] += graph.sizes[variable] + 20
    stamp: int = graph.counters[_STAMP]
    for neighbor in graph.arena[_get_span(graph, variable)]:
        graph.marks[neighbor] = stamp
    return stamp


@inline_kernel
def _add_fill_edges(graph: _Graph, variable: int, eliminated: int) -> bool:
    """Replace `eliminated` by its neighbors in the adjacency list of `variable`. Return False if the arena is full."""
    old, stamp = graph.arena[_get_span(graph, variable)], _mark_neighbors(graph, variable)
    graph.marks[variable] = stamp
    required = old.size + graph.sizes[eliminated] - 2
    if required > graph.capacities[variable]:
        graph.starts[variable], graph.capacities[variable] = graph.counters[_END], 2 * required
        graph.counters[_END] += 2 * required
        if graph.counters[_END] > graph.arena.size:
            return False
    end = graph.starts[variable]
    for neighbor in old:
        if neighbor != eliminated:
            graph.arena[end] = neighbor
            end += 1
    for neighbor in graph.arena[_get_span(graph, eliminated)]:
        if graph.marks[neighbor] != stamp:
            graph.arena[end] = neighbor
            end += 1
    graph.sizes[variable] = end - graph.starts[variable]
    graph.counters[_WORK] += required
    return True


@inline_kernel
def _compute_score(graph: _Graph, variable: int, by_fill: bool) -> int:
    """The degree, or twice the edges that eliminating the variable would add."""
    degree: int = graph.sizes[variable]
    missing = degree * (degree - 1)
    if by_fill and degree <= _MAX_FILL_DEGREE:
        stamp = _mark_neighbors(graph, variable)
        for neighbor in graph.arena[_get_span(graph, variable)]:
            graph.counters[_WORK] += graph.sizes[neighbor]
            for other in graph.arena[_get_span(graph, to_int64(neighbor))]:
                missing -= graph.marks[other] == stamp
    return missing if by_fill else degree


@in_place_kernel
def _compute_depths(graph: _Graph, order: UInt32s, ranks: Int64s, depths: Floats) -> None:
    """Fill `depths`, and `ranks` as the inverse of `order`. A variable's parent is its first eliminated neighbor.

    A variable shares its parent's bag if its other neighbors are exactly the parent's.
    """
    for rank in range(order.size - 1, -1, -1):
        variable, parent = to_int64(order[rank]), -1
        ranks[variable] = rank
        for neighbor in graph.arena[_get_span(graph, variable)]:
            if parent < 0 or ranks[neighbor] < ranks[parent]:
                parent = to_int64(neighbor)
        if parent >= 0:
            depths[variable] = depths[parent] + (graph.sizes[variable] != graph.sizes[parent] + 1)
