"""How well a formula's literals and its variable graph compress."""

import numpy as np

from features.compression import (
    COMPRESSION_NAMES,
    MAX_SAMPLE_NUMBERS,
    MAX_SAMPLE_VERTICES,
    measure_gsa_compression,
    measure_number_compression,
    sample_positions,
)
from features.group import FeatureGroup, Measurement
from features.statistics import divide_or_nan
from problems.named_graph import build_clique_union
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows, filter_items

_MAX_GRAPH_LITERALS = 40_000


def _measure_compression(formula: Formula) -> Measurement[Verdict]:
    numbers = formula.uploaded
    text = measure_number_compression(numbers[sample_positions(numbers.size, MAX_SAMPLE_NUMBERS)], numbers.size)
    # Variables drawn from all of a large formula would share no clause, so they are drawn from those in a window.
    window = _slice_middle_window(formula.clauses)
    variables, renumbered = np.unique(window.items >> 1, return_inverse=True)
    kept = np.zeros(variables.size, np.bool_)
    kept[sample_positions(variables.size, MAX_SAMPLE_VERTICES)] = True
    sample = filter_items(Rows(window.offsets, renumbered.astype(np.uint32)), kept)
    scale = divide_or_nan(formula.clauses.items.size, sample.items.size)
    return Measurement((*text, *measure_gsa_compression(build_clique_union(sample, int(kept.sum())), scale)))


def _slice_middle_window(clauses: Rows) -> Rows:
    """The middle `_MAX_GRAPH_LITERALS` literals. The first and last clauses may be truncated."""
    start = np.uint32(max(clauses.items.size - _MAX_GRAPH_LITERALS, 0) // 2)
    items = clauses.items[start : start + _MAX_GRAPH_LITERALS]
    first, last = clauses.offsets.searchsorted(np.array([start + 1, start + items.size], np.uint32))
    offsets = np.concatenate([[0], clauses.offsets[first:last] - start, [items.size]])
    return Rows(offsets.astype(np.uint32), items)


COMPRESSION = FeatureGroup("compression", COMPRESSION_NAMES, _measure_compression, is_optional=True)
