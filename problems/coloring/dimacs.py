"""DIMACS graph files (.col)."""

import re

import numpy as np

from problems.coloring.graph import Graph
from problems.coloring.limits import EDGES, MAX_VERTEX, VERTICES
from problems.coloring.pair_scanner import get_line, is_end_of_file, read_number, skip_unit_weight
from problems.coloring.validation import VERTEX_ZERO_MESSAGE, build_checked_graph, check_edge_count, check_last_edge
from problems.diagnostics import Warn, create_error_at, quote_excerpt
from problems.dimacs_header import HeaderSyntax, find_header_line, has_header, read_header
from problems.errors import ErrorCode
from problems.kernels import Int32Matrix, Text, UInt8s, in_place_kernel, inline_kernel
from problems.scanning import is_delimiter, peek_byte, skip_delimiters, skip_line

_SYNTAX = HeaderSyntax(
    format_name="edge",
    size_name="vertices",
    item_name="edges",
    comments=re.compile(rb"(?:[\s,;]++|[cC#%][^\r\n]*+)*+"),
    header_line=re.compile(rb"[pP][ \t,;]++(?i:edges?|col|(?P<unsupported>band))\b(?P<counts>[^\r\n]*)"),
    data_line=re.compile(rb"(?<![^\r\n])[ \t]*+(?:e[ \t,;]*+\d++[ \t,;]++|[enf][ \t,;]++)\d", re.IGNORECASE),
)
_MIN_EDGE_BYTES = len("e1 2\n")

_UNSUPPORTED_LINES = {
    b"n": "vertex weights other than 1 ('n' lines)",
    b"f": "lists of allowed colors ('f' lines)",
    b"a": "directed arcs ('a' lines)",
    **dict.fromkeys((b"d", b"v", b"x"), "geometric descriptions ('d', 'v' and 'x' lines)"),
}
_SPACE, _TAB, _NEWLINE, _RETURN, _ZERO, _EDGE, _VERTEX = b" \t\n\r0en"
_COMMENT_STARTS = tuple(b"cC#%")
_TO_LOWER_CASE = 0x20


def is_col(data: bytes) -> bool:
    return has_header(data, _SYNTAX)


def is_headerless_col(data: bytes) -> bool:
    start, _ = find_header_line(data, _SYNTAX.comments, _SYNTAX.header_line)
    return _SYNTAX.data_line.match(data, start) is not None


