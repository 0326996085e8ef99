"""Rows of an auction table that give each good's supply, demand or reserve price."""

import re
from dataclasses import dataclass, field

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.spreadsheet import split_row
from problems.wdp.csv_goods import is_marked, parse_quantity
from problems.wdp.csv_header import LABEL_ROLES, Role
from problems.wdp.csv_table import Table, create_direction_error
from problems.wdp.limits import MAX_QUANTITY

SUMMARY_WORD = re.compile(r"\b(?:(?:sub)?totals?|sum|average|mean)\b", re.IGNORECASE)
LIMITS_HINT = "label a row of supplies 'Supply' and one of demands 'Demand', with a number in each good's column"

_SUPPLY = r"suppl(?:y|ies)|capacit(?:y|ies)|availab\w+|stock|inventory"
_DEMAND = r"demand|required|requirements?|needed"
_COUNT = r"quantit(?:y|ies)|qty|units"  # either of the two
_FILLER = r"total|max(?:imum)?|min(?:imum)?|number|no|of|in|per|goods?|items?|lots?|blocks|licen[cs]es|loads|lanes?"
_SUPPLY_WORD, _DEMAND_WORD, _COUNT_WORD = (
    re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for words in (_SUPPLY, _DEMAND, _COUNT)
)
# A label with any other word, such as "Acme Supply", may be a bidder whose price is missing.
_LIMIT_LABEL = re.compile(rf"(?:\W*+(?:{_SUPPLY}|{_DEMAND}|{_COUNT}|{_FILLER})\b)++\W*+", re.IGNORECASE)
_RESERVE_LABEL = re.compile(r"(?:total )?reserves?(?: prices?)?(?: per unit)?:?", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.,])\d++(?:[.,]\d++)?(?!\w)")
_DIGIT = re.compile(r"\d")
_ONE = re.compile(r"1(?:[.,]0+)?")
_UNSUPPORTED = ErrorCode.UNSUPPORTED_PROBLEM


@dataclass
class LimitRows:
    rows: set[int] = field(default_factory=set)
    limits: dict[str, int] = field(default_factory=dict)  # by the title of the good
    reserves: dict[str, str] = field(default_factory=dict)  # as written
    reserve_row: int = -1


def read_limit_rows(table: Table, direction: str | None) -> LimitRows:
    _check_title_rows(table)
    result, prices = LimitRows(), table.get_column(Role.PRICE)
    titles = [table.header.titles[column] for column in table.header.find_columns(Role.ITEM)]
    for row in _find_reserve_rows(table):
        label = " ".join(table.get_cells(row, *LABEL_ROLES)).lower()
        if not titles or prices[row] or result.rows or "total" in label:
            cause = "reserve prices need one row labeled 'Reserve', with no price and an amount in each good's column"
            raise table.create_error(row, cause, code=_UNSUPPORTED)
        amounts = zip(titles, table.get_cells(row, Role.ITEM), strict=True)
        result = LimitRows({row}, reserves={title: cell for title, cell in amounts if cell}, reserve_row=row)
    for row in [row for row, price in enumerate(prices) if not (price[:1].isdigit() or _DIGIT.search(price))]:
        cells = table.get_cells(row, Role.ITEM, Role.GOODS)
        if row in result.rows or not any(cells) or not _is_limit_row(table, row, cells, direction):
            continue
        result.rows.add(row)
        if titles:
            limits = {title: _parse_limit(table, row, title, cell) for title, cell in zip(titles, cells, strict=True)}
            if result.limits not in ({}, limits):
                raise table.create_error(row, "an earlier row gives other supplies or demands: keep only one")
            result.limits = limits
    return result


def _is_limit_row(table: Table, row: int, cells: list[str], direction: str | None) -> bool:
    """Whether a row without a price gives supplies or demands. Raises if it may, but is ambiguous."""
    label = " ".join(table.get_cells(row, *LABEL_ROLES, Role.PRICE)).strip()
    is_summary, is_reverse = bool(SUMMARY_WORD.search(label)), direction == "reverse"
    is_supply = bool(_SUPPLY_WORD.search(label))
    is_demand = bool(_DEMAND_WORD.search(label)) and (is_reverse or not is_summary)  # a sale's total demand is a sum
    subject = f"the row {quote_excerpt(label)}"
    if is_demand and not is_reverse:
        raise create_direction_error(subject, table.sheet.lines[row], direction)
    if is_supply and is_reverse:
        raise table.create_error(row, f"{subject} gives supplies, but direction=reverse needs a row labeled 'Demand'")
    if not (is_supply or is_demand or _COUNT_WORD.search(label)):
        if not is_summary and len(cells) > 1 and any((parse_quantity(cell) or 0) > 1 for cell in cells):
            cause = f"the row has no price, and its counts may be supplies or demands: {LIMITS_HINT}"
            raise table.create_error(row, cause, code=_UNSUPPORTED)
        return False
    if Role.GOODS in table.header.roles:
        is_clear = _has_every_good(table, row)
    else:  # "Total units" may be the columns' sums
        is_clear = all(map(is_marked, cells)) or (
            _LIMIT_LABEL.fullmatch(label) is not None and (is_supply or is_demand or not is_summary)
        )
    if not is_clear:
        cause = f"{subject} has no price, and may give supplies or demands: {LIMITS_HINT}"
        raise table.create_error(row, cause, code=_UNSUPPORTED)
    return True


def _parse_limit(table: Table, row: int, title: str, cell: str) -> int:
    if not cell or (limit := parse_quantity(cell)) is None:
        cause = (
            f"expected the units of {quote_excerpt(title)}, an integer from 0 to {MAX_QUANTITY:,} without separators"
        )
        raise table.create_error(row, f"{cause}, found {quote_excerpt(cell)}")
    return limit


def _find_reserve_rows(table: Table) -> list[int]:
    columns = [
        cells for cells in map(table.get_column, (Role.ID, Role.BIDDER)) if "reserve" in "\n".join(cells).lower()
    ]
    return sorted({row for cells in columns for row, cell in enumerate(cells) if _RESERVE_LABEL.fullmatch(cell)})


def _check_title_rows(table: Table) -> None:
    """Text above the header is skipped, which must not lose a supply, a demand or a reserve."""
    for line, text in enumerate(table.sheet.title_lines, 1):
        label, *values = [cell for cell in split_row([text], table.header.delimiter) if cell] or [""]
        numbers = [number for value in values for number in _NUMBER.findall(value)]
        is_table_row = len(label.split()) <= 3 and not re.search(r"auction|sale|bids", label, re.IGNORECASE)
        has_limits = is_table_row and any(word.search(label) for word in (_SUPPLY_WORD, _DEMAND_WORD, _COUNT_WORD))
        if (numbers and _RESERVE_LABEL.fullmatch(label)) or (has_limits and not all(map(_ONE.fullmatch, numbers))):
            cause = (
                f"the row {quote_excerpt(label)} is above the header: move it below, each number in its good's column"
            )
            raise InputError(cause, code=_UNSUPPORTED, line=line)


def _has_every_good(table: Table, row: int) -> bool:
    """Whether the row's list has exactly the words of all other lists, and therefore no quantity."""
    cells = table.get_column(Role.GOODS)
    words = re.compile(r"\w+").findall
    return set(words(cells[row])) == set(words(" ".join(cells[:row] + cells[row + 1 :])))
