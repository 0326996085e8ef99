"""Kernel ridge regression with leave-one-out forecasts, for the kernel learner and for imputation."""

import numpy as np
from scipy.linalg import lapack

from predictor.model.regressors import compute_matern_kernel
from predictor.model.scaling import impute_mean
from problems.kernels import Bools, Float32s, FloatMatrix, Int64s
from training.fitting.learners.trees import build_split_targets, fit_trees

_NOISE_VARIANCE = 0.06
_MAX_ANCHORS = 3_000  # the cost is cubic
_IMPORTANCE_POWER = 0.35


def fit_feature_scale(scores: Float32s, log_seconds: FloatMatrix, seed: int) -> Float32s:
    """Weights by tree feature importance, normalized so that the mean squared distance between instances is 1."""
    importances = fit_trees(scores, build_split_targets(log_seconds), 20, 5, seed).feature_importances_
    weights = importances.clip(0) ** _IMPORTANCE_POWER
    scale: Float32s = (weights / (np.sqrt(2 * (impute_mean(scores) * weights).var(axis=0).sum()) or 1)).astype(
        np.float32
    )
    return scale


class Smoother:
    """Fits different targets on the same instances. The matrix inverse is cached for each `rows` mask."""

    def __init__(self, scores: Float32s, scale: Float32s, seed: int) -> None:
        self.scale, self.points = scale, impute_mean(scores) * scale
        self.squared_norms = np.square(self.points).sum(axis=1)
        self._order = np.random.default_rng(seed).permutation(len(scores))
        self._cache: dict[bytes, tuple[Int64s, Float32s, Float32s]] = {}

    def predict_held_out(self, rows: Bools, values: FloatMatrix) -> FloatMatrix:
        """The leave-one-out prediction for every instance, fitted on `values[rows]`."""
        anchors, inverse, similarities = self._invert_covariance(rows)
        intercept, coefficients = self.fit(rows, values)
        forecasts = np.empty_like(values)
        forecasts[np.setdiff1d(self._order, anchors)] = intercept + similarities @ coefficients
        forecasts[anchors] = values[anchors] - coefficients / inverse.diagonal()[:, None]
        return forecasts

    def fit(self, rows: Bools, values: FloatMatrix) -> tuple[FloatMatrix, Float32s]:
        anchors, inverse, _ = self._invert_covariance(rows)
        intercept = values[anchors].mean(axis=0)
        return intercept, inverse @ (values[anchors] - intercept).astype(np.float32)

    def select_anchors(self, rows: Bools) -> Int64s:
        return np.sort(self._order[rows[self._order]][:_MAX_ANCHORS])

    def _invert_covariance(self, rows: Bools) -> tuple[Int64s, Float32s, Float32s]:
        """The anchors, their inverse covariance, and the other instances' similarities to them."""
        if rows.tobytes() not in self._cache:
            anchors = self.select_anchors(rows)
            similarities = compute_matern_kernel(self.points, self.points[anchors], self.squared_norms[anchors])
            covariance = similarities[anchors] + np.float32(_NOISE_VARIANCE) * np.eye(anchors.size, dtype=np.float32)
            upper, _ = lapack.spotri(lapack.spotrf(covariance)[0])
            others = np.delete(similarities, anchors, axis=0)
            self._cache[rows.tobytes()] = anchors, upper + np.triu(upper, 1).T, others
        return self._cache[rows.tobytes()]
