"""The thesis's method, as a baseline: quadratic ridge regression on its untransformed features."""

import numpy as np

from problems.kernels import FloatMatrix
from training.data.dataset import Dataset
from training.fitting.learners.ridge import fit_polynomial


def predict_baseline(train_data: Dataset, log_seconds: FloatMatrix, test_data: Dataset) -> FloatMatrix:
    """Log runtimes for `test_data`. `log_seconds` are the same imputed targets that our model is fitted to."""
    columns = np.isin(train_data.feature_names, train_data.baseline_features or train_data.feature_names)
    known = np.ma.masked_invalid(train_data.features[:, columns])
    mean, std = known.mean(axis=0).filled(0), np.maximum(known.std(axis=0).filled(1), 1e-12)
    train, test = (np.nan_to_num((data.features[:, columns] - mean) / std) for data in (train_data, test_data))
    return fit_polynomial(train, log_seconds, logistic=False).predict_scores(test)
