"""The graph that joins two variables when a clause holds both."""

import numpy as np

from features.group import FeatureGroup, Measurement
from features.sat.sampling import count_masks_per_bit, find_marked_clauses, sample_batches
from features.statistics import SPREAD_NAMES, prefix_names, summarize_spread
from problems.kernels import Int64s, UInt32s, UInt64s, kernel
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows


def _measure_variable_graph(formula: Formula) -> Measurement[Verdict]:
    batches = sample_batches(formula, formula.variable_count)
    degrees = [degree for batch in batches for degree in _compute_degrees(formula, batch).tolist()]
    return Measurement(summarize_spread(np.array(degrees)))


def _compute_degrees(formula: Formula, variables: Int64s) -> Int64s:
    literal_masks = np.zeros(2 * formula.variable_count, np.uint64)
    literal_masks[2 * variables] = literal_masks[2 * variables + 1] = 1 << np.arange(variables.size, dtype=np.uint64)
    marked, masks = find_marked_clauses(formula.clauses, literal_masks)
    neighbor_masks = _scatter_masks(formula.clauses, marked, masks, formula.variable_count)
    return count_masks_per_bit(neighbor_masks)[: variables.size] - 1  # a variable is not its own neighbor


@kernel
def _scatter_masks(clauses: Rows, marked: UInt32s, masks: UInt64s, variable_count: int) -> UInt64s:
    """For each variable, the union of `masks` over the `marked` clauses that contain it."""
    variable_masks = np.zeros(variable_count, np.uint64)
    for index in range(marked.size):
        for position in range(clauses.offsets[marked[index]], clauses.offsets[marked[index] + 1]):
            variable_masks[np.uint32(clauses.items[position] >> 1)] |= masks[index]
    return variable_masks


VARIABLE_GRAPH = FeatureGroup(
    "variable_graph", prefix_names("variable_graph_degree", SPREAD_NAMES), _measure_variable_graph
)
