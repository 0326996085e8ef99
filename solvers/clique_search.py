"""Branch-and-bound for a maximum-weight clique, on bitsets. Vertices are adjacent unless they conflict.

A clique has at most one vertex of an independent set. So the total weight of independent sets that cover the vertex
weights is an upper bound (Held, Cook and Sewell 2012), and only the uncovered vertices are branched on.
"""

from typing import NamedTuple

import numpy as np

from problems.bitsets import clear_lowest_bit, count_bits, find_lowest_bit, to_bit_mask
from problems.kernels import BitMatrix, Int32s, Int64s, UInt64s, in_place_kernel, inline_kernel
from solvers.randomness import draw_below
from solvers.search_status import FINISHED, FOUND, PAUSED

DEPTH, WORK = range(2)  # in `CliqueStack.counts`


class CliqueStack(NamedTuple):
    """Vertices are numbered by ascending weight. The arrays from `candidates` to `clique` are indexed by depth."""

    conflicts: BitMatrix
    weights: Int64s
    counters: Int64s
    candidates: BitMatrix  # the vertices adjacent to the whole clique
    branches: BitMatrix  # the candidates still to branch on
    clique_weights: Int64s  # the weight of the clique's first `depth` vertices
    clique: Int32s  # the vertices of the current clique
    residual_weights: Int64s  # by vertex: the weight that no independent set covers yet
    independent_set: Int32s
    set_candidates: UInt64s  # the vertices that can extend `independent_set`
    root_branches: UInt64s


def create_stack(conflicts: BitMatrix, weights: Int64s, vertices: UInt64s, max_clique_size: int) -> CliqueStack:
    """A search at its root. `vertices` is the bitset of all vertices."""
    word_count, depth_count = conflicts.shape[1], max_clique_size + 1
    stack = CliqueStack(
        conflicts=conflicts,
        weights=weights,
        counters=np.zeros(2, np.int64),
        candidates=np.zeros((depth_count, word_count), np.uint64),
        branches=np.zeros((depth_count, word_count), np.uint64),
        clique_weights=np.zeros(depth_count, np.int64),
        clique=np.zeros(depth_count, np.int32),
        residual_weights=np.zeros(weights.size, np.int64),
        independent_set=np.zeros(weights.size, np.int32),
        set_candidates=np.zeros(word_count, np.uint64),
        root_branches=np.zeros(word_count, np.uint64),
    )
    stack.candidates[0] = vertices
    return stack


@in_place_kernel
def _cover_candidates(stack: CliqueStack, depth: int, required_weight: int) -> None:
    """Cover candidates with independent sets of total weight below `required_weight`; the rest become branches."""
    uncovered, set_candidates = stack.branches[depth], stack.set_candidates
    for word in range(uncovered.size):
        uncovered[word] = members = stack.candidates[depth, word]
        while members:
            vertex = (word << 6) + find_lowest_bit(members)
            stack.residual_weights[vertex] = stack.weights[vertex]
            members = clear_lowest_bit(members)
    stack.counters[WORK] += 30 + 4 * uncovered.size
    seed = _find_first_bit(uncovered, 0)
    while seed >= 0:
        set_weight, size, vertex = stack.residual_weights[seed], 0, seed
        if set_weight >= required_weight:
            seed = _find_first_bit(uncovered, seed + 1)
            continue
        for word in range(seed >> 6, uncovered.size):
            set_candidates[word] = uncovered[word]
        while vertex >= 0:
            stack.independent_set[size] = vertex
            size += 1
            set_weight = min(set_weight, stack.residual_weights[vertex])
            for word in range(vertex >> 6, uncovered.size):
                set_candidates[word] &= stack.conflicts[vertex, word]
            vertex = _find_first_bit(set_candidates, vertex)
        required_weight -= set_weight
        for vertex in stack.independent_set[:size]:
            stack.residual_weights[vertex] -= set_weight
            if stack.residual_weights[vertex] == 0:
                uncovered[vertex >> 6] &= ~to_bit_mask(vertex)
        stack.counters[WORK] += size * (15 + uncovered.size)
        seed = _find_first_bit(uncovered, seed)


@in_place_kernel
def advance_clique_search(stack: CliqueStack, target: int, max_work: int) -> tuple[int, int]:
    """Resume the search. With FOUND, also returns the size of a clique in `clique` of weight `target` or more."""
    if stack.counters[WORK] == 0:
        _cover_candidates(stack, stack.counters[DEPTH], target)
    while stack.counters[WORK] < max_work:
        depth = stack.counters[DEPTH]
        vertex = _find_first_bit(stack.branches[depth], 0)
        if vertex >= 0:
            stack.branches[depth, vertex >> 6] &= ~to_bit_mask(vertex)
            _push_vertex(stack, depth, vertex, target)
            stack.counters[DEPTH] += 1
            if stack.clique_weights[depth + 1] >= target:
                return FOUND, depth + 1
        elif depth == 0:
            return FINISHED, 0
        else:
            stack.counters[DEPTH] -= 1
    return PAUSED, 0


@in_place_kernel
def estimate_search_work(stack: CliqueStack, target: int, max_work: int, generator: UInt64s) -> float:
    """Knuth's estimator: a node on a random path is weighted by the product of the branch counts above it.

    `generator` is the random state.
    """
    _cover_candidates(stack, stack.counters[DEPTH], target)
    root_work, total, dive_count = stack.counters[WORK], 0.0, 0
    for word in range(stack.root_branches.size):
        stack.root_branches[word] = stack.branches[0, word]
    while dive_count == 0 or stack.counters[WORK] < root_work + max_work:
        for word in range(stack.root_branches.size):
            stack.branches[0, word] = stack.root_branches[word]
        depth, node_count = 0, 1.0
        while node_count < 1e100:
            branch_count, vertex = 0, -1
            for members in stack.branches[depth]:
                branch_count += count_bits(members)
            stack.counters[WORK] += 100 + 4 * branch_count
            if branch_count == 0:
                break
            for _ in range(1 + draw_below(generator, branch_count)):
                vertex = _find_first_bit(stack.branches[depth], vertex + 1)
                stack.branches[depth, vertex >> 6] &= ~to_bit_mask(vertex)
            work_before = stack.counters[WORK]
            _push_vertex(stack, depth, vertex, target)
            depth, node_count = depth + 1, node_count * branch_count
            total += node_count * (stack.counters[WORK] - work_before)
        dive_count += 1
    return float(root_work + total / dive_count)


@inline_kernel
def _push_vertex(stack: CliqueStack, depth: int, vertex: int, target: int) -> None:
    # Pending branch vertices are excluded: cliques with both are enumerated in their branches.
    for word in range(stack.set_candidates.size):
        excluded = stack.conflicts[vertex, word] | stack.branches[depth, word]
        stack.candidates[depth + 1, word] = stack.candidates[depth, word] & ~excluded
    stack.candidates[depth + 1, vertex >> 6] &= ~to_bit_mask(vertex)
    stack.clique[depth], stack.clique_weights[depth + 1] = vertex, stack.clique_weights[depth] + stack.weights[vertex]
    _cover_candidates(stack, depth + 1, target - stack.clique_weights[depth + 1])


@inline_kernel
def _find_first_bit(members: UInt64s, start: int) -> int:
    """The index of the first set bit at or after `start`, or -1."""
    mask = ~(to_bit_mask(start) - np.uint64(1))
    for word in range(start >> 6, members.size):
        if members[word] & mask:
            return (word << 6) + find_lowest_bit(members[word] & mask)
        mask = ~np.uint64(0)
    return -1
