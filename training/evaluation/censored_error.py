"""The error of a forecast on runs that may be censored."""

import numpy as np

from problems.kernels import FloatMatrix

FLOOR_S = 0.01
"""Shorter times are clipped to this, since the difference does not matter to a client."""


def compute_squared_errors(forecasts: FloatMatrix, actual: FloatMatrix, cutoffs: FloatMatrix | float) -> FloatMatrix:
    """All in log10 seconds. Both times are clipped between the floor and the cutoff. NaN where there is no run."""
    clipped = np.maximum(np.minimum([forecasts, actual], cutoffs), np.log10(FLOOR_S))
    errors: FloatMatrix = (clipped[0] - clipped[1]) ** 2
    return errors


def compute_rmse(squared_errors: FloatMatrix) -> float:
    return float(np.sqrt(np.nanmean(squared_errors)))
