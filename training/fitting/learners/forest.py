"""The mean over an instance's neighbors in the forest."""

import numpy as np

from predictor.model.regressors import NeighborMean
from problems.kernels import FloatMatrix
from training.fitting.learners.training_set import TrainingSet


def fit_neighbor_mean(training_set: TrainingSet) -> tuple[NeighborMean, FloatMatrix]:
    mean = NeighborMean(training_set.log_seconds.astype(np.float32))
    return mean, np.array([mean.predict(query) for query in training_set.queries])