def read_col(data: bytes, warn: Warn, ignore_header: bool = False) -> Graph:
    vertex_count, declared_count, start = read_header(data, _SYNTAX, warn)
    VERTICES.check(vertex_count)
    # Untouched pages are not resident, so overallocating costs no memory.
    edges = np.empty((min((len(data) - start) // _MIN_EDGE_BYTES, EDGES.maximum) + 1, 2), np.int32)
    edge_count, max_weighted_vertex, stop = _scan_edges(np.frombuffer(data, np.uint8), start, edges)
    EDGES.check(edge_count)
    if not is_end_of_file(data, stop):
        cause, code = _diagnose_line(data, stop)
        raise create_error_at(data, stop, cause, code=code)
    edges, vertex_count = edges[:edge_count], max(vertex_count, max_weighted_vertex)
    graph = build_checked_graph(edges, vertex_count or None, warn)
    if declared_count is not None:
        check_edge_count(declared_count, edges, graph, ignore_header, warn)
        check_last_edge(data, edges, graph.vertex_count, warn)
    return graph


def write_col(graph: Graph) -> bytes:
    text = np.empty(graph.edge_count * (2 * len(str(graph.vertex_count)) + 4), np.uint8)
    header = f"p edge {graph.vertex_count} {graph.edge_count}\n"
    return header.encode() + text[_format_edges(graph.list_edges(), text) :].tobytes()


def _diagnose_line(data: bytes, position: int) -> tuple[str, ErrorCode | None]:
    """Return the cause and code of the error at `position`, where the scan stopped."""
    original = get_line(data, position)
    line, quoted_line = original.lower(), quote_excerpt(original)
    if re.fullmatch(rb"[en][\s,;]*+\d*[\s,;]*", line) and is_end_of_file(data, position + len(line)):
        return "the file is truncated inside a line", ErrorCode.TRUNCATED_FILE
    if numbers := re.match(rb"([en])[\s,;]*+(\d+)[\s,;]+(\d+)([\s,;]+[-+.\d])?", line):
        is_edge = numbers[1] == b"e"
        vertices = [int(numbers[2]), int(numbers[3 if is_edge else 2])]
        if is_edge and numbers[4]:
            cause = f"{quoted_line} has a third number: edge weights and thousands separators are not supported"
            return cause, ErrorCode.UNSUPPORTED_PROBLEM
        if min(vertices) == 0:
            return VERTEX_ZERO_MESSAGE, None
        if max(vertices) > MAX_VERTEX:
            return f"a vertex of {quoted_line} is over the limit of {MAX_VERTEX:,}", ErrorCode.TOO_LARGE
    if re.match(rb"p\s", line):
        return f"a file has one header, 'p edge VERTICES EDGES', above its edges; found {quoted_line}", None
    if line[:1] in _UNSUPPORTED_LINES and re.match(rb".[\s,;]", line):
        cause = f"{_UNSUPPORTED_LINES[line[:1]]} are not supported; remove them to color the plain graph"
        return cause, ErrorCode.UNSUPPORTED_PROBLEM
    return f"expected an edge such as 'e 1 2', found {quoted_line}", None


@in_place_kernel
def _scan_edges(text: Text, start: int, edges: Int32Matrix) -> tuple[int, int, int]:
    """Read edges, vertex weights of 1 and comments, up to the first other line or until `edges` is full.

    `edges` receives 0-based vertex pairs. Returns the edge count, the max vertex of an `n` line, and the stop position.
    """
    edge_count, max_weighted_vertex, position = 0, 0, start
    while position < text.size and edge_count < len(edges):
        byte = peek_byte(text, position)
        if byte | _TO_LOWER_CASE == _EDGE:
            first, end = read_number(text, skip_delimiters(text, position + 1))
            second, end = read_number(text, skip_delimiters(text, end))
            if not (0 < first <= MAX_VERTEX and 0 < second <= MAX_VERTEX and _is_line_complete(text, end)):
                break
            edges[edge_count, 0], edges[edge_count, 1] = first - 1, second - 1
            edge_count, position = edge_count + 1, end + (peek_byte(text, end) == _NEWLINE)
        elif byte | _TO_LOWER_CASE == _VERTEX:
            vertex, end = read_number(text, skip_delimiters(text, position + 1))
            weight_start = skip_delimiters(text, end)
            end = skip_unit_weight(text, weight_start)
            if not (0 < vertex <= MAX_VERTEX and end > weight_start and _is_line_complete(text, end)):
                break
            max_weighted_vertex, position = max(max_weighted_vertex, vertex), end
        elif byte in _COMMENT_STARTS:
            position = skip_line(text, position)
        elif is_delimiter(byte) or _TAB <= byte <= _RETURN:
            position += 1
        else:
            break
    return edge_count, max_weighted_vertex, min(position, text.size)


@inline_kernel
def _is_line_complete(text: Text, position: int) -> bool:
    """Whether only delimiters and a comment follow the number that ends at `position`."""
    following = skip_delimiters(text, position)
    byte = peek_byte(text, following)
    return byte < _SPACE or (following > position and byte in _COMMENT_STARTS)


@in_place_kernel
def _format_edges(edges: Int32Matrix, text: UInt8s) -> int:
    """Write an `e` line per row of `edges` backwards from the end of `text`, and return the start position."""
    start = text.size
    for edge in range(len(edges) - 1, -1, -1):
        start -= 1
        text[start] = _NEWLINE
        for side in range(1, -1, -1):
            number = edges[edge, side] + 1
            while number:
                start -= 1
                text[start] = _ZERO + number % 10
                number //= 10
            start -= 1
            text[start] = _SPACE
        start -= 1
        text[start] = _EDGE
    return start
