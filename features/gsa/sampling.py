"""Weighted random sampling for the search. The paper gives only the direction of each weight."""

import math
from typing import NamedTuple

import numpy as np

from features.gsa.genome import DATA_START, NONE, append_vertex, count_neighbors, get_end
from problems.bitsets import clear_lowest_bit, find_lowest_bit, to_bit_mask
from problems.kernels import BitMatrix, Int32s, Int64s, UInt64s, inline_kernel, to_int64
from solvers.randomness import draw_bits, draw_fraction

_TOURNAMENT_SIZE = 16


class Workspace(NamedTuple):
    graph: BitMatrix
    cover: Int32s  # each vertex's number of objects in the genome that is being mutated
    scratch: UInt64s  # a vertex bitset
    rng: UInt64s


@inline_kernel
def draw_index(rng: UInt64s, limit: int) -> int:
    """Uniform in [0, `limit`), as an int64, so that functions it is passed to compile for one integer type only."""
    return to_int64(draw_fraction(rng) * limit)


@inline_kernel
def draw_bool(rng: UInt64s) -> bool:
    return bool(draw_bits(rng) & np.uint64(1))


@inline_kernel
def select_parent(costs: Int64s, rng: UInt64s) -> int:
    """Tournament selection: the index of the lowest of `_TOURNAMENT_SIZE` randomly drawn `costs`."""
    winner = NONE
    for _ in range(_TOURNAMENT_SIZE):
        candidate = draw_index(rng, costs.size)
        if winner == NONE or costs[candidate] <= costs[winner]:
            winner = candidate
    return winner


@inline_kernel
def sample_object(genome: Int32s, object_type: int, rng: UInt64s) -> int:
    """The offset of a uniformly drawn object of `object_type`, or `NONE`."""
    offset, selected, match_count = to_int64(DATA_START), NONE, to_int64(0)
    while offset < genome[0]:
        if genome[offset] == object_type:
            match_count += 1
            selected = offset if draw_index(rng, match_count) == 0 else selected
        offset = get_end(genome, offset)
    return selected


@inline_kernel
def sample_vertex(workspace: Workspace, allowed: UInt64s, members: UInt64s, weight: int) -> int:
    """A vertex in `allowed`, or `NONE`. Each neighbor in `members` scores `weight`; uncovered ones have a bonus."""
    graph, cover, _, rng = workspace
    noise = 1 / (1 - draw_fraction(rng))  # heavy-tailed: usually worth one neighbor, sometimes all of them
    selected, best = NONE, -math.inf
    for word in range(allowed.size):
        pending = allowed[word]
        while pending and 64 * word + find_lowest_bit(pending) < cover.size:
            vertex = 64 * word + find_lowest_bit(pending)
            pending = clear_lowest_bit(pending)
            score = noise * (draw_fraction(rng) + 0.5 * (cover[vertex] == 0))
            if weight:
                score += weight * count_neighbors(graph, vertex, members)
            if score > best:
                selected, best = vertex, score
    return selected


@inline_kernel
def append_walk(workspace: Workspace, genome: Int32s, offset: int, step_count: int, allowed: UInt64s) -> None:
    """Extend the last object by a walk of up to `step_count` edges, removing its vertices from the bitset `allowed`."""
    for step_index in range(step_count + 1):
        vertex = to_int64(genome[genome[0] - 1])
        allowed[vertex >> 6] &= ~to_bit_mask(vertex)
        if step_index < step_count:
            for word in range(allowed.size):
                workspace.scratch[word] = workspace.graph[vertex, word] & allowed[word]
            vertex = sample_vertex(workspace, workspace.scratch, workspace.scratch, to_int64(0))
            if vertex == NONE:
                return
            append_vertex(genome, offset, vertex)
