"""XOR clauses, each of which requires an odd number of true literals, and their encoding in CNF."""

from dataclasses import replace

import numpy as np

from problems.kernels import Int32s, Int64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula, build_formula, check_variable_count
from problems.sat.limits import CLAUSES, VARIABLES

_MAX_WIDTH = 4  # of a directly encoded XOR, which takes 2 ** (width - 1) clauses


def build_xor_formula(literals: Int32s, xor_starts: Int64s, declared_variables: int) -> Formula:
    """`literals` has a 0 after each clause. The clauses that start at the indices `xor_starts` are XOR clauses.

    A long XOR is split into a chain. Each auxiliary variable is a function of the uploaded ones, so the encoding
    preserves the model count.
    """
    variable_count = check_variable_count(literals, declared_variables)
    clause_ends = np.flatnonzero(literals == 0)
    xor_indices = np.searchsorted(clause_ends, xor_starts)
    lengths = clause_ends[xor_indices] - xor_starts
    # Each link of a chain replaces `_MAX_WIDTH - 1` literals with one auxiliary variable.
    link_counts = np.maximum(0, (lengths - 3) // (_MAX_WIDTH - 2))
    last_widths = lengths - link_counts * (_MAX_WIDTH - 2)
    auxiliary_count, last_clause_counts = int(link_counts.sum()), 1 << (last_widths - 1)
    link_clause_count = auxiliary_count << (_MAX_WIDTH - 1)
    subject = "the formula, with its XOR clauses encoded,"
    VARIABLES.check(variable_count + auxiliary_count, subject)
    CLAUSES.check(clause_ends.size - lengths.size + link_clause_count + int(last_clause_counts.sum()), subject)

    is_xor_clause = np.zeros(clause_ends.size, np.bool_)
    is_xor_clause[xor_indices] = True
    in_xor = is_xor_clause.repeat(np.diff(clause_ends, prepend=-1))
    xor_literals = literals[in_xor]
    plain_size = literals.size - xor_literals.size
    encoded_size = link_clause_count * (_MAX_WIDTH + 1) + int(last_clause_counts @ (last_widths + 1))
    encoded = np.empty(plain_size + encoded_size, np.int32)
    encoded[:plain_size] = literals[~in_xor]
    _encode_xors(xor_literals, variable_count, np.empty(_MAX_WIDTH, np.int32), encoded[plain_size:])
    formula = build_formula(encoded, variable_count + auxiliary_count)
    return replace(formula, xor_literals=xor_literals, auxiliary_count=auxiliary_count, encoding_size=encoded_size)


@in_place_kernel
def _encode_xors(xor_literals: Int32s, variable_count: int, pending: Int32s, encoded: Int32s) -> None:
    """Fill `encoded` with clauses. `pending` buffers the literals of the current link of a chain."""
    size, width = to_int64(0), to_int64(0)
    for index in range(xor_literals.size):
        if xor_literals[index] == 0:
            size, width = _encode_short_xor(pending, width, encoded, size), 0
            continue
        if width == _MAX_WIDTH - 1 and xor_literals[index + 1] != 0:
            variable_count += 1
            pending[width] = -variable_count  # makes the auxiliary variable equal to the XOR of the other literals
            size = _encode_short_xor(pending, width + 1, encoded, size)
            pending[0], width = variable_count, 1
        pending[width] = xor_literals[index]
        width += 1


@inline_kernel
def _encode_short_xor(literals: Int32s, width: int, encoded: Int32s, size: int) -> int:
    """Append one clause against each assignment with an even number of true literals. Returns the new `size`."""
    for signs in range(1 << (width - 1)):
        parity = 0
        for index in range(width):
            negated = signs >> index & 1 if index < width - 1 else parity
            parity ^= negated
            encoded[size + index] = literals[index] * (1 - 2 * negated)
        encoded[size + width] = 0
        size += width + 1
    return size
