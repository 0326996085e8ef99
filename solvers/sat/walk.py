"""The state that every local search shares: a full assignment, its false clauses, and the break counts."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int32s, Int64s, UInt32s, UInt64s, inline_kernel, kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.randomness import create_rng_state, draw_below

_MANY_OCCURRENCES = 60


class Walk(NamedTuple):
    clauses: Rows
    occurrences: Rows
    values: Bools
    clause_states: Int64s  # per clause, the true count and the XOR of true variables, packed for a single read
    breaks: Int32s  # for each variable, the clauses that it alone makes true
    false_clauses: UInt32s  # the first `false_count[0]` entries
    false_positions: UInt32s  # where each false clause is in that list
    false_count: Int64s
    critical: UInt32s  # see `update_true_counts`
    generator: UInt64s


def start_walk(formula: Formula, seed: int) -> Walk:
    """A walk at a random assignment."""
    walk = Walk(
        formula.clauses,
        formula.occurrences,
        values=np.zeros(formula.variable_count, np.bool_),
        clause_states=np.zeros(formula.clause_count, np.int64),
        # A power of two, so that any XOR of variables is an index and updates need no branch.
        breaks=np.zeros(1 << formula.variable_count.bit_length(), np.int32),
        false_clauses=np.zeros(formula.clause_count, np.uint32),
        false_positions=np.zeros(formula.clause_count, np.uint32),
        false_count=np.zeros(1, np.int64),
        critical=np.zeros(formula.clause_count, np.uint32),
        generator=create_rng_state(seed),
    )
    restart_walk(walk)
    return walk


@kernel
def restart_walk(walk: Walk) -> None:
    """Move to a new random assignment."""
    for variable in range(walk.values.size):
        walk.values[variable] = draw_below(walk.generator, 2) == 1
        walk.breaks[variable] = 0
    walk.false_count[0] = 0
    for clause in range(walk.clause_states.size):
        true_literal_count, true_variables = 0, 0
        for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
            literal = walk.clauses.items[position]
            is_true = walk.values[literal >> 1] != (literal & 1)
            true_literal_count += is_true
            true_variables ^= (literal >> 1) * is_true
        walk.clause_states[clause] = true_variables << 32 | true_literal_count
        walk.breaks[true_variables] += true_literal_count == 1
        if true_literal_count == 0:
            add_false_clause(walk, clause)


@inline_kernel
def get_true_count(walk: Walk, clause: int) -> int:
    """The clause's true literals."""
    return to_int64(walk.clause_states[clause] & 0xFFFFFFFF)


@inline_kernel
def get_true_variable(walk: Walk, clause: int) -> int:
    """The variables of the clause's true literals XORed together, which names the variable if there is only one."""
    return to_int64(np.uint32(walk.clause_states[clause] >> 32))


@inline_kernel
def flip_variable(walk: Walk, variable: int) -> None:
    now_true = 2 * variable + walk.values[variable]
    walk.values[variable] = not walk.values[variable]
    if count_occurrences(walk, variable) < _MANY_OCCURRENCES:
        _update_branchless(walk, variable, now_true)
    else:
        _update_critical_clauses(walk, variable, now_true)


@inline_kernel
def _update_branchless(walk: Walk, variable: int, now_true: int) -> None:
    """Update every clause unconditionally, since a branch on its count could not be predicted."""
    offsets, clause_indices = walk.occurrences
    make_count, variable_bits = 0, to_int64(variable) << 32
    for position in range(offsets[np.uint32(now_true)], offsets[np.uint32(now_true + 1)]):
        clause = clause_indices[position]
        count = get_true_count(walk, clause)
        walk.breaks[get_true_variable(walk, clause)] -= count == 1
        walk.clause_states[clause] = (walk.clause_states[clause] + 1) ^ variable_bits
        walk.critical[np.uint32(make_count)] = clause
        make_count += count == 0
    for index in range(make_count):
        remove_false_clause(walk, walk.critical[index])
    now_false, false_count = np.uint32(now_true ^ 1), walk.false_count[0]
    for position in range(offsets[now_false], offsets[now_false + 1]):
        clause = clause_indices[position]
        walk.clause_states[clause] = (walk.clause_states[clause] - 1) ^ variable_bits
        count = get_true_count(walk, clause)
        walk.breaks[get_true_variable(walk, clause)] += count == 1
        walk.false_clauses[np.uint32(false_count)], walk.false_positions[clause] = clause, false_count
        false_count += count == 0
    walk.breaks[variable], walk.false_count[0] = make_count, false_count


@inline_kernel
def _update_critical_clauses(walk: Walk, variable: int, now_true: int) -> None:
    for index in range(update_true_counts(walk, now_true, 1)):
        clause = walk.critical[index]
        if get_true_count(walk, clause) == 1:
            remove_false_clause(walk, clause)
            walk.breaks[variable] += 1
        else:
            walk.breaks[np.uint32(get_true_variable(walk, clause) ^ variable)] -= 1
    for index in range(update_true_counts(walk, now_true ^ 1, -1)):
        clause = walk.critical[index]
        if get_true_count(walk, clause) == 0:
            add_false_clause(walk, clause)
            walk.breaks[variable] -= 1
        else:
            walk.breaks[get_true_variable(walk, clause)] += 1


@inline_kernel
def update_true_counts(walk: Walk, literal: int, change: int) -> int:
    """Add `change` (1 or -1) to the true count of each clause that contains `literal`.

    Lists in `critical` those with at most one other true literal, and returns how many. Only they change any score,
    and listing them first avoids a branch on every clause.
    """
    offsets, clause_indices = walk.occurrences
    count, variable_bits = 0, to_int64(literal >> 1) << 32
    for position in range(offsets[np.uint32(literal)], offsets[np.uint32(literal + 1)]):
        clause = clause_indices[position]
        state = (walk.clause_states[clause] + change) ^ variable_bits
        walk.clause_states[clause] = state
        walk.critical[np.uint32(count)] = clause
        count += state & 0xFFFFFFFF <= 1 + (change > 0)
    return count


@inline_kernel
def count_occurrences(walk: Walk, variable: int) -> int:
    """The clauses that a flip of the variable touches."""
    count: int = walk.occurrences.offsets[2 * variable + 2] - walk.occurrences.offsets[2 * variable]
    return count


@inline_kernel
def add_false_clause(walk: Walk, clause: int) -> None:
    end = np.uint32(walk.false_count[0])
    walk.false_clauses[end] = clause
    walk.false_positions[clause] = end
    walk.false_count[0] += 1


@inline_kernel
def remove_false_clause(walk: Walk, clause: int) -> None:
    walk.false_count[0] -= 1
    last = walk.false_clauses[np.uint32(walk.false_count[0])]
    walk.false_clauses[walk.false_positions[clause]] = last
    walk.false_positions[last] = walk.false_positions[clause]
