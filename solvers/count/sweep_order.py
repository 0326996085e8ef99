"""A variable order with small frontiers: few variables connect each prefix to the remaining variables."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Int64s, in_place_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes
from solvers.count.primal_graph import get_primal_graph
from solvers.count.tournament import ABSENT, create_tournament, pop_min, set_key

_GROWTH_WEIGHTS = (1, 16)
_UNVISITED, _ORDERED = -1, -2
# Most frontier assignments falsify a clause or are merged, so an extra variable does not double the states.
_LOG_STATES_PER_VARIABLE = 0.5


class SweepOrder(NamedTuple):
    variables: Int64s
    frontiers: Int64s  # after each variable: the number of variables on the smaller side of the cut clauses

    @property
    def log_cost(self) -> float:
        return float(np.logaddexp2.reduce(_LOG_STATES_PER_VARIABLE * self.frontiers))


def find_sweep_order(formula: Formula) -> SweepOrder:
    """Return the best of the input order, which encoders often choose well, and orders based on Sloan (1986)."""
    identity, graph = np.arange(formula.variable_count), get_primal_graph(formula)
    if graph is None:
        return SweepOrder(identity, np.minimum(identity + 1, identity[::-1]))
    peripheral = _order_greedily(graph, identity, 0)[::-1].copy()
    orders = (identity, *(_order_greedily(graph, peripheral, weight) for weight in _GROWTH_WEIGHTS))
    candidates = (SweepOrder(order, _compute_frontiers(graph, order)) for order in orders)
    return min(candidates, key=lambda order: order.log_cost)


def _compute_frontiers(graph: Rows, order: Int64s) -> Int64s:
    ranks = np.argsort(order)
    neighbors, starts = ranks[graph.items], graph.offsets[:-1].astype(np.intp)
    first = np.minimum(np.minimum.reduceat(neighbors, starts), ranks)
    last = np.maximum(np.maximum.reduceat(neighbors, starts), ranks)
    visited, finished = (np.bincount(rank, minlength=order.size).cumsum() for rank in (first, last))
    ordered = np.arange(1, order.size + 1)
    frontiers: Int64s = np.minimum(visited - ordered, ordered - finished)
    return frontiers


def _order_greedily(graph: Rows, starts: Int64s, weight: int) -> Int64s:
    order, distances = np.empty(starts.size, np.int64), np.full(starts.size, _UNVISITED)
    _fill_order(graph, starts, weight, get_row_sizes(graph), distances, create_tournament(starts.size), order)
    return order


@in_place_kernel
def _fill_order(
    graph: Rows, starts: Int64s, weight: int, growths: Int64s, distances: Int64s, queue: Int64s, order: Int64s
) -> None:
    """Fill `order`, each time with the frontier variable of minimum `distances + weight * growths` in `queue`.

    `growths` counts unvisited neighbors. Each component begins at its first variable in `starts`.
    """
    cursor = 0
    for rank in range(order.size):
        if queue[1] == ABSENT:
            while distances[starts[cursor]] != _UNVISITED:
                cursor += 1
            variable, distance = starts[cursor], 0
            for neighbor in graph.items[graph.offsets[variable] : graph.offsets[variable + 1]]:
                growths[neighbor] -= 1
        else:
            variable = pop_min(queue)
            distance = distances[variable]
        order[rank], distances[variable] = variable, _ORDERED
        for position in range(graph.offsets[variable], graph.offsets[variable + 1]):
            candidate = to_int64(graph.items[position])
            if distances[candidate] == _UNVISITED:
                distances[candidate] = distance + 1
                set_key(queue, candidate, distance + 1 + weight * growths[candidate])
                for other in graph.items[graph.offsets[candidate] : graph.offsets[candidate + 1]]:
                    growths[other] -= 1
                    if distances[other] >= 0:
                        set_key(queue, to_int64(other), distances[other] + weight * growths[other])
