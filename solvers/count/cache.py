"""The component cache. Keys are compared in full, so a hash collision cannot change a count.

Entries are stored in insertion order, so that the newest can be removed by truncation.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from solvers.count.components import get_bounds

# An entry is these fields, its key and its count's limbs.
_NEXT, _HASH, _KEY_SIZE, _COUNT_SIZE, _HEADER = range(5)
FIRST_ENTRY = 1  # offset 0 is the null entry
_WORDS_PER_BUCKET = 16


class Cache(NamedTuple):
    entries: UInt32s
    buckets: UInt32s  # the newest entry of each hash chain; the size is a power of two
    end: Int64s  # one element: the offset after the last entry


def create_cache(words: int) -> Cache:
    words = 1 << words.bit_length()
    return Cache(np.empty(words, np.uint32), np.zeros(words // _WORDS_PER_BUCKET, np.uint32), np.array([FIRST_ENTRY]))


@in_place_kernel
def move_entries(old: Cache, cutoff: int, new: Cache) -> int:
    """Copy the entries from offset `cutoff` on into `new`, which may be `old`. Return the decrease of their offsets."""
    entry, end = FIRST_ENTRY, old.end[0]
    while entry < cutoff:
        entry += _get_entry_size(old.entries, entry)
    shift, new.end[0] = entry - FIRST_ENTRY, FIRST_ENTRY
    for bucket in range(new.buckets.size):
        new.buckets[bucket] = 0
    for position in range(entry, end):
        new.entries[position - shift] = old.entries[position]
    while new.end[0] < end - shift:
        _link_entry(new)
    return shift


@inline_kernel
def write_key(cache: Cache, stack: UInt32s, component: int) -> None:
    """Write the pending entry's key. The variables determine the unshortened clauses, so those are omitted.

    The key is a sparse bitset: the index and the bits of each word that is not 0, with clauses at odd indices.
    """
    entries, entry = cache.entries, cache.end[0]
    start, middle, end = get_bounds(stack, component)
    cursor, current, bits = entry + _HEADER - 2, -1, 0
    for position in range(start, end):
        item, is_clause = to_int64(stack[np.uint64(position)]), to_int64(position >= middle)
        if item & is_clause == is_clause:
            member = item >> is_clause
            index = 2 * (member >> 5) + is_clause
            bits = bits * (index == current) | 1 << (member & 31)
            cursor += 2 * (index != current)
            current = index
            entries[np.uint64(cursor)], entries[np.uint64(cursor + 1)] = index, bits
    digest = np.uint64(0)
    for word in entries[entry + _HEADER : cursor + 2]:
        digest = (digest ^ digest >> np.uint64(29) ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    entries[entry + _HASH], entries[entry + _KEY_SIZE] = digest >> np.uint64(32), cursor + 2 - entry - _HEADER


@inline_kernel
def find_entry(cache: Cache) -> tuple[int, int]:
    """Return the offset in `entries` and the limb count of the pending key's value. The limb count is 0 on a miss."""
    entries, pending = cache.entries, cache.end[0]
    entry = to_int64(cache.buckets[to_int64(entries[pending + _HASH]) & (cache.buckets.size - 1)])
    length = _HEADER + to_int64(entries[pending + _KEY_SIZE])
    while entry:
        index = _HASH
        while index < length and (entries[entry + index] == entries[pending + index] or index == _COUNT_SIZE):
            index += 1
        if index == length:
            return entry + length, to_int64(entries[entry + _COUNT_SIZE])
        entry = to_int64(entries[entry + _NEXT])
    return 0, 0


@inline_kernel
def insert_entry(cache: Cache, limbs: UInt32s, start: int, size: int) -> None:
    """Commit the pending entry, with the count `limbs[start : start + size]`."""
    entry = cache.end[0]
    cache.entries[entry + _COUNT_SIZE] = size
    for index in range(size):
        cache.entries[entry + _HEADER + to_int64(cache.entries[entry + _KEY_SIZE]) + index] = limbs[start + index]
    _link_entry(cache)


@inline_kernel
def truncate_cache(cache: Cache, end: int) -> None:
    entry = end
    while entry < cache.end[0]:
        bucket = to_int64(cache.entries[entry + _HASH]) & (cache.buckets.size - 1)
        if cache.buckets[bucket] >= end:  # this is the oldest removed entry of its bucket
            cache.buckets[bucket] = cache.entries[entry + _NEXT]
        entry += _get_entry_size(cache.entries, entry)
    cache.end[0] = end


@inline_kernel
def _link_entry(cache: Cache) -> None:
    entry = cache.end[0]
    bucket = to_int64(cache.entries[entry + _HASH]) & (cache.buckets.size - 1)
    cache.entries[entry + _NEXT], cache.buckets[bucket] = cache.buckets[bucket], entry
    cache.end[0] += _get_entry_size(cache.entries, entry)


@inline_kernel
def _get_entry_size(entries: UInt32s, entry: int) -> int:
    return _HEADER + to_int64(entries[entry + _KEY_SIZE]) + to_int64(entries[entry + _COUNT_SIZE])
