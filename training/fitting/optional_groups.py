"""Selecting the optional feature groups whose accuracy gain exceeds their cost."""

import logging

import numpy as np

from predictor.workers.warmup import create_process_pool, load_kernels
from solvers.processes import count_usable_cores
from training.data.dataset import MIN_INSTANCES, Dataset
from training.evaluation.censored_error import compute_rmse, compute_squared_errors
from training.evaluation.cross_validation import split_by_family, split_by_group
from training.fitting.fit import fit_model

_MIN_GAIN = 0.01  # a smaller gain is within the variation between seeds

log = logging.getLogger(__name__)


def select_feature_groups(data: Dataset, seed: int) -> Dataset:
    """Keep an optional group if its relative error reduction is at least its fraction of the solve time."""
    for group in data.optional_groups:
        unsettled = data.select_rows(~data.settled)
        costs_s = unsettled.group_seconds[:, list(data.groups).index(group)]
        # Too few measurements to estimate the gain.
        if np.count_nonzero(costs_s) < 5 * MIN_INSTANCES:
            data = data.drop_group(group)
            continue
        # Instances have equal weight, as in the error. A sum of seconds would be dominated by a few long runs.
        cost = float(np.mean(costs_s / (unsettled.group_seconds.sum(axis=1) + np.nanmin(unsettled.seconds, axis=1))))
        error_with, error_without = compute_held_out_errors([data, data.drop_group(group)], seed)
        gain = 1 - error_with / error_without if error_without else 0
        is_used = gain >= max(cost, _MIN_GAIN)
        summary = f"they change the error by {-gain:+.1%}, and cost {cost:.1%} of a solve"
        log.info("The %s features are %s: %s.", group, "used" if is_used else "left out", summary)
        data = data if is_used else data.drop_group(group)
    return data


def compute_held_out_errors(datasets: list[Dataset], seed: int) -> list[float]:
    load_kernels(kinds=())
    with create_process_pool(count_usable_cores()) as pool:
        return list(pool.map(_compute_held_out_error, datasets, [seed] * len(datasets)))


def _compute_held_out_error(data: Dataset, seed: int) -> float:
    """The RMSE on unsettled instances, clipped at the cutoffs. Folds are by family where possible."""
    folds = split_by_family(data, seed)
    folds = split_by_group(data.keys.tolist(), seed) if folds is None else folds
    forecasts = np.ones_like(data.seconds)
    for fold in np.unique(folds):
        model = fit_model(data.select_rows(folds != fold), seed, "kernel").model
        for row in np.flatnonzero((folds == fold) & ~data.settled).tolist():
            scenarios = model.forecast(data.get_features(row), data.solvers)
            forecasts[row] = 10 ** (scenarios.weights @ np.log10(scenarios.seconds.clip(max=data.longest_cutoff_s)))
    return compute_rmse(compute_squared_errors(*np.log10([forecasts, data.seconds, data.cutoffs]))[~data.settled])
