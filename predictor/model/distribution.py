"""A runtime distribution as weighted samples: its quantiles, deadline probabilities and calibration."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from predictor.schemas import DeadlineProbability, Quantiles, create_quantiles, round_significant
from problems.kernels import Floats

QUANTILE_LEVELS = (0.1, 0.5, 0.9)
# On held-out families, most of the extra error occurs at low novelty, so the widening is concave in the novelty.
NOVELTY_EXPONENT = 0.25
# The standard deviation, in log10, of a measured duration (such as reading and probing) when it is repeated.
_TIMING_NOISE = 0.08
# A finite sample cannot show that a deadline is certain to be met or missed, so probabilities are clipped.
_MIN_PROBABILITY = 0.002
_NORMAL_LEVELS = (np.arange(25) + 0.5) / 25
_NOISE_FACTORS = 10 ** np.array([*map(NormalDist(sigma=_TIMING_NOISE).inv_cdf, _NORMAL_LEVELS.tolist())])


class IntervalScale(NamedTuple):
    """Factors on the log distances below and above a median."""

    low: float = 1
    high: float = 1

    def apply(self, seconds: Floats, weights: Floats) -> Floats:
        median_s = Distribution.from_samples(seconds, weights).compute_quantiles()[1]
        scaled: Floats = median_s * (seconds / median_s) ** np.where(seconds < median_s, self.low, self.high)
        return scaled


@dataclass(frozen=True)
class Calibration:
    """The interval scales that give the nominal coverage on held-out instances."""

    plan: IntervalScale
    solvers: dict[str, IntervalScale]
    unfamiliar: IntervalScale  # multiplies the others; fitted on held-out families

    def get_scale(self, solver: str | None, novelty: float) -> IntervalScale:
        low, high = self.solvers[solver] if solver else self.plan
        exponent = novelty**NOVELTY_EXPONENT
        return IntervalScale(low * self.unfamiliar.low**exponent, high * self.unfamiliar.high**exponent)


@dataclass(frozen=True)
class Distribution:
    seconds: Floats  # ascending
    probabilities: Floats  # the cumulative probability at each of `seconds`

    @classmethod
    def from_samples(cls, seconds: Floats, weights: Floats, offset_s: Floats | float = 0) -> "Distribution":
        """`offset_s` is a measured duration that is added to each sample, with timing noise."""
        # A stride of 7 decorrelates the noise from the sample order.
        seconds = seconds + offset_s * _NOISE_FACTORS[(12 + 7 * np.arange(seconds.size)) % _NOISE_FACTORS.size]
        order = np.argsort(seconds)
        return cls(seconds[order], np.cumsum(weights[order]) - weights[order] / 2)

    @classmethod
    def from_measurement(cls, measured_s: float) -> "Distribution":
        return cls(measured_s * _NOISE_FACTORS, _NORMAL_LEVELS)

    def compute_quantiles(self, levels: tuple[float, ...] = QUANTILE_LEVELS) -> Floats:
        return 10 ** np.interp(levels, self.probabilities, np.log10(self.seconds))

    @cached_property
    def _rounded_quantiles_s(self) -> list[float]:
        return [*map(round_significant, self.compute_quantiles().tolist())]

    @property
    def median_s(self) -> float:
        return self._rounded_quantiles_s[1]

    def report_quantiles(self, horizon_s: float) -> Quantiles:
        return create_quantiles(self._rounded_quantiles_s, horizon_s)

    def report_deadline_probability(self, deadline_s: float | None, horizon_s: float) -> DeadlineProbability:
        if deadline_s is None:
            return DeadlineProbability()
        level = np.interp(np.log10(min(deadline_s, horizon_s)), np.log10(self.seconds), self.probabilities, 0, 1)
        probability = round(min(max(float(level), _MIN_PROBABILITY), 1 - _MIN_PROBABILITY), 3)
        if deadline_s > horizon_s:
            return DeadlineProbability(p_within_deadline=None, p_within_deadline_at_least=probability)
        return DeadlineProbability(p_within_deadline=probability)
