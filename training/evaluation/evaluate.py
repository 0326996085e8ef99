"""Evaluating the learners and the portfolio builder, on our own runs or on an ASlib scenario."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predictor.model.distribution import Calibration
from predictor.model.manifest import Accuracy, HeldOutForecast
from predictor.planning.plan import Objective
from predictor.workers.warmup import load_kernels
from training.data.aslib.reader import Scenario
from training.data.dataset import Dataset
from training.evaluation.censored_error import FLOOR_S
from training.evaluation.cross_validation import cross_validate, impute_seconds, split_by_family, split_by_group
from training.evaluation.metrics import Validation, calibrate_plans, compute_accuracy, fit_calibration, sample_plans

log = logging.getLogger(__name__)


class ValidationReport(NamedTuple):
    accuracy: dict[str, Accuracy]  # by what was held out
    calibration: Calibration
    sample: list[HeldOutForecast]


def evaluate_dataset(data: Dataset, seed: int, learner: str | None, plot_directory: Path | None) -> ValidationReport:
    """Hold out instances, and whole families if there are several."""
    held_out = {"instances": split_by_group(data.keys.tolist(), seed)}
    if (folds := split_by_family(data, seed)) is not None:
        held_out["families"] = folds
    load_kernels(kinds=())
    seconds, objective, results = impute_seconds(data, seed), derive_objective(data), {}
    for name, folds in held_out.items():
        log.info("Cross-validating with whole %s held out.", name)
        trials = cross_validate(data, seconds, folds, objective, seed, learner)
        results[name] = Validation(data, seconds, objective.timeout_s, trials)
    validations = results["instances"], results.get("families")
    accuracy = _report_accuracy(results, plot_directory)
    return ValidationReport(accuracy, fit_calibration(*validations), sample_plans(*validations))


def evaluate_scenario(scenario: Scenario, seed: int, learner: str | None, plot_directory: Path | None) -> Accuracy:
    """On the scenario's own folds, for PAR10, with the features' costs charged."""
    load_kernels(kinds=())
    data, objective = scenario.data, Objective(scenario.cutoff_s, penalty=10)
    folds = split_by_group(data.keys.tolist(), seed) if scenario.folds is None else scenario.folds
    seconds = np.where(data.solved, data.seconds, np.inf)
    trials = cross_validate(data, seconds, folds, objective, seed, learner)
    result = Validation(data, seconds, scenario.cutoff_s, trials)
    return _report_accuracy({"instances": result}, plot_directory)["instances"]


def derive_objective(data: Dataset) -> Objective:
    """PAR2 with the median cutoff on unsolved instances as timeout: beyond it, most solvers' runs are censored."""
    unsolved = ~data.solved.any(axis=1)
    timeout_s = np.nanmedian(data.seconds[unsolved]) if unsolved.any() else np.nanmax(data.cutoffs)
    return Objective(max(float(f"{timeout_s:.2g}"), 2 * FLOOR_S))


def _report_accuracy(results: dict[str, Validation], plot_directory: Path | None) -> dict[str, Accuracy]:
    validations = results["instances"], results.get("families")
    if plot_directory:
        from training.evaluation.plots import plot_validation

        for name, result in results.items():
            plans = calibrate_plans(result, *validations)
            plot_validation(result, plans, f"held-out {name}", plot_directory / f"{name}.png")
    return {name: compute_accuracy(result, *validations) for name, result in results.items()}
