"""The graph that joins two clauses when one holds the negation of a literal in the other."""

import numpy as np

from features.group import FeatureGroup, Measurement
from features.sat.sampling import (
    BATCH_SIZE,
    compute_clause_mask,
    count_masks_per_bit,
    find_marked_clauses,
    sample_batches,
)
from features.statistics import DISTRIBUTION_NAMES, FRACTION_BINS, prefix_names, summarize_distribution
from problems.bitsets import clear_lowest_bit, count_bits, find_lowest_bit
from problems.kernels import Floats, Int64s, UInt32s, UInt64s, kernel
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.randomness import create_rng_state, draw_bits

_MAX_EXACT_NEIGHBORS = 40  # a clause with more has between half this many and this many sampled, on average
_MAX_NEIGHBOR_LITERALS = 4096  # for each sampled clause


def _measure_clause_graph(formula: Formula) -> Measurement[Verdict]:
    degrees: list[int] = []
    clusterings: list[float] = []
    literal_masks = np.zeros(2 * formula.variable_count, np.uint64)
    for batch in sample_batches(formula, formula.clause_count):
        _toggle_negation_bits(formula.clauses, batch, literal_masks)
        marked, masks = find_marked_clauses(formula.clauses, literal_masks)
        _toggle_negation_bits(formula.clauses, batch, literal_masks)
        batch_degrees = count_masks_per_bit(masks)[: batch.size]
        neighbors, counts = _sample_neighbors(formula.clauses, marked, masks, batch_degrees, create_rng_state(0))
        densities = _compute_edge_densities(formula.clauses, neighbors, counts, literal_masks)
        degrees += batch_degrees.tolist()
        clusterings += _compute_clustering(batch_degrees, densities).tolist()
    return Measurement(
        (
            *summarize_distribution(np.array(degrees)),
            *summarize_distribution(np.array(clusterings), None, FRACTION_BINS),
        )
    )


def _compute_clustering(degrees: Int64s, densities: Floats) -> Floats:
    """The edge density among a clause and its neighbors; 0 for an isolated clause."""
    return np.where(degrees > 0, (2 + densities * (degrees - 1)) / (degrees + 1), 0.0)


@kernel
def _toggle_negation_bits(clauses: Rows, batch: Int64s, literal_masks: UInt64s) -> None:
    """In `literal_masks`, toggle bit i on the negated literals of the clause `batch[i]`."""
    for bit in range(batch.size):
        for position in range(clauses.offsets[batch[bit]], clauses.offsets[batch[bit] + 1]):
            literal_masks[np.uint32(clauses.items[position] ^ 1)] ^= np.uint64(1 << bit)


@kernel
def _sample_neighbors(
    clauses: Rows, marked: UInt32s, masks: UInt64s, degrees: Int64s, generator: UInt64s
) -> tuple[Int64s, Int64s]:
    """Sample from the `marked` clauses: `BATCH_SIZE` slots for each batch bit in `masks`, and the filled counts."""
    # A draw reaches level n with probability 2**-n, and is then kept by the clauses that sample at that rate or more.
    level_masks = np.zeros(65, np.uint64)
    for bit in range(degrees.size):
        for level in range(level_masks.size):
            level_masks[level] |= np.uint64((degrees[bit] >> min(level, 63) <= _MAX_EXACT_NEIGHBORS) << bit)
    neighbors = np.empty(degrees.size * BATCH_SIZE, np.int64)
    counts, literal_counts = np.zeros(degrees.size, np.int64), np.zeros(degrees.size, np.int64)
    for index in range(marked.size):
        mask = masks[index] & level_masks[find_lowest_bit(draw_bits(generator))]
        while mask:
            bit, clause = find_lowest_bit(mask), marked[index]
            mask = clear_lowest_bit(mask)
            length = np.int64(clauses.offsets[clause + 1] - clauses.offsets[clause])
            if counts[bit] < BATCH_SIZE and literal_counts[bit] + length <= _MAX_NEIGHBOR_LITERALS:
                neighbors[bit * BATCH_SIZE + counts[bit]] = clause
                counts[bit] += 1
                literal_counts[bit] += length
    return neighbors, counts


@kernel
def _compute_edge_densities(clauses: Rows, neighbors: Int64s, counts: Int64s, literal_masks: UInt64s) -> Floats:
    """The edge density in each sample of `neighbors`. `literal_masks` is all 0 before and after."""
    densities = np.zeros(counts.size)
    for index in range(counts.size):
        sample = neighbors[index * BATCH_SIZE : index * BATCH_SIZE + counts[index]]
        _toggle_negation_bits(clauses, sample, literal_masks)
        edge_ends = 0
        for clause in sample:
            edge_ends += count_bits(compute_clause_mask(clauses, clause, literal_masks))
        _toggle_negation_bits(clauses, sample, literal_masks)
        densities[index] = edge_ends / max(sample.size * (sample.size - 1), 1)
    return densities


CLAUSE_GRAPH = FeatureGroup(
    "clause_graph",
    (
        *prefix_names("clause_graph_degree", DISTRIBUTION_NAMES),
        *prefix_names("clause_graph_clustering", DISTRIBUTION_NAMES),
    ),
    _measure_clause_graph,
)
