"""Fitted regressors: plain arrays that predict every solver's expected log runtime."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Float32s, FloatMatrix, Floats, Int32Matrix, Int32s


class Query(NamedTuple):
    scores: Float32s  # with no NaN
    neighbors: Int32s  # the training instances that share a forest leaf with it
    weights: Floats  # of the neighbors; they sum to 1


class NeighborMean(NamedTuple):
    log_seconds: Float32s  # [training instance, solver]

    def predict(self, query: Query) -> Floats:
        return query.weights @ self.log_seconds[query.neighbors]


class KernelRegressor(NamedTuple):
    scale: Float32s  # of each feature
    training_points: Float32s  # [training instance, feature], scaled
    squared_norms: Float32s  # of the training points
    coefficients: Float32s  # [training instance, solver]
    intercept: Floats

    def predict(self, query: Query) -> Floats:
        kernel_values = compute_matern_kernel(query.scores * self.scale, self.training_points, self.squared_norms)
        return self.intercept + kernel_values @ self.coefficients


def compute_matern_kernel(points: Float32s, training_points: Float32s, squared_norms: Float32s) -> Float32s:
    """Between `points` (one or many) and each training point: Matern 3/2, plus Matern 1/2 for abrupt changes."""
    squared_distances = np.square(points).sum(axis=-1, keepdims=True) + squared_norms - 2 * points @ training_points.T
    distances = np.sqrt(np.maximum(squared_distances, 0))
    exponential = np.exp(-0.5 * distances)
    kernel_values: Float32s = exponential * (1 + (1 + 1.5 * distances) * exponential * exponential)
    return kernel_values


class Polynomial(NamedTuple):
    terms: Int32Matrix  # [factor, term]: the two features that each multiplies, or -1 for none
    coefficients: FloatMatrix  # [term, solver]
    limits: FloatMatrix  # [min or max, solver]
    logistic: Int32s  # a scalar flag: whether the sum is the logit of the relative position between the limits

    def predict(self, query: Query) -> Floats:
        return self.predict_scores(query.scores)

    def predict_scores(self, scores: Float32s) -> FloatMatrix:
        """`scores` is one instance's vector, or a matrix with a row per instance."""
        sums, (low, high) = expand_terms(scores, self.terms) @ self.coefficients, self.limits
        return low + (high - low) * (1 + np.tanh(sums / 2)) / 2 if self.logistic[0] else sums.clip(low, high)


def expand_terms(scores: Float32s, terms: Int32Matrix) -> FloatMatrix:
    padded = append_ones(scores)
    return padded[..., terms[0]] * padded[..., terms[1]]


def append_ones(scores: Float32s) -> FloatMatrix:
    return np.concatenate([scores, np.ones((*scores.shape[:-1], 1))], axis=-1)


class MixtureOfExperts(NamedTuple):
    """A linear model for each class of instance, weighted by that class's probability among the neighbors."""

    classes: Int32s  # of each training instance
    coefficients: Float32s  # [class, solver, feature or the intercept]

    def predict(self, query: Query) -> Floats:
        probabilities = np.bincount(self.classes[query.neighbors], query.weights, len(self.coefficients))
        return np.asarray(
            probabilities @ (self.coefficients @ append_ones(query.scores).astype(np.float32)), np.float64
        )


Regressor = NeighborMean | KernelRegressor | Polynomial | MixtureOfExperts
