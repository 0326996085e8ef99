"""The initial population, whose objects grow greedily from seed vertices (section 4.4 of the paper).

`uncovered` is the bitset of the vertices in no object. `frontier` and `scores` are buffers for the candidate vertices.
"""

import math

import numpy as np

from features.gsa.cost import copy_graph, count_content_bits, find_cheapest_type, get_bit_width, remove_object_edges
from features.gsa.genome import (
    CHAOS,
    COMPLETE,
    DATA_START,
    HEADER_SIZE,
    NONE,
    PATH,
    append_object,
    append_vertex,
    compact_genome,
    count_edges,
    count_neighbors,
    get_end,
    is_full,
    load_bitset,
    reverse_path,
)
from features.gsa.sampling import draw_index
from problems.bitsets import clear_lowest_bit, find_lowest_bit, has_bit, to_bit_mask
from problems.kernels import BitMatrix, Int32Matrix, Int32s, Int64s, UInt64s, inline_kernel, kernel, to_int64

# The bits of a genome's row index select its construction stages. With none, the graph is one object.
_BLOCKS, _CLIQUES, _PATHS, _KEEP_UNCOVERED = 1, 2, 4, 8
STAGE_COMBINATIONS = 16

_EDGE_SCORE = 1 << 16  # the low bits of a score break ties by the neighbors shared with the seed
_OVERSHOOT = 16  # vertices that a block grows past twice its best size
_MAX_COST_RATIO = 0.75  # of the bits that a block's edges would cost as further edges
_MAX_CANDIDATES = 16  # neighbors examined per path extension


@kernel
def initialize_population(
    graph: BitMatrix,
    degrees: Int64s,
    orders: Int32Matrix,
    stage_work: int,
    population: Int32Matrix,
    further: BitMatrix,
    rng: UInt64s,
) -> None:
    """Fill `population` greedily, seeding objects from each genome's row of `orders` (from its end for paths).

    Uncovered vertices become one object or, with `_KEEP_UNCOVERED`, further vertices. `further` is a scratch buffer.
    """
    vertex_count, word_count = graph.shape
    uncovered, members = np.zeros(word_count, np.uint64), np.zeros(word_count, np.uint64)
    frontier, scores = np.zeros(vertex_count, np.int64), np.zeros(vertex_count, np.int64)
    for row in range(len(population)):
        genome = population[row]
        genome[0] = DATA_START
        copy_graph(graph, further)
        for vertex in range(vertex_count):
            uncovered[vertex >> 6] |= to_bit_mask(vertex)
        penalty, min_size = 1 + draw_index(rng, to_int64(8)), 3 + draw_index(rng, to_int64(4))
        for stage in (_BLOCKS, _CLIQUES, _PATHS):
            index, work = 0, 0
            while row & stage and index < vertex_count and work < stage_work and not is_full(genome, vertex_count):
                seed = to_int64(orders[row, vertex_count - 1 - index if stage == _PATHS else index])
                offset = to_int64(genome[0])
                for word in range(word_count):
                    members[word] = uncovered[word]
                if stage == _CLIQUES and count_neighbors(further, seed, graph[seed]) >= min_size - 1:
                    gain = min_size * (min_size - 1) // 2
                    work += grow_clique(graph, further, genome, seed, penalty, gain, uncovered, frontier, scores)
                elif stage == _BLOCKS and has_bit(uncovered, seed) and degrees[seed] > 2:
                    work += grow_block(graph, genome, seed, degrees, members, frontier, scores)
                elif stage == _PATHS and has_bit(uncovered, seed):
                    grow_path(graph, genome, seed, min_size, members)
                if offset == genome[0] or genome[offset + 1] == 0:
                    genome[0], index = offset, index + 1
                    continue
                load_bitset(members, genome, offset)
                remove_object_edges(further, genome, offset, members)
                for word in range(word_count):
                    uncovered[word] &= ~members[word]
        if not row & _KEEP_UNCOVERED and not is_full(genome, vertex_count):
            offset = append_object(genome, to_int64(CHAOS))
            for vertex in range(vertex_count):
                if has_bit(uncovered, vertex):
                    append_vertex(genome, offset, vertex)
            edges = count_edges(graph, genome, offset, uncovered)
            genome[offset] = find_cheapest_type(to_int64(genome[offset + 1]), edges)
        compact_genome(genome, vertex_count)


@inline_kernel
def _list_neighbors(graph: BitMatrix, seed: int, allowed: UInt64s, frontier: Int64s, scores: Int64s) -> int:
    """List the neighbors of `seed` in `allowed`, scored by common neighbors. Return their count."""
    count, neighbors = 0, graph[seed]
    for word in range(allowed.size):
        pending = neighbors[word] & allowed[word]
        while pending:
            frontier[count] = 64 * word + find_lowest_bit(pending)
            scores[count] = count_neighbors(graph, frontier[count], neighbors)
            pending, count = clear_lowest_bit(pending), count + 1
    return count


