"""Amounts as spreadsheets show them: "$1,200.50", "1.200,50 €", "(3.00)"."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode
from problems.spans import CELL_END
from problems.spreadsheet import NOTATIONS, normalize_number
from problems.wdp.prices import ErrorFactory, remap_errors

# Codes are listed, because with any three letters "5 mil" or "5 BIL" would parse as 5.
CURRENCY = (
    r"(?:US|AU?|CA?|HK|NZ|R|S)?\$|[£¥\u20a0-\u20c0]|kr\.?|zł|Kč|Fr\.|AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF"
    r"|IDR|ILS|INR|JPY|KRW|MXN|NOK|NZD|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|USD|ZAR"
)

_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD"}
_DOLLARS = {"USD", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD"}
_POINT_CURRENCIES = {"$", "USD", "GBP"}  # their countries never use a decimal comma
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?)\s*+(?P<before>{CURRENCY})?\s*+(?P<inner_sign>[-(]?)"
    rf"(?P<number>[\d.,](?:[\d.,'\u2019]|\s(?=\d))*+(?:[eE][-+]?\d++)?)\s*+(?P<after>{CURRENCY})?(?P<close>\)?)"
)
_PLAIN = re.compile(r"(?:-?\d++(?:\.\d++)?\n)*+")
_MAY_GROUP_THOUSANDS = re.compile(r"\.\d{3}\n")
_TO_SHAPE = bytes.maketrans(b"23456789", b"11111111")  # 0 stays distinct: it cannot start a thousands group
_NOT_DIGITS = bytes(byte for byte in range(256) if byte not in b"0123456789")


def is_amount(cell: str) -> bool:
    return _AMOUNT.fullmatch(cell) is not None


def normalize_amounts(
    cells: Sequence[str], currencies: Sequence[str], decimal: str | None, delimiter: str, create_error: ErrorFactory
) -> Sequence[str]:
    """`cells` as plain numbers with a decimal point. `currencies` has each cell's declared currency, or ""."""
    column = "\n".join([*cells, ""])
    # Spreadsheets use the comma as a delimiter only if the decimal mark is a point.
    point_is_decimal = decimal == "point" if decimal else delimiter == "," or not _MAY_GROUP_THOUSANDS.search(column)
    if point_is_decimal and len(set(currencies)) < 2 and _PLAIN.fullmatch(column):
        return cells
    # Cells that differ only in their digits have the same shape, and only the first of each shape is parsed.
    text = CELL_END.join([*cells, ""]).encode()
    shapes = text.translate(_TO_SHAPE).split(CELL_END.encode())
    first_of_shape: dict[tuple[bytes, str], int] = {}
    representatives = list(map(first_of_shape.setdefault, zip(shapes, currencies, strict=False), count()))
    first_indices = list(first_of_shape.values())
    amounts = _read_amounts(
        [cells[first] for first in first_indices],
        [currencies[first] for first in first_indices],
        decimal,
        remap_errors(create_error, first_indices.__getitem__),
    )
    templates = dict(zip(first_indices, amounts, strict=True))
    # Substitute each cell's digits into the template of its shape.
    plain = np.frombuffer(bytearray("\n".join([*map(templates.__getitem__, representatives), ""]), "utf-8"), np.uint8)
    plain[(plain >= ord("0")) & (plain <= ord("9"))] = np.frombuffer(text.translate(None, _NOT_DIGITS), np.uint8)
    return str(plain.data, "utf-8").split("\n")[:-1]


def _read_amounts(
    cells: Sequence[str], currencies: Sequence[str], decimal: str | None, create_error: ErrorFactory
) -> list[str]:
    signs, numbers, currency = _strip_currency(cells, currencies, create_error)
    parses = {
        name: [normalize_number(number, name) for number in numbers] for name in ([decimal] if decimal else NOTATIONS)
    }
    valid = [parse for parse in parses.values() if all(parse)]
    if not valid:
        # Assume the notation that matches the longest prefix of `cells`, and report its first mismatch.
        index, name = max((parse.index(""), name) for name, parse in parses.items())
        raise create_error(
            index,
            f"expected a price with a decimal {name}, as for the whole table, found {quote_excerpt(cells[index])}",
        )
    if valid[0] != valid[-1] and currency not in _POINT_CURRENCIES:
        index = next(index for index, parse in enumerate(valid[0]) if parse != valid[-1][index])
        raise create_error(
            index,
            f"the price {quote_excerpt(cells[index])} may be {valid[0][index]} or "
            f"{valid[-1][index]}: set decimal=point "
            "for the first, or decimal=comma for the second",
            code=ErrorCode.OPTION_REQUIRED,
            option="decimal",
        )
    return [sign + number for sign, number in zip(signs, valid[0], strict=True)]


def _strip_currency(
    cells: Sequence[str], currencies: Sequence[str], create_error: ErrorFactory
) -> tuple[list[str], list[str], str]:
    """Each cell's sign and digits, and the common currency or ""."""
    signs, numbers = [], []
    seen: set[str] = set()
    for index, (cell, declared) in enumerate(zip(cells, currencies, strict=True)):
        match = _AMOUNT.fullmatch(cell.replace("\u2212", "-"))
        sign = match["sign"] + match["inner_sign"] + match["close"] if match else ""
        if match is None or sign not in ("", "+", "-", "()"):
            raise create_error(index, f"expected a price (a finite number such as 10.50), found {quote_excerpt(cell)}")
        for currency in (declared, match["before"], match["after"]):
            if currency:
                seen.add(_CODES.get(currency, currency.upper()))
        if len(seen) > 1 and not (len(seen) == 2 and "$" in seen and seen & _DOLLARS):
            mixed = " and ".join(map(quote_excerpt, sorted(seen)))
            raise create_error(index, f"the prices mix the currencies {mixed}: convert them to one")
        signs.append("-" if sign in ("-", "()") else "")
        numbers.append(match["number"])
    return signs, numbers, max(seen, default="")
