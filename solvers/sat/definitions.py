"""Reading a formula as a circuit: a few input variables, and an order in which their values decide all others.

A clause is *ready* for a variable once all its other variables are ordered. A variable comes next if its ready
clauses always force a value, as those of a gate do. It also comes next if every clause with one of its literals is
ready: that literal can then be false unless it is forced, as in a one-sided encoding (Plaisted and Greenbaum 1986).
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int32s, Int64s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows

INPUT, FORCED = -1, -2  # in `Definitions.sides`; negative, so that neither is a literal
_UNORDERED = -3
_TABLE_VARIABLES = 6  # a truth table is one word
_ALL_ROWS = np.uint64(2**64 - 1)
_BASE_WORK = 20_000
_WORK_PER_LITERAL = 30


class Definitions(NamedTuple):
    order: Int32s  # all variables
    sides: Int32s  # by variable: `INPUT`, `FORCED`, or its literal that is true only where a ready clause forces it

    @property
    def input_count(self) -> int:
        return int(np.count_nonzero(self.sides == INPUT))


class _Search(NamedTuple):
    clauses: Rows
    occurrences: Rows
    order: Int32s
    sides: Int32s
    unordered_counts: Int32s  # by clause: its variables that are not ordered
    pending_counts: Int32s  # by literal: its clauses that are not ready
    stack: Int32s  # the variables that have a new ready clause
    is_stacked: Bools
    marks: Int64s  # by literal: the value of `work` at the start of the test that marked it
    support: Int32s  # the variables of the truth table
    columns: UInt64s  # the truth table of each position in `support`
    work: Int64s


def make_truth_table(position: int, variable_count: int) -> int:
    """The truth table of the variable at `position` among `variable_count`, with a bit for each assignment."""
    period = 1 << position
    return ((1 << (1 << variable_count)) - 1) // ((1 << period) + 1) << period


def find_definitions(formula: Formula, max_inputs: int) -> Definitions | None:
    """None if no order with at most `max_inputs` inputs is found.

    Encoders number the inputs first. In a shuffled formula they are usually the most frequent variables.
    """
    best = None
    frequencies = np.diff(formula.occurrences.offsets[::2]).astype(np.int64)
    for preference in (np.arange(frequencies.size), np.argsort(-frequencies)):
        search = _create_search(formula)
        if _order_variables(search, preference, max_inputs, _BASE_WORK + _WORK_PER_LITERAL * int(frequencies.sum())):
            best = Definitions(search.order, search.sides)
            max_inputs = best.input_count - 1
    return best


def _create_search(formula: Formula) -> _Search:
    count = formula.variable_count
    return _Search(
        formula.clauses,
        formula.occurrences,
        order=np.zeros(count, np.int32),
        sides=np.full(count, _UNORDERED, np.int32),
        unordered_counts=np.diff(formula.clauses.offsets).view(np.int32),
        pending_counts=np.diff(formula.occurrences.offsets).view(np.int32),
        stack=np.arange(count, dtype=np.int32),
        is_stacked=np.ones(count, np.bool_),
        marks=np.full(2 * count, -1, np.int64),
        support=np.zeros(_TABLE_VARIABLES, np.int32),
        columns=np.array([make_truth_table(index, _TABLE_VARIABLES) for index in range(_TABLE_VARIABLES)], np.uint64),
        work=np.zeros(1, np.int64),
    )


@in_place_kernel
def _order_variables(search: _Search, preference: Int64s, max_inputs: int, max_work: int) -> bool:
    """Fill `order` and `sides`. Where no variable is decided, the next of `preference` becomes an input."""
    offsets, literals = search.clauses
    for clause in range(offsets.size - 1):
        if search.unordered_counts[clause] == 1:
            search.pending_counts[literals[offsets[clause]]] -= 1
    ordered_count, stack_size, input_count, cursor = 0, search.stack.size, 0, 0
    while ordered_count < search.order.size:
        if stack_size:
            stack_size -= 1
            variable = to_int64(search.stack[stack_size])
            search.is_stacked[variable] = False
            search.sides[variable] = _choose_side(search, variable)
        else:
            while search.sides[preference[cursor]] != _UNORDERED:
                cursor += 1
            variable, input_count = preference[cursor], input_count + 1
            search.sides[variable] = INPUT
        if input_count > max_inputs or search.work[0] > max_work:
            return False
        if search.sides[variable] != _UNORDERED:
            search.order[ordered_count] = variable
            ordered_count += 1
            stack_size = _update_ready_clauses(search, variable, stack_size)
    return max_inputs >= 0


@inline_kernel
def _update_ready_clauses(search: _Search, variable: int, stack_size: int) -> int:
    """Stack the variables that get a ready clause now that `variable` is ordered. Returns the new stack size."""
    offsets, literals = search.clauses
    for index in range(search.occurrences.offsets[2 * variable], search.occurrences.offsets[2 * variable + 2]):
        clause = search.occurrences.items[index]
        search.unordered_counts[clause] -= 1
        if search.unordered_counts[clause] != 1:
            continue
        for position in range(offsets[clause], offsets[clause + 1]):
            other = literals[position] >> 1
            if search.sides[other] == _UNORDERED:
                search.pending_counts[literals[position]] -= 1
                if not search.is_stacked[other]:
                    search.is_stacked[other], search.stack[stack_size] = True, other
                    stack_size += 1
    return stack_size


@inline_kernel
def _choose_side(search: _Search, variable: int) -> int:
    offsets, positive = search.occurrences.offsets, 2 * variable
    start, end = to_int64(offsets[positive]), to_int64(offsets[positive + 2])
    if search.pending_counts[positive] + search.pending_counts[positive + 1] < end - start:
        search.work[0] += 3 * (end - start)
        if _has_and_gate(search, variable, start, end) or _has_full_table(search, variable, start, end):
            return FORCED
    for literal in range(positive, positive + 2):
        if search.pending_counts[literal] == 0:
            return literal
    return _UNORDERED


@inline_kernel
def _has_and_gate(search: _Search, variable: int, start: int, end: int) -> bool:
    """Whether a ready binary clause forces `variable` for each other literal of some ready clause that is true."""
    (offsets, literals), mark = search.clauses, search.work[0]
    for index in range(start, end):
        clause = search.occurrences.items[index]
        if search.unordered_counts[clause] == 1 and offsets[clause + 1] - offsets[clause] == 2:
            search.marks[literals[offsets[clause]] ^ 1] = search.marks[literals[offsets[clause] + 1] ^ 1] = mark
    for index in range(start, end):
        clause = search.occurrences.items[index]
        if search.unordered_counts[clause] == 1:
            is_covered = True
            for position in range(offsets[clause], offsets[clause + 1]):
                is_covered &= literals[position] >> 1 == variable or search.marks[literals[position]] == mark
                search.work[0] += 1
            if is_covered:
                return True
    return False


@inline_kernel
def _has_full_table(search: _Search, variable: int, start: int, end: int) -> bool:
    """Whether the ready clauses that fit into one truth table force `variable` in each of its rows."""
    (offsets, literals), forced_rows, support_size = search.clauses, np.uint64(0), 0
    for index in range(start, end):
        clause = search.occurrences.items[index]
        if search.unordered_counts[clause] != 1:
            continue
        rows, size = _ALL_ROWS, support_size
        for position in range(offsets[clause], offsets[clause + 1]):
            literal, column = literals[position], 0
            if literal >> 1 == variable:
                continue
            while column < size and search.support[column] != literal >> 1:
                column += 1
            if column == _TABLE_VARIABLES:
                rows, size = np.uint64(0), support_size
                break
            search.support[column], size = literal >> 1, max(size, column + 1)
            rows &= search.columns[column] if literal & 1 else ~search.columns[column]
        forced_rows, support_size = forced_rows | rows, size
    return bool(forced_rows == _ALL_ROWS)
