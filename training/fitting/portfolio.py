"""Building a portfolio from runs. Each choice is evaluated on out-of-sample forecasts."""

from dataclasses import dataclass, replace

import numpy as np

from features.tiny import TINY
from predictor.planning.plan import Objective, Plan, Step, replay_steps
from predictor.planning.portfolio import FeatureCutoffModel, Portfolio, build_cheap_scenarios, compute_cost_ratio
from predictor.planning.schedule import CHECKPOINTS_S
from predictor.planning.strategy import Strategy
from problems.kernels import FloatMatrix, Floats
from training.data.dataset import MIN_INSTANCES, Dataset
from training.fitting.fit import FitResult
from training.fitting.learners.trees import build_split_targets, convert_to_forest, fit_trees

# The best of many alternatives always looks slightly better, by selection bias.
_MAX_COST_RATIO = 0.99
_RARE_FRACTION = 0.1  # of the instances
_MAX_PRESOLVERS = 2
_MAX_PRESOLVE_FRACTION = 0.05  # of the timeout
_CHEAP_FRACTION = 0.35  # of the time that all features take
_STOP_RATIOS = (0.4, 0.55, 0.7, 0.8, 0.9, 1.0, 1.1)
_SHORTCUT_TREES = 60


@dataclass(frozen=True)
class _PortfolioContext:
    data: Dataset
    fitted: FitResult
    objective: Objective
    seconds: FloatMatrix  # [instance, solver], censored runs imputed

    def choose_plan(self, portfolio: Portfolio, row: int) -> Plan:
        scenarios = self.fitted.held_out_forecasts[row]
        return portfolio.choose_plan(scenarios, self.data.get_runnable(row), self.data.prior, self.objective)

    def replay_plan(self, plan: Plan, row: int) -> float:
        return float(plan.replay(self.data.solvers, self.seconds[row : row + 1])[0])

    def sum_costs(self, seconds: Floats) -> float:
        return float(self.objective.compute_cost(seconds).sum())


def build_strategy(data: Dataset, fitted: FitResult, objective: Objective, seed: int) -> Strategy:
    context = _PortfolioContext(data, fitted, objective, 10 ** fitted.model.examples.log_seconds.astype(float))
    installed = [name for name in data.solvers if name not in data.uninstalled_solvers]
    portfolio, solving_s = _select_solvers(context, Portfolio(installed, [], _rank_backups(context)))
    portfolio, shortcut, total_s = _fit_shortcut(context, portfolio, solving_s, seed)
    presolvers = _select_presolvers(context, installed, total_s)
    return Strategy(fitted.model, replace(portfolio, presolvers=presolvers), shortcut)


def _rank_backups(context: _PortfolioContext) -> list[str]:
    """The complete solvers, ranked on the featureless instances if there are `MIN_INSTANCES`, or else on all."""
    data = context.data
    failed = data.featureless if data.featureless.sum() >= MIN_INSTANCES else np.ones(len(data), bool)
    seconds = np.where(np.isfinite(data.seconds), context.seconds, np.inf)  # no credit where a solver was not run
    costs = dict(zip(data.solvers, context.objective.compute_cost(seconds[failed]).sum(axis=0), strict=True))
    return sorted(data.complete_solvers, key=lambda name: costs[name])


def _select_solvers(context: _PortfolioContext, portfolio: Portfolio) -> tuple[Portfolio, Floats]:
    """Backward elimination of solvers, least used first. Also returns the time of each instance's plan."""
    rows = [row for row in np.flatnonzero(~context.data.settled).tolist() if context.data.get_runnable(row)]
    plans, seconds = {row: context.choose_plan(portfolio, row) for row in rows}, np.zeros(len(context.data))
    seconds[rows] = [context.replay_plan(plan, row) for row, plan in plans.items()]

    def find_rows_using(solver: str) -> list[int]:
        return [row for row, plan in plans.items() if any(step.solver == solver for step in plan.steps)]

    droppable = portfolio.solvers if len(rows) >= MIN_INSTANCES else []
    for solver in sorted(droppable, key=lambda name: len(find_rows_using(name))):
        smaller = replace(portfolio, solvers=[name for name in portfolio.solvers if name != solver])
        changed = {row: context.choose_plan(smaller, row) for row in find_rows_using(solver)}
        changed_s = np.array([context.replay_plan(plan, row) for row, plan in changed.items()])
        gains = context.objective.compute_cost(seconds[list(changed)]) - context.objective.compute_cost(changed_s)
        # A solver with many runs is dropped only if that is significantly better. The forecasts of one with few runs
        # are mostly imputed, so it is dropped unless that is significantly worse.
        is_rare = np.isfinite(context.data.seconds[:, context.data.solvers.index(solver)]).mean() < _RARE_FRACTION
        if smaller.solvers and _is_significant(gains, -2 if is_rare else 1):
            portfolio, seconds[list(changed)] = smaller, changed_s
            plans.update(changed)
    return portfolio, seconds


