"""Sampling the nodes of a formula's graphs, 64 to a pass over the literals: each owns one bit of a mask."""

import numpy as np

from problems.kernels import Int64s, UInt32s, UInt64s, inline_kernel, kernel
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.randomness import create_rng_state, draw_below

BATCH_SIZE = 64
_CACHED_MASKS = 65_536
_MAX_BATCHES = 4
_MAX_LITERALS_VISITED = 100_000  # but there is always one pass


def sample_batches(formula: Formula, node_count: int) -> list[Int64s]:
    """Distinct nodes in batches; all of them if the graph is small."""
    passes = min(max(_MAX_LITERALS_VISITED // (formula.clauses.items.size + formula.clause_count + 1), 1), _MAX_BATCHES)
    nodes = _sample_stratified(node_count, min(node_count, passes * BATCH_SIZE), create_rng_state(0))
    return [nodes[first : first + BATCH_SIZE] for first in range(0, nodes.size, BATCH_SIZE)]


@kernel
def _sample_stratified(node_count: int, size: int, generator: UInt64s) -> Int64s:
    """`size` node indices, one per stratum. Encoders number similar nodes consecutively, so this lowers variance."""
    nodes = np.empty(size, np.int64)
    for index in range(size):
        start, end = index * node_count // size, (index + 1) * node_count // size
        nodes[index] = start + draw_below(generator, end - start)
    return nodes


@kernel
def find_marked_clauses(clauses: Rows, literal_masks: UInt64s) -> tuple[UInt32s, UInt64s]:
    """The clauses that hold a literal with a mask, and the union of the masks in each."""
    # Most clauses are ruled out by one bit for each literal, which stays in the cache when the masks do not.
    has_mask = np.zeros(literal_masks.size // 64 + 1, np.uint64)
    for literal in range(literal_masks.size):
        if literal_masks[literal]:
            has_mask[literal >> 6] |= np.uint64(1 << (literal & 63))
    clause_count = clauses.offsets.size - 1
    marked, masks = np.empty(clause_count, np.uint32), np.empty(clause_count, np.uint64)
    count = 0
    for clause in range(clause_count):
        if literal_masks.size <= _CACHED_MASKS or _has_marked_literal(clauses, clause, has_mask):
            mask = compute_clause_mask(clauses, clause, literal_masks)
            marked[np.uint32(count)], masks[np.uint32(count)] = clause, mask
            count += mask != 0
    return marked[:count], masks[:count]


@inline_kernel
def _has_marked_literal(clauses: Rows, clause: int, literal_bits: UInt64s) -> bool:
    found = np.uint64(0)
    for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
        found |= literal_bits[clauses.items[position] >> 6] >> np.uint64(clauses.items[position] & 63)
    return bool(found & np.uint64(1))


@inline_kernel
def compute_clause_mask(clauses: Rows, clause: int, literal_masks: UInt64s) -> np.uint64:
    mask = np.uint64(0)
    for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
        mask |= literal_masks[clauses.items[position]]
    return mask


@kernel
def count_masks_per_bit(masks: UInt64s) -> Int64s:
    """For each bit, the number of masks that have it. Counted by bytes, so that full masks cost no more."""
    byte_counts = np.zeros(8 * 256, np.int64)
    for mask in masks:
        if mask:
            for byte in range(8):
                byte_counts[256 * byte + np.uint8(mask >> np.uint64(8 * byte))] += 1
    totals = np.zeros(BATCH_SIZE, np.int64)
    for bit in range(BATCH_SIZE):
        for value in range(256):
            totals[bit] += byte_counts[np.uint32(256 * (bit >> 3) + value)] * (value >> (bit & 7) & 1)
    return totals
