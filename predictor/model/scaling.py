"""Standardizing features to scores for all learners."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Float32s, FloatMatrix, Floats

_MAX_SCORE = 4.0  # in standard deviations. Past it, only an instance's size is extrapolated.
_RESOLUTION = 256  # scores are rounded, so that an artifact compresses


class Scaling(NamedTuple):
    """Counts span orders of magnitude, so each feature is transformed by arcsinh(x / `unit`), then standardized."""

    unit: Floats
    mean: Floats
    std: Floats

    def transform(self, features: FloatMatrix) -> Float32s:
        """`features` is one instance's vector, or a matrix with a row per instance. A missing feature is NaN."""
        scores = (np.arcsinh(np.where(np.isfinite(features), features, np.nan) / self.unit) - self.mean) / self.std
        quantized: FloatMatrix = np.round(scores.clip(-_MAX_SCORE, _MAX_SCORE) * _RESOLUTION) / _RESOLUTION
        return quantized.astype(np.float32)


def fit_scaling(features: FloatMatrix) -> Scaling:
    columns = []
    for column in features.T:
        finite = column[np.isfinite(column)]
        unit = np.quantile(abs(finite[finite != 0]), 0.1) if finite.any() else 1.0
        logs = np.arcsinh(finite / unit) if finite.size else np.zeros(1)
        columns.append((unit, logs.mean(), logs.std() if logs.std() > 1e-9 else 1.0))
    return Scaling(*np.ascontiguousarray(np.transpose(columns)))


def impute_sentinel(scores: Float32s) -> Float32s:
    """For trees: a missing feature becomes lower than every score, so that one split can isolate it."""
    return np.where(np.isnan(scores), np.float32(-_MAX_SCORE - 1), scores)


def impute_mean(scores: Float32s) -> Float32s:
    return np.where(np.isnan(scores), np.float32(0), scores)
