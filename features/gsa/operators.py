"""The mutation operators of the paper's appendix A. Each returns whether it was applicable.

`members` is the vertex bitset of the object at `offset`. The operators may overwrite it.
"""

import math

import numpy as np

from features.gsa.cost import find_cheapest_type
from features.gsa.genome import (
    CHAOS,
    COMPLETE,
    DATA_START,
    EMPTY,
    HEADER_SIZE,
    NONE,
    PATH,
    append_members,
    append_object,
    append_vertex,
    count_edges,
    count_neighbors,
    get_end,
    load_bitset,
    move_to_end,
    reverse_path,
)
from features.gsa.sampling import Workspace, append_walk, draw_bool, draw_index, sample_vertex
from problems.bitsets import has_bit, to_bit_mask
from problems.kernels import BitMatrix, Int32s, UInt64s, inline_kernel, to_int64
from solvers.randomness import draw_fraction

_MAX_SMALL_SIZE = 4  # vertices
_REDUNDANT_FRACTION = 0.7  # of an object's vertices are also in other objects


@inline_kernel
def create_object(workspace: Workspace, genome: Int32s, object_type: int, size: int, allowed: UInt64s) -> bool:
    """Create an object along a walk or, if `object_type` is `NONE`, of random vertices and their cheapest type."""
    for word in range(allowed.size):
        allowed[word] = ~np.uint64(0)
    offset = append_object(genome, object_type)
    for _ in range(size if object_type == NONE else 1):
        vertex = sample_vertex(workspace, allowed, allowed, to_int64(0))
        if vertex != NONE:
            append_vertex(genome, offset, vertex)
            allowed[vertex >> 6] &= ~to_bit_mask(vertex)
    if object_type != NONE:
        append_walk(workspace, genome, offset, size - 1, allowed)
    if genome[offset + 1] < size:
        genome[0] = offset
        return False
    if object_type == NONE:
        load_bitset(allowed, genome, offset)
        genome[offset] = find_cheapest_type(size, count_edges(workspace.graph, genome, offset, allowed))
    return True


@inline_kernel
def delete_object(genome: Int32s, small: bool, cover: Int32s, rng: UInt64s) -> bool:
    """Delete a small object if `small`, or else a redundant one, with a bias to high `cover` counts."""
    offset, selected, best = to_int64(DATA_START), NONE, 0.0
    while offset < genome[0]:
        size, overlaps, cover_sum = genome[offset + 1], 0, 0
        for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
            overlaps += cover[genome[position]] > 1
            cover_sum += cover[genome[position]]
        score = draw_fraction(rng) * cover_sum / size
        if score > best and (size <= _MAX_SMALL_SIZE if small else overlaps >= _REDUNDANT_FRACTION * size):
            selected, best = offset, score
        offset = get_end(genome, offset)
    if selected != NONE:
        genome[selected] = NONE
    return selected != NONE


@inline_kernel
def extend_object(workspace: Workspace, genome: Int32s, offset: int, members: UInt64s) -> bool:
    graph, _, scratch, rng = workspace
    object_type, endpoint = genome[offset], genome[get_end(genome, offset) - 1]
    for word in range(scratch.size):
        scratch[word] = ~members[word] & (graph[endpoint, word] if object_type == PATH else ~np.uint64(0))
    weight = to_int64(0 if object_type == PATH else -1 if object_type == EMPTY else 1)
    vertex = sample_vertex(workspace, scratch, members, weight)
    if vertex == NONE:
        return False
    last = move_to_end(genome, offset, members)
    if draw_bool(rng):  # either half of a move lengthens the description, so selection would seldom allow both
        _remove_vertex(genome, vertex, last)
    append_vertex(genome, last, vertex)
    return True


@inline_kernel
def _remove_vertex(genome: Int32s, vertex: int, last: int) -> None:
    """Remove `vertex` from the objects before the offset `last`, except from the interior of a path."""
    offset = to_int64(DATA_START)
    while offset < last:
        end = get_end(genome, offset)
        for position in range(offset + HEADER_SIZE, end):
            if genome[position] == vertex and (genome[offset] != PATH or not offset + HEADER_SIZE < position < end - 1):
                genome[position] = NONE
        offset = end


@inline_kernel
def shrink_object(workspace: Workspace, genome: Int32s, offset: int, members: UInt64s) -> bool:
    position = get_end(genome, offset) - 1
    if genome[offset] != PATH:
        vertex = sample_vertex(workspace, members, members, to_int64(1 if genome[offset] == EMPTY else -1))
        while genome[position] != vertex:
            position -= 1
    genome[position] = NONE
    return True


