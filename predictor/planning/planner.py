"""The policy of a solve: a function from its state to the next action.

`/solve` executes the actions. `/predict`, cross-validation and `harden` simulate them (`simulation.py`).
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from features.tiny import TINY
from predictor.model.runtime_model import SETTLED, Scenarios
from predictor.planning.plan import Objective, Plan, SolverPrior, SolverStates, Step
from predictor.planning.strategy import Strategy
from solvers.runner import Outcome, Run


class MeasureGroup(NamedTuple):
    name: str


class AwaitSolvers:
    """Wait until a running solver ends or reaches the limit of its slice."""


Action = MeasureGroup | Plan | Step | AwaitSolvers
"""Compute a feature group, adopt a plan, give a solver a time slice, or wait."""


@dataclass(frozen=True)
class GroupResult:
    group: str
    outcome: Outcome | None  # None if the group neither solved the instance nor failed
    cpu_s: float
    features: Mapping[str, float]

    @property
    def has_failed(self) -> bool:
        return self.outcome not in (None, Outcome.SOLVED)

    @property
    def source(self) -> str:
        """The group's name in a reply, if its probe finds an answer."""
        return f"probe:{self.group}"


@dataclass
class SolveState:
    """The history of a solve. The caller updates it after each action, and the planner only reads it."""

    pending_groups: list[str]
    read_s: float = 0
    features: dict[str, float] = field(default_factory=dict)
    features_s: float = 0
    features_failed: bool = False
    last_group: GroupResult | None = None
    presolvers: list[Step] = field(default_factory=list)
    plan: Plan | None = None
    solvers: SolverStates = field(default_factory=SolverStates)
    runs: dict[str, Run] = field(default_factory=dict)  # each solver's, as of the end of its latest slice

    def add_group(self, name: str, result: GroupResult | None) -> None:
        """`result` is None for a group that is too costly for the instance."""
        self.pending_groups.remove(name)
        if result:
            self.last_group = result
            self.features |= result.features
            self.features_s += result.cpu_s
            self.features_failed |= result.has_failed

    def start_step(self, step: Step) -> None:
        self.solvers.used_s[step.solver] = step.limit_s
        self.solvers.running.add(step.solver)
        self.runs.pop(step.solver, None)
        if not self.plan:
            self.presolvers.append(step)

    def add_runs(self, runs: Mapping[str, Run]) -> None:
        self.runs |= runs
        self.solvers.running -= runs.keys()
        failed = {name for name, run in runs.items() if run.outcome is not Outcome.TIMEOUT}
        self.solvers.stopped |= failed | {name for name, run in runs.items() if run.was_evicted}
        # A failed solver's memory is free again, so the evicted ones may start anew.
        for name in [name for name, run in self.runs.items() if run.was_evicted and failed]:
            self.solvers.stopped.remove(name)
            del self.solvers.used_s[name], self.runs[name]

    @property
    def settled_by(self) -> str | None:
        """The probe that has solved the instance."""
        return self.last_group.source if self.last_group and self.last_group.outcome is Outcome.SOLVED else None

    @property
    def is_solved(self) -> bool:
        return self.settled_by is not None or any(run.outcome is Outcome.SOLVED for run in self.runs.values())

    @property
    def preparation_s(self) -> float:
        """CPU seconds spent before the plan."""
        return self.read_s + self.features_s + sum(step.limit_s for step in self.presolvers)


@dataclass(frozen=True)
class Planner:
    """The policy for one instance and request."""

    strategy: Strategy
    objective: Objective
    list_applicable_solvers: Callable[[], Collection[str]]  # lazy: on a tiny instance it costs more than the solve
    prior: SolverPrior
    installed_solvers: Collection[str] = ()
    slowdown: float = 1  # the ratio of runtimes on this machine to the model's
    requested_solver: str | None = None

    def choose_next_action(self, state: SolveState) -> Action | None:
        """None if the instance is solved, or all solvers have been tried."""
        if state.is_solved:
            return None
        if state.plan:
            return state.plan.choose_step(state.solvers) or (AwaitSolvers() if state.solvers.running else None)
        if state.solvers.running:
            return AwaitSolvers()
        if self.requested_solver:  # without features, whose probes would warm-start it
            return Plan([self.requested_solver], self.objective)
        if state.pending_groups[:1] == [TINY]:
            return MeasureGroup(TINY)
        if len(state.presolvers) < len(self._presolvers):
            return self._presolvers[len(state.presolvers)]
        if state.pending_groups:
            return self._choose_early_plan(state) or MeasureGroup(state.pending_groups[0])
        return self.choose_plan(state, self.forecast(state.features | {SETTLED: 0}))

    def forecast(self, inputs: Mapping[str, float]) -> Scenarios:
        return self.strategy.model.forecast(inputs, self.forecast_solvers, self.slowdown)

    def choose_plan(self, state: SolveState, scenarios: Scenarios) -> Plan:
        objective, applicable = self.objective.subtract_elapsed(state.preparation_s), self.list_applicable_solvers()
        plan = self.strategy.portfolio.choose_plan(
            scenarios if self.known_solvers else None, applicable, self.prior, objective
        )
        modeled_solvers = () if state.features_failed else plan.modeled_solvers
        return replace(plan, modeled_solvers=modeled_solvers, presolved_s=dict(state.solvers.used_s))

    @cached_property
    def known_solvers(self) -> list[str]:
        """The applicable solvers that the model has runs of."""
        applicable = self.list_applicable_solvers()
        return [name for name in self.strategy.model.solvers if name in applicable]

    @cached_property
    def forecast_solvers(self) -> list[str]:
        """The known solvers, and those that the model has runs of but that are not installed."""
        known = self.strategy.model.solvers
        return [name for name in known if name in self.known_solvers or name not in self.installed_solvers]

    @cached_property
    def _presolvers(self) -> list[Step]:
        portfolio = self.strategy.portfolio
        return portfolio.select_presolvers(self.known_solvers, self.objective.timeout_s) if portfolio.presolvers else []

    def _choose_early_plan(self, state: SolveState) -> Plan | None:
        """Directly after the last cheap group: a plan, if the other groups' expected cost exceeds their benefit."""
        last_cheap_group = self.strategy.portfolio.last_cheap_group
        if not state.last_group or state.last_group.group != last_cheap_group or state.features_failed:
            return None
        objective, applicable = self.objective.subtract_elapsed(state.preparation_s), self.list_applicable_solvers()
        plan = self.strategy.choose_early_plan(state.features, applicable, self.prior, objective, self.slowdown)
        return replace(plan, presolved_s=dict(state.solvers.used_s)) if plan and self.known_solvers else None
