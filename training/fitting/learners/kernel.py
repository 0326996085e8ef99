"""Kernel ridge regression, which is the mean of a Gaussian process. It follows smooth trends better than trees."""

import numpy as np

from predictor.model.regressors import KernelRegressor
from problems.kernels import FloatMatrix
from training.fitting.learners.training_set import TrainingSet


def fit_kernel_ridge(training_set: TrainingSet) -> tuple[KernelRegressor, FloatMatrix]:
    smoother, rows = training_set.smoother, np.ones(len(training_set.data), bool)
    anchors, (intercept, coefficients) = smoother.select_anchors(rows), smoother.fit(rows, training_set.log_seconds)
    points, squared_norms = smoother.points[anchors], smoother.squared_norms[anchors]
    regressor = KernelRegressor(smoother.scale, points, squared_norms, coefficients, intercept)
    return regressor, smoother.predict_held_out(rows, training_set.log_seconds)
