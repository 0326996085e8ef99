"""Lookahead: propagate a literal over the binary and ternary residual clauses, to refute it or to measure its effect.

Leaving out longer clauses can only miss a conflict. Lookahead writes past the trail's end and keeps clause sizes.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Floats, Int64s, UInt8s, UInt32s, inline_kernel, to_int64
from problems.sat.formula import Formula
from solvers.sat.lookahead_trail import Trail, is_free
from solvers.sat.lookahead_weights import ResidualFormula, Weights, get_ternary_clause

FAILED = -1.0
_THRESHOLD_DECAY = 0.998
_MAX_DOUBLE_LOOKAHEAD_WORK = 100_000


class LookaheadState(NamedTuple):
    """For each literal, the short clauses that hold it. Those of two literals have the constant false as a third."""

    starts: UInt32s  # in `others`
    ends: UInt32s
    others: UInt32s  # the other two literals of each clause
    is_true: UInt8s  # the trail's own
    queue: UInt32s  # the trail's literals
    implied_stamps: Int64s  # for each literal, the last round in which it was implied without a conflict
    rounds: Int64s  # a new one starts whenever a double lookahead sets a literal
    threshold: Floats  # the effect that triggers a double lookahead


def create_state(formula: Formula, trail: Trail) -> LookaheadState:
    starts = 2 * formula.occurrences.offsets
    return LookaheadState(
        starts,
        ends=starts.copy(),
        others=np.zeros(starts[-1], np.uint32),
        is_true=trail.is_true,
        queue=trail.literals,
        implied_stamps=np.zeros(starts.size, np.int64),
        rounds=np.zeros(1, np.int64),
        threshold=np.zeros(1),
    )


@inline_kernel
def index_short_clauses(residual: ResidualFormula, state: LookaheadState) -> None:
    """List each literal's short clauses."""
    literals, false = residual.literals, np.uint32(state.is_true.size - 1)
    for literal in range(state.starts.size):
        state.ends[literal] = state.starts[literal]
    for start in range(0, residual.ends[2], 2):
        first, second = literals[np.uint32(start)], literals[np.uint32(start + 1)]
        _append_clause(state, first, second, false)
        _append_clause(state, second, first, false)
    for start in range(residual.ends[2], residual.ends[3], 3):
        first, second, third = get_ternary_clause(residual, start)
        _append_clause(state, first, second, third)
        _append_clause(state, second, first, third)
        _append_clause(state, third, first, second)


@inline_kernel
def _append_clause(state: LookaheadState, literal: np.uint32, first: np.uint32, second: np.uint32) -> None:
    end = state.ends[literal]
    state.others[end], state.others[end + 1] = first, second
    state.ends[literal] = end + 2


@inline_kernel
def look_ahead(trail: Trail, state: LookaheadState, weights: Weights, candidate_count: int, literal: int) -> float:
    """The weight of the clauses that a free literal would shorten, or `FAILED` if it cannot be true."""
    start = trail.length[0]
    end, consistent = _propagate_literal(state, trail.work, literal, start)
    effect = _measure_reduction(state, weights, start, end) if consistent else FAILED
    state.threshold[0] *= _THRESHOLD_DECAY
    if effect > state.threshold[0]:
        end, consistent = _run_double_lookahead(state, trail.work, weights, candidate_count, end)
        if consistent:
            state.threshold[0] = effect  # the adaptive trigger of Heule and van Maaren (2007)
    _unassign_literals(state, start, end)
    return effect if consistent else FAILED


@inline_kernel
def _run_double_lookahead(
    state: LookaheadState, work: Int64s, weights: Weights, candidate_count: int, end: int
) -> tuple[int, bool]:
    """Assign the negations of failed candidate literals. Returns as `_propagate_literal` does."""
    index, untried, work_limit = 0, 2 * candidate_count, work[0] + _MAX_DOUBLE_LOOKAHEAD_WORK
    state.rounds[0] += 1
    while untried and work[0] < work_limit:
        literal = to_int64(weights.candidates[index >> 1] ^ (index & 1))
        index = index + 1 if index + 1 < 2 * candidate_count else 0
        untried -= 1
        if not is_free(state.is_true, literal) or state.implied_stamps[literal] == state.rounds[0]:
            continue
        inner_end, consistent = _propagate_literal(state, work, literal, end)
        _unassign_literals(state, end, inner_end)
        if consistent:
            for position in range(end, inner_end):
                state.implied_stamps[state.queue[np.uint32(position)]] = state.rounds[0]
        else:
            state.rounds[0] += 1
            end, consistent = _propagate_literal(state, work, literal ^ 1, end)
            if not consistent:
                return end, False
            untried = 2 * candidate_count
    return end, True


@inline_kernel
def _propagate_literal(state: LookaheadState, work: Int64s, literal: int, head: int) -> tuple[int, bool]:
    """Queue a free literal at `head`, and all that it implies. Returns the queue's end, and False on a conflict."""
    is_true, queue, others = state.is_true, state.queue, state.others
    queue[head], is_true[literal] = literal, 1
    end, conflicts, read = head + 1, 0, 0
    while head < end and not conflicts:
        now_false = queue[np.uint32(head)] ^ 1
        head += 1
        position, stop = to_int64(state.starts[now_false]), to_int64(state.ends[now_false])
        read += stop - position + 8
        # Without branches, since no processor could predict them.
        while position < stop:
            first, second = to_int64(others[position]), to_int64(others[position + 1])
            first_false, second_false = to_int64(is_true[first ^ 1]), to_int64(is_true[second ^ 1])
            unit = second if first_false else first
            was_true = to_int64(is_true[unit])
            is_unit = first_false | second_false
            conflicts |= first_false & second_false
            queue[np.uint32(end)], is_true[unit] = unit, was_true | is_unit
            end += is_unit & ~was_true
            position += 2
    work[0] += 2 * read
    return end, not conflicts


@inline_kernel
def _measure_reduction(state: LookaheadState, weights: Weights, start: int, end: int) -> float:
    """The weight of the clauses that the queued literals shorten and leave open."""
    effect = 0.0
    for index in range(start, end):
        now_false = state.queue[np.uint32(index)] ^ 1
        effect += weights.long_scores[now_false]
        position, stop = to_int64(state.starts[now_false]), to_int64(state.ends[now_false])
        while position < stop:
            first, second = state.others[position], state.others[position + 1]
            is_open = 1 - to_int64(state.is_true[first] | state.is_true[second])
            effect += is_open * weights.falsity[first] * weights.falsity[second]
            position += 2
    return effect


@inline_kernel
def _unassign_literals(state: LookaheadState, start: int, end: int) -> None:
    for index in range(start, end):
        state.is_true[state.queue[np.uint32(index)]] = 0
