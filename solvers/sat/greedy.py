"""Greedy local search: GSAT (Selman, Levesque and Mitchell 1992) and SAPS (Hutter, Tompkins and Hoos 2002).

Both flip the variable that most lowers the weight of the false clauses. Where no flip does, GSAT makes the least
worsening one, and SAPS scales up the weights of the false clauses.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Floats, Int64s, inline_kernel, kernel
from solvers.randomness import draw_below, draw_fraction
from solvers.sat.walk import Walk, count_occurrences, flip_variable, get_true_count, get_true_variable

# The defaults of SAPS's authors.
_SCALING, _RETENTION, _SMOOTHING_PROBABILITY, _WALK_PROBABILITY, _MIN_GAIN = 1.3, 0.8, 0.05, 0.01, 0.1
_MAX_WEIGHT = 1e9  # beyond it, rounding errors in the gains would approach `_MIN_GAIN`
_MAX_CLAUSES_SCANNED = 32


class Scores(NamedTuple):
    weights: Floats  # of each clause
    gains: Floats  # for each variable, the decrease in false-clause weight if it is flipped


def make_unit_scores(walk: Walk) -> Scores:
    """Weights of 1, and uninitialized gains, which `run_descent` computes."""
    return Scores(np.ones(walk.clause_states.size), np.empty(walk.breaks.size))


@kernel
def run_descent(
    walk: Walk, scores: Scores, saps: bool, max_stall: int, max_work: int, false_counts: Int64s, at_minimum: Bools
) -> tuple[int, int]:
    """Search until no clause is false, `max_stall` steps bring no new best, or `max_work` literals are touched.

    Records the false clauses before each step and after the last, and whether that was at a local minimum,
    and stops when those arrays are full. No clause may be empty. Returns the steps and the work.
    """
    work = _recompute_gains(walk, scores)
    steps, best_step = 0, 0
    while True:
        false_counts[steps], at_minimum[steps] = walk.false_count[0], True
        if false_counts[steps] < false_counts[best_step]:
            best_step = steps
        if false_counts[steps] == 0:
            return steps, work
        variable, scanned = _select_variable(walk, scores.gains)
        at_minimum[steps] = scores.gains[variable] < _MIN_GAIN
        work += scanned
        if steps - best_step >= max_stall or work >= max_work or steps + 1 == false_counts.size:
            return steps, work
        if saps and at_minimum[steps]:
            if draw_fraction(walk.generator) >= _WALK_PROBABILITY:
                work += _scale_weights(walk, scores)
                steps += 1
                continue
            variable = int(draw_below(walk.generator, walk.values.size))
        work += _update_gains(walk, scores, variable)
        flip_variable(walk, variable)
        steps += 1


@inline_kernel
def _select_variable(walk: Walk, gains: Floats) -> tuple[int, int]:
    """The best variable of some false clauses, and the literals read. The random start breaks ties."""
    false_count = walk.false_count[0]
    index = int(draw_below(walk.generator, false_count))
    best, best_gain, work = np.uint32(0), -np.inf, 0
    for _ in range(min(false_count, _MAX_CLAUSES_SCANNED)):
        clause = walk.false_clauses[np.uint32(index)]
        index = index + 1 if index + 1 < false_count else 0
        for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
            variable = np.uint32(walk.clauses.items[position] >> 1)
            gain = gains[variable]
            best = variable if gain > best_gain else best
            best_gain = max(gain, best_gain)
            work += 1
    return int(best), work


@inline_kernel
def _update_gains(walk: Walk, scores: Scores, variable: int) -> int:
    """Update the gains for a flip that is about to be made. Returns the work of both."""
    offsets, clause_indices = walk.occurrences
    now_true = 2 * variable + walk.values[variable]
    own_gain, work = scores.gains[variable], 2 * count_occurrences(walk, variable)
    for literal, sign in ((now_true, 1), (now_true ^ 1, -1)):
        for position in range(offsets[literal], offsets[literal + 1]):
            clause = clause_indices[position]
            other_true_count = get_true_count(walk, clause) - (sign < 0)
            if other_true_count == 0:
                work += _add_clause_gain(walk, scores, clause, -sign * scores.weights[clause])
            else:
                other = np.uint32(get_true_variable(walk, clause) ^ variable * (sign < 0))
                scores.gains[other] += sign * (other_true_count == 1) * scores.weights[clause]
    scores.gains[variable] = -own_gain
    return work


@inline_kernel
def _scale_weights(walk: Walk, scores: Scores) -> int:
    work = 0
    for index in range(walk.false_count[0]):
        clause = walk.false_clauses[index]
        increase = min(scores.weights[clause] * _SCALING, _MAX_WEIGHT) - scores.weights[clause]
        scores.weights[clause] += increase
        work += _add_clause_gain(walk, scores, clause, increase)
    if draw_fraction(walk.generator) < _SMOOTHING_PROBABILITY:
        work += _smooth_weights(walk, scores)
    return work


@inline_kernel
def _smooth_weights(walk: Walk, scores: Scores) -> int:
    """Move each weight toward the mean."""
    total = 0.0
    for weight in scores.weights:
        total += weight
    for clause in range(scores.weights.size):
        scores.weights[clause] = _RETENTION * scores.weights[clause] + (1 - _RETENTION) * total / scores.weights.size
    return _recompute_gains(walk, scores)


@inline_kernel
def _recompute_gains(walk: Walk, scores: Scores) -> int:
    for variable in range(scores.gains.size):
        scores.gains[variable] = 0.0
    work = scores.gains.size + scores.weights.size
    for clause in range(scores.weights.size):
        scores.gains[get_true_variable(walk, clause)] -= (get_true_count(walk, clause) == 1) * scores.weights[clause]
    for index in range(walk.false_count[0]):
        work += _add_clause_gain(walk, scores, walk.false_clauses[index], scores.weights[walk.false_clauses[index]])
    return work


@inline_kernel
def _add_clause_gain(walk: Walk, scores: Scores, clause: int, amount: float) -> int:
    """Add to the gain of each variable in a clause. Returns its length."""
    length = 0
    for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
        scores.gains[np.uint32(walk.clauses.items[position] >> 1)] += amount
        length += 1
    return length
