"""Tabu search for a coloring with a given number of colors, in two variants that share their data structures.

TabuCol (Hertz and de Werra 1987) colors every vertex and minimizes conflicts. PartialCol (Blöchliger and Zufferey
2008) allows no conflict and minimizes the number of uncolored vertices.
"""

from collections.abc import Iterator
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from problems.coloring.graph import get_span
from problems.kernels import Int32Matrix, Int32s, Int64s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring.subproblem import SLICE_WORK, Subproblem
from solvers.randomness import create_rng_state, draw_below

MOVES, WORK, VIOLATIONS, MIN_VIOLATIONS = range(4)  # indices into `TabuState.counters`

_MAX_CANDIDATES = 128  # vertices evaluated per move
# Range of the tenure's random term, cycled per slice. Long tenures escape the plateaus of structured graphs.
_TENURES = (10, 10, 10, 40, 10, 10, 10, 200)
_INITIAL_SLICES = 4
_CLOCK_PERIOD = 1 << 30  # the move counter is reset here, so that `tabu_until` fits in 32 bits


class TabuState(NamedTuple):
    """A vertex is *violating* if it has a conflict or no color. The last color index means uncolored."""

    neighbors: Rows
    partial: bool
    generator: UInt64s
    counters: Int64s
    colors: Int32s
    adjacent_counts: Int32Matrix  # [vertex, color]: the number of neighbors with that color
    tabu_until: Int32Matrix  # [vertex, color]: the move number at which the tabu expires
    violating: Int32s
    positions: Int32s  # of each vertex in `violations`, or -1


def create_state(subproblem: Subproblem, color_count: int, partial: bool, seed: int) -> TabuState:
    """Start from the `color_count` largest classes of the subproblem's coloring."""
    vertex_count = subproblem.graph.vertex_count
    adjacent_counts, tabu_until = np.zeros((2, vertex_count, color_count + 1), np.int32)
    colors, violating, positions = np.full((3, vertex_count), -1, np.int32)
    colors[:] = np.minimum(subproblem.rank_colors(), color_count)
    counters = np.array([0, 0, 0, vertex_count])
    neighbors, rng = subproblem.graph.neighbors, create_rng_state(seed)
    state = TabuState(neighbors, partial, rng, counters, colors, adjacent_counts, tabu_until, violating, positions)
    _initialize_state(state)
    return state


def advance_search(subproblem: Subproblem, state: TabuState, work: int, tenure: int = _TENURES[0]) -> None:
    if state.counters[MOVES] > _CLOCK_PERIOD:
        state.counters[MOVES] = state.tabu_until[:] = 0
    if _apply_moves(state, tenure, int(state.counters[WORK]) + work):
        subproblem.update_coloring(state.colors)


def search_colorings(subproblem: Subproblem, partial: bool = False) -> Iterator[None]:
    """Repeatedly search for a coloring with one color fewer than the best."""
    for seed in count():
        target = subproblem.color_count - 1
        state, tenures = create_state(subproblem, target, partial, seed), cycle(_TENURES)
        while subproblem.color_count > target:
            advance_search(subproblem, state, SLICE_WORK, next(tenures))
            yield


def search_near_bound(subproblem: Subproblem) -> Iterator[None]:
    """Try far fewer colors, with growing budgets. A planted coloring is often easier to find than one with more."""
    rng = np.random.default_rng(0)
    for attempt in count():
        bound = subproblem.lower_bound
        target = bound if attempt % 4 < 2 else int(rng.integers(bound, subproblem.color_count))
        state = create_state(subproblem, target, attempt % 2 == 1, attempt)
        for _ in range(_INITIAL_SLICES + attempt * attempt):
            if subproblem.lower_bound <= target < subproblem.color_count:
                advance_search(subproblem, state, SLICE_WORK)
                yield


@in_place_kernel
def _initialize_state(state: TabuState) -> None:
    no_color, colors = state.adjacent_counts.shape[1] - 1, state.colors
    for vertex in range(colors.size):
        for neighbor in state.neighbors.items[get_span(state.neighbors, vertex)]:
            state.adjacent_counts[vertex, colors[neighbor]] += 1
    for vertex in range(colors.size):
        _set_violating(state, vertex, colors[vertex] == no_color)
        if colors[vertex] == no_color and not state.partial:
            best = 0
            for color in range(no_color):
                if state.adjacent_counts[vertex, color] < state.adjacent_counts[vertex, best]:
                    best = color
            _recolor_vertex(state, vertex, best)


