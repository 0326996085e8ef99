"""Search objectives. Each assigns weights to instances, and the search samples in proportion to them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from problems.kernels import FloatMatrix, Floats
from training.hardening.candidate import P10, P50, Candidate

_BANDWIDTH = 0.15  # of the kernel around the target range, in log10 seconds, so that nearby runtimes get weight
_MIN_PROBABILITY = 0.1  # of a runtime in the target range, below which a candidate is not timed
_ZERO_SCORE = -300  # as a log10


class SearchObjective(Protocol):
    cap_s: float  # the cutoff for timed runs

    def get_values(self, candidate: Candidate) -> Floats:
        """Equally probable values of the target quantity, as log10."""

    def compute_log_weights(self, values: FloatMatrix) -> Floats:
        """The natural log of the weight of each row of `values`: by default, of the row's mean."""
        row_max = values.max(axis=1)
        means: Floats = np.log(10) * row_max + np.log((10 ** (values - row_max[:, None])).mean(axis=1))
        return means

    def is_satisfied(self, candidate: Candidate) -> bool:
        """Whether `candidate` may be selected on its current estimate."""

    def needs_run(self, candidate: Candidate) -> bool:
        """Whether a timed run of `candidate` is informative enough for its cost."""

    def can_outrank(self, candidate: Candidate, incumbent: Candidate) -> bool:
        """Whether a run could rank `candidate` above `incumbent`, which satisfies the objective."""
        return False


@dataclass
class MaxRuntime(SearchObjective):
    """The weight is the expected runtime, clipped at `horizon_s`, beyond which the model cannot rank instances."""

    cap_s: float
    horizon_s: float

    def get_values(self, candidate: Candidate) -> Floats:
        return np.minimum(candidate.log_seconds, np.log10(max(self.horizon_s, self.cap_s)))

    def is_satisfied(self, candidate: Candidate) -> bool:
        return True

    def needs_run(self, candidate: Candidate) -> bool:
        return bool(10 ** candidate.log_seconds[P10] < self.cap_s)

    def can_outrank(self, candidate: Candidate, incumbent: Candidate) -> bool:
        return bool(incumbent.log_seconds[P50] < min(candidate.log_seconds[-1], np.log10(self.cap_s)))


class TargetRuntime(SearchObjective):
    """The weight is the probability of a runtime between `seconds / factor` and `seconds * factor`."""

    def __init__(self, seconds: float, factor: float) -> None:
        self.seconds, self.factor, self.cap_s = seconds, factor, seconds * factor

    def get_values(self, candidate: Candidate) -> Floats:
        return candidate.log_seconds

    def compute_log_weights(self, values: FloatMatrix) -> Floats:
        distances = np.maximum(self._compute_distances(values), 0)
        weights: Floats = np.log((1 / (1 + (distances / _BANDWIDTH) ** 2)).mean(axis=1))
        return weights

    def is_satisfied(self, candidate: Candidate) -> bool:
        return bool(self._compute_distances(candidate.log_seconds)[P50] <= 0)

    def needs_run(self, candidate: Candidate) -> bool:
        probability = (self._compute_distances(candidate.log_seconds) <= 0).mean()
        return bool(probability >= _MIN_PROBABILITY) or self.is_satisfied(candidate)

    def _compute_distances(self, log_seconds: Floats) -> Floats:
        """The log10 distance outside the target range; negative inside it."""
        distances: Floats = abs(log_seconds - np.log10(self.seconds)) - np.log10(self.factor)
        return distances


@dataclass
class MaxScore(SearchObjective):
    """The weight is a score, such as the thesis's realism. An instance with score 0 is never selected."""

    cap_s: float = 0

    def get_values(self, candidate: Candidate) -> Floats:
        assert candidate.evaluation
        return np.array([np.log10(score) if (score := candidate.evaluation.score) else _ZERO_SCORE], float)

    def is_satisfied(self, candidate: Candidate) -> bool:
        return bool(candidate.evaluation and candidate.evaluation.score)

    def needs_run(self, candidate: Candidate) -> bool:
        return False
