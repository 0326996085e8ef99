"""Correctly rounded parsing of numerals, so that 0.5, 1/2 and 5E-1 always compare equal.

Most numbers are the product or quotient of two exact floats, which is rounded once (Clinger 1990). Longer ones use
double-double arithmetic, which decides the rounding unless the value is almost halfway between floats (Ziv 1991).
"""

import math
import re
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from problems.bitsets import find_lowest_bit
from problems.kernels import Text, inline_kernel, to_int64
from problems.scanning import peek_byte, peek_word

NUMERAL = re.compile(rb"[-+]?+(?:\d++/\d++|(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?+)")
MAX_CHARACTERS = 4000  # bounds the time of exact arithmetic, and fits the exact decimal expansion of any float
LOOKAHEAD_BYTES = 40  # maximum lookahead of `parse_short_number`

_ZERO_NUMERAL = re.compile(rb"[-+]?[0.]++(?:[eE/]|\Z)")
_MINUS, _PLUS, _POINT, _SLASH, _ZERO, _E = b"-+./0e"
_LOWER_CASE = 0x20
_MAX_DIGITS = 18  # fits an int64
_MAX_EXACT_INTEGER = 2**53
_MAX_EXACT_POWER = 22
_MAX_POWER = 330
_MIN_NORMAL = sys.float_info.min
_SUM_ERROR = 2.0**-90  # conservative: the relative error of the double-double operations is below 2^-100

_INTEGER_POWERS = 10 ** np.arange(_MAX_DIGITS + 1)
# Powers of ten, as (power + error) * scale. The scale, a power of two, keeps both from overflow and underflow.
_EXPONENTS = range(-_MAX_POWER, _MAX_POWER + 1)
_POWER_SCALES = np.array([2.0 ** (400 * int(exponent / 200)) for exponent in _EXPONENTS])
_EXACT_POWERS = [Fraction(10) ** power / Fraction(_POWER_SCALES[_MAX_POWER + power]) for power in _EXPONENTS]
_POWERS = np.array([float(power) for power in _EXACT_POWERS])
_POWER_ERRORS = np.array([float(power - Fraction(float(power))) for power in _EXACT_POWERS])


def parse_with_python(numeral: bytes) -> float:
    """The fallback where `parse_number` returns NaN. The result is not finite if `numeral` is an invalid payoff."""
    if len(numeral) > MAX_CHARACTERS:
        return math.nan
    numerator, _, denominator = numeral.partition(b"/")
    try:
        return int(numerator) / int(denominator) if denominator else float(numeral)
    except (ZeroDivisionError, OverflowError):
        return math.nan


def is_zero(numeral: bytes) -> bool:
    return _ZERO_NUMERAL.match(numeral) is not None


def _define_fma(typing_context: Any, multiplicand: Any, multiplier: Any, addend: Any) -> Any:
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, arguments: builder.fma(*arguments)


_fma: Callable[[float, float, float], float] = intrinsic(_define_fma)
"""Fused multiply-add: it rounds once, so it can give the exact error of a product."""


@inline_kernel
def parse_short_number(text: Text, start: int) -> tuple[float, int]:
    """Fast path of `parse_number`; needs `LOOKAHEAD_BYTES` of text. On rare forms it stops early or returns NaN."""
    negative = text[np.uint64(start)] == _MINUS
    first = start + negative
    digits, end = to_int64(text[np.uint64(first)]) - _ZERO, first + 1
    if not (0 <= digits <= 9 and text[np.uint64(end)] == _POINT):
        digits, end = _append_word(text, first, 0)
    count, power = end - first, 0
    if text[np.uint64(end)] == _POINT:
        point = end = end + 1
        for max_digits in (8, 16, 24):
            digits, end = _append_word(text, end, digits)
            if end < point + max_digits:
                break
        count, power = count + end - point, point - end
    elif text[np.uint64(end)] == _SLASH and count > 0:
        denominator, end = _append_word(text, end + 1, 0)
        return digits * (1 - 2 * negative) / denominator if denominator else math.nan, end
    while count > _MAX_DIGITS and _POINT <= text[np.uint64(first)] <= _ZERO:  # leading zeros are not significant
        count -= text[np.uint64(first)] == _ZERO
        first += 1
    if not 0 < count <= _MAX_DIGITS:
        return math.nan, end
    if text[np.uint64(end)] | _LOWER_CASE == _E:
        exponent, end = _parse_exponent(text, end)
        power += exponent
    return _convert_decimal(digits, 0.0, power) * (1 - 2 * negative) + 0.0, end


@inline_kernel
def parse_number(text: Text, start: int) -> tuple[float, int]:
    """The value and end of the `NUMERAL` at `start` (end == start if none). NaN defers to `parse_with_python`."""
    negative = peek_byte(text, start) == _MINUS
    first = start + (negative | (peek_byte(text, start) == _PLUS))
    digits, end = _append_digits(text, first, 0)
    count, power = end - first, 0
    if peek_byte(text, end) == _POINT:
        point = end + 1
        digits, end = _append_digits(text, point, digits)
        count, power = count + end - point, point - end
    elif peek_byte(text, end) == _SLASH and count > 0:
        value, stop = _parse_fraction(text, first, end, digits)
        return value * (1 - 2 * negative) + 0.0, stop
    if count == 0:
        return 0.0, start
    tail = 0.0
    if count > _MAX_DIGITS:
        digits, tail, dropped = _truncate_digits(text, first, end)
        power += dropped
    if peek_byte(text, end) | _LOWER_CASE == _E:
        exponent, end = _parse_exponent(text, end)
        power += exponent
    value = _convert_decimal(digits, tail, power) if end - start <= MAX_CHARACTERS else math.nan
    # Adding zero turns -0.0 into 0.0.
    return value * (1 - 2 * negative) + 0.0, end