@in_place_kernel
def _apply_moves(state: TabuState, tenure: int, max_work: int) -> bool:
    """Return whether the coloring is proper."""
    counters, colors, no_color = state.counters, state.colors, state.adjacent_counts.shape[1] - 1
    while counters[VIOLATIONS] and counters[WORK] < max_work:
        counters[MOVES] += 1
        vertex, color = _select_move(state)
        base_tenure = 3 * min(counters[VIOLATIONS], _MAX_CANDIDATES) // 5
        expiry = counters[MOVES] + base_tenure + draw_below(state.generator, tenure)
        state.tabu_until[vertex, colors[vertex]] = expiry
        _recolor_vertex(state, vertex, color)
        if state.partial and state.adjacent_counts[vertex, color]:
            for neighbor in state.neighbors.items[get_span(state.neighbors, vertex)]:
                if colors[neighbor] == color:
                    state.tabu_until[neighbor, color] = expiry
                    _recolor_vertex(state, to_int64(neighbor), no_color)
        counters[MIN_VIOLATIONS] = min(counters[MIN_VIOLATIONS], counters[VIOLATIONS])
    return bool(counters[VIOLATIONS] == 0)


@inline_kernel
def _select_move(state: TabuState) -> tuple[int, int]:
    """Break ties randomly. If every move is tabu, return a random move."""
    violations, color_count, now = state.counters[VIOLATIONS], state.adjacent_counts.shape[1] - 1, state.counters[MOVES]
    index = to_int64(draw_below(state.generator, violations))
    best_vertex, best_color = to_int64(state.violating[index]), to_int64(draw_below(state.generator, color_count))
    min_change, ties = 1 << 40, 0
    for _ in range(min(violations, _MAX_CANDIDATES)):
        vertex, index = to_int64(state.violating[index]), index + 1 if index + 1 < violations else 0
        adjacent_counts, tabu_until = state.adjacent_counts[vertex], state.tabu_until[vertex]
        current = state.colors[vertex]
        conflicts = 0 if state.partial else adjacent_counts[current]
        is_last = violations == conflicts + 1  # aspiration: a tabu move may remove all remaining conflicts
        for color in range(color_count):
            change = adjacent_counts[color] - conflicts
            if change > min_change or color == current:
                continue
            if tabu_until[color] < now or (is_last and adjacent_counts[color] == 0):
                ties = ties + 1 if change == min_change else 1
                min_change = change
                if ties == 1 or draw_below(state.generator, ties) == 0:
                    best_vertex, best_color = vertex, color
        state.counters[WORK] += 10 + color_count
    return best_vertex, best_color


@inline_kernel
def _recolor_vertex(state: TabuState, vertex: int, color: int) -> None:
    adjacent_counts, previous = state.adjacent_counts, state.colors[vertex]
    no_color = adjacent_counts.shape[1] - 1
    neighbors = state.neighbors.items[get_span(state.neighbors, vertex)]
    state.colors[vertex] = color
    for neighbor in neighbors:
        adjacent_counts[neighbor, np.uint32(previous)] -= 1
        adjacent_counts[neighbor, np.uint32(color)] += 1
        current = state.colors[neighbor]
        if not state.partial and (current == previous) | (current == color) and current != no_color:
            _set_violating(state, to_int64(neighbor), adjacent_counts[neighbor, current] > 0)
    _set_violating(state, vertex, color == no_color or (not state.partial and adjacent_counts[vertex, color] > 0))
    state.counters[WORK] += 30 + 2 * neighbors.size


@inline_kernel
def _set_violating(state: TabuState, vertex: int, is_violating: bool) -> None:
    index = state.positions[vertex]
    if is_violating and index < 0:
        state.positions[vertex], state.violating[state.counters[VIOLATIONS]] = state.counters[VIOLATIONS], vertex
        state.counters[VIOLATIONS] += 1
    elif not is_violating and index >= 0:
        state.counters[VIOLATIONS] -= 1
        last = state.violating[state.counters[VIOLATIONS]]
        state.violating[index], state.positions[last] = last, index
        state.positions[vertex] = -1
