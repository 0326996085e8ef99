"""Converting an .xlsx workbook to CSV text, with a record for each row of its sheet."""

import csv
import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.workbook_scan import check_workbook_parts, format_cell_reference

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_ZIP_SIGNATURE = b"PK\x03\x04"
_DISPLAYED_DIGITS = 15  # the precision of Excel and LibreOffice
_ROUNDING_ERROR_ULPS = 2
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def is_workbook(body: bytes) -> bool:
    return body.startswith(_ZIP_SIGNATURE) and b"xl/workbook.xml" in body  # member names are not compressed


def convert_workbook(body: bytes, max_bytes: int) -> bytes:
    """The only non-empty sheet, as comma-separated UTF-8. `max_bytes` limits the XML and the loaded cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            check_workbook_parts(archive, len(body), max_bytes)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        texts = {name: _convert_sheet(workbook.get_sheet_by_name(name, load_merged_cells=False)) for name in names}
    except (CalamineError, ExpatError, *_ZIP_ERRORS) as error:
        raise InputError(f"the .xlsx workbook is damaged or truncated: {str(error)[:200]}") from None
    names = [name for name, text in texts.items() if text.strip('", \n')]
    if len(names) > 1:
        raise InputError(
            f"the workbook has {len(names)} non-empty sheets, counting hidden ones "
            f"({', '.join(map(quote_excerpt, names[:10]))}): save the instance's sheet alone",
            code=ErrorCode.UNSUPPORTED_FORMAT,
        )
    return texts[names[0]].encode() if names else b""


def find_row_number(text: bytes, line: int) -> int:
    """The 1-based row that contains `line` of a converted sheet. They differ below a cell with a line break."""
    row_number, is_in_cell = 1, False
    for content in text.splitlines()[: line - 1]:
        is_in_cell ^= content.count(b'"') % 2 == 1
        row_number += not is_in_cell
    return row_number


def _convert_sheet(sheet: "CalamineSheet") -> str:
    from python_calamine import CellError

    first_row, first_column = sheet.start or (0, 0)
    output = io.StringIO()
    output.write("\n" * first_row)
    writer = csv.writer(output, lineterminator="\n")
    rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    for row_number, row in enumerate(rows, first_row + 1):
        for column_number, cell in enumerate(row, first_column + 1):
            if isinstance(cell, CellError):
                reference = format_cell_reference(row_number, column_number)
                message = (
                    f"cell {reference} of the sheet {quote_excerpt(sheet.name)} has the error "
                    f"{quote_excerpt(cell.value)}"
                )
                raise InputError(message, line=row_number)
        writer.writerow(map(_format_cell, row))
    return output.getvalue()


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n")  # csv.writer would not quote a lone CR
    if isinstance(value, bool):
        return str(value).upper()
    return _format_number(value) if isinstance(value, float) else str(value)


def _format_number(value: float) -> str:
    """The shortest decimal, without an exponent. A formula's binary rounding error, as in 0.1 + 0.2, is removed."""
    displayed = float(f"{value:.{_DISPLAYED_DIGITS}g}")
    if not value.is_integer() and abs(displayed - value) <= _ROUNDING_ERROR_ULPS * math.ulp(value):
        value = displayed
    text = f"{Decimal(repr(value or 0.0)):f}".removesuffix(".0")
    whole, _, fraction = text.lstrip("-").partition(".")
    # 1.234 is 1234 if a text cell or the option `decimal` selects the decimal comma. 1.2340 has one reading.
    return f"{text}0" if len(fraction) == 3 and len(whole) <= 3 and whole != "0" else text
