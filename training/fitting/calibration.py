"""Calibrating prediction intervals: split conformal prediction for each tail separately, under censoring."""

from dataclasses import dataclass

import numpy as np

from predictor.model.distribution import IntervalScale
from problems.kernels import Bools, FloatMatrix, Floats
from training.evaluation.censored_error import FLOOR_S, compute_rmse, compute_squared_errors

_TAIL_PROBABILITY = 0.1
_FACTORS = 2 ** np.linspace(-0.5, 2, 51)  # censoring hides misses, so narrowing is limited
_PRIOR_CASES = 10  # pseudocount that shrinks the factors toward 1


@dataclass(frozen=True)
class HeldOutForecasts:
    """Held-out forecasts and observed runtimes, in log10 seconds."""

    quantiles: FloatMatrix  # [case, p10 or p50 or p90]
    actual: Floats  # censored at `caps`
    caps: Floats

    def select_rows(self, mask: Bools) -> "HeldOutForecasts":
        return HeldOutForecasts(self.quantiles[mask], self.actual[mask], self.caps[mask])

    def scale_intervals(self, factors: FloatMatrix) -> "HeldOutForecasts":
        """Scale each half of the intervals. `factors` is one pair, or a pair for each case."""
        quantiles, median = self.quantiles.copy(), self.quantiles[:, 1:2]
        quantiles[:, ::2] = median + (quantiles[:, ::2] - median) * factors
        return HeldOutForecasts(quantiles, self.actual, self.caps)

    def count_misses(self) -> tuple[Floats, Floats]:
        """For each tail, the number of misses and the number of cases in which a miss is observable.

        A miss of a quantile above the cap is unobservable, so counting that case would overstate the coverage.
        """
        bounds = self.quantiles[:, ::2]
        observable = (bounds > np.log10(FLOOR_S)) & (bounds < self.caps[:, None])
        missed = np.column_stack([self.actual < bounds[:, 0], self.actual > bounds[:, 1]])
        return (missed & observable).sum(axis=0), observable.sum(axis=0)

    def compute_coverage(self) -> float | None:
        missed, observable = self.count_misses()
        return round(max(0, float(1 - (missed / observable).sum())), 3) if observable.all() else None

    def compute_rmse(self, forecast: Floats | None = None) -> float:
        """Of `forecast`, by default the median. It and the runtime are clipped between `FLOOR_S` and the cap."""
        forecast = self.quantiles[:, 1] if forecast is None else forecast
        return round(compute_rmse(compute_squared_errors(forecast, self.actual, self.caps)), 3)


def fit_interval_scale(
    forecasts: HeldOutForecasts, min_factor: float = 0, powers: FloatMatrix | float = 1
) -> IntervalScale:
    """The two scale factors that put `_TAIL_PROBABILITY` in each tail. Case i is scaled by factor ** `powers[i]`."""
    factors = _FACTORS[min_factor <= _FACTORS]
    missed, observable = np.array(
        [forecasts.scale_intervals(factor**powers).count_misses() for factor in factors]
    ).swapaxes(0, 1)
    rates = (missed + _PRIOR_CASES * _TAIL_PROBABILITY ** factors[:, None]) / (observable + _PRIOR_CASES)
    return IntervalScale(*factors[abs(rates - _TAIL_PROBABILITY).argmin(axis=0)].round(3).tolist())
