"""Checking that a refutation of the CNF encoding of XOR clauses also refutes the XOR clauses."""

import numpy as np

from problems.errors import WrongAnswerError
from problems.kernels import Int32s, in_place_kernel, inline_kernel
from problems.sat.formula import Formula


def check_xor_encoding(formula: Formula) -> None:
    """Raise WrongAnswerError unless every model of the uploaded clauses extends to a model of `formula.uploaded`."""
    plain, encoding = np.split(formula.uploaded, [formula.uploaded.size - formula.encoding_size])
    last_variable = formula.uploaded_variable_count
    if encoding.size and (
        max(np.abs(literals).max(initial=0) for literals in (plain, formula.xor_literals)) > last_variable
        or not _is_implied(encoding, formula.xor_literals, last_variable)
    ):
        raise WrongAnswerError("the CNF encoding does not follow from the XOR clauses")


@in_place_kernel
def _is_implied(encoding: Int32s, xor_literals: Int32s, last_variable: int) -> bool:
    """Read `encoding` as blocks, each of clauses that follow from the XOR of the literals of its first clause.

    That XOR takes the next literals of an XOR clause. It either ends that clause, or defines a new variable as their
    parity, which then replaces them in the next block. Both arrays end with 0.
    """
    index, xor_index, carry = 0, 0, 0
    while index < encoding.size:
        start = index
        if xor_index == xor_literals.size or (carry and encoding[index] != carry):
            return False
        index += carry != 0
        while encoding[index] and encoding[index] == xor_literals[xor_index]:
            index, xor_index = index + 1, xor_index + 1
        if encoding[index] == -(last_variable + 1):
            last_variable += 1
            index, carry = index + 1, last_variable
        elif xor_literals[xor_index] == 0:
            xor_index, carry = xor_index + 1, 0
        else:
            return False
        width = index - start
        if encoding[index] or not 0 < width < 32 or start + ((width + 1) << (width - 1)) > encoding.size:
            return False
        index = start + ((width + 1) << (width - 1))
        for other in range(start, index, width + 1):
            if not _has_even_negations(encoding, start, other, width):
                return False
    return True


@inline_kernel
def _has_even_negations(encoding: Int32s, first: int, other: int, width: int) -> bool:
    """Whether the clause at the index `other` is the one at `first` with an even number of its literals negated."""
    is_even = True
    for offset in range(width + 1):
        if abs(encoding[other + offset]) != abs(encoding[first + offset]):
            return False
        is_even ^= encoding[other + offset] != encoding[first + offset]
    return is_even
