"""Clause weights over a walk, and what each flip would gain under them."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int64s, UInt32s, inline_kernel, to_int64
from problems.sparse import take_rows
from solvers.sat.walk import (
    Walk,
    add_false_clause,
    get_true_count,
    get_true_variable,
    remove_false_clause,
    update_true_counts,
)

START_WEIGHT = 1000  # integers keep the gains exact
_MAX_SCANNED = 64


class Scores(NamedTuple):
    weights: Int64s  # of each clause
    gains: Int64s  # for each variable, the decrease in false-clause weight if it is flipped
    improving: UInt32s  # the first `improving_count[0]` entries include every variable with a positive gain
    improving_count: Int64s
    is_listed: Bools  # in `improving`
    last_flips: Int64s  # when each variable was last flipped
    flips: Int64s


def create_scores(walk: Walk) -> Scores:
    """Equal weights, and the gains under them."""
    count = walk.values.size
    false_literals = take_rows(walk.clauses, walk.false_clauses[: walk.false_count[0]].astype(np.int64)).items
    gains = START_WEIGHT * (np.bincount(false_literals >> 1, minlength=count) - walk.breaks[:count])
    return Scores(
        weights=np.full(walk.clause_states.size, START_WEIGHT, np.int64),
        gains=gains,
        improving=np.arange(count, dtype=np.uint32),
        improving_count=np.array([count]),
        is_listed=np.ones(count, np.bool_),
        last_flips=np.zeros(count, np.int64),
        flips=np.zeros(1, np.int64),
    )


@inline_kernel
def select_best_variable(scores: Scores) -> int:
    """The best of the latest improving variables, with ties to the least recently flipped. -1 if there is none."""
    best, best_gain, best_flip, scanned = -1, 0, 0, 0
    for index in range(scores.improving_count[0] - 1, -1, -1):
        variable = scores.improving[np.uint32(index)]
        gain, last_flip = scores.gains[variable], scores.last_flips[variable]
        if gain <= 0:
            scores.improving_count[0] -= 1
            scores.improving[np.uint32(index)] = scores.improving[np.uint32(scores.improving_count[0])]
            scores.is_listed[variable] = False
            continue
        if gain > best_gain or (gain == best_gain and last_flip < best_flip):
            best, best_gain, best_flip = to_int64(variable), gain, last_flip
        scanned += 1
        if scanned == _MAX_SCANNED:
            break
    return best


@inline_kernel
def flip_weighted(walk: Walk, scores: Scores, variable: int) -> None:
    """Flip a variable. This maintains the gains instead of `walk.breaks`."""
    now_true, gain = 2 * variable + walk.values[variable], scores.gains[variable]
    walk.values[variable] = not walk.values[variable]
    for index in range(update_true_counts(walk, now_true, 1)):
        clause = to_int64(walk.critical[index])
        if get_true_count(walk, clause) == 1:
            remove_false_clause(walk, clause)
            _add_clause_gain(walk, scores, clause, -scores.weights[clause])
        else:
            _add_gain(scores, get_true_variable(walk, clause) ^ variable, scores.weights[clause])
    for index in range(update_true_counts(walk, now_true ^ 1, -1)):
        clause = to_int64(walk.critical[index])
        if get_true_count(walk, clause) == 0:
            add_false_clause(walk, clause)
            _add_clause_gain(walk, scores, clause, scores.weights[clause])
        else:
            scores.gains[get_true_variable(walk, clause)] -= scores.weights[clause]
    scores.flips[0] += 1
    scores.gains[variable], scores.last_flips[variable] = -gain, scores.flips[0]


@inline_kernel
def add_weight(walk: Walk, scores: Scores, clause: int, amount: int) -> None:
    scores.weights[clause] += amount
    if get_true_count(walk, clause) == 0:
        _add_clause_gain(walk, scores, clause, amount)
    elif get_true_count(walk, clause) == 1:
        _add_gain(scores, get_true_variable(walk, clause), -amount)


@inline_kernel
def _add_clause_gain(walk: Walk, scores: Scores, clause: int, amount: int) -> None:
    """Add to the gain of each variable in a clause."""
    for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
        _add_gain(scores, to_int64(walk.clauses.items[position] >> 1), amount)


@inline_kernel
def _add_gain(scores: Scores, variable: int, amount: int) -> None:
    scores.gains[variable] += amount
    if scores.gains[variable] > 0 and not scores.is_listed[variable]:
        scores.is_listed[variable] = True
        scores.improving[np.uint32(scores.improving_count[0])] = variable
        scores.improving_count[0] += 1
