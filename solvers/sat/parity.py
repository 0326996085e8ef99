"""Parity constraints that are encoded as clauses, and Gaussian elimination on them.

Resolution, and so clause learning, needs exponential time on some such systems (Urquhart 1987).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from problems.bitsets import count_bits, find_lowest_bit, to_bit_mask, to_bitsets
from problems.kernels import BitMatrix, Bools, Int32s, UInt8s, UInt64s, in_place_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, build_sparse_rows, get_row_sizes

_MAX_XOR_LENGTH = 10  # variables in a constraint, which takes 2 ** (variables - 1) clauses
_MAX_BITS = 2**27


class Equations(NamedTuple):
    variables: Rows
    odd: Bools  # whether an odd number of each row's variables is true
    clause_count: int  # how many of the formula's clauses they stand for


@dataclass(frozen=True)
class Elimination:
    rank: int
    values: Bools | None  # a solution of the equations; None if there is none


def find_equations(formula: Formula) -> Equations:
    clauses = formula.clauses
    lengths = np.zeros(formula.clause_count, np.uint8)
    counts = np.zeros(4 << formula.clause_count.bit_length(), np.uint8)
    _mark_candidates(clauses, np.zeros(lengths.size, np.int32), counts, lengths)
    sizes, variables, odd, clause_count = [np.zeros(0, int)], [np.zeros(0, np.uint32)], [np.zeros(0, np.bool_)], 0
    for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
        literals = np.sort(clauses.items[clauses.offsets[:-1][lengths == length, None] + np.arange(length)])
        rows, count = _find_complete_groups(literals)
        sizes.append(np.full(len(rows), length))
        variables.append((rows >> 1).astype(np.uint32).ravel())
        odd.append((rows & 1).sum(1) % 2 == 0)  # a clause forbids just its negated variables being true
        clause_count += count
    return Equations(
        build_sparse_rows(np.concatenate(sizes), np.concatenate(variables)), np.concatenate(odd), clause_count
    )


def _find_complete_groups(literals: Int32s) -> tuple[Int32s, int]:
    """A clause from each group that has all sign patterns of one parity, and how many clauses those groups hold."""
    length = literals.shape[1]
    patterns = (literals & 1) @ (1 << np.arange(length))
    keys = np.column_stack([literals >> 1, np.bitwise_count(patterns) & 1])
    order = np.lexsort([patterns, *keys.T])
    new_group = np.append(True, (keys[order[1:]] != keys[order[:-1]]).any(1))
    new_pattern = new_group | np.append(True, np.diff(patterns[order]) != 0)
    starts = np.flatnonzero(new_group)
    complete = np.add.reduceat(new_pattern, starts, dtype=np.int64) == 1 << (length - 1)
    return literals[order[starts[complete]]], int(np.diff(starts, append=order.size)[complete].sum())


def solve_equations(equations: Equations, variable_count: int, max_work: int) -> Elimination | None:
    """None if that would take too much memory, or more than `max_work` operations on words."""
    used, columns = np.unique(equations.variables.items, return_inverse=True)
    if used.size * equations.odd.size > _MAX_BITS:
        return None
    matrix = to_bitsets(build_sparse_rows(get_row_sizes(equations.variables), columns), used.size)
    odd, pivots = equations.odd.copy(), np.full(used.size, -1, np.int32)
    reduced = _reduce_rows(matrix, odd, pivots, max_work)
    rank = int((pivots >= 0).sum())
    if odd[:reduced].sum() > odd[pivots[pivots >= 0]].sum():  # a row without a pivot is the contradiction 0 = 1
        return Elimination(rank, None)
    if reduced < odd.size:
        return None
    solution, values = np.zeros(matrix.shape[1], np.uint64), np.zeros(variable_count, np.bool_)
    _back_substitute(matrix, odd, pivots, solution)
    values[used] = np.unpackbits(solution.view(np.uint8), count=used.size, bitorder="little")
    return Elimination(rank, values)


@in_place_kernel
def _mark_candidates(clauses: Rows, slots: Int32s, counts: UInt8s, lengths: UInt8s) -> None:
    """Set `lengths` for clauses whose hash of variables and parity (`slots`) has enough `counts` for an XOR."""
    for clause in range(slots.size):
        key, negations = 0, 0
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            mixed = (to_int64(clauses.items[position] >> 1) + 1) * 2654435761 & 0x7FFFFFFF
            key += mixed * mixed >> 24
            negations += clauses.items[position] & 1
        slots[clause] = (2 * key + (negations & 1)) & (counts.size - 1)
        counts[slots[clause]] += counts[slots[clause]] < 255
    for clause in range(slots.size):
        length = to_int64(clauses.offsets[clause + 1] - clauses.offsets[clause])
        if 0 < length <= _MAX_XOR_LENGTH and counts[slots[clause]] >= min(1 << (length - 1), 255):
            lengths[clause] = length


@in_place_kernel
def _reduce_rows(matrix: BitMatrix, odd: Bools, pivots: Int32s, max_work: int) -> int:
    """Reduce `matrix` and its right side `odd` to echelon form; `pivots` maps columns to rows. Returns rows done."""
    words, work = matrix.shape[1], 0
    for row in range(odd.size):
        word = 0
        while word < words:
            if not matrix[row, word]:
                word += 1
                continue
            column = 64 * word + find_lowest_bit(matrix[row, word])
            pivot = pivots[column]
            if pivot < 0:
                pivots[column] = row
                break
            target, source = matrix[row, word:], matrix[pivot, word:]
            for index in range(target.size):
                target[index] ^= source[index]
            odd[row] ^= odd[pivot]
            work += target.size + 16
        if work > max_work:
            return row + 1
    return odd.size


@in_place_kernel
def _back_substitute(matrix: BitMatrix, odd: Bools, pivots: Int32s, solution: UInt64s) -> None:
    """Fill the bitset `solution` from the reduced `matrix`, right side `odd` and each column's row in `pivots`."""
    for column in range(pivots.size - 1, -1, -1):
        row = pivots[column]
        if row >= 0:
            total = to_int64(odd[row])
            for word in range(column >> 6, solution.size):
                total += count_bits(matrix[row, word] & solution[word])
            if total & 1:
                solution[column >> 6] |= to_bit_mask(column)
