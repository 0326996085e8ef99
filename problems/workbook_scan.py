"""A streaming pass over an .xlsx workbook's XML, for what calamine does not check.

calamine allocates the bounding rectangle of a sheet's values and a copy of a shared string for each cell, and aborts
the process if that fails. It reads a formula without a cached value as an empty cell.
"""

import string
from array import array
from collections.abc import Mapping
from xml.parsers import expat
from zipfile import ZipFile

from problems.compression import check_expansion
from problems.errors import InputError, TooLargeError
from problems.limits import EXPANSION

_CELL_BYTES = 32  # in calamine's rectangle
_SMALL_CELL_COUNT = 1 << 20  # a rectangle up to this size may be arbitrarily sparse
_SMALL_XML_BYTES = 1 << 20  # may expand by any factor; lower than for text, since XML is slower to read
_FIRST_PARTS = ("xl/workbook.xml", "xl/sharedstrings.xml")  # the sheets depend on these


def check_workbook_parts(archive: ZipFile, compressed_bytes: int, max_bytes: int) -> None:
    xml_bytes = sum(member.file_size for member in archive.infolist())
    check_expansion(xml_bytes, compressed_bytes, max_bytes, _SMALL_XML_BYTES)
    scanner = _Scanner(compressed_bytes, max_bytes)
    for member in sorted(archive.infolist(), key=lambda member: member.filename.lower() not in _FIRST_PARTS):
        if member.filename.lower().endswith((".xml", ".rels")):
            parser = expat.ParserCreate(namespace_separator=":")
            parser.StartElementHandler, parser.EndElementHandler = scanner.start_element, scanner.end_element
            parser.CharacterDataHandler, parser.buffer_text = scanner.add_text, True
            with archive.open(member) as part:
                parser.ParseFile(part)


def format_cell_reference(row_number: int, column_number: int) -> str:
    letters = ""
    while column_number > 0:
        column_number, index = divmod(column_number - 1, 26)
        letters = string.ascii_uppercase[index] + letters
    return f"{letters}{row_number}"


def _parse_cell_reference(reference: str) -> tuple[int, int]:
    letters, column_number = reference.rstrip(string.digits), 0
    if len(letters) > 3:
        raise ValueError(f"invalid cell reference {reference[:20]!r}")
    for letter in letters:
        column_number = 26 * column_number + string.ascii_uppercase.index(letter.upper()) + 1
    return int(reference[len(letters) :]), column_number


class _Scanner:
    def __init__(self, compressed_bytes: int, max_bytes: int) -> None:
        self._compressed_bytes, self._max_bytes = compressed_bytes, max_bytes
        self._shared_lengths = array("q")
        self._copied_bytes = 0  # of shared strings
        self._needs_recalculation = self._is_in_sheet = self._has_formula = self._has_value = False
        self._row = self._column = self._last_row = self._last_column = self._earlier_cell_count = 0
        self._cell_type = ""
        self._text_pieces: list[str] = []
        self._value = ""

    def start_element(self, name: str, attributes: Mapping[str, str]) -> None:
        match name.rpartition(":")[2]:
            case "c" if self._is_in_sheet:
                reference = attributes.get("r")
                self._row, self._column = (
                    _parse_cell_reference(reference) if reference else (self._row, self._column + 1)
                )
                self._cell_type, self._value = attributes.get("t", "n"), ""
                self._has_formula = self._has_value = False
            case "v" | "is" | "si":
                self._text_pieces.clear()
            case "f":
                self._has_formula = True
            case "row" if self._is_in_sheet:
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "sheetData":
                self._earlier_cell_count += self._last_row * self._last_column
                self._is_in_sheet, self._row, self._last_row, self._last_column = True, 0, 0, 0
            case "calcPr":
                self._needs_recalculation = attributes.get("fullCalcOnLoad") in ("1", "true")

    def add_text(self, text: str) -> None:
        self._text_pieces.append(text)

    def end_element(self, name: str) -> None:
        match name.rpartition(":")[2]:
            case "c" if self._is_in_sheet:
                self._check_cell()
            case "v" | "is":
                self._value = "".join(self._text_pieces)
                self._has_value = bool(self._value) or self._cell_type != "n"
            case "si":
                self._shared_lengths.append(sum(map(len, self._text_pieces)))
            case "sheetData":
                self._is_in_sheet = False

    def _check_cell(self) -> None:
        # Libraries that cannot evaluate formulas store no value or 0, and request a recalculation on load.
        if self._has_formula and (not self._has_value or (self._needs_recalculation and self._value == "0")):
            raise InputError(
                f"cell {format_cell_reference(self._row, self._column)} has a formula without a cached value: "
                "recalculate and save the workbook in a spreadsheet program",
                line=self._row,
            )
        if self._has_value and (self._row > self._last_row or self._column > self._last_column):
            self._last_row, self._last_column = max(self._last_row, self._row), max(self._last_column, self._column)
            self._check_cell_count()
        if self._cell_type == "s" and self._value:
            if not 0 <= (index := int(self._value)) < len(self._shared_lengths):
                raise ValueError(f"no shared string {index}")
            self._copied_bytes += self._shared_lengths[index]
            check_expansion(self._copied_bytes, self._compressed_bytes, self._max_bytes)

    def _check_cell_count(self) -> None:
        cell_count = self._earlier_cell_count + self._last_row * self._last_column
        # An empty cell is one byte of CSV text.
        max_count = min(
            self._max_bytes // _CELL_BYTES, max(_SMALL_CELL_COUNT, EXPANSION.maximum * self._compressed_bytes)
        )
        if cell_count > max_count:
            raise TooLargeError(
                f"cell {format_cell_reference(self._row, self._column)} extends the workbook to {cell_count:,} cells, "
                f"over the limit of {max_count:,} for this file: delete stray cells, or save it as CSV",
                line=self._row,
            )
