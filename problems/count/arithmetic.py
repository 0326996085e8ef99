"""Products of large integers and of weights, and their decimal formatting."""

import math
from collections.abc import Iterable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, Inexact, localcontext
from functools import cache
from typing import NamedTuple

import numpy as np

_BASE_CASE_BITS = 4096
_MIN_FFT_BITS = 200_000
_MAX_FFT_BITS = 1 << 29  # coefficients stay below 2**42, so the rounding error of a double is far below 0.5
_COEFFICIENT_BYTES = 6
_EXACT_DIGITS = 1_000
_ROUNDED_DIGITS = 25
_ROUNDING_ERROR = 1e-100  # an upper bound for any number of roundings to `_EXACT_DIGITS` digits
_MIN_POSITIONAL_EXPONENT = -6
_CONTEXT = Context(prec=_EXACT_DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)


class Weight(NamedTuple):
    """A rational number that cannot underflow. The division is deferred, so that 3 * 1/3 is exact."""

    numerator: Decimal
    denominator: Decimal = Decimal(1)
    relative_error: float = 0


def multiply_integers(factors: Iterable[int]) -> int:
    """Multiply in a balanced tree, since a running product takes quadratic time."""
    level = list(factors) or [1]
    while len(level) > 1:
        level = [*map(_multiply_pair, level[::2], level[1::2]), *level[len(level) & ~1 :]]
    return level[0]


def _multiply_pair(left: int, right: int) -> int:
    """Convolve the bytes of large operands by FFT, since Python's own multiplication takes n**1.58 steps."""
    if not _MIN_FFT_BITS <= min(left.bit_length(), right.bit_length()) <= _MAX_FFT_BITS or min(left, right) < 0:
        return left * right
    first, second = (np.frombuffer(x.to_bytes(x.bit_length() // 8 + 1, "little"), np.uint8) for x in (left, right))
    size = 1 << (first.size + second.size).bit_length()
    coefficients = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size)).round().astype("<u8")
    planes = coefficients.view(np.uint8).reshape(-1, 8).T[:_COEFFICIENT_BYTES]
    return sum(int.from_bytes(plane.tobytes(), "little") << 8 * index for index, plane in enumerate(planes))


def to_weight(mantissa: int, exponent: int = 0, relative_error: float = 0) -> Weight:
    """Return `mantissa * 2**exponent`."""
    with localcontext(_CONTEXT) as context:
        value, power = to_decimal(mantissa), Decimal(2) ** abs(exponent)
        numerator, denominator = (value * power, Decimal(1)) if exponent >= 0 else (value, power)
        return Weight(numerator, denominator, relative_error + _ROUNDING_ERROR * context.flags[Inexact])


def multiply_weights(factors: Iterable[Weight]) -> Weight:
    numerator, denominator, error = Decimal(1), Decimal(1), 0.0
    with localcontext(_CONTEXT) as context:
        for factor in factors:
            numerator *= factor.numerator
            denominator *= factor.denominator
            error += factor.relative_error * (1 + error)
        return Weight(numerator, denominator, error + _ROUNDING_ERROR * context.flags[Inexact])


def format_weight(weight: Weight) -> tuple[str, float]:
    """Return the exact decimal and 0, or else only the reliable digits and a bound on their relative error."""
    if not weight.numerator:
        return "0", 0
    with localcontext(_CONTEXT) as context:
        value, error_bound = weight.numerator / weight.denominator, 0.0
        if error := weight.relative_error + _ROUNDING_ERROR * context.flags[Inexact]:
            context.prec = min(_ROUNDED_DIGITS, math.floor(-math.log10(error)))
            error_bound = float(f"1e{1 - context.prec}")
        value = value.normalize()
        return format(value, "f" if _MIN_POSITIONAL_EXPONENT <= value.adjusted() < context.prec else "e"), error_bound


def to_decimal(number: int, shift: int = 0) -> Decimal:
    """Convert `number << shift` exactly and in nearly linear time. `str` and `Decimal` are quadratic."""
    if not shift and number.bit_length() <= _BASE_CASE_BITS:
        return Decimal(number)

    @cache
    def compute_power(exponent: int) -> Decimal:
        return Decimal(2) ** exponent

    def convert(value: int, bits: int) -> Decimal:
        if bits <= _BASE_CASE_BITS or not value:
            return Decimal(value)
        low = bits // 2
        return convert(value >> low, bits - low) * compute_power(low) + convert(value & ((1 << low) - 1), low)

    with localcontext(prec=MAX_PREC, Emax=MAX_EMAX):
        return convert(number, number.bit_length()) * compute_power(shift)
