"""A running solve's remaining time: its forecast, conditioned on the elapsed time and on tree search progress."""

import math
from dataclasses import dataclass

import numpy as np

from predictor.model.distribution import QUANTILE_LEVELS, Distribution
from predictor.progress.tree_size import TreeEstimate
from predictor.schemas import Quantiles, create_null_quantiles, create_quantiles
from problems.kernels import Floats

# The bin edges of the remaining time's histogram, in log10 seconds.
_EDGES = np.linspace(-3, 8, 276)
_EDGES_S = 10**_EDGES
_CENTERS_S = np.sqrt(_EDGES_S[1:] * _EDGES_S[:-1])
_FORECAST_LEVELS = tuple((np.arange(50) + 0.5) / 50)
_BANDWIDTH = 0.04  # for smoothing the forecast's samples, in log10
# The weight of a 1/t tail, so that past all samples the median remaining time equals the elapsed time.
_TAIL_WEIGHT = 0.03
_TAIL_SCALE = 1 / math.log(10)
_DECADES_PAST_HORIZON = 1.5  # over which the probability of exceeding the horizon is spread
_FORECAST_EXPONENT = 0.5  # tempers the forecast: its probes sampled the same tree, so it is not independent evidence
_LOGISTIC_P90 = math.log(9)


@dataclass(frozen=True)
class TimeEstimate:
    remaining: Quantiles
    share_done: float | None = None


class RemainingTimeEstimator:
    def __init__(self, forecast: Distribution | None, horizon_s: float) -> None:
        self._samples = np.log10(forecast.compute_quantiles(_FORECAST_LEVELS)) if forecast else None
        self._horizon_s = horizon_s

    def estimate(self, elapsed_s: float, tree: TreeEstimate | None = None) -> TimeEstimate:
        if tree is None:
            if self._samples is None:
                return TimeEstimate(create_null_quantiles())
            histogram = -np.diff(self._compute_survival(elapsed_s + _EDGES_S))
            return TimeEstimate(create_quantiles(_compute_quantiles(histogram), self._horizon_s - elapsed_s))
        histogram = _compute_tree_histogram(tree) * self._compute_forecast_density(elapsed_s) ** _FORECAST_EXPONENT
        histogram /= histogram.sum()
        quantiles_s = _compute_quantiles(histogram)
        return TimeEstimate(
            create_quantiles(quantiles_s, math.inf), round(tree.age_s / (tree.age_s + quantiles_s[1]), 3)
        )

    def _compute_survival(self, seconds: Floats) -> Floats:
        """The forecast's probability of a runtime greater than each of `seconds`."""
        assert self._samples is not None
        logs = np.log10(seconds)
        sampled = _apply_logistic((self._samples - logs[:, None]) / _BANDWIDTH).mean(axis=1)
        tail = _apply_logistic((self._samples[self._samples.size // 2] - logs) / _TAIL_SCALE)
        survival: Floats = (1 - _TAIL_WEIGHT) * sampled + _TAIL_WEIGHT * tail
        return survival

    def _compute_forecast_density(self, elapsed_s: float) -> Floats:
        """The density of the log total runtime, for each bin of remaining time. It is uniform past the horizon."""
        if self._samples is None:
            return np.ones(_CENTERS_S.size)
        totals_s, step = elapsed_s + _CENTERS_S, 0.1
        mass = self._compute_survival(totals_s / 10**step) - self._compute_survival(totals_s * 10**step)
        past = self._compute_survival(np.array([self._horizon_s])) / _DECADES_PAST_HORIZON
        return np.where(totals_s <= self._horizon_s, mass / (2 * step), past)


def _compute_tree_histogram(tree: TreeEstimate) -> Floats:
    median = np.clip(math.log10(tree.remaining_s), _EDGES[0], _EDGES[-1])
    exhaustion = np.diff(_apply_logistic((_EDGES - median) * _LOGISTIC_P90 / tree.half_width))
    # The time of an early answer is uniform up to the time at which the tree would be exhausted.
    early = np.cumsum((exhaustion / _EDGES_S[1:])[::-1])[::-1] * np.diff(_EDGES_S)
    histogram: Floats = (1 - tree.early_probability) * exhaustion + tree.early_probability * early
    return histogram


def _apply_logistic(scores: Floats) -> Floats:
    values: Floats = 1 / (1 + np.exp(-scores.clip(-500, 500)))
    return values


def _compute_quantiles(histogram: Floats) -> list[float]:
    levels = np.cumsum([0, *histogram]) / histogram.sum()
    seconds: list[float] = (10 ** np.interp(QUANTILE_LEVELS, levels, _EDGES)).tolist()
    return seconds
