"""Substrings of one byte array, stored as offsets without a Python object for each."""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from problems.kernels import Text, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.limits import Limit
from problems.scanning import peek_byte, peek_word

CELL_END = "\r"
"""No cell contains it, since line breaks in cells are normalized to line feeds."""

_INITIAL_CAPACITY = 1 << 13  # distinct spans; enough for most files, and the hash table fits the CPU cache
_SEED = secrets.randbits(63)  # prevents crafted hash collisions; results do not depend on it
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_HALF_WORD_BITS = np.uint64(32)


class Spans(NamedTuple):
    """Span `i` is `text[starts[i] : ends[i]]`."""

    text: Text
    starts: UInt32s
    ends: UInt32s

    @classmethod
    def allocate(cls, data: bytes) -> "Spans":
        """Uninitialized offsets for the maximum number of non-adjacent spans. Unwritten pages use no memory."""
        capacity = len(data) // 2 + 1
        return cls(np.frombuffer(data, np.uint8), np.empty(capacity, np.uint32), np.empty(capacity, np.uint32))

    def take(self, indices: slice | NDArray[np.integer]) -> "Spans":
        return Spans(self.text, self.starts[indices], self.ends[indices])

    def join_with(self, terminator: str) -> memoryview:
        """The concatenated spans, each followed by the ASCII character `terminator`."""
        joined = np.empty(int((self.ends - self.starts).sum()) + self.starts.size, np.uint8)
        _join_spans(self, ord(terminator), joined)
        return joined.data

    def decode_all(self) -> list[str]:
        """The spans must be UTF-8 and must not contain `CELL_END`."""
        return str(self.join_with(CELL_END), "utf-8").split(CELL_END)[:-1]


def factorize_spans(spans: Spans, limit: Limit | None = None) -> tuple[UInt32s, Spans]:
    """A code for each span, equal for equal spans and counted from 0; and the first span with each code."""
    max_count = min(spans.starts.size, limit.maximum) if limit else spans.starts.size
    codes = np.empty(spans.starts.size, np.uint32)
    for capacity in min(max_count, _INITIAL_CAPACITY) + 1, max_count + 1:
        first_spans = np.empty(capacity, np.uint32)
        slots = np.zeros(1 << (3 * capacity // 2).bit_length(), np.uint32)
        count = _assign_codes(spans, _SEED, slots, codes, first_spans)
        if count < capacity:
            break
    if limit:
        limit.check(count)
    return codes, spans.take(first_spans[:count])


@in_place_kernel
def _join_spans(spans: Spans, terminator: int, joined: UInt8s) -> None:
    """Copy each span's bytes and `terminator` into `joined`."""
    size = 0
    for span in range(spans.starts.size):
        piece = spans.text[spans.starts[span] : spans.ends[span]]
        target = joined[size : size + piece.size]
        for index in range(piece.size):
            target[index] = piece[index]
        joined[size + piece.size] = terminator
        size += piece.size + 1


@in_place_kernel
def _assign_codes(spans: Spans, seed: int, slots: UInt32s, codes: UInt32s, first_spans: UInt32s) -> int:
    """Fill `codes` by span and `first_spans` by code, until the latter is full. Returns the number of codes.

    `slots` is a zeroed open-addressing hash table that stores code + 1.
    """
    text, starts, ends = spans
    count, span = 0, 0
    while span < starts.size and count < first_spans.size:
        start, end = to_int64(starts[span]), to_int64(ends[span])
        slot = _hash_span(text, start, end, seed)
        while True:
            slot = (slot + 1) & (slots.size - 1)
            code = to_int64(slots[np.uint64(slot)]) - 1
            if code < 0:
                code, first_spans[count], slots[slot] = count, span, count + 1
                count += 1
                break
            first = first_spans[np.uint64(code)]
            if _are_equal(text, start, end, to_int64(starts[first]), to_int64(ends[first])):
                break
        codes[span] = code
        span += 1
    return count


@inline_kernel
def _hash_span(text: Text, start: int, end: int, seed: int) -> int:
    digest = np.uint64(seed ^ (end - start))
    while start < end:
        digest = (digest ^ np.uint64(_load_word(text, start, end))) * _MULTIPLIER
        digest = (digest ^ digest >> _HALF_WORD_BITS) * _MULTIPLIER
        start += 8
    return to_int64(digest >> _HALF_WORD_BITS)


@inline_kernel
def _are_equal(text: Text, start: int, end: int, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    while start < end and _load_word(text, start, end) == _load_word(text, other_start, other_end):
        start, other_start = start + 8, other_start + 8
    return start >= end


@inline_kernel
def _load_word(text: Text, start: int, end: int) -> int:
    """The first 1 to 8 bytes of `text[start:end]` as an integer."""
    size, word = min(end - start, 8), 0
    if start + 8 <= text.size:
        word = peek_word(text, start)
    else:
        for index in range(size):
            word |= peek_byte(text, start + index) << 8 * index
    return word << 8 * (8 - size)
