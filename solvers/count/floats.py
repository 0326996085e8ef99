"""Floating-point numbers for kernels, with a chosen precision and an exponent that cannot underflow.

A float is a biased exponent, a sign and `precision` limbs, of which the highest is nonzero unless the value is 0.
The exponent counts limbs. Operations truncate, with a relative error below `2 ** (-LIMB_BITS * (precision - 1))`.
"""

from collections.abc import Iterable

import numpy as np

from problems.kernels import UInt32s, inline_kernel, to_int64
from solvers.count.limbs import LIMB_BITS, add_multiple, count_limbs, to_int

_EXPONENT, _IS_NEGATIVE, FLOAT_HEADER = range(3)
_BIAS = 1 << 31
_LIMB_MASK = (1 << LIMB_BITS) - 1


def encode_floats(values: Iterable[int], precision: int) -> UInt32s:
    encoded = bytearray()
    for value in values:
        size = -(-value.bit_length() // LIMB_BITS)
        mantissa = abs(value) << LIMB_BITS * precision >> LIMB_BITS * size
        record = (mantissa << LIMB_BITS | (value < 0)) << LIMB_BITS | (_BIAS + size - precision if value else 0)
        encoded += record.to_bytes(4 * (FLOAT_HEADER + precision), "little")
    return np.frombuffer(encoded, "<u4")


def decode_float(words: UInt32s) -> tuple[int, int]:
    """Return the signed mantissa and the binary exponent."""
    mantissa = to_int(words[FLOAT_HEADER:]) * (-1 if words[_IS_NEGATIVE] else 1)
    return mantissa, LIMB_BITS * (int(words[_EXPONENT]) - _BIAS) if mantissa else 0


@inline_kernel
def set_float(words: UInt32s, target: int, precision: int, limb: int, exponent: int) -> None:
    """Set the float at `target` to `limb * 2 ** (LIMB_BITS * exponent)`."""
    for index in range(FLOAT_HEADER + precision):
        words[target + index] = 0
    words[target + _EXPONENT], words[target + FLOAT_HEADER + precision - 1] = _BIAS + exponent + 1 - precision, limb


@inline_kernel
def multiply_float(
    words: UInt32s, target: int, factors: UInt32s, source: int, precision: int, scratch: UInt32s
) -> None:
    """Multiply the float at `target` by the one at offset `source` of `factors`."""
    for index in range(2 * precision):
        scratch[index] = 0
    for index in range(precision):
        limb = to_int64(factors[source + FLOAT_HEADER + index])
        if limb:
            add_multiple(scratch, index, words, target + FLOAT_HEADER, precision, limb)
    exponent = to_int64(words[target + _EXPONENT]) + to_int64(factors[source + _EXPONENT]) - _BIAS
    words[target + _IS_NEGATIVE] ^= factors[source + _IS_NEGATIVE]
    _normalize_float(words, target, precision, scratch, 2 * precision, exponent)


@inline_kernel
def add_float(words: UInt32s, target: int, source: int, precision: int, scratch: UInt32s) -> None:
    """Add the float at `source` to the one at `target`."""
    # The sum has a guard limb and a carry limb. A 0 has the lowest exponent, so it does not shift the other operand.
    exponent, size = max(to_int64(words[target + _EXPONENT]), to_int64(words[source + _EXPONENT])) - 1, precision + 2
    for is_negative in range(2):
        carry = 0
        for index in range(size):
            limb = _get_signed_limb(words, target, precision, exponent + index)
            carry += (1 - 2 * is_negative) * (limb + _get_signed_limb(words, source, precision, exponent + index))
            scratch[index] = carry & _LIMB_MASK
            carry >>= LIMB_BITS
        if not carry:
            words[target + _IS_NEGATIVE] = is_negative
            break
    _normalize_float(words, target, precision, scratch, size, exponent)


@inline_kernel
def add_product(words: UInt32s, target: int, left: UInt32s, right: UInt32s, precision: int, scratch: UInt32s) -> None:
    """Add the product of the floats `left` and `right` to the one at `target`. The last float in `words` is scratch."""
    size = FLOAT_HEADER + precision
    if left[size - 1] and right[size - 1]:
        for index in range(size):
            words[words.size - size + index] = left[index]
        multiply_float(words, words.size - size, right, to_int64(0), precision, scratch)
        add_float(words, target, words.size - size, precision, scratch)


@inline_kernel
def _get_signed_limb(words: UInt32s, source: int, precision: int, exponent: int) -> int:
    index = exponent - to_int64(words[source + _EXPONENT])
    limb = to_int64(words[source + FLOAT_HEADER + index]) if 0 <= index < precision else 0
    return -limb if words[source + _IS_NEGATIVE] else limb


@inline_kernel
def _normalize_float(words: UInt32s, target: int, precision: int, limbs: UInt32s, size: int, exponent: int) -> None:
    """Store the highest limbs of `limbs[:size]`, whose first limb has the biased `exponent`."""
    size = count_limbs(limbs, 0, size)
    words[target + _EXPONENT] = exponent + size - precision if size else 0
    for index in range(precision):
        words[target + FLOAT_HEADER + index] = limbs[size - precision + index] if size + index >= precision else 0