@inline_kernel
def grow_block(
    graph: BitMatrix, genome: Int32s, seed: int, degrees: Int64s, unvisited: UInt64s, frontier: Int64s, scores: Int64s
) -> int:
    """Grow an induced object with few outgoing edges. `unvisited` starts as the uncovered vertices.

    The vertex with the most neighbors in the object is added, and the object is truncated to the prefix with the
    fewest bits per incident edge, counting outgoing edges as further edges. Returns the work done.
    """
    offset, vertex_bits = append_object(genome, to_int64(CHAOS)), get_bit_width(degrees.size)
    count = _list_neighbors(graph, seed, unvisited, frontier, scores)
    work = count * unvisited.size
    for word in range(unvisited.size):
        unvisited[word] &= ~graph[seed, word]
    unvisited[seed >> 6] &= ~to_bit_mask(seed)
    vertex, size, edges, degree_sum = seed, to_int64(0), to_int64(0), 0
    best_rate, best_size, min_rate_size, min_rate = _MAX_COST_RATIO * vertex_bits, 0, 0, math.inf
    while size < 2 * min_rate_size + _OVERSHOOT:
        append_vertex(genome, offset, vertex)
        size, degree_sum = size + 1, degree_sum + degrees[vertex]
        object_type = find_cheapest_type(size, edges)
        rate = (vertex_bits * (1 + degree_sum - 2 * edges) + count_content_bits(object_type, size, edges)) / degree_sum
        if rate < min_rate:
            min_rate_size, min_rate = size, rate
        if rate < best_rate and 2 * edges >= 3 * size:  # anything sparser is left to the paths
            genome[offset], best_size, best_rate = object_type, size, rate
        for word in range(unvisited.size):
            pending = graph[vertex, word] & unvisited[word]
            unvisited[word] &= ~pending
            while pending:
                frontier[count], scores[count] = 64 * word + find_lowest_bit(pending), 0
                pending, count = clear_lowest_bit(pending), count + 1
        if not count:
            break
        selected, best, neighbors = 0, 0, graph[vertex]
        for index in range(count):
            scores[index] += _EDGE_SCORE * has_bit(neighbors, frontier[index])
            if scores[index] > best:
                selected, best = index, scores[index]
        vertex, edges = frontier[selected], edges + best // _EDGE_SCORE
        work, count = work + count + unvisited.size, count - 1
        frontier[selected], scores[selected] = frontier[count], scores[count]
    genome[offset + 1], genome[0] = best_size, offset + HEADER_SIZE + best_size
    return work


@inline_kernel
def grow_clique(
    graph: BitMatrix,
    further: BitMatrix,
    genome: Int32s,
    seed: int,
    penalty: int,
    min_gain: int,
    uncovered: UInt64s,
    frontier: Int64s,
    scores: Int64s,
) -> int:
    """Grow a pseudo-complete object, which may overlap others. Returns the work done.

    A newly covered further edge gains 1, a missing edge costs `penalty`, and an overlap about 2.
    """
    offset = append_object(genome, to_int64(COMPLETE))
    count = _list_neighbors(graph, seed, graph[seed], frontier, scores)
    vertex, gain, work = seed, 0, count * uncovered.size
    while vertex != NONE:
        append_vertex(genome, offset, vertex)
        gain -= 2 * (not has_bit(uncovered, vertex))
        neighbors, further_neighbors = graph[vertex], further[vertex]
        kept, best, added, vertex = 0, _EDGE_SCORE - 1, vertex, to_int64(NONE)
        for index in range(count):
            other = frontier[index]
            edge_gain = has_bit(further_neighbors, other) - penalty * (not has_bit(neighbors, other))
            score = scores[index] + _EDGE_SCORE * edge_gain
            if other != added and score >= -_EDGE_SCORE * penalty:
                frontier[kept], scores[kept] = other, score
                kept += 1
                if score > best:
                    vertex, best = other, score
        gain, work, count = gain + best // _EDGE_SCORE, work + count, kept
    if gain < min_gain:
        genome[offset + 1], genome[0] = 0, offset + HEADER_SIZE
    return work


@inline_kernel
def grow_path(graph: BitMatrix, genome: Int32s, seed: int, min_size: int, unvisited: UInt64s) -> None:
    """Extend both ends, each time by the neighbor with the fewest unvisited neighbors (Warnsdorff's rule)."""
    offset = append_object(genome, to_int64(PATH))
    append_vertex(genome, offset, seed)
    for _ in range(2):
        while True:
            endpoint = to_int64(genome[get_end(genome, offset) - 1])
            unvisited[endpoint >> 6] &= ~to_bit_mask(endpoint)
            selected, min_degree, examined = to_int64(NONE), len(graph), 0
            for word in range(unvisited.size):
                pending = graph[endpoint, word] & unvisited[word]
                while pending != np.uint64(0) and examined < _MAX_CANDIDATES:
                    other = 64 * word + find_lowest_bit(pending)
                    degree = count_neighbors(graph, other, unvisited) or len(graph) - 1  # a dead end comes last
                    if degree < min_degree:
                        selected, min_degree = other, degree
                    pending, examined = clear_lowest_bit(pending), examined + 1
            if selected == NONE:
                break
            append_vertex(genome, offset, selected)
        reverse_path(genome, offset)
    if genome[offset + 1] < min_size:
        genome[offset + 1], genome[0] = 0, offset + HEADER_SIZE
