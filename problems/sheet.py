"""The cells of a CSV file, without an object for each. They are split as by a strict `csv.reader`.

With `csv.reader` itself, reading a large auction and computing its features takes up to twice the CPU time.
"""

import csv
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from problems.errors import InputError
from problems.kernels import Int64s, Text, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.scanning import count_byte, get_whitespace_size, peek_byte
from problems.spans import Spans
from problems.sparse import Rows

_QUOTE, _SPACE, _NEWLINE, _RETURN, _ZERO = b'" \n\r0'
_MAX_CELL_CHARACTERS = csv.field_size_limit()
_NO_ERROR, _UNCLOSED_QUOTE, _TEXT_AFTER_QUOTE, _TOO_LONG = range(4)
_ERROR_MESSAGES = {
    _UNCLOSED_QUOTE: "unexpected end of data",
    _TEXT_AFTER_QUOTE: "'{}' expected after '\"'",
    _TOO_LONG: f"field larger than field limit ({_MAX_CELL_CHARACTERS})",
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows below the header that are not empty."""

    title_lines: list[str]  # the title lines before the header
    lines: list[int]  # each row's first line number
    has_final_newline: bool  # if false, the last row may be truncated
    cells: Spans  # unquoted, in row-major order
    first_cells: Int64s  # by row, an index into `cells`
    widths: Int64s

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def rows(self) -> list[list[str]]:
        cells, ends = self.cells.decode_all(), self.first_cells + self.widths
        return [cells[start:end] for start, end in zip(self.first_cells.data, ends.data, strict=True)]

    def get_row(self, row: int) -> list[str]:
        return self.cells.take(slice(self.first_cells[row], self.first_cells[row] + self.widths[row])).decode_all()

    def get_columns(self, columns: list[int]) -> list[str]:
        """The stripped cells in column-major order. Cells that a short row lacks are empty."""
        indices = np.array(columns, np.int64)[:, np.newaxis]
        cells = np.where(indices < self.widths, self.first_cells + indices, 0)
        return list(map(str.strip, self.cells.take(cells.ravel()).decode_all()))

    def find_wider_rows(self, width: int) -> list[int]:
        """The rows that have text after their first `width` cells."""
        rows = np.flatnonzero(self.widths > width)
        firsts = self.first_cells[rows]
        has_text = self.cells.starts[firsts + width] < self.cells.ends[firsts + self.widths[rows] - 1]
        return list(rows[has_text].data)

    def find_nonzero(self, columns: list[int]) -> tuple[Rows, Spans]:
        """For each row, the indices into the ascending `columns` of cells other than "" and "0"; and those cells."""
        cells = np.empty_like(self.cells.starts)
        nonzero = Rows(np.zeros(len(self) + 1, np.uint32), np.empty_like(cells))
        count = _find_nonzero(self.cells, self.first_cells, self.widths, np.array(columns, np.int64), nonzero, cells)
        return Rows(nonzero.offsets, nonzero.items[:count]), self.cells.take(cells[:count])

    def drop_rows(self, rows: list[int]) -> "Sheet":
        lines, firsts, widths = (np.delete(values, rows) for values in (self.lines, self.first_cells, self.widths))
        return replace(self, lines=lines.tolist(), first_cells=firsts, widths=widths)


class _SplitBuffers(NamedTuple):
    """Output buffers. `first_cells`, `widths` and `lines` are as in `Sheet`, and `text` has the unquoted cells."""

    text: UInt8s
    bounds: UInt32s  # cell `i` is `text[bounds[i] : bounds[i + 1]]`; cell 0 is empty and in no row
    first_cells: Int64s
    widths: Int64s
    lines: Int64s


def get_max_row_count(data: bytes) -> int:
    text = np.frombuffer(data, np.uint8)
    return 1 + count_byte(text, _NEWLINE) + (count_byte(text, _RETURN) if _RETURN in data else 0)


def split_sheet(data: bytes, delimiter: str, title_lines: list[bytes]) -> Sheet:
    """`data` is UTF-8, and its header follows `title_lines`."""
    source = np.frombuffer(data.rstrip(b"\x1a"), np.uint8)[sum(map(len, title_lines)) :]
    delimiter_bytes, max_rows = np.frombuffer(delimiter.encode(), np.uint8), get_max_row_count(data)
    bounds = np.zeros(2 + max_rows + count_byte(source, int(delimiter_bytes[0])), np.uint32)
    buffers = _SplitBuffers(np.empty(source.size, np.uint8), bounds, *(np.empty(max_rows, np.int64) for _ in range(3)))
    row_count, cell_count, error, line = _split_cells(source, delimiter_bytes, len(title_lines) + 1, buffers)
    if error:
        cause = f"the row cannot be read ({_ERROR_MESSAGES[error].format(delimiter)})"
        raise InputError(f"{cause}: a quote is misplaced, or the file is truncated", line=line)
    buffers.text.flags.writeable = False
    return Sheet(
        [title.rstrip(b"\r\n").decode() + "\n" for title in title_lines],
        buffers.lines[:row_count].tolist(),
        data.endswith((b"\n", b"\r")),
        Spans(buffers.text, bounds[:cell_count], bounds[1 : cell_count + 1]),
        buffers.first_cells[:row_count],
        buffers.widths[:row_count],
    )


@in_place_kernel
def _split_cells(source: Text, delimiter: Text, line: int, buffers: _SplitBuffers) -> tuple[int, int, int, int]:
    """Split the CSV bytes `source` into `buffers`. Returns the row and cell counts, an error code and its line."""
    text, bounds, first_cells, widths, lines = buffers
    position, size, cell_count, row_count, is_header, lead_byte = 0, 0, 1, 0, True, peek_byte(delimiter, 0)
    while position < source.size:
        first, first_line = cell_count, line
        while True:
            start, error = size, _NO_ERROR
            while peek_byte(source, position) == _SPACE:
                position += 1
            if peek_byte(source, position) == _QUOTE:
                position, size, line, error = _copy_quoted(source, position + 1, text, size, line)
                if not error and not _is_cell_end(source, position, lead_byte, delimiter):
                    error = _TEXT_AFTER_QUOTE
            else:
                while not _is_cell_end(source, position, lead_byte, delimiter):
                    text[np.uint64(size)] = peek_byte(source, position)
                    position, size = position + 1, size + 1
            if size - start > _MAX_CELL_CHARACTERS and _count_characters(text[start:size]) > _MAX_CELL_CHARACTERS:
                error = _TOO_LONG
            if error:
                return row_count, cell_count, error, first_line
            cell_count += 1
            bounds[np.uint64(cell_count)] = size
            if peek_byte(source, position) != lead_byte:
                break
            position += delimiter.size
        position, line = _skip_line_break(source, position), line + 1
        if is_header or _is_blank(text[bounds[first] : size]):
            cell_count, size, is_header = first, to_int64(bounds[first]), False
        else:
            first_cells[row_count], widths[row_count], lines[row_count] = first, cell_count - first, first_line
            row_count += 1
    return row_count, cell_count, _NO_ERROR, line


@inline_kernel
def _is_cell_end(source: Text, position: int, lead_byte: int, delimiter: Text) -> bool:
    """`lead_byte` is the first byte of `delimiter`."""
    byte = peek_byte(source, position)
    if byte != lead_byte:
        return byte <= _RETURN and byte in (_NEWLINE, _RETURN)
    matched = 1
    while matched < delimiter.size and peek_byte(source, position + matched) == peek_byte(delimiter, matched):
        matched += 1
    return matched == delimiter.size


@inline_kernel
def _copy_quoted(source: Text, position: int, text: UInt8s, size: int, line: int) -> tuple[int, int, int, int]:
    """Returns `position`, `size` and `line` after the closing quote, and an error code."""
    while position < source.size:
        byte = peek_byte(source, position)
        if byte == _QUOTE:
            if peek_byte(source, position + 1) != _QUOTE:
                return position + 1, size, line, _NO_ERROR
            position += 2
        elif byte <= _RETURN and byte in (_NEWLINE, _RETURN):
            byte, position, line = _NEWLINE, _skip_line_break(source, position), line + 1
        else:
            position += 1
        text[np.uint64(size)] = byte
        size += 1
    return position, size, line, _UNCLOSED_QUOTE


@inline_kernel
def _skip_line_break(source: Text, position: int) -> int:
    return position + 1 + (peek_byte(source, position) == _RETURN and peek_byte(source, position + 1) == _NEWLINE)


@inline_kernel
def _count_characters(text: UInt8s) -> int:
    count = 0
    for byte in text:
        count += not 0x80 <= byte < 0xC0
    return count


@inline_kernel
def _is_blank(text: UInt8s) -> bool:
    position = 0
    while position < text.size and get_whitespace_size(text, position):
        position += get_whitespace_size(text, position)
    return position >= text.size


@in_place_kernel
def _find_nonzero(cells: Spans, firsts: Int64s, widths: Int64s, columns: Int64s, out: Rows, indices: UInt32s) -> int:
    """Fill `out` and the cells' `indices` for `Sheet.find_nonzero`. `firsts` is `Sheet.first_cells`."""
    count = 0
    for row in range(firsts.size):
        first, width = firsts[row], widths[row]
        for index in range(columns.size):
            if columns[index] >= width:
                break
            cell = np.uint64(first + columns[index])
            start = to_int64(cells.starts[cell])
            # Written unconditionally, since a branch on each cell would often be mispredicted.
            out.items[np.uint64(count)], indices[np.uint64(count)] = index, cell
            count += cells.ends[cell] - start > (peek_byte(cells.text, start) == _ZERO)
        out.offsets[row + 1] = count
    return count
