"""Cross-validation of the model's forecasts and the portfolio's plans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from predictor.model.distribution import Distribution
from predictor.planning.plan import Objective
from predictor.planning.planner import Planner, SolveState
from predictor.planning.simulation import forecast_plan, replay_solve, simulate_solve
from predictor.planning.strategy import Strategy
from predictor.workers.warmup import create_process_pool
from problems.kernels import FloatMatrix, Floats, Int64s
from solvers.processes import count_usable_cores
from training.data.dataset import MIN_INSTANCES, Dataset
from training.evaluation.baseline import predict_baseline
from training.evaluation.censored_error import FLOOR_S
from training.fitting.fit import fit_model
from training.fitting.imputation import impute_runtimes
from training.fitting.portfolio import build_strategy

FOLD_COUNT = 5


@dataclass(frozen=True)
class Trial:
    """One held-out instance. Quantiles are in log10 seconds, before any calibration."""

    fold: int
    solver_quantiles: FloatMatrix  # [solver, p10 or p50 or p90]
    solver_means: Floats  # the expected log runtimes, up to the longest cutoff
    baseline: Floats  # the thesis's forecast for each solver
    novelty: float
    yes_probability: float
    plan_quantiles: Floats
    plan_s: float  # the plan's replayed runtime
    total_s: float  # with the presolvers and features
    chosen_s: float  # the chosen solver's runtime alone
    single_best_s: float  # the runtime of the single best solver on the training folds


def split_by_group(groups: Sequence[str], seed: int) -> Int64s:
    """Each instance's fold. No group is split between folds."""
    folds = np.zeros(len(groups), np.int64)
    splitter = GroupKFold(min(FOLD_COUNT, len(set(groups))), shuffle=True, random_state=seed)
    for fold, (_, test_rows) in enumerate(splitter.split(folds, groups=groups)):
        folds[test_rows] = fold
    return folds


def split_by_family(data: Dataset, seed: int) -> Int64s | None:
    """None if there is one family, or a training split would have fewer than `MIN_INSTANCES` instances."""
    if np.unique(data.families).size < 2:
        return None
    folds = split_by_group(data.families.tolist(), seed)
    return folds if len(data) - np.bincount(folds).max() >= MIN_INSTANCES else None


def impute_seconds(data: Dataset, seed: int) -> FloatMatrix:
    """The runtimes to replay plans on: imputed for a censored run, infinite for a missing one."""
    sampled = impute_runtimes(data, seed).sampled
    return np.where(data.solved, data.seconds, np.where(np.isfinite(data.seconds), 10**sampled, np.inf))


def cross_validate(
    data: Dataset, seconds: FloatMatrix, folds: Int64s, objective: Objective, seed: int, learner: str | None
) -> list[Trial]:
    fold_ids = np.unique(folds).tolist()
    with create_process_pool(min(count_usable_cores(), len(fold_ids))) as pool:
        tasks = [pool.submit(_evaluate_fold, data, seconds, folds, fold, objective, seed, learner) for fold in fold_ids]
        trials = {row: trial for task in tasks for row, trial in task.result().items()}
    return [trials[row] for row in range(len(data))]


def _evaluate_fold(
    data: Dataset, seconds: FloatMatrix, folds: Int64s, fold: int, objective: Objective, seed: int, learner: str | None
) -> dict[int, Trial]:
    train_data, test_rows = data.select_rows(folds != fold), np.flatnonzero(folds == fold)
    fitted = fit_model(train_data, seed, learner)
    strategy = build_strategy(train_data, fitted, objective, seed)
    baselines = predict_baseline(train_data, fitted.targets, data.select_rows(test_rows))
    single_best = objective.compute_cost(seconds[folds != fold]).sum(axis=0).argmin()
    return {
        row: _evaluate_instance(strategy, data, row, seconds[row], objective, fold, baseline, int(single_best))
        for row, baseline in zip(test_rows.tolist(), baselines, strict=True)
    }


def simulate_recorded_solve(
    strategy: Strategy, data: Dataset, row: int, objective: Objective
) -> tuple[Planner, SolveState]:
    """The served policy, on the recorded features of an instance and their recorded costs."""
    solvers = data.get_runnable(row) or data.get_solvers(row)
    planner = Planner(strategy, objective, lambda: solvers, data.prior)
    state = SolveState(list(data.groups))
    simulate_solve(planner, state, data.get_group_results(row).get)
    return planner, state


def _evaluate_instance(
    strategy: Strategy,
    data: Dataset,
    row: int,
    seconds: Floats,
    objective: Objective,
    fold: int,
    baseline: Floats,
    single_best: int,
) -> Trial:
    planner, state = simulate_recorded_solve(strategy, data, row, objective)
    plan, scenarios = forecast_plan(planner, state, data.get_features(row))
    plan_s = plan.replay(data.solvers, seconds[None])
    solver_s, features_s = replay_solve(state, data.solvers, seconds[None], plan_s)
    forecast_s = plan.replay(scenarios.solvers, scenarios.seconds)
    return Trial(
        fold=fold,
        solver_quantiles=np.log10(
            [Distribution.from_samples(column, scenarios.weights).compute_quantiles() for column in scenarios.seconds.T]
        ),
        solver_means=scenarios.weights @ np.log10(scenarios.seconds.clip(FLOOR_S, data.longest_cutoff_s)),
        baseline=baseline,
        novelty=scenarios.novelty,
        yes_probability=scenarios.yes_probability,
        plan_quantiles=np.log10(Distribution.from_samples(forecast_s, scenarios.weights).compute_quantiles()),
        plan_s=float(plan_s[0]),
        total_s=float(solver_s[0] + features_s[0]),
        chosen_s=float(seconds[data.solvers.index(plan.chosen_solver)]),
        single_best_s=float(seconds[single_best]),
    )
