"""Summary statistics that feature groups share. A statistic of no values is NaN."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

SPREAD_NAMES = ("mean", "variation", "min", "max")
DISTRIBUTION_NAMES = (*SPREAD_NAMES, "entropy")
FRACTION_BINS = 100  # for the entropy of values between 0 and 1


def prefix_names(prefix: str, statistics: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{prefix}_{statistic}" for statistic in statistics)


def divide_or_nan(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan


def summarize_spread(values: NDArray[Any], counts: NDArray[Any] | None = None) -> tuple[float, ...]:
    """The statistics in `SPREAD_NAMES`, of non-negative `values` that each occur `counts` (at least 1) times.

    The coefficient of variation is the standard deviation over the mean, and 0 if every value is 0.
    """
    if not values.size:
        return (math.nan,) * len(SPREAD_NAMES)
    weights = _get_weights(values, counts)
    minimum, maximum = float(values.min()), float(values.max())
    if minimum == maximum:  # exactly, since a tree would split on rounding noise
        return minimum, 0.0, minimum, maximum
    mean = float((weights * values).sum())
    return mean, math.sqrt((weights * (values - mean) ** 2).sum()) / mean, minimum, maximum


def summarize_distribution(
    values: NDArray[Any], counts: NDArray[Any] | None = None, bins_per_unit: int = 1
) -> tuple[float, ...]:
    """The statistics in `DISTRIBUTION_NAMES`. The entropy is in nats, of the values rounded down to their bins."""
    if not values.size:
        return (math.nan,) * len(DISTRIBUTION_NAMES)
    bins = (values * bins_per_unit).astype(np.intp)
    totals = np.bincount(bins, counts)[bins]
    count = values.size if counts is None else counts.sum()
    return *summarize_spread(values, counts), float((_get_weights(values, counts) * np.log(count / totals)).sum())


def _get_weights(values: NDArray[Any], counts: NDArray[Any] | None) -> NDArray[np.float64]:
    return np.full(values.size, 1 / values.size) if counts is None else counts / counts.sum()
