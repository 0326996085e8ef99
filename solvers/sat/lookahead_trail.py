"""A partial assignment under unit propagation, with a counter of free literals for each clause."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Int64s, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows

TRUE_SIZE = 16


class Trail(NamedTuple):
    clauses: Rows
    occurrences: Rows
    is_true: UInt8s  # for each literal, and then for the constants true and false
    sizes: UInt32s  # of each clause: its free literals, plus `TRUE_SIZE` for each true one
    literals: UInt32s  # the first `length[0]` entries are the true literals, oldest first
    length: Int64s
    work: Int64s  # so far, in units of about one literal read


def create_trail(formula: Formula) -> Trail:
    is_true = np.zeros(2 * formula.variable_count + 2, np.uint8)
    is_true[-2] = 1
    return Trail(
        formula.clauses,
        formula.occurrences,
        is_true,
        sizes=np.diff(formula.clauses.offsets),
        literals=np.zeros(is_true.size, np.uint32),  # a failed lookahead may queue both literals of a variable
        length=np.zeros(1, np.int64),
        work=np.zeros(1, np.int64),
    )


@in_place_kernel
def assign_units(trail: Trail) -> bool:
    """Propagate the formula's unit clauses. Returns whether no clause is false."""
    for clause in range(trail.sizes.size):
        if trail.sizes[clause] == 0:
            return False
        if trail.sizes[clause] == 1:
            for position in range(trail.clauses.offsets[clause], trail.clauses.offsets[clause + 1]):
                literal = to_int64(trail.clauses.items[position])
                if is_free(trail.is_true, literal) and not assign_literal(trail, literal):
                    return False
    return True


@inline_kernel
def is_free(is_true: UInt8s, literal: int) -> bool:
    free: bool = is_true[np.uint32(literal)] | is_true[np.uint32(literal ^ 1)] == 0
    return free


@inline_kernel
def assign_literal(trail: Trail, literal: int) -> bool:
    """Make a free literal true, and propagate it. Returns whether no clause is false."""
    offsets, clause_indices = trail.occurrences
    head, consistent = trail.length[0], True
    _push_literal(trail, literal)
    while consistent and head < trail.length[0]:
        now_true = trail.literals[head]
        now_false = now_true ^ 1
        head += 1
        for position in range(offsets[now_true], offsets[now_true + 1]):
            trail.sizes[clause_indices[position]] += TRUE_SIZE - 1
        for position in range(offsets[now_false], offsets[now_false + 1]):
            clause = clause_indices[position]
            trail.sizes[clause] -= 1
            if trail.sizes[clause] <= 1:
                consistent &= _propagate_clause(trail, clause)
        trail.work[0] += 2 * to_int64(offsets[(now_true | 1) + 1] - offsets[now_true & ~1])
    # After a conflict, drop the literals that `sizes` has not counted.
    for index in range(head, trail.length[0]):
        trail.is_true[trail.literals[index]] = 0
    trail.length[0] = head
    return consistent


@inline_kernel
def undo_assignments(trail: Trail, length: int) -> None:
    """Unassign all but the first `length` literals."""
    offsets, clause_indices = trail.occurrences
    for index in range(length, trail.length[0]):
        literal = trail.literals[index]
        trail.is_true[literal] = 0
        for position in range(offsets[literal], offsets[literal + 1]):
            trail.sizes[clause_indices[position]] -= TRUE_SIZE - 1
        for position in range(offsets[literal ^ 1], offsets[(literal ^ 1) + 1]):
            trail.sizes[clause_indices[position]] += 1
    trail.length[0] = length


@inline_kernel
def _propagate_clause(trail: Trail, clause: int) -> bool:
    """Make true the only literal of a clause that is not false. Returns whether there is one."""
    for position in range(trail.clauses.offsets[clause], trail.clauses.offsets[clause + 1]):
        literal = to_int64(trail.clauses.items[position])
        if not trail.is_true[literal ^ 1]:
            if not trail.is_true[literal]:
                _push_literal(trail, literal)
            return True
    return False


@inline_kernel
def _push_literal(trail: Trail, literal: int) -> None:
    trail.is_true[literal] = 1
    trail.literals[trail.length[0]] = literal
    trail.length[0] += 1
