"""Parsing prices exactly, as integer multiples of a power of ten."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError, TooLargeError

MAX_DIGITS = 40  # on each side of the point

_NUMBER = re.compile(r"\s*([-+]?)(?=\.?\d)(\d*+)(?:\.(\d*+))?(?:[eE]([-+]?)(?=\d)0*+(\d*+))?\s*", re.ASCII)


class ErrorFactory(Protocol):
    """Creates an error from an entry's index and a cause, with the entry's location in the upload."""

    def __call__(
        self, index: int, cause: str, /, *, code: ErrorCode | None = None, option: str | None = None
    ) -> InputError: ...


def remap_errors(create_error: ErrorFactory, map_index: Callable[[int], int]) -> ErrorFactory:
    """A `ErrorFactory` for other indices, which `map_index` converts to those of `create_error`."""

    def remapped(index: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None) -> InputError:
        return create_error(map_index(index), cause, code=code, option=option)

    return remapped


def read_prices(texts: Sequence[str], create_error: ErrorFactory) -> tuple[list[int], int]:
    """The prices in units of 10 ** -decimals, and `decimals`, the maximum number of fractional digits."""
    numbers, decimal_counts = [], []
    for index, text in enumerate(texts):
        whole, _, fraction = text.partition(".")
        digits = whole + fraction
        if len(digits) <= MAX_DIGITS and digits.isascii() and digits.isdigit():
            number, decimal_count = int(digits), len(fraction)
        else:
            number, decimal_count = _parse_price(text, index, create_error)
        numbers.append(number)
        decimal_counts.append(decimal_count)
    decimals = max(decimal_counts, default=0)
    scales = [10 ** (decimals - decimal_count) for decimal_count in range(decimals + 1)]
    return [number * scales[count] for number, count in zip(numbers, decimal_counts, strict=True)], decimals


def _parse_price(text: str, index: int, create_error: ErrorFactory) -> tuple[int, int]:
    match = _NUMBER.fullmatch(text)
    if match is None:
        hint = ", with a decimal point and no thousands separators" if "," in text else ""
        raise create_error(
            index, f"expected a price (a finite number such as 10.50{hint}), found {quote_excerpt(text)}"
        )
    sign, whole, fraction, exponent_sign, exponent = match.groups("")
    digits = (whole + fraction).lstrip("0")
    # An exponent of 12 digits already exceeds the limit, so further digits are ignored.
    decimal_count = len(fraction) - int(f"{exponent_sign}0{exponent[:12]}")
    if decimal_count > MAX_DIGITS or len(digits) - decimal_count > MAX_DIGITS:
        cause = f"the price {quote_excerpt(text)} is over the limit of {MAX_DIGITS} digits on each side of the point"
        located = create_error(index, cause)
        error = TooLargeError(str(located))
        error.line = located.line
        raise error
    return int(f"{sign}0{digits}" + "0" * -decimal_count), max(decimal_count, 0)
