"""Hierarchical models (Xu, Hoos and Leyton-Brown 2007): predict an instance's class, then mix each class's model."""

import numpy as np

from predictor.model.regressors import MixtureOfExperts, append_ones
from problems.kernels import Bools, FloatMatrix
from training.fitting.learners.training_set import TrainingSet

_PENALTY = 15.0
_MIN_CLASS_SIZE = 8  # smaller ones are pooled
_MAX_CLASSES = 60


def fit_experts(
    training_set: TrainingSet, by_answer: bool, by_family: bool
) -> tuple[MixtureOfExperts, FloatMatrix] | None:
    data, inputs, targets = training_set.data, append_ones(training_set.scores), training_set.log_seconds
    families = np.unique(data.families, return_inverse=True)[1]
    if (by_answer and np.isnan(data.truths).all()) or (by_family and not families.any()):
        return None
    # Instances that no solver decided are a class of their own.
    labels = 3 * families * by_family + np.nan_to_num(data.truths, nan=2).astype(int) * by_answer
    sizes = np.bincount(labels)
    is_large = sizes >= max(_MIN_CLASS_SIZE, np.sort(sizes)[-_MAX_CLASSES:][0])
    classes = np.unique(np.where(is_large[labels], labels, -1), return_inverse=True)[1]
    posteriors = np.array(
        [np.bincount(classes[q.neighbors], q.weights, classes.max() + 1) for q in training_set.queries]
    )
    shared, shared_predictions = _fit_ridge(inputs, targets, np.ones(len(data), bool))
    coefficients, predictions = [], shared_predictions.copy()
    for class_index, posterior in enumerate(posteriors.T):
        # An expert fits the shared model's residuals, which shrinks a small class toward that model.
        expert, expert_predictions = _fit_ridge(inputs, targets - shared_predictions, classes == class_index)
        coefficients.append((shared + expert).T)
        predictions += posterior[:, None] * expert_predictions
    return MixtureOfExperts(classes.astype(np.int32), np.array(coefficients, np.float32)), predictions


def _fit_ridge(inputs: FloatMatrix, targets: FloatMatrix, rows: Bools) -> tuple[FloatMatrix, FloatMatrix]:
    """The coefficients fitted on `rows`, and each instance's leave-one-out prediction."""
    penalties = np.append(np.full(inputs.shape[1] - 1, _PENALTY), 0.1)
    pseudoinverse = np.linalg.solve(inputs[rows].T @ inputs[rows] + np.diag(penalties), inputs[rows].T)
    coefficients = pseudoinverse @ targets[rows]
    predictions, leverages = inputs @ coefficients, (inputs[rows] * pseudoinverse.T).sum(axis=1, keepdims=True)
    predictions[rows] = (predictions[rows] - leverages * targets[rows]) / (1 - leverages)
    return coefficients, predictions
