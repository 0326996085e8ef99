"""The cells of a spreadsheet of bids, below its header."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from problems.diagnostics import Warn, quote_excerpt
from problems.errors import ErrorCode, InputError, TooLargeError
from problems.sheet import Sheet, get_max_row_count
from problems.spreadsheet import count_rows, create_line_error, read_sheet, split_row
from problems.wdp.csv_header import TENDER_ROLES, Header, Role
from problems.wdp.limits import BIDS
from problems.wdp.money import is_amount
from problems.wdp.names import QUANTITY_HINT, check_confusables, normalize_name

_MAX_OMITTED_CELLS = 10_000_000  # bounds the memory that a wide header over short rows can allocate
_TENDER_TITLE = re.compile(r"\b(?:tenders?|procurement|reverse auction|rf[pq]|request for (?:quot|propos)\w+)\b")

NO_GOODS_COLUMN = "the table has no goods column (titled goods, items, lots, bundle or package)"


@dataclass(frozen=True, eq=False)
class Table:
    header: Header
    sheet: Sheet
    has_quantities: bool = False  # whether some supply or demand is above 1
    _columns: dict[Role, list[str]] = field(default_factory=dict, init=False)

    def get_column(self, role: Role) -> list[str]:
        """Empty if the table has no such column."""
        if role not in self._columns:
            self._columns[role] = self.sheet.get_columns(self.header.find_columns(role)[:1])
        return self._columns[role]

    def get_row(self, row: int) -> list[str]:
        """The stripped cells, padded to the header's width."""
        cells = [cell.strip() for cell in self.sheet.get_row(row)]
        return cells + [""] * (len(self.header.titles) - len(cells))

    def get_cells(self, row: int, *roles: Role) -> list[str]:
        return [cell for role, cell in zip(self.header.roles, self.get_row(row), strict=False) if role in roles]

    def drop_rows(self, rows: set[int]) -> "Table":
        return replace(self, sheet=self.sheet.drop_rows(list(rows)))

    def create_error(
        self, row: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None
    ) -> InputError:
        return InputError(cause, code=code, line=self.sheet.lines[row], option=option)


def create_direction_error(subject: str, line: int, direction: str | None = None) -> InputError:
    """`subject` is the part of the file that suggests a tender."""
    cause = f"{subject} suggests a tender: set direction=reverse if the lowest cost wins"
    if direction:
        return InputError(f"{cause}, or else remove it", code=ErrorCode.INVALID_OPTION, line=line, option="direction")
    cause += ", or direction=forward if the highest revenue does"
    return InputError(cause, code=ErrorCode.OPTION_REQUIRED, line=line, option="direction")


def read_table(data: bytes, header: Header, literal_names: bool, direction: str | None, warn: Warn) -> Table:
    for title, role in zip(header.titles, header.roles, strict=True):
        if role in TENDER_ROLES and not direction:
            raise create_direction_error(f"the column {quote_excerpt(title)}", header.lines_above + 1)
    header = replace(header, roles=[TENDER_ROLES.get(role, role) for role in header.roles])
    _check_columns(header, literal_names, warn)
    if get_max_row_count(data) > BIDS.maximum:
        BIDS.check(count_rows(data, header.delimiter, header.lines_above))
    sheet = read_sheet(data, header.delimiter, header.lines_above)
    _check_title_lines(sheet.title_lines, header, direction, warn)
    table = Table(header, sheet)
    _check_widths(table)
    _check_untitled_columns(table)
    return table


def _check_title_lines(lines: list[str], header: Header, direction: str | None, warn: Warn) -> None:
    """Sorting a sheet can move its header below some of the bids."""
    price_column = header.roles.index(Role.PRICE)
    for line_number, line in enumerate(lines, 1):
        cells = split_row([line], header.delimiter)
        if len(cells) == len(header.titles) and all(cells) and is_amount(cells[price_column]):
            raise create_line_error(line_number, "a bid is above the header: move the header to the top")
        if not direction and (match := _TENDER_TITLE.search(line.lower())) and "sale" not in line.lower():
            raise create_direction_error(f"the title's {quote_excerpt(match[0])}", line_number)
    if any(line.strip(header.delimiter + ' "\n') and "sep=" not in line[:5].lower() for line in lines):
        warn("the text above the header was skipped")


