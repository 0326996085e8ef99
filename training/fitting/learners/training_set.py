"""The learner interface."""

from collections.abc import Callable
from dataclasses import dataclass

from predictor.model.regressors import Query, Regressor
from problems.kernels import Float32s, FloatMatrix
from training.data.dataset import Dataset
from training.fitting.learners.smoother import Smoother


@dataclass(frozen=True)
class TrainingSet:
    data: Dataset
    scores: Float32s  # [instance, feature], with no NaN
    log_seconds: FloatMatrix  # [instance, solver], censored runs imputed
    queries: list[Query]  # each instance, with its out-of-bag neighbors
    smoother: Smoother
    seed: int


Learner = Callable[[TrainingSet], tuple[Regressor, FloatMatrix] | None]
"""Returns None if the learner does not apply, as with experts by family on a single family."""
