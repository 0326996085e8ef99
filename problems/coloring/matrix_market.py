"""Matrix Market coordinate files, read as the undirected graph of a square matrix's nonzero entries."""

import re

from problems.coloring.graph import Graph
from problems.coloring.limits import VERTICES
from problems.coloring.pair_scanner import PairSyntax, get_line, is_end_of_file, read_pairs
from problems.coloring.validation import build_checked_graph, check_last_edge
from problems.diagnostics import Warn, check_item_count, create_error_at, quote_excerpt
from problems.dimacs_header import check_title, find_header_line
from problems.errors import ErrorCode, InputError

_BLANK_LINES = re.compile(rb"[\s,;]*+")
# Network Repository's files start the banner with a single "%".
_BANNER = re.compile(rb"%%?[ \t]?(?i:MatrixMarket)\b([^\r\n]*)")
_DATA_LINE = re.compile(rb"(?<![^\r\n])[ \t]*+\d++[ \t,;]++\d")
_COMMENTS = re.compile(rb"(?:[\s,;]++|[#%][^\r\n]*+)*+")
_SIZE_LINE = re.compile(rb"(\d{1,18})[ \t,;]++(\d{1,18})[ \t,;]++(\d{1,18})[ \t,;]*+(?![^\r\n#%])")
_VALUE_COUNTS = {b"pattern": 0, b"integer": 1, b"unsigned-integer": 1, b"real": 1, b"double": 1, b"complex": 2}
_SYMMETRIES = (b"general", b"symmetric", b"skew-symmetric", b"hermitian")


def is_matrix_market(data: bytes) -> bool:
    return find_header_line(data, _BLANK_LINES, _BANNER)[1] is not None


def read_matrix_market(data: bytes, warn: Warn, ignore_header: bool) -> Graph:
    value_count, banner_end = _read_banner(data, warn)
    vertex_count, declared_count, start = _read_size_line(data, banner_end)
    VERTICES.check(vertex_count)
    edges, entry_count, stop = read_pairs(data, start, PairSyntax(1, vertex_count, value_count, False))
    if not is_end_of_file(data, stop):
        raise _build_line_error(data, stop, vertex_count, value_count)
    check_item_count(declared_count, entry_count, "entries", ignore_header, warn)
    if len(edges) < entry_count:
        warn(f"entries with the value 0 are not edges: {entry_count - len(edges):,} were ignored")
    edges -= 1
    if not value_count:
        check_last_edge(data, edges, vertex_count, warn)
    return build_checked_graph(edges, vertex_count, warn)


def _read_banner(data: bytes, warn: Warn) -> tuple[int, int]:
    """Return the number of values in an entry, and the end of the banner."""
    start, banner = find_header_line(data, _BLANK_LINES, _BANNER)
    assert banner is not None
    check_title(data, start, banner.start(), _DATA_LINE, "'%%MatrixMarket'", warn)
    match re.findall(rb"[^\s,;]+", banner[1][:200].lower()):
        case [b"matrix", b"coordinate", field, symmetry, *_] if field in _VALUE_COUNTS and symmetry in _SYMMETRIES:
            return _VALUE_COUNTS[field], banner.end()
        case [b"matrix", b"array", *_]:
            cause = "Matrix Market's dense 'array' format is not supported; save a sparse matrix, as 'coordinate'"
            raise create_error_at(data, banner.start(), cause, code=ErrorCode.UNSUPPORTED_FORMAT)
    cause = f"expected '%%MatrixMarket matrix coordinate FIELD SYMMETRY', found {quote_excerpt(banner[0])}"
    raise create_error_at(data, banner.start(), cause)


def _read_size_line(data: bytes, position: int) -> tuple[int, int, int]:
    """Return the counts of vertices and entries, and the end of the line."""
    comments = _COMMENTS.match(data, position)
    assert comments is not None
    sizes = _SIZE_LINE.match(data, comments.end())
    if sizes is None:
        line = get_line(data, comments.end())
        code = ErrorCode.TRUNCATED_FILE if comments.end() + len(line) == len(data) else None
        raise create_error_at(
            data, comments.end(), f"expected 'ROWS COLUMNS ENTRIES', found {quote_excerpt(line)}", code=code
        )
    row_count, column_count, entry_count = map(int, sizes.groups())
    if row_count != column_count:
        cause = f"an adjacency matrix is square, but this one has {row_count:,} rows and {column_count:,} columns"
        raise create_error_at(data, sizes.start(), cause, code=ErrorCode.UNSUPPORTED_PROBLEM)
    return row_count, entry_count, sizes.end()


def _build_line_error(data: bytes, position: int, vertex_count: int, value_count: int) -> InputError:
    line = get_line(data, position)
    indices = re.match(rb"(\d++)[\s,;]++(\d++)", line)
    if indices and not all(1 <= int(index) <= vertex_count for index in indices.groups()):
        return create_error_at(
            data, position, f"an index of {quote_excerpt(line)} is outside the range 1 to {vertex_count:,}"
        )
    is_partial = len(re.findall(rb"[^\s,;]+", line)) < 2 + value_count or line.endswith((b"e", b"E", b"+", b"-"))
    if is_partial and line[:1].isdigit() and position + len(line) == len(data):
        return create_error_at(data, position, "the file is truncated inside an entry", code=ErrorCode.TRUNCATED_FILE)
    expected = "ROW COLUMN" + " VALUE" * value_count
    return create_error_at(
        data, position, f"expected '{expected}', as the banner declares, found {quote_excerpt(line)}"
    )
