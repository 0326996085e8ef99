"""The genome of a decomposition: one array of its used length followed by its objects.

An object is stored as its type, size and vertices, and is identified by the `offset` of its type. Vertices and edges
in no object are the paper's "further" ones, so any list of objects describes the whole graph.
"""

import numpy as np

from problems.bitsets import count_bits, has_bit, to_bit_mask
from problems.kernels import BitMatrix, Int32s, UInt64s, inline_kernel, to_int64

COMPLETE, EMPTY, PATH, CHAOS = range(4)  # in the order of the paper's table 1
DATA_START = 1  # the offset of the first object
HEADER_SIZE = 2  # the type and the size
NONE = -1  # no result, or a deleted object's type or a deleted vertex until `compact_genome` removes it
_ENTRIES_PER_VERTEX = 16


def get_capacity(vertex_count: int) -> int:
    """The array size: a full genome, plus what one mutation can append before compaction."""
    return DATA_START + (_ENTRIES_PER_VERTEX + 1) * vertex_count + 4 * HEADER_SIZE


@inline_kernel
def is_full(genome: Int32s, vertex_count: int) -> bool:
    return bool(genome[0] > _ENTRIES_PER_VERTEX * vertex_count)


@inline_kernel
def get_end(genome: Int32s, offset: int) -> int:
    """The end of the object at `offset`, which is the offset of the next object."""
    return to_int64(offset + HEADER_SIZE + genome[offset + 1])


@inline_kernel
def append_object(genome: Int32s, object_type: int) -> int:
    offset = to_int64(genome[0])
    genome[offset], genome[offset + 1], genome[0] = object_type, 0, offset + HEADER_SIZE
    return offset


@inline_kernel
def append_vertex(genome: Int32s, offset: int, vertex: int) -> None:
    """Append `vertex` to the last object, which is at `offset`."""
    genome[genome[0]] = vertex
    genome[0] += 1
    genome[offset + 1] += 1


@inline_kernel
def append_members(genome: Int32s, offset: int, source: int, members: UInt64s, is_member: bool) -> None:
    """Append to the last object the vertices of the one at `source` whose bit in `members` equals `is_member`."""
    for position in range(source + HEADER_SIZE, get_end(genome, source)):
        if has_bit(members, to_int64(genome[position])) == is_member:
            append_vertex(genome, offset, to_int64(genome[position]))


@inline_kernel
def move_to_end(genome: Int32s, offset: int, members: UInt64s) -> int:
    """Move an object to the end, so that it can grow, keeping its vertices in `members`. Return its new offset."""
    last = append_object(genome, to_int64(genome[offset]))
    append_members(genome, last, offset, members, True)
    genome[offset] = NONE
    return last


@inline_kernel
def reverse_path(genome: Int32s, offset: int) -> None:
    low, high = offset + HEADER_SIZE, get_end(genome, offset) - 1
    while low < high:
        genome[low], genome[high] = genome[high], genome[low]
        low, high = low + 1, high - 1


@inline_kernel
def compact_genome(genome: Int32s, vertex_count: int) -> None:
    """Remove deleted entries, single-vertex objects, and objects past the capacity or table 1's maximum count."""
    offset, length, count = to_int64(DATA_START), to_int64(genome[0]), 0
    genome[0] = DATA_START
    while offset < length:
        object_type, end = to_int64(genome[offset]), get_end(genome, offset)
        if object_type != NONE and count < vertex_count:
            new_offset = append_object(genome, object_type)
            for position in range(offset + HEADER_SIZE, end):
                if genome[position] != NONE:
                    append_vertex(genome, new_offset, to_int64(genome[position]))
            if genome[new_offset + 1] < 2 or is_full(genome, vertex_count):
                genome[0] = new_offset
            else:
                count += 1
        offset = end


@inline_kernel
def load_bitset(members: UInt64s, genome: Int32s, offset: int) -> None:
    """Set the bitset `members` to the vertices of the object at `offset`."""
    for word in range(members.size):
        members[word] = 0
    for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
        members[genome[position] >> 6] |= to_bit_mask(to_int64(genome[position]))


@inline_kernel
def count_neighbors(graph: BitMatrix, vertex: int, members: UInt64s) -> int:
    """The number of neighbors of `vertex` in the bitset `members`."""
    count = 0
    for word in range(members.size):
        count += count_bits(graph[np.uint32(vertex), np.uint32(word)] & members[np.uint32(word)])
    return count


@inline_kernel
def count_edges(graph: BitMatrix, genome: Int32s, offset: int, members: UInt64s) -> int:
    """The number of edges induced by the object at `offset`, whose vertex bitset is `members`."""
    count = 0
    for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
        count += count_neighbors(graph, to_int64(genome[position]), members)
    return count // 2