def _is_significant(gains: Floats, standard_errors: float) -> bool:
    return bool(gains.sum() >= standard_errors * np.sqrt(np.square(gains).sum()))


def _fit_shortcut(
    context: _PortfolioContext, portfolio: Portfolio, solving_s: Floats, seed: int
) -> tuple[Portfolio, FeatureCutoffModel | None, Floats]:
    """Add a shortcut that skips the costly features, if it lowers the cost. Also returns each instance's total time."""
    data, groups = context.data, list(context.data.groups)
    feature_s = data.accumulate_feature_seconds()
    total_s, mean_s = feature_s[:, -1] + solving_s, np.cumsum(data.group_seconds.mean(axis=0))
    last = int(np.searchsorted(mean_s, _CHEAP_FRACTION * mean_s[-1], side="right")) - 1
    reached = np.array([data.settled_at[row] > last and bool(data.get_runnable(row)) for row in range(len(data))])
    if not 0 <= last < len(groups) - 1 or groups[last] == TINY or reached.sum() < MIN_INSTANCES:
        return portfolio, None, total_s
    remaining_s = np.where(reached, np.maximum(total_s - feature_s[:, last], 1e-4), np.nan)
    cheap = np.isin(data.feature_names, [name for group in groups[: last + 1] for name in data.groups[group]])
    scores = np.where(np.append(cheap, False), context.fitted.scores, np.float32(np.nan))
    targets = np.column_stack(
        [build_split_targets(np.log10(context.seconds)), np.log10(np.nan_to_num(remaining_s, nan=1e-4))]
    )
    forest, queries = convert_to_forest(fit_trees(scores, targets, _SHORTCUT_TREES, 3, seed), scores)
    shortcut = FeatureCutoffModel(forest, remaining_s, feature_s[:, -1] - feature_s[:, last])
    ratios, early_s = np.full(len(data), np.inf), feature_s[:, last].copy()
    for row in np.flatnonzero(reached).tolist():
        if early := build_cheap_scenarios(context.fitted.model, shortcut, queries[row].neighbors, queries[row].weights):
            plan = portfolio.choose_plan(early[0], data.get_runnable(row), data.prior, context.objective)
            ratios[row] = compute_cost_ratio(early[0], plan, early[1], context.objective)
            early_s[row] += context.replay_plan(plan, row)
    ratio = min(_STOP_RATIOS, key=lambda ratio: context.sum_costs(np.where(ratios < ratio, early_s, total_s)))
    adaptive_s = np.where(ratios < ratio, early_s, total_s)
    if context.sum_costs(adaptive_s) > _MAX_COST_RATIO * context.sum_costs(total_s):
        return portfolio, None, total_s
    return replace(portfolio, last_cheap_group=groups[last], stop_ratio=ratio), shortcut, adaptive_s


def _select_presolvers(context: _PortfolioContext, solvers: list[str], total_s: Floats) -> list[Step]:
    """Greedily add the short run that saves most, while the saving is significant. It avoids the feature cost."""
    seconds = np.column_stack([np.where(context.data.solved, context.data.seconds, np.inf), total_s])
    max_limit_s = _MAX_PRESOLVE_FRACTION * context.objective.timeout_s
    limits_s = [limit_s for limit_s in CHECKPOINTS_S[1:].tolist() if limit_s <= max_limit_s]

    def get_costs(steps: list[Step]) -> Floats:
        return context.objective.compute_cost(replay_steps([*steps, Step("")], [*context.data.solvers, ""], seconds)[0])

    chosen: list[Step] = []
    for _ in range(_MAX_PRESOLVERS):
        unused = [name for name in solvers if name not in [step.solver for step in chosen]]
        additions = [Step(name, limit_s) for name in unused for limit_s in limits_s]
        extended = [sorted([*chosen, addition], key=lambda step: step.limit_s) for addition in additions]
        best = min(extended, key=lambda steps: get_costs(steps).sum(), default=chosen)
        before, after = get_costs(chosen), get_costs(best)
        # 3 standard errors, to correct for multiple comparisons.
        if after.sum() < _MAX_COST_RATIO * before.sum() and _is_significant(before - after, 3):
            chosen = best
    return chosen