@inline_kernel
def convert_object(graph: BitMatrix, genome: Int32s, offset: int, object_type: int, members: UInt64s) -> bool:
    cheapest = find_cheapest_type(to_int64(genome[offset + 1]), count_edges(graph, genome, offset, members))
    is_applicable = cheapest != genome[offset] if object_type == CHAOS else cheapest == object_type
    if is_applicable:
        genome[offset] = object_type
    return bool(is_applicable)


@inline_kernel
def merge_objects(graph: BitMatrix, genome: Int32s, offset: int, members: UInt64s, rng: UInt64s) -> bool:
    """Merge with another object of the same type. For a path, it must end at or next to the path's last vertex."""
    object_type, endpoint = genome[offset], to_int64(genome[get_end(genome, offset) - 1])
    other, selected, best = to_int64(DATA_START), to_int64(NONE), -math.inf
    while other < genome[0]:
        if other != offset and genome[other] == object_type:
            score = draw_fraction(rng)
            if object_type != PATH:
                score += _compute_affinity(graph, genome, other, members, to_int64(genome[offset + 1]))
            elif not _can_join(graph, endpoint, to_int64(genome[other + HEADER_SIZE]), members):
                reverse_path(genome, other)
                if not _can_join(graph, endpoint, to_int64(genome[other + HEADER_SIZE]), members):
                    score = -math.inf
            if score > best:
                selected, best = other, score
        other = get_end(genome, other)
    if selected == NONE:
        return False
    last = move_to_end(genome, offset, members)
    for position in range(selected + HEADER_SIZE, get_end(genome, selected)):
        if not has_bit(members, to_int64(genome[position])):
            append_vertex(genome, last, to_int64(genome[position]))
        elif object_type == PATH and position > selected + HEADER_SIZE:
            break  # a path cannot cross itself
    genome[selected] = NONE
    return True


@inline_kernel
def _can_join(graph: BitMatrix, endpoint: int, vertex: int, members: UInt64s) -> bool:
    return vertex == endpoint or (has_bit(graph[endpoint], vertex) and not has_bit(members, vertex))


@inline_kernel
def _compute_affinity(graph: BitMatrix, genome: Int32s, offset: int, members: UInt64s, member_count: int) -> float:
    """The mean fraction of `members` adjacent to the object's vertices, or non-adjacent for a pseudo-empty one."""
    total = 0.0
    for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
        vertex = to_int64(genome[position])
        fraction = count_neighbors(graph, vertex, members) / member_count
        total += 1 if has_bit(members, vertex) else fraction if genome[offset] == COMPLETE else 1 - fraction
    return float(total / genome[offset + 1])


@inline_kernel
def split_path(genome: Int32s, offset: int, rng: UInt64s) -> bool:
    """Split at an inner vertex, which both parts keep."""
    if genome[offset + 1] < 3:
        return False
    cut = offset + HEADER_SIZE + 1 + draw_index(rng, genome[offset + 1] - 2)
    for first, end in ((offset + HEADER_SIZE, cut + 1), (cut, get_end(genome, offset))):
        new_offset = append_object(genome, to_int64(PATH))
        for position in range(first, end):
            append_vertex(genome, new_offset, to_int64(genome[position]))
    genome[offset] = NONE
    return True


@inline_kernel
def split_object(workspace: Workspace, genome: Int32s, offset: int, object_type: int, members: UInt64s) -> bool:
    """Split an object of `object_type` off a pseudo-complete or pseudo-empty one, from a poorly fitting vertex."""
    size, is_dense = to_int64(genome[offset + 1]), genome[offset] == COMPLETE
    vertex = sample_vertex(workspace, members, members, to_int64(-1 if is_dense else 1))
    new_offset = append_object(genome, object_type)
    if object_type == PATH:
        append_vertex(genome, new_offset, vertex)
        append_walk(workspace, genome, new_offset, size, members)
    else:
        # A chaos gets `vertex` and its conflicting vertices. Otherwise each retained vertex evicts its conflicts.
        for position in range(offset + HEADER_SIZE - 1, offset + HEADER_SIZE + (0 if object_type == CHAOS else size)):
            vertex = vertex if position < offset + HEADER_SIZE else to_int64(genome[position])
            if has_bit(members, vertex):
                for word in range(members.size):
                    members[word] &= workspace.graph[vertex, word] if is_dense else ~workspace.graph[vertex, word]
                members[vertex >> 6] |= to_bit_mask(vertex)
        if object_type == CHAOS:
            members[vertex >> 6] &= ~to_bit_mask(vertex)
        append_members(genome, new_offset, offset, members, False)
    if genome[new_offset + 1] < (1 if object_type == genome[offset] else 2):
        genome[0] = new_offset
        return False
    move_to_end(genome, offset, members)
    return True
