"""Converting CSV payoff cells, with a decimal point or comma, to the numerals of the other formats."""

import re

from problems.diagnostics import create_error_at, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.game.numerals import NUMERAL

# Cells are separated by semicolons and line feeds.
_CELL = rb"(?<![^;\n])(%b)(?![^;\n])"
_AMBIGUOUS_FORM = rb"[-+]?[1-9]\d{0,2}%b\d{3}(?![^;\n])"  # a decimal, or an integer with a thousands separator
_AMBIGUOUS = {mark: re.compile(_CELL % (_AMBIGUOUS_FORM % re.escape(mark))) for mark in (b".", b",")}
_DECIMAL = {
    mark: re.compile(_CELL % (rb"(?!%b)[-+\d%b ']*+%b\d++(?:[eE][-+]?\d++)?" % (_AMBIGUOUS_FORM % own, other, own)))
    for mark, own, other in [(b".", rb"\.", b","), (b",", b",", b".")]
}
_GROUPED = {
    mark: re.compile(_CELL % (rb"[-+]?[1-9]\d{0,2}(?:[%b ']\d{3})++(?:[%b]\d*+)?" % (other, mark)))
    for mark, other in [(b".", b","), (b",", b".")]
}
_INVALID = {
    mark: re.compile(_CELL % (rb"(?!%b(?![^;\n]))[^;\n]++" % NUMERAL.pattern.replace(rb"\.", re.escape(mark))))
    for mark in (b".", b",")
}
_MARKS = {"point": b".", "comma": b","}


def normalize_numbers(cells: bytes, delimiter: str, decimal: str | None) -> bytes:
    """`cells` with decimal points and no thousands separators. `decimal` is the request option of that name."""
    if decimal is not None and decimal not in _MARKS:
        cause = f"the option 'decimal' is point or comma, not {quote_excerpt(decimal)}"
        raise InputError(cause, code=ErrorCode.INVALID_OPTION, option="decimal")
    cells = cells.replace("\N{MINUS SIGN}".encode(), b"-")
    mark = _MARKS[decimal] if decimal else _infer_decimal_mark(cells, delimiter)
    if _INVALID[mark].search(cells):
        separators = b" ',.".replace(mark, b"")
        cells = _GROUPED[mark].sub(lambda cell: cell[0].translate(None, separators), cells)
    if invalid := _INVALID[mark].search(cells):
        cause = f"the payoff {quote_excerpt(invalid[0])} is not a number such as 3, -0{mark.decode()}25, 1e-4 or 2/3"
        raise create_error_at(cells, invalid.start(), cause)
    return cells.replace(b",", b".")


def _infer_decimal_mark(cells: bytes, delimiter: str) -> bytes:
    for mark in (b".", b","):
        if mark in cells and _DECIMAL[mark].search(cells):
            return mark
    # Spreadsheets write semicolons where the comma is the decimal mark, so there a point may separate thousands.
    for mark in (b",", b".") if delimiter == ";" else (b",",):
        if mark in cells and (ambiguous := _AMBIGUOUS[mark].search(cells)):
            cause = f"{quote_excerpt(ambiguous[0])} may have a decimal mark or a thousands separator"
            cause += ": give the option decimal=point or decimal=comma"
            raise create_error_at(cells, ambiguous.start(), cause, code=ErrorCode.OPTION_REQUIRED, option="decimal")
    return b"."
