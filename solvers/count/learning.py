"""Unit propagation and clause learning, for a search that cannot restart and backtracks one level at a time."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Floats, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows

# Clause layout: the next watch in the list of each of its first two literals, these fields, then its literals.
_SIZE, _LAST_USED, _HEADER = 2, 3, 4
ASSIGNED, STORE_END, CONFLICTS, WORK, LAST_LEARNED, _LEARNED_START = range(6)  # indices into `Trail.counters`
_DECAY_CONFLICTS = 128
_MAX_PERMANENT_SIZE = 4


class Trail(NamedTuple):
    """An extra variable is always true, so that a learned unit clause has a second literal to watch."""

    store: UInt32s  # each literal's first watch, then the clauses. A watch is 2 * clause offset + (0 or 1).
    is_true: Bools  # for each literal
    literals: UInt32s  # the true literals, in assignment order
    levels: UInt32s
    reasons: UInt32s  # by variable: the offset of the clause that implied it, or 0
    activity: Floats
    seen: Bools
    counters: Int64s


def create_trail(formula: Formula) -> Trail:
    size = formula.variable_count + 1
    store = np.zeros(4 * size + _HEADER * formula.clause_count + formula.clauses.items.size + (1 << 14), np.uint32)
    literals, levels, reasons = np.zeros((3, size), np.uint32)
    is_true, seen = np.zeros(2 * size, np.bool_), np.zeros(size, np.bool_)
    trail = Trail(store, is_true, literals, levels, reasons, np.zeros(size), seen, np.zeros(6, np.int64))
    _load_clauses(formula.clauses, store, 2 * size, trail.counters)
    return trail


@in_place_kernel
def _load_clauses(clauses: Rows, store: UInt32s, offset: int, counters: Int64s) -> None:
    """Copy `clauses` into `store` from `offset` on, and record their end in `counters`. See `Trail` for the layout."""
    for clause in range(clauses.offsets.size - 1):
        start = to_int64(clauses.offsets[clause])
        size = to_int64(clauses.offsets[clause + 1]) - start
        store[offset + _SIZE] = size
        for index in range(size):
            store[offset + _HEADER + index] = clauses.items[start + index]
        offset = _attach_clause(store, offset)
    counters[STORE_END] = counters[_LEARNED_START] = offset


@in_place_kernel
def reduce_learned_clauses(trail: Trail, max_age: int) -> None:
    """Delete the long learned clauses that are not reasons and were unused in the last `max_age` conflicts."""
    store, offset, end = trail.store, trail.is_true.size, trail.is_true.size
    for literal in range(offset):
        store[literal] = 0
    while offset < trail.counters[STORE_END]:
        size = to_int64(store[offset + _SIZE])
        age = (trail.counters[CONFLICTS] - to_int64(store[offset + _LAST_USED])) & 0xFFFFFFFF
        is_kept = offset < trail.counters[_LEARNED_START] or size <= _MAX_PERMANENT_SIZE or age <= max_age
        for side in range(2):
            literal = to_int64(store[offset + _HEADER + side])
            if trail.is_true[literal] and trail.reasons[literal >> 1] == offset:
                trail.reasons[literal >> 1], is_kept = end, True
        if is_kept:
            for index in range(_HEADER + size):
                store[end + index] = store[offset + index]
            trail.counters[LAST_LEARNED], end = end, _attach_clause(store, end)
        offset += _HEADER + size
    trail.counters[STORE_END] = end


@inline_kernel
def _attach_clause(store: UInt32s, clause: int) -> int:
    """Add the clause to the watch lists of its first two literals. Return its end offset."""
    for side in range(2):
        literal = store[clause + _HEADER + side]
        store[clause + side], store[literal] = store[literal], 2 * clause + side
    return clause + _HEADER + to_int64(store[clause + _SIZE])


@inline_kernel
def backtrack(trail: Trail, size: int) -> None:
    for index in range(size, trail.counters[ASSIGNED]):
        trail.is_true[trail.literals[index]] = False
    trail.counters[ASSIGNED] = size


@inline_kernel
def propagate(trail: Trail, literal: int, reason: int, level: int) -> int:
    """Assign `literal` and run unit propagation. Return the offset of a conflicting clause, or 0."""
    store, is_true = trail.store, trail.is_true
    head = trail.counters[ASSIGNED]
    assigned, conflict, work = head + 1, 0, 0
    is_true[literal], trail.literals[head] = True, literal
    trail.levels[literal >> 1], trail.reasons[literal >> 1] = level, reason
    while head < assigned and not conflict:
        false_literal = link = to_int64(trail.literals[head]) ^ 1
        head += 1
        while store[np.uint64(link)] and not conflict:
            watch = to_int64(store[np.uint64(link)])
            clause, side = watch >> 1, watch & 1
            other = to_int64(store[clause + _HEADER + (side ^ 1)])
            work += 2
            if not is_true[other]:
                position, end = clause + _HEADER + 2, clause + _HEADER + to_int64(store[clause + _SIZE])
                while position < end and is_true[to_int64(store[np.uint64(position)]) ^ 1]:
                    position += 1
                work += position - clause - _HEADER
                if position < end:
                    replacement = store[position]
                    store[position], store[clause + _HEADER + side] = false_literal, replacement
                    store[link] = store[clause + side]
                    store[clause + side], store[replacement] = store[replacement], watch
                    continue
                if is_true[other ^ 1]:
                    conflict = clause
                else:
                    is_true[other], trail.literals[assigned] = True, other
                    trail.levels[other >> 1], trail.reasons[other >> 1] = level, clause
                    assigned += 1
            link = clause + side
    trail.counters[ASSIGNED] = assigned
    trail.counters[WORK] += work
    return conflict


@inline_kernel
def learn_clause(trail: Trail, clause: int, level: int) -> int:
    """Store the first-UIP clause of the conflicting `clause`. Return its asserting literal."""
    store, seen, learned = trail.store, trail.seen, trail.counters[STORE_END]
    first = learned + _HEADER
    end, pending, index, pivot = first + 1, 0, trail.counters[ASSIGNED], -1
    trail.counters[CONFLICTS] += 1
    while pivot < 0 or pending:
        store[clause + _LAST_USED] = trail.counters[CONFLICTS]
        trail.counters[WORK] += 2 * to_int64(store[clause + _SIZE])
        for position in range(clause + _HEADER, clause + _HEADER + to_int64(store[clause + _SIZE])):
            variable = to_int64(store[position]) >> 1
            if variable != pivot and not seen[variable] and trail.levels[variable]:
                seen[variable] = True
                trail.activity[variable] += 1
                if trail.levels[variable] == level:
                    pending += 1
                else:
                    store[end] = store[position]
                    end += 1
        index -= 1
        while not seen[trail.literals[index] >> 1]:
            index -= 1
        pivot = to_int64(trail.literals[index]) >> 1
        seen[pivot], clause, pending = False, to_int64(trail.reasons[pivot]), pending - 1
    store[first] = trail.literals[index] ^ 1
    store[learned + _SIZE] = _minimize_clause(trail, first + 1, end) - first
    store[learned + _LAST_USED] = trail.counters[CONFLICTS]
    trail.counters[LAST_LEARNED], trail.counters[STORE_END] = learned, _attach_clause(store, learned)
    if trail.counters[CONFLICTS] % _DECAY_CONFLICTS == 0:
        for variable in range(seen.size):
            trail.activity[variable] /= 2
    return to_int64(store[first])


@inline_kernel
def _minimize_clause(trail: Trail, start: int, end: int) -> int:
    """Remove literals implied by the others, and move the one of highest level to `start`. Return the new end."""
    store, kept = trail.store, start
    for position in range(start, end):
        literal = store[position]
        reason = to_int64(trail.reasons[literal >> 1])
        is_required = reason == 0
        if reason:
            for index in range(reason + _HEADER, reason + _HEADER + to_int64(store[reason + _SIZE])):
                if not trail.seen[store[index] >> 1] and trail.levels[store[index] >> 1]:
                    is_required = True
                    break
        if is_required:
            store[position], store[kept] = store[kept], literal
            if trail.levels[literal >> 1] > trail.levels[store[start] >> 1]:
                store[kept], store[start] = store[start], literal
            kept += 1
    for position in range(start, end):
        trail.seen[store[position] >> 1] = False
    if kept == start:
        store[start] = trail.is_true.size - 1
    return max(kept, start + 1)
