"""A generated instance in the search, with its forecast and measured runtime."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from problems.kernels import Float32s, Floats
from training.data.records import Recipe

QUANTILE_LEVELS = tuple((np.arange(15) + 0.5) / 15)
"""A forecast is stored as its quantiles at these levels, which are equally probable."""

P10, P50, P90 = 1, 7, 13  # indices into the levels


class Proposal(NamedTuple):
    recipe: Recipe
    density_ratio: float  # its probability under the proposal, divided by that under the generators


class Evaluation(NamedTuple):
    """Times in the search are in reference-machine seconds, so that a seed gives the same result on any machine."""

    content_key: str
    features: Float32s  # standardized by the model
    log_seconds: Floats  # the forecast's quantiles
    score: float | None = None


class Timing(NamedTuple):
    seconds: float
    capped: bool  # if True, `seconds` is a lower bound


@dataclass(eq=False)
class Candidate:
    proposal: Proposal
    evaluation: Evaluation | None  # None if rejected
    gumbel_noise: float  # the argmax of log weight plus Gumbel noise is a sample by weight
    timing: Timing | None = None
    shift: float = 0  # correction of the forecast in log10 seconds, from other candidates' runs
    is_selected: bool = False

    @property
    def recipe(self) -> Recipe:
        return self.proposal.recipe

    @property
    def log_seconds(self) -> Floats:
        """The quantiles of the current runtime estimate."""
        assert self.evaluation
        forecast: Floats = self.evaluation.log_seconds + self.shift
        if self.timing is None:
            return forecast
        measured = np.full(len(QUANTILE_LEVELS), np.log10(self.timing.seconds))
        # Runtimes are heavy-tailed, so a censored run probably needs well over its cutoff.
        return np.maximum(self.evaluation.log_seconds, measured + np.log10(1.5)) if self.timing.capped else measured
