"""Estimating a tree search's remaining time from the positions that it has reported."""

import math
from bisect import bisect_left
from typing import NamedTuple

from solvers.tree_progress import SearchType, TreeProgress

_MIN_READINGS = 3
_EPSILON = 1e-300
_FEATURE_RANGE = (-2.0, 4.0)
# The fits cover remaining-to-elapsed ratios up to 50. Each further factor of ten widens the interval.
_MAX_FITTED_LOG_RATIO = 1.7
_WIDENING_PER_DECADE = 0.3
_RECENT_RATE_MARGIN = 0.5  # in log10, since depth-first searches speed up toward their end


class TreeFeatures(NamedTuple):
    """In log10. The first two are estimates of the ratio of remaining to elapsed time."""

    mean_rate_estimate: float  # extrapolated from the mean closing rate
    recent_rate_estimate: float  # extrapolated from the closing rate in the second half of the elapsed time
    relative_gap: float  # the current optimality gap over the maximum so far


class LinearFit(NamedTuple):
    """A linear model of log10(remaining / elapsed time). `python -m benchmarks.estimates --fit` refits it."""

    intercept: float
    slopes: TreeFeatures
    half_width: float  # of the 80% prediction interval
    early_probability: float = 0  # that an answer ends the search before the tree is closed


# A slope far below 1 indicates a noisy feature: a new incumbent shrinks an auction's tree abruptly.
_FITS: dict[SearchType, LinearFit] = {
    "lookahead": LinearFit(0.09, TreeFeatures(0.89, 0, 0), 0.25, early_probability=0.2),
    "lp": LinearFit(0.68, TreeFeatures(0.19, 0.15, 1.06), 0.62),
    "clique": LinearFit(0.02, TreeFeatures(0, 0.79, 0), 0.75),
    "cass": LinearFit(0.25, TreeFeatures(0, 0.3, 0), 0.9),
}


class TreeEstimate(NamedTuple):
    age_s: float
    remaining_s: float  # the median time to close the tree
    half_width: float
    early_probability: float
    conservative_remaining_s: float = math.inf  # for scheduling: also long if the search has stalled recently


class TreeHistory:
    """The readings of the tree that a solver is searching now."""

    def __init__(self) -> None:
        self._readings: list[TreeProgress] = []
        self._gap = self._max_gap = 0.0

    def add(self, reading: TreeProgress) -> None:
        if self._readings and self._readings[-1].tree_started_s != reading.tree_started_s:
            self._readings, self._gap, self._max_gap = [], 0, 0
        # Geometric spacing, so that an hour of search keeps only about a thousand readings.
        if len(self._readings) > 1 and self._readings[-1].elapsed_s < 1.01 * self._readings[-2].elapsed_s:
            self._readings.pop()
        self._readings.append(reading)
        if (gap := reading.position.gap) is not None:
            self._gap, self._max_gap = gap, max(gap, self._max_gap)

    def compute_features(self) -> TreeFeatures | None:
        if len(self._readings) < _MIN_READINGS:
            return None
        latest = self._readings[-1]
        halfway = bisect_left(self._readings, latest.elapsed_s / 2, key=lambda reading: reading.elapsed_s)
        earlier = self._readings[min(halfway, len(self._readings) - 2)]
        open_fraction = latest.position.open_fraction
        recently_closed, interval_s = (
            earlier.position.open_fraction - open_fraction,
            latest.elapsed_s - earlier.elapsed_s,
        )
        return TreeFeatures(
            mean_rate_estimate=_compute_log_ratio(open_fraction, 1 - open_fraction),
            recent_rate_estimate=_compute_log_ratio(open_fraction * interval_s, recently_closed * latest.elapsed_s),
            relative_gap=_compute_log_ratio(self._gap, self._max_gap),
        )

    def estimate_size(self) -> TreeEstimate | None:
        """In CPU seconds."""
        if (features := self.compute_features()) is None:
            return None
        _, age_s, position = self._readings[-1]
        fit = _FITS[position.search_type]
        log_ratio = fit.intercept + sum(slope * value for slope, value in zip(fit.slopes, features, strict=True))
        half_width = fit.half_width + _WIDENING_PER_DECADE * max(0, log_ratio - _MAX_FITTED_LOG_RATIO)
        early = fit.early_probability * position.open_fraction  # the closed subtrees contained no answer
        conservative_s = age_s * 10 ** max(log_ratio, features.recent_rate_estimate - _RECENT_RATE_MARGIN)
        early_probability = early / (early + 1 - fit.early_probability)
        return TreeEstimate(age_s, age_s * 10**log_ratio, half_width, early_probability, conservative_s)


def _compute_log_ratio(numerator: float, denominator: float) -> float:
    minimum, maximum = _FEATURE_RANGE
    return min(max(math.log10(max(numerator, _EPSILON) / max(denominator, _EPSILON)), minimum), maximum)
