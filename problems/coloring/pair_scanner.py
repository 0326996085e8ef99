"""Lines of two vertex numbers and optional values: the body of an edge list or of a Matrix Market file."""

import re
from typing import NamedTuple

import numpy as np

from problems.coloring.limits import EDGES, MAX_VERTEX
from problems.kernels import Int32Matrix, Text, in_place_kernel, inline_kernel
from problems.scanning import is_delimiter, is_digit, is_line_end, peek_byte, skip_line

_MIN_LINE_BYTES = len("1 2\n")
_SPACE, _TAB, _QUOTE, _ZERO, _ONE, _POINT, _PLUS, _MINUS, _EXPONENT, _OPEN, _CLOSE = b' \t"01.+-e{}'
_HASH, _PERCENT, _SLASH, _COMMENT = b"#%/c"
_TO_LOWER_CASE = 0x20
_END_OF_FILE = re.compile(rb"[\s\x1a]*+\Z")  # DOS files may end with Ctrl-Z


class PairSyntax(NamedTuple):
    min_vertex: int
    max_vertex: int
    value_count: int  # on each line, after the two vertices
    unit_values_only: bool


def read_pairs(data: bytes, start: int, syntax: PairSyntax) -> tuple[Int32Matrix, int, int]:
    """Return the edges as the file numbers them, the line count, and the position of the first invalid line or EOF.

    A line whose values are all 0 is counted, but is not an edge.
    """
    # Untouched pages are not resident, so overallocating costs no memory.
    edges = np.empty((min((len(data) - start) // _MIN_LINE_BYTES, EDGES.maximum) + 1, 2), np.int32)
    edge_count, line_count, stop = _scan_pairs(np.frombuffer(data, np.uint8), start, syntax, edges)
    EDGES.check(edge_count)
    return edges[:edge_count], line_count, stop


def get_line(data: bytes, position: int) -> bytes:
    """The line from `position` on, up to 200 bytes."""
    return re.split(rb"[\r\n]", data[position : position + 200], maxsplit=1)[0]


def is_end_of_file(data: bytes, position: int) -> bool:
    return _END_OF_FILE.match(data, position) is not None


@in_place_kernel
def _scan_pairs(text: Text, start: int, syntax: PairSyntax, edges: Int32Matrix) -> tuple[int, int, int]:
    """Fill `edges` from `text` until it is full or a line violates `syntax`. Returns edge count, line count, stop."""
    edge_count, line_count, position = 0, 0, start
    while position < text.size and edge_count < len(edges):
        byte = peek_byte(text, position)
        if not is_digit(byte):
            if is_line_end(byte) or _is_padding(byte):
                position += 1
            elif _is_comment_start(text, position):
                position = skip_line(text, position)
            else:
                break
            continue
        first, end = _read_integer(text, position)
        second, end = _read_integer(text, _skip_padding(text, end))
        is_valid = syntax.min_vertex <= min(first, second) and max(first, second) <= syntax.max_vertex
        is_edge = syntax.value_count == 0
        for _ in range(syntax.value_count):
            value_start = _skip_padding(text, end)
            is_nonzero, value_end = _read_value(text, value_start)
            is_valid &= end < value_start < value_end
            is_valid &= not syntax.unit_values_only or _is_one(text, value_start, value_end)
            is_edge, end = is_edge | is_nonzero, value_end
        end = _skip_padding(text, end)
        if (
            peek_byte(text, end) == _OPEN and peek_byte(text, end + 1) == _CLOSE
        ):  # NetworkX's empty attribute dictionary
            end = _skip_padding(text, end + 2)
        if not is_valid or not (peek_byte(text, end) < _SPACE or peek_byte(text, end) in (_HASH, _PERCENT, _SLASH)):
            break
        edges[edge_count, 0], edges[edge_count, 1] = first, second
        edge_count, line_count, position = edge_count + is_edge, line_count + 1, end
    return edge_count, line_count, min(position, text.size)


@inline_kernel
def read_number(text: Text, position: int) -> tuple[int, int]:
    """The value of the digits at `position`, capped at `MAX_VERTEX + 1`, and their end."""
    number = 0
    while is_digit(peek_byte(text, position)):
        number = min(10 * number + peek_byte(text, position) - _ZERO, MAX_VERTEX + 1)
        position += 1
    return number, position


@inline_kernel
def skip_unit_weight(text: Text, position: int) -> int:
    """The position after a `1` or `1.0`, or `position` if there is none."""
    if peek_byte(text, position) != _ONE:
        return position
    position += 1
    if peek_byte(text, position) == _POINT:
        position += 1
        while peek_byte(text, position) == _ZERO:
            position += 1
    return position


@inline_kernel
def _is_one(text: Text, start: int, end: int) -> bool:
    number, number_end = _read_integer(text, start)
    return (number == 1 and number_end == end) or skip_unit_weight(text, start) == end


@inline_kernel
def _read_integer(text: Text, start: int) -> tuple[int, int]:
    """An integer such as `12`, `12.0` or `1.200e+01` (`numpy.savetxt`), or -1 if there is none, and its end.

    `12.000` may be 12000, and `1.2e+05` may be rounded, so neither is read.
    """
    number, end = read_number(text, start)
    if end == start:
        return -1, end
    if peek_byte(text, end) != _POINT:
        return number, end
    fraction_start, exponent = end + 1, 0
    end = fraction_end = read_number(text, fraction_start)[1]
    if peek_byte(text, end) | _TO_LOWER_CASE == _EXPONENT and peek_byte(text, end + 1) == _PLUS:
        exponent, end = read_number(text, end + 2)
    elif fraction_end - fraction_start > 2:
        return -1, end
    if exponent > fraction_end - fraction_start:
        return -1, end
    for position in range(fraction_start, fraction_start + exponent):
        number = min(10 * number + peek_byte(text, position) - _ZERO, MAX_VERTEX + 1)
    return (-1 if read_number(text, fraction_start + exponent)[0] else number), end


@inline_kernel
def _read_value(text: Text, start: int) -> tuple[bool, int]:
    """Whether the decimal number at `start` is nonzero, and its end, which is `start` if there is no number."""
    position = start + (peek_byte(text, start) in (_PLUS, _MINUS))
    is_nonzero, digit_count, has_point = False, 0, False
    while is_digit(peek_byte(text, position)) or (peek_byte(text, position) == _POINT and not has_point):
        byte = peek_byte(text, position)
        is_nonzero, has_point = is_nonzero | (byte > _ZERO), has_point | (byte == _POINT)
        digit_count, position = digit_count + (byte != _POINT), position + 1
    if peek_byte(text, position) | _TO_LOWER_CASE == _EXPONENT:
        exponent_start = position + 1 + (peek_byte(text, position + 1) in (_PLUS, _MINUS))
        if is_digit(peek_byte(text, exponent_start)):
            position = read_number(text, exponent_start)[1]
    return is_nonzero, position if digit_count else start


@inline_kernel
def _is_comment_start(text: Text, position: int) -> bool:
    byte, next_byte = peek_byte(text, position), peek_byte(text, position + 1)
    if byte | _TO_LOWER_CASE == _COMMENT:
        return next_byte in (_SPACE, _TAB) or is_line_end(next_byte)
    return byte in (_HASH, _PERCENT) or (byte == _SLASH and next_byte == _SLASH)


@inline_kernel
def _is_padding(byte: int) -> bool:
    return is_delimiter(byte) | (byte == _QUOTE)


@inline_kernel
def _skip_padding(text: Text, position: int) -> int:
    while _is_padding(peek_byte(text, position)):
        position += 1
    return position
