"""DIMACS directives that request a count, weights or a projection. Most of them are comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from problems.diagnostics import create_error_at, quote_excerpt
from problems.dimacs_header import MAX_TITLE_BYTES
from problems.errors import ErrorCode
from problems.kernels import Text, in_place_kernel, inline_kernel
from problems.sat.dimacs import is_dimacs
from problems.scanning import is_line_end, peek_byte, skip_delimiters, skip_line

_HASH, _FIRST_LETTER, _COMMENT, _XOR, _TYPE, _PARAMETER = b"#Acxtp"
_TO_LOWER_CASE = 0x20
_BLOCK_BYTES = 256


class Directive(NamedTuple):
    position: int
    line: bytes


def compile_pattern(text: str) -> re.Pattern[bytes]:
    """A space in `text` matches any run of separators."""
    spaced = re.sub(r" (\?)?", lambda space: r"[ \t,;]" + ("*+" if space[1] else "++"), text)
    return re.compile(spaced.encode(), re.IGNORECASE)


_COUNTING_LINE = compile_pattern(r"c ?(?:t (?:p|w|pw|wp|a)?mc\b|p (?:show|weight) [-+]?\d)")
_UNSUPPORTED = (
    r"c ?t amc\b",
    r"c ?(?:w|weights?):?(?: [-+]?\.?\d[-+\d.e/]*+){2,}+ ?(?:$|[#%]|c\b)",
    r"c ?must multiply by\b",  # a preprocessor's multiplier for the variables that it removed
    r"w [-+]?\d",
    r"vp \d",
    r"p (?:p|w|pw|wp)cnf\b",
)
_PATTERNS = {
    "weight": r"c ?p weight\b",
    "type": r"c ?t (?:p|w|pw|wp)?mc\b",
    "projection": r"c ?p (?:show|ind)\b|(?:c ?(?:ind|show|vp):?|cr)(?: -?[1-9]\d*+)*+(?: 0\b|(?<=\d) ?(?:$|[#%]|c\b))",
    "unsupported": "|".join(_UNSUPPORTED),
}
_DIRECTIVE = compile_pattern("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))


def has_counting_directive(data: bytes) -> bool:
    """Whether any line is a type, `c p show` or `c p weight` line of the model counting competition."""
    # Files of other kinds are not read to the end. The prefix test avoids a slow pass over megabytes of comments.
    text = data if data.startswith((b"c ", b"c\n", b"c\r")) or is_dimacs(data) else data[:MAX_TITLE_BYTES]
    return any(_COUNTING_LINE.match(line) for _, line in _iterate_text_lines(text, competition_only=True))


def find_directives(data: bytes) -> dict[str, list[Directive]]:
    """Return the `type`, `projection` and `weight` lines. Reject the notations of other counters."""
    directives: dict[str, list[Directive]] = {name: [] for name in _PATTERNS}
    for position, line in _iterate_text_lines(data, competition_only=False):
        if match := _DIRECTIVE.match(line):
            if match.lastgroup == "unsupported":
                cause = (
                    f"{quote_excerpt(line)} is a notation for weights or a projection that is not supported; write "
                    "'c p weight 1 0.25 0' and 'c p show 1 2 0' lines, or give kind=sat to decide satisfiability"
                )
                raise create_error_at(data, position, cause, code=ErrorCode.UNSUPPORTED_PROBLEM)
            directives[str(match.lastgroup)].append(Directive(position, line))
    return directives


def _iterate_text_lines(data: bytes, competition_only: bool) -> Iterator[tuple[int, bytes]]:
    text, end = np.frombuffer(data, np.uint8), 0
    while end < len(data):
        start, end = _find_text_line(text, end, competition_only)
        yield start, data[start:end]


@in_place_kernel
def _find_text_line(text: Text, position: int, competition_only: bool) -> tuple[int, int]:
    """The span of the next comment or header, or an empty span at the end of `text`.

    `competition_only` skips all but `c t` and `c p` lines. A regular expression would be slower than the clause reader.
    """
    while position < text.size:
        while position + _BLOCK_BYTES <= text.size and not _has_text(text, position):
            position += _BLOCK_BYTES
        block_end = min(position + _BLOCK_BYTES, text.size)
        while position < block_end:
            if not _is_text_start(peek_byte(text, position)):
                position += 1
                continue
            end = skip_line(text, position)
            if not competition_only or _is_competition_comment(text, position):
                return position, end
            position = end
    return text.size, text.size


@inline_kernel
def _is_text_start(byte: int) -> bool:
    return ((byte >= _FIRST_LETTER) & (byte | _TO_LOWER_CASE != _XOR)) | (byte == _HASH)


@inline_kernel
def _has_text(text: Text, start: int) -> bool:
    """Test one block without branches, so that the loop compiles to vector instructions."""
    max_byte, has_hash = np.uint8(0), np.uint8(0)
    for offset in range(_BLOCK_BYTES):
        byte = text[np.uint64(start + offset)]
        max_byte, has_hash = max(max_byte, byte), max(has_hash, np.uint8(byte == np.uint8(_HASH)))
    return bool(max_byte >= _FIRST_LETTER or has_hash)


@inline_kernel
def _is_competition_comment(text: Text, start: int) -> bool:
    keyword_start = skip_delimiters(text, start + 1)
    argument_start = skip_delimiters(text, keyword_start + 1)
    return (
        peek_byte(text, start) | _TO_LOWER_CASE == _COMMENT
        and peek_byte(text, keyword_start) | _TO_LOWER_CASE in (_TYPE, _PARAMETER)
        and argument_start > keyword_start + 1
        and not is_line_end(peek_byte(text, argument_start))
    )
