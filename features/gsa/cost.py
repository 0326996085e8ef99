"""The length of a description under the paper's table 1, without encoding it."""

import numpy as np

from features.gsa.genome import CHAOS, COMPLETE, DATA_START, EMPTY, HEADER_SIZE, PATH, count_edges, get_end, load_bitset
from problems.bitsets import count_bits, to_bit_mask
from problems.kernels import BitMatrix, Int32Matrix, Int32s, Int64s, UInt64s, inline_kernel, kernel, to_int64

VERTEX_COUNT_BITS = 16
_COUNT_FIELDS = 6  # one for each of the five types of object, and one for the overlaps


@inline_kernel
def get_bit_width(value_count: int) -> int:
    """The bits needed to encode one of `value_count` values."""
    bits = 0
    while 1 << bits < value_count:
        bits += 1
    return bits


@inline_kernel
def count_content_bits(object_type: int, size: int, edges: int) -> int:
    """The bits of an object's encoding after its size field."""
    pairs = size * (size - 1) // 2
    if object_type == PATH:
        return 0
    if object_type == CHAOS:
        return pairs
    return get_bit_width(pairs + 1) + 2 * get_bit_width(size) * (edges if object_type == EMPTY else pairs - edges)


@inline_kernel
def find_cheapest_type(size: int, edges: int) -> int:
    """The type with the shortest encoding of an induced subgraph. The paper leaves these thresholds open."""
    pairs = size * (size - 1) // 2
    object_type = to_int64(COMPLETE if 2 * edges > pairs else EMPTY)
    return object_type if count_content_bits(object_type, size, edges) <= pairs else CHAOS


@inline_kernel
def remove_object_edges(further: BitMatrix, genome: Int32s, offset: int, members: UInt64s) -> None:
    """Remove the edges of the object at `offset`, whose vertex bitset is `members`, from `further`."""
    for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
        vertex = to_int64(genome[position])
        if genome[offset] != PATH:
            for word in range(members.size):
                further[np.uint32(vertex), np.uint32(word)] &= ~members[np.uint32(word)]
        elif position > offset + HEADER_SIZE:
            previous = to_int64(genome[position - 1])
            further[vertex, previous >> 6] &= ~to_bit_mask(previous)
            further[previous, vertex >> 6] &= ~to_bit_mask(vertex)


@inline_kernel
def copy_graph(graph: BitMatrix, copy: BitMatrix) -> None:
    for index in range(graph.size):
        copy.flat[index] = graph.flat[index]


@kernel
def compute_costs(graph: BitMatrix, population: Int32Matrix, costs: Int64s, further: BitMatrix) -> None:
    """Fill `costs` with the bits of each genome in `population`, and `further` with the last one's further edges."""
    vertex_count, word_count = graph.shape
    members = np.zeros(word_count, np.uint64)
    # For each vertex: its object count, and the bits of its local index in its smallest object and in all of them.
    cover = np.zeros(vertex_count, np.int64)
    min_bits, total_bits = np.zeros_like(cover), np.zeros_like(cover)
    size_bits = get_bit_width(vertex_count)
    pair_count = vertex_count * (vertex_count - 1) // 2
    fixed_bits = VERTEX_COUNT_BITS + _COUNT_FIELDS * get_bit_width(vertex_count + 1) + get_bit_width(pair_count + 1)
    for row in range(len(population)):
        genome = population[row]
        copy_graph(graph, further)
        offset, bits, object_count = to_int64(DATA_START), fixed_bits, to_int64(0)
        while offset < genome[0]:
            object_type, size = to_int64(genome[offset]), to_int64(genome[offset + 1])
            load_bitset(members, genome, offset)
            edges = count_edges(graph, genome, offset, members) if object_type in (COMPLETE, EMPTY) else 0
            bits += size_bits + count_content_bits(object_type, size, edges)
            remove_object_edges(further, genome, offset, members)
            index_bits = get_bit_width(size)
            for position in range(offset + HEADER_SIZE, offset + HEADER_SIZE + size):
                vertex = np.uint32(genome[position])
                min_bits[vertex] = min(index_bits, min_bits[vertex]) if cover[vertex] else index_bits
                total_bits[vertex] += index_bits
                cover[vertex] += 1
            offset, object_count = offset + HEADER_SIZE + size, object_count + 1
        reference_count = 0  # their width is known only once the further vertices are counted
        for index in range(vertex_count):
            endpoints = 0
            for word in range(word_count):
                endpoints += count_bits(further[np.uint32(index), np.uint32(word)])
            is_overlap = cover[index] > 1
            bits += endpoints * min_bits[index] + is_overlap * total_bits[index]
            reference_count += endpoints + is_overlap * (cover[index] + 1)
            object_count += cover[index] == 0
            cover[index] = min_bits[index] = total_bits[index] = 0
        costs[row] = bits + reference_count * get_bit_width(object_count)
