"""A kind's model, scaled to this machine's speed and calibrated."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from features.tiny import TINY
from predictor.job import Job
from predictor.kinds.kind import AnyKind
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.model.artifact import Artifact
from predictor.model.distribution import Distribution
from predictor.model.runtime_model import Scenarios
from predictor.options import SolveOptions
from predictor.planning.plan import INFINITE_RUNTIME_S, Objective, Plan, SolverPrior
from predictor.planning.planner import Planner
from problems.errors import ErrorCode, InputError
from problems.kernels import Floats

_MIN_TINY_INSTANCES = 20
_MAX_TINY_RUN_S = 0.05  # a longer run of an incomplete solver is treated as nonterminating

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Forecaster:
    artifact: Artifact
    slowdown: float  # the ratio of runtimes on this machine to those on the model's reference machine
    unused_groups: frozenset[str] = frozenset()

    def check_solver(self, name: str | None) -> None:
        if name and name not in self.artifact.manifest.solvers:
            raise InputError(
                f"the model has no runs of {name}, so it cannot forecast it",
                code=ErrorCode.NO_FORECAST,
                option="solver",
            )

    def create_planner(self, job: Job, options: SolveOptions) -> Planner:
        return Planner(
            strategy=self.artifact.strategy,
            objective=Objective(options.timeout_s, threads=options.threads),
            list_applicable_solvers=job.get_applicable_solvers,
            prior=SolverPrior(job.kind.final_solvers, job.kind.time_shares),
            installed_solvers=[solver.name for solver in job.kind.solvers],
            slowdown=self.slowdown,
            requested_solver=options.solver,
        )

    def get_tiny_runtimes(self, solvers: list[str], truth: bool | None) -> dict[str, Distribution]:
        """Each solver's runtimes on the tiny training instances with the answer `truth`. Empty if too few exist."""
        runtimes = self._tiny_runtimes[truth]
        return {name: runtimes[name] for name in solvers if runtimes}

    @cached_property
    def _tiny_runtimes(self) -> dict[bool | None, dict[str, Distribution]]:
        model, kind = self.artifact.strategy.model, KINDS[self.artifact.manifest.kind]
        incomplete = np.isin(model.solvers, [solver.name for solver in kind.solvers if not solver.is_complete])

        def build_distributions(truth: bool | None) -> dict[str, Distribution]:
            seconds = self.slowdown * model.select_runtimes(TINY, truth)
            if len(seconds) < _MIN_TINY_INSTANCES:
                return {}
            seconds[(seconds > self.slowdown * _MAX_TINY_RUN_S) & incomplete] = INFINITE_RUNTIME_S
            weights = np.full(len(seconds), 1 / len(seconds))
            return {
                name: Distribution.from_samples(seconds[:, index], weights) for index, name in enumerate(model.solvers)
            }

        return {truth: build_distributions(truth) for truth in (True, False, None)}

    def forecast_plan_seconds(self, plan: Plan, scenarios: Scenarios, solver: str | None = None) -> Floats:
        """The calibrated runtime of `plan` in each scenario. `solver` is the requested solver, if any."""
        return self.calibrate_runtimes(scenarios, plan.replay(scenarios.solvers, scenarios.seconds), solver)

    def forecast_remaining_plan(self, plan: Plan, elapsed_s: float) -> Distribution | None:
        """The runtime of a solve that adopts `plan` after `elapsed_s`. None if `plan` has no scenarios."""
        if (scenarios := plan.scenarios) is None:
            return None
        return Distribution.from_samples(self.forecast_plan_seconds(plan, scenarios), scenarios.weights, elapsed_s)

    def calibrate_runtimes(self, scenarios: Scenarios, seconds: Floats, solver: str | None = None) -> Floats:
        """Scale the spread of `seconds`, the runtimes of `solver` or else of a plan, to that of held-out instances."""
        scale = self.artifact.manifest.calibration.get_scale(solver, scenarios.novelty)
        return scale.apply(seconds, scenarios.weights)

    @property
    def horizon_s(self) -> float:
        """A faster machine does more work in the same time, so its horizon is shorter."""
        return float(f"{self.artifact.manifest.horizon_s * self.slowdown:.2g}")


def load_forecaster(kind: AnyKind, models_dir: Path | None, workload_s: float, version: str | None) -> Forecaster:
    loaded = artifact.load_compatible_artifact(kind, artifact.find_artifact(kind.name, models_dir, version))
    manifest = loaded.manifest
    for solver in kind.solvers:
        if solver.name in manifest.solvers and manifest.solvers[solver.name].version != solver.version:
            log.warning("The %s model was trained on another version of %s.", kind.name, solver.name)
    # Other groups run even if the model lacks them: probes find answers, and the run log needs their features.
    inputs = set(manifest.feature_names) - loaded.strategy.model.stale_features
    unused = (group.name for group in kind.feature_groups if group.is_optional and group.feature_names[0] not in inputs)
    return Forecaster(loaded, workload_s / manifest.workload_s, frozenset(unused))
