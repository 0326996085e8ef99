"""Comparing a new model's forecast error with the serving model's, on runs held out from both."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from predictor.model.artifact import Artifact
from predictor.model.distribution import Distribution
from predictor.model.runtime_model import RuntimeModel
from predictor.workers.warmup import create_process_pool
from problems.kernels import FloatMatrix, Floats, Int64s
from solvers.processes import count_usable_cores
from training.data.dataset import MIN_INSTANCES, Dataset
from training.evaluation.censored_error import compute_rmse, compute_squared_errors
from training.fitting.fit import fit_model

_FOLD_COUNT = 3
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Comparison:
    """Errors are the RMSE of each solver's median forecast, in log10 seconds."""

    serving_version: str
    instances: int
    runs: int
    serving_rmse: float
    new_rmse: float
    verdict: Literal["better", "worse", "no clear difference"]


def compare_models(
    data: Dataset, serving: Artifact, training_keys: Collection[str], seed: int, learner: str | None
) -> Comparison | None:
    """Compare on the instances that the serving model was not trained on. None if there are under `MIN_INSTANCES`.

    The new model is cross-validated on them, so the stored model can still be trained on all instances.
    """
    solvers = [name for name in data.solvers if name in serving.manifest.solvers]
    ran = np.isfinite(data.seconds[:, [data.solvers.index(name) for name in solvers]])
    new_rows = np.flatnonzero(~np.isin(data.keys, list(training_keys)) & ran.any(axis=1))
    if len(new_rows) < MIN_INSTANCES:
        return None
    folds = np.array_split(np.random.default_rng(seed).permutation(new_rows), _FOLD_COUNT)
    with create_process_pool(min(count_usable_cores(), _FOLD_COUNT)) as pool:
        tasks = [pool.submit(_evaluate_fold, data, test_rows, solvers, seed, learner) for test_rows in folds]
        new = np.vstack([task.result() for task in tasks])
    slowdown = data.workload_s / serving.manifest.workload_s
    old = _compute_errors(serving.strategy.model, data.select_rows(np.concatenate(folds)), solvers, slowdown)
    # Summed by instance, since the errors on one instance are correlated.
    gains: Floats = np.nansum(old - new, axis=1)
    significant = abs(gains.mean()) > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(gains.size)
    return Comparison(
        serving_version=serving.manifest.model_version,
        instances=len(new_rows),
        runs=int(ran[new_rows].sum()),
        serving_rmse=round(compute_rmse(old), 3),
        new_rmse=round(compute_rmse(new), 3),
        verdict="no clear difference" if not significant else "better" if gains.mean() > 0 else "worse",
    )


def _evaluate_fold(data: Dataset, test_rows: Int64s, solvers: list[str], seed: int, learner: str | None) -> FloatMatrix:
    model = fit_model(data.select_rows(np.setdiff1d(np.arange(len(data)), test_rows)), seed, learner).model
    return _compute_errors(model, data.select_rows(test_rows), solvers, 1)


def _compute_errors(model: RuntimeModel, data: Dataset, solvers: list[str], slowdown: float) -> FloatMatrix:
    """[instance, solver], NaN where there is no run. Forecasts are clipped at the run's cutoff."""
    forecasts = (model.forecast(data.get_features(row), solvers, slowdown) for row in range(len(data)))
    medians_s = np.array(
        [
            [Distribution.from_samples(seconds, f.weights).compute_quantiles()[1] for seconds in f.seconds.T]
            for f in forecasts
        ]
    )
    columns = [data.solvers.index(name) for name in solvers]
    return compute_squared_errors(*np.log10([medians_s, data.seconds[:, columns], data.cutoffs[:, columns]]))
