"""The formula as solvers and features see it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from problems.bitsets import count_bits, to_bit_mask
from problems.errors import TooLargeError
from problems.kernels import Bools, Int32s, UInt32s, UInt64s, in_place_kernel, inline_kernel, kernel
from problems.sat.limits import CLAUSES, VARIABLES
from problems.sparse import Rows, transpose_rows

MAX_VARIABLE = 2**31 - 1
# An assignment lists every declared variable, so without this limit a short file could demand any amount of memory.
MAX_UNUSED_VARIABLES = 1_000_000


@dataclass(frozen=True, eq=False)
class Formula:
    """A CNF formula, both as uploaded and in a clean, equivalent form.

    In `clauses`, the variables that occur are numbered from 0 without gaps, and variable `v` has the literals
    `2 * v` (true) and `2 * v + 1` (false). No clause holds a variable twice. A clause may be empty.
    """

    uploaded: Int32s  # DIMACS literals, with a 0 after each clause; then the CNF encoding of `xor_literals`
    declared_variables: int  # or the highest one used, if that is more; plus `auxiliary_count`
    clauses: Rows
    dimacs_numbers: Int32s  # of each variable in `clauses`
    xor_literals: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))  # with a 0 after each XOR clause
    auxiliary_count: int = 0  # variables that the XOR encoding adds, numbered after the uploaded ones
    encoding_size: int = 0  # the entries of `uploaded` that encode `xor_literals`
    requires_proof: bool = False  # the option `certify`

    @property
    def uploaded_variable_count(self) -> int:
        return self.declared_variables - self.auxiliary_count

    @property
    def variable_count(self) -> int:
        return self.dimacs_numbers.size

    @property
    def clause_count(self) -> int:
        return self.clauses.offsets.size - 1

    @cached_property
    def occurrences(self) -> Rows:
        """For each literal, the clauses that hold it."""
        return transpose_rows(self.clauses, 2 * self.variable_count)


def check_variable_count(literals: Int32s, declared_variables: int) -> int:
    """Return `declared_variables`, or the highest variable in `literals` if that is more. Refuse it past a limit."""
    variable_count = max(declared_variables, int(literals.max(initial=0)), -int(literals.min(initial=0)))
    if variable_count > literals.size + MAX_UNUSED_VARIABLES:
        raise TooLargeError(
            f"the formula has {variable_count:,} variables but only {np.count_nonzero(literals):,} literals; "
            f"at most {MAX_UNUSED_VARIABLES:,} variables may be spare, so number them without gaps"
        )
    VARIABLES.check(variable_count)
    return variable_count


def build_formula(uploaded: Int32s, declared_variables: int = 0) -> Formula:
    """Make a formula from DIMACS literals with a 0 after each clause."""
    declared_variables = check_variable_count(uploaded, declared_variables)
    clause_count = uploaded.size - int(np.count_nonzero(uploaded))
    CLAUSES.check(clause_count)
    offsets, literals = np.zeros(clause_count + 1, np.uint32), np.empty(uploaded.size - clause_count, np.uint32)
    kept = _clean_clauses(uploaded, np.zeros(2 * declared_variables, np.bool_), offsets, literals)
    clauses = Rows(offsets[: kept + 1], literals[: offsets[kept]])
    marks = _mark_used_variables(clauses.items, declared_variables)
    used = np.unpackbits(marks.view(np.uint8), count=declared_variables, bitorder="little").view(np.bool_)
    if not used.all():
        counts = np.bitwise_count(marks)
        _renumber_variables(clauses.items, marks, np.cumsum(counts, dtype=np.uint32) - counts)
    return Formula(uploaded, declared_variables, clauses, (np.flatnonzero(used) + 1).astype(np.int32))


@kernel
def _clean_clauses(uploaded: Int32s, seen: Bools, offsets: UInt32s, literals: UInt32s) -> int:
    """Fill `offsets` and `literals`, without repeated literals and tautologies. Returns the clause count."""
    kept, start, end, variable_bits, may_repeat = 0, 0, 0, 0, False
    for number in uploaded:
        if number != 0:
            literals[end] = 2 * (abs(number) - 1) + (number < 0)
            end += 1
            # Looking each literal up in `seen` would miss the cache. This shows most clauses to be clean without it.
            variable_bit = 1 << (abs(number) & 63)
            may_repeat |= variable_bits & variable_bit != 0
            variable_bits |= variable_bit
            continue
        if may_repeat:
            end = _remove_duplicates(literals, start, end, seen)
        if not may_repeat or end > start:
            kept += 1
            offsets[kept] = end
        start, variable_bits, may_repeat = end, 0, False
    return kept


@inline_kernel
def _remove_duplicates(literals: UInt32s, start: int, end: int, seen: Bools) -> int:
    """The clause's new end, which is its start if it is a tautology. `seen` is all false before and after."""
    new_end, is_tautology = start, False
    for literal in literals[start:end]:
        is_tautology |= seen[literal ^ 1]
        literals[new_end] = literal
        new_end += not seen[literal]
        seen[literal] = True
    for literal in literals[start:new_end]:
        seen[literal] = False
    return start if is_tautology else new_end


@kernel
def _mark_used_variables(literals: UInt32s, variable_count: int) -> UInt64s:
    """The bitset of the variables in `literals`. A bitset stays in the cache."""
    used = np.zeros((variable_count + 63) >> 6, np.uint64)
    for literal in literals:
        used[literal >> 7] |= to_bit_mask(literal >> 1)
    return used


@in_place_kernel
def _renumber_variables(literals: UInt32s, used: UInt64s, used_before_word: UInt32s) -> None:
    """Renumber each variable in `literals` by its rank in the bitset `used`. A lookup table would miss the cache."""
    for index in range(literals.size):
        literal = literals[index]
        word, lower_bits = np.uint64(literal >> 7), to_bit_mask(literal >> 1) - np.uint64(1)
        literals[index] = 2 * (used_before_word[word] + count_bits(used[word] & lower_bits)) + (literal & 1)
