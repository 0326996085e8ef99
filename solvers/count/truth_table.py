"""Model counting for few variables with a bit-parallel truth table, 64 rows per word."""

import numpy as np

from problems.bitsets import count_bits
from problems.kernels import Bools, UInt32s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows

WORD_VARIABLES = 6
_MAX_VARIABLES = 20
_MAX_WORK = 200_000

TRUE_ROWS = np.array(
    [sum(1 << row for row in range(64) if (row >> (literal >> 1) ^ literal) & 1) for literal in range(12)], np.uint64
)
"""For each literal of the first six variables, the rows of a word in which it is true."""


def count_if_tiny(formula: Formula) -> int | None:
    """Return the model count, or None if it would take more than about 0.1 ms."""
    variable_count, clause_count = formula.variable_count, formula.clause_count
    if variable_count > _MAX_VARIABLES or clause_count * count_words(variable_count) > _MAX_WORK:
        return None
    columns, table = np.arange(variable_count, dtype=np.uint32), np.empty(count_words(variable_count), np.uint64)
    return _count_models(formula.clauses, np.zeros(2 * variable_count, np.bool_), columns, table)


def count_words(variable_count: int) -> int:
    return 1 << max(0, variable_count - WORD_VARIABLES)


@in_place_kernel
def _count_models(clauses: Rows, is_true: Bools, columns: UInt32s, table: UInt64s) -> int:
    """`table` is scratch space, `columns` maps variables to its columns, and `is_true`, by literal, is all False."""
    word_count = fill_table(table, columns.size)
    for clause in range(clauses.offsets.size - 1):
        apply_clause(table, word_count, clauses, clause, is_true, columns)
    return count_true_rows(table, word_count)


@inline_kernel
def fill_table(table: UInt64s, variable_count: int) -> int:
    """Set all rows to true. Return the number of words."""
    word_count = 1 << max(0, variable_count - WORD_VARIABLES)
    for word in range(word_count):
        table[word] = ~np.uint64(0) >> np.uint64(64 - (1 << min(variable_count, WORD_VARIABLES)))
    return word_count


@inline_kernel
def apply_clause(table: UInt64s, word_count: int, clauses: Rows, clause: int, is_true: Bools, columns: UInt32s) -> None:
    """Clear the rows that falsify `clause`. Each of its literals must be false or have an entry in `columns`."""
    kept, open_bits, falsifying = np.uint64(0), word_count - 1, 0
    for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
        literal = to_int64(clauses.items[position])
        if not is_true[literal ^ 1]:
            column = to_int64(columns[literal >> 1])
            if column < WORD_VARIABLES:
                kept |= TRUE_ROWS[2 * column + (literal & 1)]
            else:
                open_bits ^= 1 << (column - WORD_VARIABLES)
                falsifying |= (literal & 1) << (column - WORD_VARIABLES)
    subset = open_bits
    while subset:
        table[np.uint64(falsifying | subset)] &= kept
        subset = (subset - 1) & open_bits
    table[falsifying] &= kept


@inline_kernel
def count_true_rows(table: UInt64s, word_count: int) -> int:
    rows = 0
    for word in range(word_count):
        rows += count_bits(table[word])
    return rows
