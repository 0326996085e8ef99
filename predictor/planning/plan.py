"""The plan for one instance: which solvers get time slices, and what those take if no solver answers early."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predictor.model.runtime_model import Scenarios
from predictor.planning.schedule import CHECKPOINTS_S, SchedulingProblem, schedule_slices
from predictor.progress.tree_size import TreeEstimate
from problems.kernels import FloatMatrix, Floats, Int64s

INFINITE_RUNTIME_S = 1e12
"""A finite substitute for an infinite runtime, greater than every horizon."""

_MODEL_ERROR_PROBABILITY = (0.1, 0.5)  # that no scenario holds, at a novelty of 0 and of 1


@dataclass(frozen=True)
class Step:
    """Start or resume a solver, until its total CPU time reaches `limit_s`."""

    solver: str
    limit_s: float = math.inf


class SolverPrior(NamedTuple):
    """What is known of a kind's solvers without any training."""

    final_solvers: Collection[str]  # those that are complete and suit long runs, so may be the default
    time_shares: Mapping[str, float]  # relative CPU time where the model has no evidence; 0 for a missing solver


@dataclass(frozen=True)
class Objective:
    """Penalized runtime (PAR) on `threads` cores: a runtime over `timeout_s` costs `penalty` times `timeout_s`."""

    timeout_s: float
    penalty: float = 2
    threads: int = 1

    def compute_cost(self, seconds: FloatMatrix) -> FloatMatrix:
        return np.where(seconds <= self.timeout_s, seconds, self.penalty * self.timeout_s)

    def subtract_elapsed(self, elapsed_s: float) -> "Objective":
        """The objective for the time remaining after `elapsed_s`. The total cost of a timeout is unchanged."""
        remaining_s = max(self.timeout_s - elapsed_s, 1e-6)
        return Objective(remaining_s, max(1, (self.penalty * self.timeout_s - elapsed_s) / remaining_s), self.threads)


