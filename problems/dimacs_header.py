"""The header line of a DIMACS or Matrix Market file, which may follow comments and a title."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from problems.diagnostics import Warn, create_error_at, quote_excerpt
from problems.errors import ErrorCode

MAX_TITLE_BYTES = 1 << 16
_COUNTS = re.compile(rb"[\s,;]+(\d{1,18})[\s,;]+(\d{1,18})[\s,;]*+(?:[cC]\b.*|[#%].*)?")


class Header(NamedTuple):
    size: int  # declared variables or vertices
    item_count: int | None  # declared clauses or edges; None if the file has no header
    data_start: int


@dataclass(frozen=True)
class HeaderSyntax:
    format_name: str  # the word after `p`
    size_name: str
    item_name: str
    comments: re.Pattern[bytes]  # any run of comments and empty lines
    header_line: re.Pattern[bytes]  # with the groups `counts` and `unsupported` (the name of another problem)
    data_line: re.Pattern[bytes]  # a line that cannot be a title


def find_header_line(
    data: bytes, comments: re.Pattern[bytes], header_line: re.Pattern[bytes]
) -> tuple[int, re.Match[bytes] | None]:
    """Return the start of the first line after the leading `comments`, and the first match of `header_line`.

    `header_line` starts with a literal or a character class, which `re` searches for quickly, and ends with the line.
    """
    skipped = comments.match(data)
    assert skipped is not None
    start = _find_line_start(data, 0, skipped.end())
    for candidate in header_line.finditer(data, start, skipped.end() + MAX_TITLE_BYTES):
        if not data[_find_line_start(data, start, candidate.start()) : candidate.start()].strip(b" \t,;"):
            return start, header_line.match(data, candidate.start())
    return start, None


def has_header(data: bytes, syntax: HeaderSyntax) -> bool:
    return find_header_line(data, syntax.comments, syntax.header_line)[1] is not None


def read_header(data: bytes, syntax: HeaderSyntax, warn: Warn) -> Header:
    start, line = find_header_line(data, syntax.comments, syntax.header_line)
    name = f"'p {syntax.format_name}'"
    if line is None:
        warn(f"the file has no {name} header, so it could not be checked for missing {syntax.item_name}")
        return Header(0, None, start)
    if line["unsupported"]:
        cause = f"the format {quote_excerpt(line['unsupported'])} is not supported, only plain {name}"
        raise create_error_at(data, line.start(), cause, code=ErrorCode.UNSUPPORTED_PROBLEM)
    counts = _COUNTS.fullmatch(line["counts"])
    if counts is None:
        expected = f"p {syntax.format_name} {syntax.size_name.upper()} {syntax.item_name.upper()}"
        raise create_error_at(data, line.start(), f"expected '{expected}', found {quote_excerpt(line[0])}")
    check_title(data, start, line.start(), syntax.data_line, name, warn)
    return Header(int(counts[1]), int(counts[2]), line.end())


def check_title(data: bytes, start: int, end: int, data_line: re.Pattern[bytes], header_name: str, warn: Warn) -> None:
    """Warn that the text from `start` to the header at `end` is skipped, or reject it if it contains a `data_line`."""
    if misplaced := data_line.search(data, start, end):
        raise create_error_at(data, misplaced.start(), f"instance data precedes the {header_name} header")
    if data[start:end].strip(b" \t,;"):
        warn(f"the text above the {header_name} header was skipped")


def _find_line_start(data: bytes, lower_bound: int, position: int) -> int:
    start = max(lower_bound, data.rfind(b"\n", lower_bound, position) + 1)
    return max(start, data.rfind(b"\r", start, position) + 1)
