"""SATzilla's portfolio (Xu and others 2008): the solver subset, presolvers and backup solvers learned from runs."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predictor.model.forest import Forest
from predictor.model.runtime_model import RuntimeModel, Scenarios
from predictor.planning.plan import Objective, Plan, SolverPrior, Step
from problems.kernels import FloatMatrix, Floats, Int32s

_MAX_SCENARIOS = 100
# Skipping features risks a worse plan and forgoes their probes, so it must save at least this fraction of the time.
_MIN_SAVING = 0.15
# In log10: over this range of forecast advantages, a solver's time share rises to that of the default solver.
_ADVANTAGE_RANGE = (0.3, 1.3)
_PRESOLVE_FRACTION = 0.25  # of the timeout, which may be far shorter than the runs that chose the presolvers


class FeatureCutoffModel(NamedTuple):
    """Smart feature computation (thesis 2.4.2): whether to compute an instance's expensive features."""

    forest: Forest  # on the cheap features alone
    continuation_s: Floats  # for each training instance, the time of the expensive features and the resulting plan
    features_s: Floats  # the time of those features alone


@dataclass(frozen=True)
class Portfolio:
    solvers: list[str]  # the subset that plans choose from
    presolvers: list[Step]  # run before any feature is computed
    backups: list[str]  # best first: the order in which solvers without a time share become the default
    last_cheap_group: str | None = None  # None if all features are always computed
    stop_ratio: float = 0  # skip the other groups if the expected cost ratio of skipping to continuing is below this

    def select_presolvers(self, applicable: Collection[str], timeout_s: float) -> list[Step]:
        return [s for s in self.presolvers if s.solver in applicable and s.limit_s <= _PRESOLVE_FRACTION * timeout_s]

    def choose_plan(
        self, scenarios: Scenarios | None, applicable: Collection[str], prior: SolverPrior, objective: Objective
    ) -> Plan:
        """The solvers outside the subset get only their share under `prior`, or take over after failures."""

        def get_rank(name: str) -> tuple[bool, float, int]:
            return name not in prior.final_solvers, -prior.time_shares.get(name, 0), [*self.backups, name].index(name)

        ranking, time_shares = sorted(applicable, key=get_rank), dict(prior.time_shares)
        if scenarios and (default := ranking[0]) in scenarios.solvers:
            # Below one second, an advantage is mostly in startup, which says nothing about long runs.
            log_means = dict(
                zip(scenarios.solvers, scenarios.weights @ np.log10(scenarios.seconds.clip(1)), strict=True)
            )
            default_share = time_shares.setdefault(default, 1)
            for name in log_means.keys() & self.solvers & set(prior.final_solvers):
                fraction = np.interp(log_means[default] - log_means[name], _ADVANTAGE_RANGE, (0, 1))
                time_shares[name] = max(time_shares.get(name, 0), float(fraction) * default_share)
        return Plan(ranking, objective, time_shares, scenarios, self.solvers)


def build_cheap_scenarios(
    model: RuntimeModel, cutoff_model: FeatureCutoffModel, neighbors: Int32s, weights: Floats, slowdown: float = 1
) -> tuple[Scenarios, FloatMatrix] | None:
    """Scenarios from the `neighbors` unsolved by the cheap groups, and their `continuation_s` and `features_s`."""
    unsolved = np.flatnonzero(np.isfinite(cutoff_model.continuation_s[neighbors]))[:_MAX_SCENARIOS]
    if not unsolved.size:
        return None
    rows = neighbors[unsolved]
    seconds = slowdown * 10 ** model.examples.log_seconds[rows].astype(float)
    continuation_s = slowdown * np.array([cutoff_model.continuation_s[rows], cutoff_model.features_s[rows]])
    evidence = np.where(model.examples.is_finished[rows], seconds, np.inf)[None]
    weights = weights[unsolved] / weights[unsolved].sum()
    return Scenarios(model.solvers, seconds, weights, evidence=evidence), continuation_s


def compute_cost_ratio(scenarios: Scenarios, plan: Plan, continuation_s: FloatMatrix, objective: Objective) -> float:
    """The expected cost of the cheap-feature `plan` over that of computing all features; inf if it saves little."""
    total_s, features_s = np.minimum(continuation_s, objective.timeout_s) @ scenarios.weights
    plan_s = plan.replay(scenarios.solvers, scenarios.seconds)
    stop_cost, continue_cost = objective.compute_cost(np.array([plan_s, continuation_s[0]])) @ scenarios.weights
    return float(stop_cost / continue_cost) if features_s >= _MIN_SAVING * total_s else math.inf
