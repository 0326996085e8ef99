"""Byte-level primitives for the kernels that scan text."""

import numpy as np

from problems.bitsets import find_lowest_bit
from problems.kernels import Text, in_place_kernel, inline_kernel, to_int64

_NEWLINE, _RETURN, _QUOTE, _BACKSLASH, _SPACE, _TAB, _COMMA, _SEMICOLON, _ZERO = b'\n\r"\\ \t,;0'
_ONES = 0x0101010101010101
_SPACES = np.strings.isspace(np.arange(0x3001, dtype=np.uint32).view("U1"))  # the ideographic space is the last


@in_place_kernel
def count_byte(text: Text, byte: int) -> int:
    """Count `byte` in `text`. It is vectorized, and so several times faster than `bytes.count`."""
    count = 0
    for position in range(text.size):
        count += text[position] == np.uint8(byte)
    return count


@inline_kernel
def peek_byte(text: Text, position: int) -> int:
    """The byte at `position`, or a newline past the end of `text`."""
    return to_int64(text[np.uint64(position)]) if position < text.size else _NEWLINE


@inline_kernel
def is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _ZERO + 9


@inline_kernel
def is_line_end(byte: int) -> bool:
    return (byte == _NEWLINE) | (byte == _RETURN)


@inline_kernel
def is_delimiter(byte: int) -> bool:
    """Whether `byte` separates the numbers on a line."""
    return (byte == _SPACE) | (byte == _TAB) | (byte == _COMMA) | (byte == _SEMICOLON)


@inline_kernel
def skip_delimiters(text: Text, position: int) -> int:
    while is_delimiter(peek_byte(text, position)):
        position += 1
    return position


@inline_kernel
def skip_line(text: Text, position: int) -> int:
    """The position of the next line end, or the end of `text`."""
    while not is_line_end(peek_byte(text, position)):
        position += 1
    return position


@inline_kernel
def peek_word(text: Text, position: int) -> int:
    """The 8 bytes at `position`, little-endian and without a bounds check. It compiles to a single load."""
    word = 0
    for index in range(8):
        word |= to_int64(text[np.uint64(position + index)]) << 8 * index
    return word


@inline_kernel
def find_string_end(text: Text, start: int) -> int:
    """The position after the string that opens at `start`, past `text` if unterminated. A backslash escapes a byte."""
    position = start + 1
    while position < text.size:
        if position + 8 <= text.size:
            word = peek_word(text, position)
            matches = _match_byte(word, _QUOTE) | _match_byte(word, _BACKSLASH)
            if not matches:
                position += 8
                continue
            position += find_lowest_bit(matches) >> 3
        byte = peek_byte(text, position)
        if byte == _QUOTE:
            break
        position += 1 + (byte == _BACKSLASH)
    return position + 1


@inline_kernel
def _match_byte(word: int, byte: int) -> np.uint64:
    """A mask whose lowest set bit, if any, is in the first byte of `word` equal to `byte`: only a zero borrows."""
    differences = np.uint64(word ^ byte * _ONES)
    return (differences - np.uint64(_ONES)) & ~differences & np.uint64(_ONES) << np.uint64(7)


@inline_kernel
def get_whitespace_size(text: Text, position: int) -> int:
    """The byte length of the valid UTF-8 character at `position` if `str.isspace` is true for it, or else 0."""
    code, size = peek_byte(text, position), 1
    if code >= 0x80:
        if not 0xC0 <= code < 0xF0:
            return 0
        code, size = (code & 0x1F) << 6 | peek_byte(text, position + 1) & 0x3F, 2
        if peek_byte(text, position) >= 0xE0:
            code, size = code << 6 | peek_byte(text, position + 2) & 0x3F, 3
    return size if code < _SPACES.size and _SPACES[np.uint64(code)] else 0
