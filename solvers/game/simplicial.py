"""Simplicial subdivision on the product of simplices (van der Laan, Talman and van der Heyden 1987).

A grid point's label is the best response of the player with the largest regret. From a grid point the algorithm walks
through adjacent simplices of varying dimension, until each action of some player is a label or is not played.
That simplex is near an equilibrium, and the next walk starts there on a grid twice as fine.

A simplex is a base point and an order of actions, the paper's set T. Each next vertex moves one unit of probability
to the next action in the order, from its source: the nearest action before it, cyclically, that is not fixed at 0.
The fixed actions are the paper's set U.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from problems.kernels import Floats, Int64s, in_place_kernel, inline_kernel, to_int64
from solvers.game.polish import EPSILON, polish_mix
from solvers.game.sparse import ProfileList, compute_sparse_values, estimate_sparse_work, make_profile_list
from solvers.game.tables import Tables

_FREE, _ORDERED, _FIXED = 0, 1, 2
_DONE = -1
_MAX_REFINEMENTS = 45  # floats still represent the finest grid's coordinates exactly
_CHUNK_WORK = 5_000_000  # in multiplications


class _Walk(NamedTuple):
    start: Floats  # the initial grid point, in grid units
    base: Floats  # the simplex's first vertex, in grid units
    moves: Int64s  # from `start` to `base`: the units moved to each action from its predecessor
    states: Int64s  # each action's `_FREE`, `_ORDERED` or `_FIXED`
    previous: Int64s  # the action before each, cyclically within its player
    order: Int64s  # the ordered actions
    labels: Int64s  # of the vertices
    cursor: Int64s  # the simplex's dimension, and the vertex that has no label yet
    mix: Floats  # the last labeled vertex, as probabilities
    values: Floats  # each action's expected payoff at `mix`
    reached: ProfileList


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    rng = np.random.default_rng(0)
    for attempt in count(1):
        start = np.zeros(tables.starts[-1])
        start[tables.starts[:-1] + rng.integers(tables.action_counts)] = 1
        # Walk lengths vary widely, so restart often with a growing budget.
        yield from _refine_grid(tables, start, 20 * start.size * attempt)


def _refine_grid(tables: Tables, mix: Floats, budget: int) -> Iterator[Floats]:
    """Walk on successively finer grids, until one walk takes more than `budget` steps."""
    for refinement in range(1, _MAX_REFINEMENTS + 1):
        resolution = 2.0**refinement
        walk, remaining = _make_walk(tables, mix * resolution), budget
        while True:
            steps = min(remaining, 1 + _CHUNK_WORK // estimate_sparse_work(tables, mix))
            ended, mix, remaining = _advance_walk(tables, walk, resolution, steps), walk.mix, remaining - steps
            if ended:
                break
            yield mix.copy()
            if remaining == 0:
                return
        yield polish_mix(tables, mix)


def _make_walk(tables: Tables, start: Floats) -> _Walk:
    moves, order, labels = np.zeros((3, start.size + 1), np.int64)
    previous = np.arange(start.size) - 1
    previous[tables.starts[:-1]] += tables.action_counts
    return _Walk(
        start=start,
        base=start.copy(),
        moves=moves,
        states=np.where(start > 0, _FREE, _FIXED),
        previous=previous,
        order=order,
        labels=labels,
        cursor=np.zeros(2, np.int64),
        mix=np.empty(start.size),
        values=np.empty(start.size),
        reached=make_profile_list(tables),
    )


@in_place_kernel
def _advance_walk(tables: Tables, walk: _Walk, resolution: float, steps: int) -> bool:
    """Returns whether the walk has ended."""
    for _ in range(steps):
        vertex = walk.cursor[1]
        _compute_vertex(walk, vertex, resolution)
        label = _compute_label(tables, walk)
        if label == _DONE:
            return True
        walk.labels[vertex] = label
        if walk.states[label] == _ORDERED:
            vertex = _replace_vertex(walk, _find_label(walk.labels, walk.cursor[0] + 1, label, vertex))
        else:
            vertex = _add_label(walk, label)
        if vertex == _DONE:
            return True
        walk.cursor[1] = vertex
    return False


@inline_kernel
def _compute_vertex(walk: _Walk, vertex: int, resolution: float) -> None:
    unit = 1 / resolution
    for action in range(walk.mix.size):
        walk.mix[action] = walk.base[action] * unit
    for action in walk.order[:vertex]:
        walk.mix[action] += unit
        walk.mix[_find_source(walk, action)] -= unit


@inline_kernel
def _compute_label(tables: Tables, walk: _Walk) -> int:
    """The action with the largest gain, or `_DONE` at an equilibrium."""
    compute_sparse_values(tables, walk.mix, walk.reached, walk.values)
    label, max_gain = to_int64(_DONE), EPSILON
    for player in range(tables.action_counts.size):
        best, expected = tables.starts[player], 0.0
        for action in range(tables.starts[player], tables.starts[player + 1]):
            expected += walk.mix[action] * walk.values[action]
            best = action if walk.values[action] > walk.values[best] else best
        if walk.values[best] - expected > max_gain:
            label, max_gain = best, walk.values[best] - expected
    return label


@inline_kernel
def _add_label(walk: _Walk, label: int) -> int:
    """Add a new label to the order. Returns the new vertex."""
    size = position = walk.cursor[0]
    if walk.states[label] == _FREE and _is_last_free(walk, label):
        return _DONE
    was_fixed, walk.states[label] = walk.states[label] == _FIXED, _ORDERED
    for index in range(size):
        # An action at 0 must receive its unit immediately before it is a source.
        if was_fixed and _find_source(walk, walk.order[index]) == label:
            position = index
    _move_item(walk.order, size, position)
    _move_item(walk.labels, size + 1, position + 1)
    walk.order[position], walk.cursor[0] = label, size + 1
    return to_int64(position + 1)


@inline_kernel
def _replace_vertex(walk: _Walk, vertex: int) -> int:
    """Cross the facet opposite a vertex, dropping a dimension while it is on the boundary. Returns the new one."""
    order = walk.order
    while vertex > 0:
        size, action = walk.cursor[0], order[vertex - 1]
        if vertex == size:
            if walk.moves[action] > 0:
                return _step_back(walk)
            walk.states[action] = _FREE if walk.start[action] > 0 else _FIXED
        elif walk.base[action] == 0 and _find_source(walk, order[vertex]) == action:
            walk.states[action] = _FIXED
        else:
            order[vertex - 1], order[vertex] = order[vertex], action
            return vertex
        _move_item(order, vertex - 1, size - 1)
        _move_item(walk.labels, vertex, size)
        walk.cursor[0] = size - 1
        vertex = _find_label(walk.labels, size, action, size)
    return _step_forward(walk)


@inline_kernel
def _step_forward(walk: _Walk) -> int:
    """Make the second vertex the base. A free source that reaches 0 becomes fixed."""
    size, action = to_int64(walk.cursor[0]), walk.order[0]
    source = _move_base(walk, action, to_int64(1))
    if walk.base[source] == 0 and walk.states[source] == _FREE:
        if _is_last_free(walk, source):
            return _DONE
        walk.states[source] = _FIXED
    _move_item(walk.order, to_int64(0), size - 1)
    _move_item(walk.labels, to_int64(0), size)
    return size


@inline_kernel
def _step_back(walk: _Walk) -> int:
    """Insert a new base before the old one. A fixed action with no moves to undo becomes free."""
    size = walk.cursor[0]
    action = walk.order[size - 1]
    predecessor = walk.previous[action]
    while walk.states[predecessor] == _FIXED and walk.moves[predecessor] > 0:
        predecessor = walk.previous[predecessor]
    if walk.states[predecessor] == _FIXED:
        walk.states[predecessor] = _FREE
    _move_base(walk, action, to_int64(-1))
    _move_item(walk.order, size - 1, to_int64(0))
    _move_item(walk.labels, size, to_int64(0))
    return 0


@inline_kernel
def _move_base(walk: _Walk, action: int, amount: int) -> int:
    """Move `amount` grid units to `action` from its source, and return the source."""
    source = _find_source(walk, action)
    walk.base[action] += amount
    walk.base[source] -= amount
    while action != source:
        walk.moves[action] += amount
        action = walk.previous[action]
    return source


@inline_kernel
def _find_source(walk: _Walk, action: int) -> int:
    source = walk.previous[action]
    while walk.states[source] == _FIXED:
        source = walk.previous[source]
    return to_int64(source)


@inline_kernel
def _is_last_free(walk: _Walk, action: int) -> bool:
    other = walk.previous[action]
    while walk.states[other] != _FREE:
        other = walk.previous[other]
    return bool(other == action)


@inline_kernel
def _find_label(labels: Int64s, count: int, label: int, skipped: int) -> int:
    for vertex in range(count):
        if labels[vertex] == label and vertex != skipped:
            return vertex
    return 0


@inline_kernel
def _move_item(items: Int64s, source: int, target: int) -> None:
    """Move `items[source]` to index `target`, keeping the order of the other items."""
    item, direction = items[source], 1 if target > source else -1
    for index in range(source, target, direction):
        items[index] = items[index + direction]
    items[target] = item
