"""Correcting forecasts with timed runs: Gaussian process regression on their residuals."""

from collections.abc import Sequence

import numpy as np

from problems.kernels import FloatMatrix
from training.hardening.candidate import P50, Candidate

# Standard deviations of the residual's components, in log10 seconds.
_GLOBAL_STD = 0.1  # shared by all instances
_FORECAST_STD = 0.25  # shared by a generator's instances with similar forecasts
_FEATURE_STD = 0.25  # shared by a generator's instances with similar features
_NOISE_STD = 0.35
_FORECAST_LENGTH_SCALE = 0.5  # in log10 seconds
_FEATURE_LENGTH_SCALE = 0.5  # in standard deviations of a feature
_MAX_RUNS = 200  # the most recent are used; the cost is cubic


def correct_forecasts(candidates: Sequence[Candidate], timed: Sequence[Candidate]) -> None:
    """Set each candidate's `shift` to the posterior mean, which decays with the distance from `timed`."""
    timed = timed[-_MAX_RUNS:]
    residuals = np.array([c.log_seconds[P50] for c in timed]) - _get_medians(timed)
    weights = np.linalg.solve(_compute_covariance(timed, timed) + _NOISE_STD**2 * np.eye(len(timed)), residuals)
    for candidate, shift in zip(candidates, (_compute_covariance(candidates, timed) @ weights).tolist(), strict=True):
        candidate.shift = shift


def _compute_covariance(rows: Sequence[Candidate], columns: Sequence[Candidate]) -> FloatMatrix:
    left, right = (np.array([c.evaluation.features for c in side if c.evaluation]) for side in (rows, columns))
    squares = (np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1) - 2 * left @ right.T) / left.shape[1]
    differences = np.subtract.outer(_get_medians(rows), _get_medians(columns))
    same_generator = np.equal.outer(*(np.array([c.recipe.generator for c in side]) for side in (rows, columns)))
    covariance: FloatMatrix = _GLOBAL_STD**2 + same_generator * (
        _FORECAST_STD**2 * np.exp(-0.5 * (differences / _FORECAST_LENGTH_SCALE) ** 2)
        + _FEATURE_STD**2 * np.exp(-0.5 * squares / _FEATURE_LENGTH_SCALE**2)
    )
    return covariance


def _get_medians(candidates: Sequence[Candidate]) -> FloatMatrix:
    return np.array([c.evaluation.log_seconds[P50] for c in candidates if c.evaluation])
