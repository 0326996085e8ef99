"""The variable-clause graph, balance and closeness to a Horn formula, which one pass over the literals counts."""

from typing import NamedTuple

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import DISTRIBUTION_NAMES, FRACTION_BINS, divide_or_nan, prefix_names, summarize_distribution
from problems.kernels import Int64s, UInt8s, UInt32s, inline_kernel, kernel
from problems.prefetch import PREFETCH_DISTANCE, prefetch
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows

_DENSE_LIMIT = 32


class SignHistogram(NamedTuple):
    """How many clauses, or variables, have each number of positive and negative literals.

    Equal small pairs share a slot, so that statistics run over hundreds of entries instead of millions.
    """

    positives: Int64s
    negatives: Int64s
    repeats: Int64s
    size: Int64s


def _measure_counts(formula: Formula) -> Measurement[Verdict]:
    by_clause, by_variable = _allocate_histogram(formula), _allocate_histogram(formula)
    # Made here because numpy, unlike numba, asks for huge pages, which halve the cost of scattered writes.
    counters, carries = np.zeros(4 * formula.variable_count, np.uint8), np.zeros(4 * formula.variable_count, np.uint32)
    horn_occurrences = _count_signs(formula.clauses, counters, carries, by_clause, by_variable)
    horn_histogram = np.bincount(horn_occurrences)
    horn_counts = np.flatnonzero(horn_histogram)
    positives, negatives, repeats = _get_used_bins(by_clause)
    kinds = (*(positives + negatives == length for length in (1, 2, 3)), positives <= 1)
    return Measurement(
        (
            *_summarize_signs(*_get_used_bins(by_variable)),
            *_summarize_signs(positives, negatives, repeats),
            *(divide_or_nan(repeats[kind].sum(), formula.clause_count) for kind in kinds),
            *summarize_distribution(horn_counts, horn_histogram[horn_counts]),
        )
    )


def _summarize_signs(positives: Int64s, negatives: Int64s, repeats: Int64s) -> tuple[float, ...]:
    degrees = positives + negatives
    imbalances = np.abs(positives - negatives) / np.maximum(degrees, 1)
    return *summarize_distribution(degrees, repeats), *summarize_distribution(imbalances, repeats, FRACTION_BINS)


def _allocate_histogram(formula: Formula) -> SignHistogram:
    capacity = _DENSE_LIMIT**2 + formula.clauses.items.size // _DENSE_LIMIT
    positives, negatives, repeats = np.empty((3, capacity), np.int64)
    repeats[: _DENSE_LIMIT**2] = 0
    positives[: _DENSE_LIMIT**2], negatives[: _DENSE_LIMIT**2] = np.divmod(np.arange(_DENSE_LIMIT**2), _DENSE_LIMIT)
    return SignHistogram(positives, negatives, repeats, np.array([_DENSE_LIMIT**2]))


def _get_used_bins(histogram: SignHistogram) -> tuple[Int64s, Int64s, Int64s]:
    used = np.flatnonzero(histogram.repeats[: histogram.size[0]])
    return histogram.positives[used], histogram.negatives[used], histogram.repeats[used]


@kernel
def _count_signs(
    clauses: Rows, counters: UInt8s, carries: UInt32s, by_clause: SignHistogram, by_variable: SignHistogram
) -> UInt32s:
    """Fill the histograms. Returns the number of Horn clauses that contain each variable."""
    # A variable has four counters: by sign, outside and inside Horn clauses. They are bytes, to stay in the cache,
    # and overflow into `carries`, most of whose pages are never written.
    last = clauses.items.size - 1
    for clause in range(clauses.offsets.size - 1):
        start, end = clauses.offsets[clause], clauses.offsets[clause + 1]
        negatives = 0
        for position in range(start, end):
            negatives += clauses.items[position] & 1
        positives = np.int64(end - start) - negatives
        _record_signs(by_clause, positives, negatives)
        for position in range(start, end):
            prefetch(counters, 2 * clauses.items[np.uint32(min(position + PREFETCH_DISTANCE, last))])
            counter = np.uint64(2 * clauses.items[position] + (positives <= 1))
            counters[counter] += 1
            if counters[counter] == 0:
                carries[counter] += 256
    horn_occurrences = np.empty(carries.size // 4, np.uint32)
    for variable in range(horn_occurrences.size):
        positive, positive_in_horn = _sum_counters(counters, carries, 2 * variable)
        negative, negative_in_horn = _sum_counters(counters, carries, 2 * variable + 1)
        _record_signs(by_variable, positive, negative)
        horn_occurrences[variable] = positive_in_horn + negative_in_horn
    return horn_occurrences


@inline_kernel
def _sum_counters(counters: UInt8s, carries: UInt32s, literal: int) -> tuple[np.int64, np.int64]:
    """The occurrences of `literal` in all clauses, and in Horn clauses."""
    in_horn = np.int64(counters[2 * literal + 1] + carries[2 * literal + 1])
    return in_horn + np.int64(counters[2 * literal] + carries[2 * literal]), in_horn


@inline_kernel
def _record_signs(histogram: SignHistogram, positives: int | np.int64, negatives: int | np.int64) -> None:
    if (positives | negatives) < _DENSE_LIMIT:
        histogram.repeats[np.uint32(positives * _DENSE_LIMIT + negatives)] += 1
    else:
        slot = histogram.size[0]
        histogram.positives[slot], histogram.negatives[slot], histogram.repeats[slot] = positives, negatives, 1
        histogram.size[0] += 1


COUNTS = FeatureGroup(
    "counts",
    (
        *prefix_names("variable_occurrences", DISTRIBUTION_NAMES),
        *prefix_names("variable_imbalance", DISTRIBUTION_NAMES),
        *prefix_names("clause_length", DISTRIBUTION_NAMES),
        *prefix_names("clause_imbalance", DISTRIBUTION_NAMES),
        "unary_share",
        "binary_share",
        "ternary_share",
        "horn_share",
        *prefix_names("horn_occurrences", DISTRIBUTION_NAMES),
    ),
    _measure_counts,
)