def _check_columns(header: Header, literal_names: bool, warn: Warn) -> None:
    create_error, unsupported = header.create_error, ErrorCode.UNSUPPORTED_PROBLEM
    has_lists = Role.GOODS in header.roles
    if not has_lists and Role.ITEM not in header.roles:
        raise create_error(0, f"{NO_GOODS_COLUMN} and no 0/1 column for each good")
    for column, (title, role) in enumerate(zip(header.titles, header.roles, strict=True)):
        if role is Role.QUANTITY:
            cause = f"the column {quote_excerpt(title)} is not supported: {QUANTITY_HINT}, titled with its name"
            raise create_error(column, cause, code=unsupported)
        if role is Role.UNSUPPORTED or (role is Role.ITEM and has_lists):
            cause = f"the column {quote_excerpt(title)} is not supported, and may change the auction: remove it"
            raise create_error(column, cause, code=unsupported if role is Role.UNSUPPORTED else None)
    for role in (Role.ID, Role.BIDDER, Role.PRICE, Role.GOODS, Role.CURRENCY):
        if len(columns := header.find_columns(role)) > 1:
            both = " and ".join(quote_excerpt(header.titles[column]) for column in columns[:2])
            raise create_error(columns[1], f"the columns {both} may both give the {role.name.lower()}: keep only one")
    goods = [normalize_name(header.titles[column]) for column in header.find_columns(Role.ITEM)]
    check_confusables(goods, "goods", literal_names, create_error)
    seen = set()
    for column, good in enumerate(goods):
        if good in seen:
            raise create_error(column, f"the good {quote_excerpt(good)} has two columns: keep only one")
        seen.add(good)
    if notes := header.find_columns(Role.NOTE):
        warn("columns that were not read: " + ", ".join(quote_excerpt(header.titles[column]) for column in notes[:10]))


def _check_widths(table: Table) -> None:
    """Rows may be short: some programs omit trailing empty cells."""
    header, sheet, width = table.header, table.sheet, len(table.header.titles)
    for index in sheet.find_wider_rows(width):
        if extra := "".join(sheet.get_row(index)[width:]).strip():
            raise table.create_error(
                index,
                f"{quote_excerpt(extra)} is after the header's last column: remove it, or put quotes around a price or "
                f"a list of goods that contains {header.delimiter!r}",
            )
    short_rows = np.flatnonzero(sheet.widths < width).tolist()
    if short_rows == [len(sheet) - 1] and not sheet.has_final_newline:
        raise table.create_error(short_rows[0], "the file is truncated inside a row", code=ErrorCode.TRUNCATED_FILE)
    if (width - sheet.widths[short_rows]).sum() > _MAX_OMITTED_CELLS:
        raise TooLargeError(f"the rows omit over {_MAX_OMITTED_CELLS:,} cells: list each bid's goods in one cell")
    items = header.find_columns(Role.ITEM)
    for index in short_rows if items else ():
        row = sheet.get_row(index)
        # A short row with explicit 0s has lost a cell, so the others may be shifted.
        if len(row) <= items[-1] and "0" in row[items[0] :]:
            raise table.create_error(index, f"the row has {len(row):,} cells, but the header has {width:,}")


def _check_untitled_columns(table: Table) -> None:
    """A column without a title must be empty, or be the row numbers that pandas and R write first."""
    columns, row_count = table.header.find_columns(Role.BLANK), len(table.sheet)
    untitled = table.sheet.get_columns(columns)
    for position, column in enumerate(columns):
        cells = untitled[position * row_count : (position + 1) * row_count]
        is_row_index = column == 0 and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
        if any(cells) and not is_row_index:
            index = next(index for index, cell in enumerate(cells) if cell)
            raise table.create_error(
                index, f"{quote_excerpt(cells[index])} is in a column with no title: name or remove it"
            )
