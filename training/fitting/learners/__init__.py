"""The learners. Each returns a regressor and its out-of-sample prediction for each training instance."""

from functools import partial

from training.fitting.learners import experts, forest, kernel, ridge
from training.fitting.learners.training_set import Learner

LEARNERS: dict[str, Learner] = {
    "forest": forest.fit_neighbor_mean,
    "kernel": kernel.fit_kernel_ridge,
    "ridge": partial(ridge.fit_ridge, logistic=False),
    "ridge-logistic": partial(ridge.fit_ridge, logistic=True),
    "experts-by-answer": partial(experts.fit_experts, by_answer=True, by_family=False),
    "experts-by-family": partial(experts.fit_experts, by_answer=False, by_family=True),
    "experts-by-both": partial(experts.fit_experts, by_answer=True, by_family=True),
}