@inline_kernel
def _append_digits(text: Text, position: int, number: int) -> tuple[int, int]:
    """The returned number is invalid if it exceeds `_MAX_DIGITS` digits."""
    while _ZERO <= peek_byte(text, position) <= _ZERO + 9:
        number = 10 * number + peek_byte(text, position) - _ZERO
        position += 1
    return number, position


@inline_kernel
def _append_word(text: Text, position: int, number: int) -> tuple[int, int]:
    """Branchless (SWAR) `_append_digits` for up to eight digits, loaded as one 64-bit word."""
    word = peek_word(text, position) ^ 0x3030303030303030
    # A byte over 9 has a bit in its upper half, or gets one when 6 is added.
    count = find_lowest_bit(np.uint64((word | (word + 0x0606060606060606)) & ~0x0F0F0F0F0F0F0F0F)) >> 3
    word = word << (32 - 4 * count) << (32 - 4 * count)  # a single shift by 64 is undefined
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF
    word = (word * 10000 + (word >> 32)) & 0xFFFFFFFF
    return number * _INTEGER_POWERS[np.uint64(count)] + word, position + count


@inline_kernel
def _truncate_digits(text: Text, start: int, end: int) -> tuple[int, float, int]:
    """A long digit string as (digits + tail) * 10^dropped, with tail < 1. A decimal point is skipped."""
    digits, tail, dropped = 0, 0, 0
    for position in range(start, end):
        digit = peek_byte(text, position) - _ZERO
        if digit < 0:
            continue
        if digits < 10 ** (_MAX_DIGITS - 1):
            digits = 10 * digits + digit
        else:
            tail = 10 * tail + digit if dropped < _MAX_DIGITS else tail
            dropped += 1
    return digits, tail / _INTEGER_POWERS[min(dropped, _MAX_DIGITS)], dropped


@inline_kernel
def _parse_exponent(text: Text, position: int) -> tuple[int, int]:
    negative = peek_byte(text, position + 1) == _MINUS
    first = position + 1 + (negative | (peek_byte(text, position + 1) == _PLUS))
    exponent, end = _append_digits(text, first, 0)
    if end - first > _MAX_DIGITS:
        exponent = 10**_MAX_DIGITS
    return exponent * (1 - 2 * negative), end if end > first else position


@inline_kernel
def _convert_decimal(digits: int, tail: float, power: int) -> float:
    """(digits + tail) * 10^power."""
    if digits <= _MAX_EXACT_INTEGER and -_MAX_EXACT_POWER <= power <= 0:
        return float(digits / _POWERS[np.uint64(_MAX_POWER - power)])
    if digits == 0 or (power == 0 and tail == 0):
        return float(digits)
    if abs(power) > _MAX_POWER:
        return math.nan
    high, low = _split_double(digits, tail)
    index = np.uint64(_MAX_POWER + power)
    product, low = _multiply_double(high, low, _POWERS[index])
    value: float = _round_double(product, low + high * _POWER_ERRORS[index]) * _POWER_SCALES[index]
    # Scaling would round a subnormal float a second time.
    return value if _MIN_NORMAL < value < math.inf else math.nan


@inline_kernel
def _parse_fraction(text: Text, first: int, slash: int, numerator: int) -> tuple[float, int]:
    denominator, end = _append_digits(text, slash + 1, 0)
    if end == slash + 1:
        return math.nan, slash
    numerator_tail, denominator_tail, power = 0.0, 0.0, 0
    if slash - first > _MAX_DIGITS or end - slash - 1 > _MAX_DIGITS:
        numerator, numerator_tail, power = _truncate_digits(text, first, slash)
        denominator, denominator_tail, dropped = _truncate_digits(text, slash + 1, end)
        power -= dropped
    if denominator == 0 or abs(power) > _MAX_EXACT_POWER or end - first >= MAX_CHARACTERS:
        return math.nan, end
    if max(numerator, denominator) <= _MAX_EXACT_INTEGER:
        return numerator / denominator, end
    dividend, dividend_low = _split_double(numerator, numerator_tail)
    divisor, divisor_low = _split_double(denominator, denominator_tail)
    dividend, dividend_low = _multiply_double(dividend, dividend_low, _POWERS[_MAX_POWER + max(power, 0)])
    divisor, divisor_low = _multiply_double(divisor, divisor_low, _POWERS[_MAX_POWER + max(-power, 0)])
    quotient = dividend / divisor
    remainder = _fma(-quotient, divisor, dividend) + (dividend_low - quotient * divisor_low)
    return _round_double(quotient, remainder / divisor), end


@inline_kernel
def _split_double(digits: int, tail: float) -> tuple[float, float]:
    high = float(digits)
    return high, (digits - to_int64(high)) + tail


@inline_kernel
def _multiply_double(high: float, low: float, factor: float) -> tuple[float, float]:
    product = high * factor
    return product, _fma(high, factor, -product) + low * factor


@inline_kernel
def _round_double(high: float, low: float) -> float:
    """`high + low` as a float, or NaN if the double-double error could change the rounding."""
    upper_bound = high + (low + high * _SUM_ERROR)
    return upper_bound if upper_bound == high + (low - high * _SUM_ERROR) else math.nan
