"""The scanner of all game formats. It produces the numbers of a text, and a one-byte symbol for each token.

The symbols of `{ "draw" 1/2, 0.5 }` are `{"nn}`, so a reader checks its format's grammar by comparing bytes.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from problems.diagnostics import create_error_at, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.game.numerals import (
    LOOKAHEAD_BYTES,
    MAX_CHARACTERS,
    NUMERAL,
    is_zero,
    parse_number,
    parse_short_number,
    parse_with_python,
)
from problems.kernels import Floats, Text, UInt8s, UInt32s, in_place_kernel, inline_kernel
from problems.scanning import find_string_end, peek_byte

NUMBER, INVALID = b"n", b"?"
"""Token symbols. Scanning stops at the first invalid token."""

_OTHER, _NUMERAL, _QUOTED_NUMERAL, _SEPARATOR, _PUNCTUATION, _STRING, _COMMENT = range(7)
_NUMBER, _INVALID, _QUOTE, _NEWLINE, _RETURN = NUMBER + INVALID + b'"\n\r'
_LEXEME = re.compile(rb'"[^"]{0,40}"|[^\s,;\[\]{}()]{1,40}|.?', re.DOTALL)
_NOT_FINITE = re.compile(rb'"?[-+]?(?:nan|inf|infinity)"?', re.IGNORECASE)
_COMMA_IN_NUMBER = re.compile(rb"(?<![\d,.])\d++,\d++(?![.\d]|,\S)")
_HINT_BYTES = 1 << 16


def make_syntax(punctuation: bytes = b"", *, separators: bytes = b"", quoted_numbers: bool = False) -> UInt8s:
    """The class of each byte value. `punctuation` bytes are their own symbols; a quote among them starts a string."""
    classes = np.full(256, _OTHER, np.uint8)
    classes[list(b"0123456789+-.")] = _NUMERAL
    classes[list(b" \t\n\v\f\r,;\x1a" + separators)] = _SEPARATOR  # DOS files may end with Ctrl-Z
    classes[list(punctuation)] = _PUNCTUATION
    classes[ord("#")] = _COMMENT
    classes[_QUOTE] = _QUOTED_NUMERAL if quoted_numbers else _STRING if _QUOTE in punctuation else _OTHER
    return classes


class _Buffers(NamedTuple):
    symbols: UInt8s  # one per token
    numbers: Floats  # one per numeric token
    deferred: UInt32s  # indices of the `numbers` that Python must parse; until then each holds its text position
    positions: UInt32s  # the text position of each token; empty if not requested


@dataclass(frozen=True, eq=False)
class Tokens:
    data: bytes
    start: int
    end: int
    byte_classes: UInt8s
    symbols: bytes
    numbers: Floats
    underflowed: bool  # whether a nonzero numeral was rounded to zero

    @cached_property
    def positions(self) -> UInt32s:
        """The text position of each token. It is rarely needed, so a second scan computes it on demand."""
        buffers = _allocate_buffers(self.end - self.start, self.numbers.size + 1, with_positions=True)
        _scan_text(np.frombuffer(self.data, np.uint8, self.end), self.start, self.byte_classes, buffers)
        return buffers.positions[: len(self.symbols)]

    def get_symbol(self, token: int) -> bytes:
        """Empty if `token` is past the last token."""
        return self.symbols[token : token + 1]

    def count_matching(self, unit: bytes, first: int = 0, stop: int | None = None) -> int:
        """The number of tokens, from `first`, that match repetitions of the symbols `unit`."""
        found = self.symbols[first:stop]
        expected = np.frombuffer(unit * (len(found) // len(unit) + 1), np.uint8)
        return int(np.argmax(np.frombuffer(found + b"\0", np.uint8) != expected[: len(found) + 1]))

    def make_error(self, token: int, cause: str) -> InputError:
        """The error code is `TRUNCATED_FILE` if `token` is past the last token."""
        if token < len(self.symbols):
            return create_error_at(self.data, int(self.positions[token]), cause)
        return create_error_at(self.data, len(self.data.rstrip()), cause, code=ErrorCode.TRUNCATED_FILE)

    def make_number_error(self, token: int, subject: str) -> InputError:
        return self.make_error(token, self.format_bad_number(token, subject))

    def format_token(self, token: int) -> str:
        return quote_excerpt(self._get_lexeme(token)) if token < len(self.symbols) else "the end of the file"

    def format_bad_number(self, token: int, subject: str) -> str:
        """The error message for a `token` that is not the valid number which `subject` describes."""
        if self.get_symbol(token) != INVALID:
            return f"{subject} is missing: found {self.format_token(token)}"
        position = int(self.positions[token])
        numeral = NUMERAL.match(self.data, position + (self.data[position] == _QUOTE))
        if numeral and len(numeral[0]) > MAX_CHARACTERS:
            cause = f"is over the limit of {MAX_CHARACTERS:,} characters"
        elif numeral and is_zero(numeral[0].partition(b"/")[2]):
            cause = "divides by zero"
        elif numeral and not math.isfinite(parse_with_python(numeral[0])):
            cause = "is too large for a float (about 1.8e308): scale this player's payoffs down"
        elif _NOT_FINITE.fullmatch(self._get_lexeme(token)):
            cause = "is not finite"
        else:
            cause = "is not a number such as 3, -0.25, 1e-4 or 2/3"
        return f"{subject} is {self.format_token(token)}, which {cause}"

    def format_comma_hint(self, first: int = 0) -> str:
        """A suffix for errors about extra numbers, if a comma after token `first` may have split a number."""
        start = int(self.positions[first]) if first < len(self.symbols) else self.end
        found = _COMMA_IN_NUMBER.search(self.data, start, start + _HINT_BYTES)
        advice = "write a decimal point, not a decimal comma, and no thousands separators"
        return f"; {quote_excerpt(found[0])} was read as two numbers: {advice}" if found else ""

    def _get_lexeme(self, token: int) -> bytes:
        lexeme = _LEXEME.match(self.data, int(self.positions[token]))
        assert lexeme is not None
        return lexeme[0]


def scan_tokens(data: bytes, start: int, classes: UInt8s, max_numbers: int, end: int | None = None) -> Tokens:
    """Stops after `max_numbers + 1` numbers, so that the caller can detect an excess."""
    text = np.frombuffer(data, np.uint8)[:end]
    buffers = _allocate_buffers(text.size - start, max_numbers + 1, with_positions=False)
    token_count, count, deferred_count = _scan_text(text, start, classes, buffers)
    symbols, numbers, underflowed = buffers.symbols[:token_count], buffers.numbers[:count], False
    for index in buffers.deferred[:deferred_count].data:
        numeral = get_numeral(data, int(numbers[index]))
        numbers[index] = value = parse_with_python(numeral) + 0.0
        underflowed |= value == 0 and not is_zero(numeral)
        if not math.isfinite(value):
            symbols, numbers = symbols[: np.flatnonzero(symbols == _NUMBER)[index] + 1], numbers[:index]
            symbols[-1] = _INVALID
            break
    return Tokens(data, start, text.size, classes, symbols.tobytes(), numbers, underflowed)


def get_numeral(data: bytes, position: int) -> bytes:
    """The text of a number that was scanned, without any quotes."""
    numeral = NUMERAL.search(data, position)
    assert numeral is not None
    return numeral[0]


def _allocate_buffers(size: int, max_numbers: int, *, with_positions: bool) -> _Buffers:
    # A number takes two bytes or more. Pages that stay unwritten cost no memory.
    capacity = min(size // 2 + 1, max_numbers)
    positions = np.empty(size if with_positions else 0, np.uint32)
    return _Buffers(np.empty(size, np.uint8), np.empty(capacity), np.empty(capacity, np.uint32), positions)


@in_place_kernel
def _scan_text(text: Text, start: int, classes: UInt8s, buffers: _Buffers) -> tuple[int, int, int]:
    """Fill `buffers` from `text`, given each byte's class. Returns the counts of tokens, numbers and deferred ones."""
    symbols, numbers, deferred, positions = buffers
    token_count, count, deferred_count, position = 0, 0, 0, start
    while True:
        if not positions.size:
            position, token_count, count = _scan_fast_path(text, position, classes, buffers, token_count, count)
        if position >= text.size or count == numbers.size:
            break
        symbol = peek_byte(text, position)
        byte_class, end = classes[np.uint64(symbol)], position + 1
        if byte_class == _SEPARATOR:
            position = end
            continue
        if byte_class <= _QUOTED_NUMERAL:
            in_quotes = byte_class == _QUOTED_NUMERAL
            value, end = parse_number(text, position + in_quotes)
            following = peek_byte(text, end)
            closed = following == _QUOTE if in_quotes else classes[following] >= _SEPARATOR
            if end == position + in_quotes or not closed:
                symbol, end = _INVALID, position
            else:
                symbol, end = _NUMBER, end + in_quotes
                if math.isnan(value):
                    deferred[deferred_count], value = count, position
                    deferred_count += 1
                numbers[np.uint64(count)] = value
                count += 1
        elif byte_class == _STRING:
            symbol, end = _QUOTE, find_string_end(text, position)
            if end > text.size:
                symbol, end = _INVALID, position
        elif byte_class == _COMMENT:
            while peek_byte(text, position) != _NEWLINE and peek_byte(text, position) != _RETURN:
                position += 1
            continue
        symbols[np.uint64(token_count)] = symbol
        if positions.size:
            positions[token_count] = position
        token_count += 1
        if end == position:
            break
        position = end
    return token_count, count, deferred_count


@inline_kernel
def _scan_fast_path(
    text: Text, position: int, classes: UInt8s, buffers: _Buffers, token_count: int, count: int
) -> tuple[int, int, int]:
    """Fast path for separators, punctuation and short numbers. Returns the position and counts at any other token."""
    symbols, numbers = buffers.symbols, buffers.numbers
    while position < text.size - LOOKAHEAD_BYTES and count < numbers.size:
        symbol = text[np.uint64(position)]
        if classes[symbol] == _NUMERAL:
            value, end = parse_short_number(text, position)
            following = classes[np.uint64(peek_byte(text, end))]
            if following < _SEPARATOR or math.isnan(value):
                break
            numbers[np.uint64(count)], symbols[np.uint64(token_count)] = value, _NUMBER
            count, token_count, position = count + 1, token_count + 1, end + 1
            if following != _SEPARATOR:
                position = end
        elif classes[symbol] == _SEPARATOR:
            position += 1
        elif classes[symbol] == _PUNCTUATION:
            symbols[np.uint64(token_count)] = symbol
            token_count, position = token_count + 1, position + 1
        else:
            break
    return position, token_count, count
