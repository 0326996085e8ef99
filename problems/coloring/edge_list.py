"""Edge lists: two vertex numbers on each line, below optional comments, a title and a CSV header."""

import re
from dataclasses import replace

from problems.coloring.graph import Graph
from problems.coloring.limits import MAX_VERTEX
from problems.coloring.pair_scanner import PairSyntax, get_line, is_end_of_file, read_pairs
from problems.coloring.validation import build_checked_graph, check_edge_count
from problems.diagnostics import Warn, create_error_at, quote_excerpt
from problems.dimacs_header import MAX_TITLE_BYTES
from problems.errors import ErrorCode, InputError
from problems.kernels import Int32Matrix

_NEXT_UNCOMMENTED_LINE = re.compile(rb'(?:[\s,;"]++|(?:[#%]|//|[cC](?=[ \t\r\n]))[^\r\n]*+)*+([^\r\n]++)')
_FIELD = re.compile(rb'[^\s,;"]++')
_LINE_SUFFIX = re.compile(rb"[#%\x1a]|//|\{\}")
_NUMBER = re.compile(rb"[-+]?\.?\d[-+\d.eE]*+")
_WEIGHT_COLUMN = re.compile(rb"w|weights?|values?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(rb'#(?:N/A|[A-Z/0]{3,12}[!?])"?[,;\t]')  # would make its line a comment
_SNAP_COUNTS = re.compile(rb"# *+Nodes: *+\d++\s++Edges: *+(\d{1,18})\b", re.IGNORECASE)


def read_edge_list(data: bytes, warn: Warn, ignore_header: bool) -> Graph:
    """Vertices are numbered from 0 if vertex 0 occurs, and otherwise from 1."""
    if cell := _SPREADSHEET_ERROR.search(data):
        raise create_error_at(
            data, cell.start(), f"expected a vertex number, found the spreadsheet error {quote_excerpt(cell[0])}"
        )
    start, text_lines = _find_first_edge(data)
    has_weights = len(_split_fields(get_line(data, start))) > 2
    if has_weights and text_lines:
        _check_weight_column(data, text_lines[-1])
    edges, _, stop = read_pairs(data, start, PairSyntax(0, MAX_VERTEX, int(has_weights), True))
    if not is_end_of_file(data, stop):
        raise _build_line_error(data, stop, has_weights)
    if not text_lines and not has_weights:
        _reject_count_line(data, start, edges)
    if len(text_lines) > 1:
        warn(f"the {len(text_lines):,} lines of text above the first edge were skipped")
    first_vertex = min(int(edges.min()), 1)
    edges -= first_vertex
    graph = build_checked_graph(edges, None, warn, first_vertex)
    if counts := _SNAP_COUNTS.search(data, 0, start):
        check_edge_count(int(counts[1]), edges, graph, ignore_header, warn)
    return replace(graph, first_vertex=first_vertex)


def _split_fields(line: bytes) -> list[bytes]:
    return _FIELD.findall(_LINE_SUFFIX.split(line, maxsplit=1)[0])


def _find_first_edge(data: bytes) -> tuple[int, list[int]]:
    """Return the position of the first line that may be an edge, and those of the title and header lines above it."""
    position = 0
    text_lines: list[int] = []
    while not text_lines or position < text_lines[0] + MAX_TITLE_BYTES:
        line = _NEXT_UNCOMMENTED_LINE.match(data, position)
        if line is None:
            break
        fields = _split_fields(get_line(data, line.start(1)))
        is_number = [_NUMBER.fullmatch(field) is not None for field in fields]
        if re.match(rb"[pP]\s++\w++\s++\d", line[1]):
            cause = f"{quote_excerpt(line[1])} is not the header of a graph; expected 'p edge VERTICES EDGES'"
            raise create_error_at(data, line.start(1), cause)
        # A malformed first edge must be reported, not skipped as a title.
        if any(is_number) and (len(fields) <= 2 or all(is_number[1:]) or all(is_number[:2])):
            return line.start(1), text_lines
        text_lines.append(line.start(1))
        position = line.end()
    if text_lines:
        raise _build_line_error(data, text_lines[min(1, len(text_lines) - 1)], has_weights=False)
    raise InputError("the file has no header and no edges")


def _check_weight_column(data: bytes, header_start: int) -> None:
    """Three columns may also be a row index and two vertices."""
    header = get_line(data, header_start)
    names = _split_fields(header)
    is_header = len(names) == 3 or (len(names) > 1 and re.search(rb"[,;\t]", header))
    if is_header and not _WEIGHT_COLUMN.fullmatch(names[-1]):
        cause = f"the edges have more than two columns, and the last in {quote_excerpt(header)} is not 'weight'"
        raise create_error_at(data, header_start, f"{cause}; keep only the two columns of vertices")


def _reject_count_line(data: bytes, start: int, edges: Int32Matrix) -> None:
    vertex_count, edge_count = edges[0]
    if 0 < edge_count == len(edges) - 1 and vertex_count >= edges[1:].max() + (edges[1:].min() == 0):
        cause = (
            f"'{vertex_count} {edge_count}' may be an edge, or the counts of vertices and edges: start the line with "
            "'#' if it holds counts, or add the line 'source target' above it if it is an edge"
        )
        raise create_error_at(data, start, cause)


def _build_line_error(data: bytes, position: int, has_weights: bool) -> InputError:
    line = get_line(data, position)
    fields, code = _split_fields(line), None
    is_pair = len(fields) >= 2 and all(re.fullmatch(rb"\d+(?:\.00?)?", field) for field in fields[:2])
    if is_pair and max(float(field) for field in fields[:2]) > MAX_VERTEX:
        cause, code = f"a vertex of {quote_excerpt(line)} is over the limit of {MAX_VERTEX:,}", ErrorCode.TOO_LARGE
    elif is_pair and len(fields) > 2:
        cause = (
            f"{quote_excerpt(line)} has more than two columns: edge weights (unless all are 1), adjacency lists and "
            "thousands separators are not supported; keep only the two columns of vertices"
        )
        code = ErrorCode.UNSUPPORTED_PROBLEM
    elif len(fields) < 2 + has_weights and line[:1].isdigit() and position + len(line) == len(data):
        cause, code = "the file is truncated inside an edge", ErrorCode.TRUNCATED_FILE
    else:
        expected = "two vertex numbers and the weight 1, as in the first edge" if has_weights else "two vertex numbers"
        cause = f"expected {expected}, found {quote_excerpt(line)}; vertices are integers from 0 or 1, not names"
    return create_error_at(data, position, cause, code=code)