@dataclass
class SolverStates:
    """The solvers' history in a solve, by name."""

    used_s: dict[str, float] = field(default_factory=dict)  # the limit of the latest slice
    running: set[str] = field(default_factory=set)
    stopped: set[str] = field(default_factory=set)  # failed, or evicted to free memory
    tree_estimates: dict[str, TreeEstimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    solvers: list[str]  # the default first, then those that take its role if it fails
    objective: Objective
    time_shares: Mapping[str, float] = field(default_factory=dict)
    scenarios: Scenarios | None = None  # None if it needs no forecast
    modeled_solvers: Collection[str] = ()  # those whose scenarios count as evidence
    presolved_s: Mapping[str, float] = field(default_factory=dict)  # CPU time that solvers had before the plan

    def choose_step(self, states: SolverStates) -> Step | None:
        """The next slice, or None if no idle solver should get one."""
        active = [name for name in self.solvers if name not in states.stopped]
        if len(active) <= 1:
            return Step(active[0]) if active and not states.running else None
        # The nominal limits stand for the time, so that a solve takes exactly the slices that its forecast assumes.
        elapsed_s = (sum(states.used_s.values()) - sum(self.presolved_s.values())) / self.objective.threads
        remaining_s = max(self.objective.timeout_s - elapsed_s, CHECKPOINTS_S[1])
        slices = self._schedule(states, remaining_s, max_count=1)
        return Step(self.solvers[int(slices[0, 0])], float(slices[0, 3])) if len(slices) else None

    @cached_property
    def slices(self) -> FloatMatrix:
        """As `schedule_slices` gives them up to the timeout, followed by an unlimited slice of the default solver."""
        states = SolverStates(dict(self.presolved_s))
        slices = self._schedule(states, self.objective.timeout_s, max_count=10_000 * (len(self.solvers) > 1))
        default_rows = slices[slices[:, 0] == 0]
        used_s = default_rows[-1, 3] if len(default_rows) else self.presolved_s.get(self.solvers[0], 0)
        ends_s = slices[:, 1] + slices[:, 3] - slices[:, 2]
        start_s = ends_s.max(initial=0, where=(slices[:, 0] == 0) | (self.objective.threads == 1))
        return np.vstack([slices, [0, start_s, used_s, math.inf]])

    @cached_property
    def steps(self) -> list[Step]:
        """The solvers in the order of their first slice, each with its CPU time at the timeout."""
        limits_s = {}
        for solver, start_s, used_s, limit_s in self.slices.tolist():
            limits_s[int(solver)] = min(limit_s, used_s + self.objective.timeout_s - start_s) if solver else math.inf
        return [Step(self.solvers[index], limit_s) for index, limit_s in limits_s.items()]

    @cached_property
    def chosen_solver(self) -> str:
        """The solver that is likeliest to give the answer."""
        if (scenarios := self.scenarios) is None:
            return self.solvers[0]
        finish_s = self._compute_finish_times(scenarios.solvers, scenarios.seconds)
        winners = np.where(np.isfinite(finish_s.min(axis=1)), self.slices[finish_s.argmin(axis=1), 0], 0)
        return self.solvers[int(np.bincount(winners.astype(int), scenarios.weights).argmax())]

    def replay(self, solvers: list[str], seconds: FloatMatrix) -> Floats:
        """The plan's runtime for each row of `seconds[row, solver]`. A solver outside `solvers` never answers."""
        runtimes_s: Floats = self._compute_finish_times(solvers, seconds).min(axis=1, initial=INFINITE_RUNTIME_S)
        return runtimes_s

    def _compute_finish_times(self, solvers: list[str], seconds: FloatMatrix) -> FloatMatrix:
        """[row, slice]: the time at which the slice's solver has answered, or infinity if it needs a later slice."""
        indices, starts_s, used_s, limits_s = self.slices.T
        needed_s = _select_columns(seconds, solvers, self.solvers)[:, indices.astype(int)]
        return np.where(needed_s <= limits_s, starts_s + np.maximum(needed_s - used_s, 1e-6), np.inf)

    @cached_property
    def _evidence(self) -> tuple[FloatMatrix, Floats]:
        """The `seconds` and `weights` of the scheduling problem."""
        if (scenarios := self.scenarios) is None:
            return np.empty((len(self.solvers), 0)), np.empty(0)
        seconds, weights = scenarios.get_evidence()
        names = [name if name in self.modeled_solvers else "" for name in self.solvers]
        confidence = 1 - np.interp(scenarios.novelty, (0, 1), _MODEL_ERROR_PROBABILITY)
        return np.ascontiguousarray(_select_columns(seconds, scenarios.solvers, names).T), confidence * weights

    def _schedule(self, states: SolverStates, timeout_s: float, max_count: int) -> FloatMatrix:
        trees = [states.tree_estimates.get(name) for name in self.solvers]
        problem = SchedulingProblem(
            *self._evidence,
            time_shares=np.array([self.time_shares.get(name, 0) for name in self.solvers], float),
            is_active=np.array([name not in states.stopped for name in self.solvers]),
            used_s=np.array([states.used_s.get(name, 0) for name in self.solvers], float),
            busy_until_s=np.array([math.inf if name in states.running else 0 for name in self.solvers], float),
            tree_remaining_s=np.array([tree.conservative_remaining_s if tree else math.inf for tree in trees], float),
            tree_half_widths=np.array([tree.half_width if tree else 1 for tree in trees], float),
        )
        return schedule_slices(problem, self.objective.threads, float(min(timeout_s, CHECKPOINTS_S[-10])), max_count)


def _select_columns(seconds: FloatMatrix, columns: list[str], names: Sequence[str]) -> FloatMatrix:
    """The column of each of `names`, or an infinite one."""
    padded = np.column_stack([seconds, np.full(len(seconds), np.inf)])
    return padded[:, [columns.index(name) if name in columns else -1 for name in names]]


def replay_steps(steps: Sequence[Step], solvers: list[str], seconds: FloatMatrix) -> tuple[Floats, Int64s]:
    """For steps of distinct solvers and each row of `seconds`: the total runtime, and the index of the solving step."""
    limits_s = np.array([step.limit_s for step in steps])
    step_seconds = _select_columns(seconds, solvers, [step.solver for step in steps])
    solving_steps = ((step_seconds <= limits_s) | np.isinf(limits_s)).argmax(axis=1)
    starts_s = np.cumsum([0, *limits_s[:-1]])
    return starts_s[solving_steps] + step_seconds[np.arange(len(step_seconds)), solving_steps], solving_steps
