"""The thesis's learner (2.2.6): ridge regression on selected features and their selected pairwise products."""

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from predictor.model.regressors import Polynomial, expand_terms
from problems.kernels import Float32s, FloatMatrix
from training.analysis.subset_selection import select_columns
from training.fitting.learners.training_set import TrainingSet

_MAX_FEATURES = 20
_MAX_TERMS = 60
_INSTANCES_PER_TERM = 15
_PENALTIES = (0.1, 1, 10, 100)
_MARGIN = 0.2  # between the training runtimes and the logistic curve's asymptotes, in log10 seconds
_FOLD_COUNT = 4


def fit_ridge(training_set: TrainingSet, logistic: bool) -> tuple[Polynomial, FloatMatrix]:
    """Selection is part of fitting, so it is repeated in each fold."""
    scores, log_seconds = training_set.scores, training_set.log_seconds
    predictions = np.empty_like(log_seconds)
    for train, test in KFold(_FOLD_COUNT, shuffle=True, random_state=training_set.seed).split(scores):
        predictions[test] = fit_polynomial(scores[train], log_seconds[train], logistic).predict_scores(scores[test])
    return fit_polynomial(scores, log_seconds, logistic), predictions


def fit_polynomial(scores: Float32s, log_seconds: FloatMatrix, logistic: bool) -> Polynomial:
    limits = np.array([log_seconds.min(axis=0) - _MARGIN, log_seconds.max(axis=0) + _MARGIN])
    targets = np.log((log_seconds - limits[0]) / (limits[1] - log_seconds)) if logistic else log_seconds
    max_terms = min(_MAX_TERMS, 1 + len(scores) // _INSTANCES_PER_TERM)
    features = np.array([-1, *select_columns(_standardize_columns(scores), targets, min(max_terms, _MAX_FEATURES))])
    terms = features[np.array(np.triu_indices(features.size))]
    terms = terms[:, [0, *select_columns(_standardize_columns(expand_terms(scores, terms)), targets, max_terms)]]
    ridge = RidgeCV(_PENALTIES).fit(expand_terms(scores, terms), targets)
    coefficients = ridge.coef_.reshape(targets.shape[1], -1).T.copy()
    coefficients[0] += ridge.intercept_  # the first term is the constant
    return Polynomial(terms.astype(np.int32), coefficients, limits, np.array([logistic], np.int32))


def _standardize_columns(columns: FloatMatrix | Float32s) -> FloatMatrix:
    centered = columns - columns.mean(axis=0, dtype=float)
    standardized: FloatMatrix = centered / np.maximum(centered.std(axis=0), 1e-9)
    return standardized
