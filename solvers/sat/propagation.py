"""Unit propagation of one assumption at a time, to find the literals that exclude each other in any encoding."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int32s, Int64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, take_rows

ROOT_LENGTH, HEAD, LENGTH, WORK = range(4)  # in `Propagator.counters`


class Propagator(NamedTuple):
    """`trail[:LENGTH]` has the true literals. The first `HEAD` are propagated; `ROOT_LENGTH` need no assumption."""

    clauses: Rows
    occurrences: Rows
    is_true: Bools  # by literal
    trail: Int32s
    counters: Int64s


def create_propagator(formula: Formula) -> Propagator | None:
    """A propagator with the unit clauses propagated, or None if that refutes the formula."""
    is_true, trail = np.zeros(2 * formula.variable_count, np.bool_), np.zeros(formula.variable_count, np.int32)
    propagator = Propagator(formula.clauses, formula.occurrences, is_true, trail, np.zeros(4, np.int64))
    return propagator if _propagate_units(propagator) else None


def reduce_clauses(propagator: Propagator, indices: Int64s) -> Rows:
    """The clauses at `indices` that have no true literal, without their false literals."""
    clauses = take_rows(propagator.clauses, indices)
    if not propagator.counters[ROOT_LENGTH]:
        return clauses
    owners = np.arange(indices.size).repeat(get_row_sizes(clauses))
    is_open = np.bincount(owners[propagator.is_true[clauses.items]], minlength=indices.size) == 0
    is_kept = is_open[owners] & ~propagator.is_true[clauses.items ^ 1]
    return build_sparse_rows(np.bincount(owners[is_kept], minlength=indices.size)[is_open], clauses.items[is_kept])


@in_place_kernel
def _propagate_units(propagator: Propagator) -> bool:
    for clause in range(propagator.clauses.offsets.size - 1):
        is_short = propagator.clauses.offsets[clause + 1] - propagator.clauses.offsets[clause] < 2
        if is_short and not _propagate_clause(propagator, clause):
            return False
    is_consistent = propagate_trail(propagator, propagator.trail.size)
    propagator.counters[ROOT_LENGTH] = propagator.counters[LENGTH]
    return is_consistent


@inline_kernel
def assign_literal(propagator: Propagator, literal: int) -> None:
    """The variable of `literal` must be unassigned."""
    propagator.is_true[literal] = True
    propagator.trail[propagator.counters[LENGTH]] = literal
    propagator.counters[LENGTH] += 1


@inline_kernel
def propagate_trail(propagator: Propagator, max_literals: int) -> bool:
    """Propagate the next `max_literals` literals of the trail, or all if there are fewer. False on a conflict."""
    counters, (offsets, clause_indices) = propagator.counters, propagator.occurrences
    for _ in range(max_literals):
        if counters[HEAD] == counters[LENGTH]:
            break
        false_literal = propagator.trail[counters[HEAD]] ^ 1
        counters[HEAD] += 1
        counters[WORK] += 1
        for position in range(offsets[false_literal], offsets[false_literal + 1]):
            if not _propagate_clause(propagator, clause_indices[position]):
                return False
    return True


@inline_kernel
def backtrack_to_root(propagator: Propagator) -> None:
    counters = propagator.counters
    for index in range(counters[ROOT_LENGTH], counters[LENGTH]):
        propagator.is_true[propagator.trail[index]] = False
    counters[HEAD] = counters[LENGTH] = counters[ROOT_LENGTH]


@inline_kernel
def _propagate_clause(propagator: Propagator, clause: int) -> bool:
    """Assign the clause's literal if only one is not false. False if all are false."""
    unit = to_int64(-1)
    for position in range(propagator.clauses.offsets[clause], propagator.clauses.offsets[clause + 1]):
        literal = to_int64(propagator.clauses.items[position])
        propagator.counters[WORK] += 1
        if not propagator.is_true[literal ^ 1]:
            if unit >= 0 or propagator.is_true[literal]:
                return True
            unit = literal
    if unit >= 0:
        assign_literal(propagator, unit)
    return unit >= 0
