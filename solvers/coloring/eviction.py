"""Local search that colors each queued vertex, and evicts its neighbors of that color into the queue.

Each eviction increases a vertex's weight, so hard vertices stabilize first (the conflict optimizer of Crombez,
da Fonseca, Gerard and Gonzalez-Lorenzo 2022). A move reads only one adjacency list, which suits large graphs.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from problems.coloring.graph import get_span
from problems.kernels import Floats, Int32s, Int64s, UInt64s, in_place_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring.subproblem import SLICE_WORK, Subproblem
from solvers.randomness import create_rng_state, draw_fraction

HEAD, QUEUE_SIZE, WORK = range(3)  # indices into `EvictionState.counters`

_NOISE = 0.3  # maximum relative perturbation of a color's cost


class EvictionState(NamedTuple):
    neighbors: Rows
    generator: UInt64s
    counters: Int64s
    colors: Int32s  # a queued vertex has the last index of `costs`
    queue: Int32s  # ring buffer of uncolored vertices
    weights: Floats  # the cost of evicting each vertex
    costs: Floats  # by color


def create_state(subproblem: Subproblem, seed: int) -> EvictionState:
    """Queue the smallest color class of the subproblem's coloring."""
    colors, no_color = subproblem.rank_colors(), subproblem.color_count - 1
    queue = np.argsort(colors != no_color, kind="stable").astype(np.int32)
    counters = np.array([0, np.count_nonzero(colors == no_color), 0])
    weights, costs = np.ones(colors.size), np.zeros(no_color + 1)
    return EvictionState(subproblem.graph.neighbors, create_rng_state(seed), counters, colors, queue, weights, costs)


def advance_search(subproblem: Subproblem, state: EvictionState, work: int) -> None:
    if _process_queue(state, int(state.counters[WORK]) + work):
        subproblem.update_coloring(state.colors)


def search_colorings(subproblem: Subproblem) -> Iterator[None]:
    """Large weights barely change in relative terms, so the search restarts, with a growing work limit."""
    failures = 0
    for seed in count():
        color_count, state = subproblem.color_count, create_state(subproblem, seed)
        max_work = (2 + failures) ** 2 * max(SLICE_WORK, 100 * subproblem.graph.edge_count)
        while subproblem.color_count == color_count and state.counters[WORK] < max_work:
            advance_search(subproblem, state, SLICE_WORK)
            yield
        failures += subproblem.color_count == color_count


@in_place_kernel
def _process_queue(state: EvictionState, max_work: int) -> bool:
    """Return whether every vertex is colored."""
    counters, colors, costs, no_color = state.counters, state.colors, state.costs, state.costs.size - 1
    while counters[QUEUE_SIZE] and counters[WORK] < max_work:
        vertex = to_int64(state.queue[counters[HEAD]])
        counters[HEAD] = (counters[HEAD] + 1) % colors.size
        counters[QUEUE_SIZE] -= 1
        neighbors = state.neighbors.items[get_span(state.neighbors, vertex)]
        for color in range(no_color):
            costs[color] = 0
        for neighbor in neighbors:
            costs[np.uint32(colors[neighbor])] += state.weights[neighbor]
        best_color, min_cost = 0, np.inf
        for color in range(no_color):
            if costs[color] < min_cost:
                cost = costs[color] * (1 + _NOISE * draw_fraction(state.generator))
                if cost < min_cost:
                    best_color, min_cost = color, cost
        colors[vertex] = best_color
        for neighbor in neighbors:
            if colors[neighbor] == best_color:
                colors[neighbor] = no_color
                state.queue[(counters[HEAD] + counters[QUEUE_SIZE]) % colors.size] = neighbor
                counters[QUEUE_SIZE] += 1
                state.weights[neighbor] += 1
        counters[WORK] += 50 + 2 * (neighbors.size + no_color)
    return bool(counters[QUEUE_SIZE] == 0)
