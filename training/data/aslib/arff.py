"""ARFF, the table format of ASlib's files."""

import csv
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from problems.diagnostics import quote_excerpt
from problems.errors import InputError

MISSING = "?"
_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s'"]\S*)\s+\S""", re.IGNORECASE)
_OPENING_QUOTE = re.compile(r"""(?:^|,)\s*(['"])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'"} | {plain: "\\" + letter for letter, plain in _ESCAPED.items()})


@dataclass(frozen=True)
class Row:
    location: str  # its file and line
    cells: dict[str, str]

    def create_error(self, cause: str) -> InputError:
        return InputError(f"{self.location}: {cause}")

    def parse_float(self, column: str, minimum: float = -math.inf) -> float:
        """NaN where the value is missing."""
        cell = self.cells[column]
        try:
            value = math.nan if cell == MISSING else float(cell)
        except ValueError:
            raise self.create_error(f"{quote_excerpt(column)} must be a number, not {quote_excerpt(cell)}") from None
        if value < minimum:
            raise self.create_error(f"{quote_excerpt(column)} must be at least {minimum:g}, not {quote_excerpt(cell)}")
        return value if math.isfinite(value) else math.nan

    def parse_int(self, column: str) -> int:
        value = self.parse_float(column, minimum=0)
        if not value.is_integer() or value >= 2**63:
            raise self.create_error(
                f"{quote_excerpt(column)} must be a whole number, not {quote_excerpt(self.cells[column])}"
            )
        return int(value)

    def parse_choice(self, column: str, allowed: Collection[str]) -> str:
        cell = self.cells[column]
        if cell.lower() not in allowed:
            raise self.create_error(
                f"{quote_excerpt(column)} must be one of {', '.join(allowed)}, not {quote_excerpt(cell)}"
            )
        return cell.lower()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8") from None


def read_arff(path: Path, required: Sequence[str]) -> list[Row]:
    """Raises InputError if the table has no rows or lacks a `required` column."""
    stripped = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    lines = ((f"{path}, line {number}", line) for number, line in stripped if line and not line.startswith("%"))
    columns: list[str] = []
    for location, line in lines:
        if line.lower().rstrip(", \t") == "@data":  # a CSV editor pads the line with commas
            break
        if attribute := _ATTRIBUTE.match(line):
            columns.append(_split_cells(attribute[1], location)[0])
            if columns[-1] in columns[:-1]:
                raise InputError(f"{location}: the attribute {quote_excerpt(columns[-1])} is declared twice")
        elif not line.lower().startswith("@relation"):
            raise InputError(
                f"{location}: expected @ATTRIBUTE with a name and a type, or @DATA, not {quote_excerpt(line)}"
            )
    if missing := [name for name in required if name not in columns]:
        raise InputError(f"{path} declares no attribute {quote_excerpt(missing[0])}")
    rows = []
    for location, line in lines:
        cells = _split_cells(line, location)
        if len(cells) != len(columns):
            raise InputError(f"{location}: expected {len(columns)} values between commas, but found {len(cells)}")
        rows.append(Row(location, dict(zip(columns, cells, strict=True))))
    if not rows:
        raise InputError(f"{path} has no rows after @DATA")
    return rows


def _split_cells(line: str, location: str) -> list[str]:
    opening = _OPENING_QUOTE.search(line)
    if not opening:
        return [cell.strip() for cell in line.split(",")]
    # The csv module treats a backslash as quoting the next character, so it would read \n as n.
    line = re.sub(r"\\(.)", lambda escape: "\\" + _ESCAPED.get(escape[1], escape[1]), line)
    try:
        return next(csv.reader([line], quotechar=opening[1], escapechar="\\", skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{location}: a quoted value cannot be read: {error}") from None


def format_arff(relation: str, types: Mapping[str, str], rows: Iterable[Sequence[str | float]]) -> str:
    """`types` gives each column's ARFF type by its name. NaN is written as missing."""
    attributes = [f"@ATTRIBUTE {_format_value(name)} {declared}" for name, declared in types.items()]
    lines = [",".join(map(_format_value, row)) for row in rows]
    return "\n".join([f"@RELATION {_format_value(relation)}", "", *attributes, "", "@DATA", *lines, ""])


def _format_value(value: str | float) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w./+-]+", value) else f"'{value.translate(_ESCAPES)}'"
    return str(value) if math.isfinite(value) else MISSING
