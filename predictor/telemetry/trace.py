"""A request's trace: the data for the metrics, the queue, the run log and the progress events."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from predictor.job import Job
from predictor.model.distribution import Distribution
from predictor.planning.plan import Plan
from predictor.planning.planner import GroupResult
from predictor.prediction import serialize_step
from predictor.progress.remaining_time import RemainingTimeEstimator, TimeEstimate
from predictor.progress.tree_size import TreeEstimate, TreeHistory
from predictor.schemas import Attempt, PredictionEvent, create_attempt, create_null_quantiles
from solvers.runner import Outcome, Run
from solvers.solver import AnswerT, InstanceT, Solver

Stage = Literal["upload", "queue", "read", "features", "solve"]


@dataclass
class Measurements:
    complete: bool = False  # False if the solve skipped some feature groups
    features: dict[str, float] = field(default_factory=dict)
    group_seconds: dict[str, float] = field(default_factory=dict)
    settled_by: str | None = None


@dataclass
class TracedRun:
    """A run in progress is recorded as a timeout at its current `cpu_s`, which is correct if its worker is killed."""

    solver: str
    version: str
    cutoff_s: float
    head_start_s: float  # the time of the probes that it resumed, which a standalone run would include
    outcome: Outcome = Outcome.TIMEOUT
    cpu_s: float = 0


@dataclass
class Trace:
    """Timestamps are from `time.monotonic`, which all processes share."""

    request_id: str = ""
    kind: str | None = None
    stages: list[tuple[Stage, float]] = field(default_factory=list)  # each with its start time
    deadline: float = math.inf
    forecast_s: tuple[float, ...] = ()  # p10, p50 and p90 of a solve, even past the horizon
    horizon_s: float = math.inf
    is_unfamiliar: bool = False
    is_variant: bool = False
    measurements: Measurements = field(default_factory=Measurements)
    runs: list[TracedRun] = field(default_factory=list)
    running_solvers: list[str] = field(default_factory=list)  # the others are suspended, or have ended
    truth: bool | None = None
    is_streamed: bool = False  # whether its events are streamed; if not, the next two fields stay None
    prediction_event: PredictionEvent | None = None
    estimate: TimeEstimate | None = None

    def enter_stage(self, stage: Stage) -> None:
        self.stages.append((stage, time.monotonic()))

    @property
    def start_time(self) -> float:
        """The time at which the request got a worker, from which its forecast is measured."""
        return next((start for stage, start in self.stages if stage == "read"), math.inf)

    def list_attempts(self, probes: list[Attempt], running_outcome: Outcome = Outcome.TIMEOUT) -> list[Attempt]:
        """`probes` and then the runs, each with the CPU time of all its slices. The one that solved comes last."""
        running = {run.solver: run for run in self.runs if run.solver in self.running_solvers}
        runs = [
            create_attempt(run.solver, running_outcome if running.get(run.solver) is run else run.outcome, run.cpu_s)
            for run in self.runs
        ]
        return sorted([*probes, *runs], key=lambda attempt: attempt["outcome"] is Outcome.SOLVED)

    def sum_stage_seconds(self) -> dict[Stage, float]:
        """The total time in each stage so far. A stage may have been entered more than once."""
        seconds: dict[Stage, float] = {}
        for (stage, start), (_, end) in pairwise([*self.stages, ("solve", time.monotonic())]):
            seconds[stage] = seconds.get(stage, 0) + end - start
        return seconds

    def estimate_remaining_s(self) -> float:
        """The time until the next of the forecast's p50 and p90. If there is none, the elapsed time."""
        now = time.monotonic()
        elapsed_s = max(0, now - self.start_time)
        end_s = next((seconds for seconds in self.forecast_s[1:] if seconds > elapsed_s), 2 * elapsed_s)
        return min(end_s - elapsed_s, self.deadline - now)


@dataclass
class Tracer:
    """Updates a worker's trace, and sends it to the server at each step, since the worker may be killed."""

    trace: Trace = field(default_factory=Trace)
    send: Callable[[Trace], None] = lambda trace: None
    _estimator: RemainingTimeEstimator | None = None  # of a streamed solve, once it has a plan
    _runs: dict[str, TracedRun] = field(default_factory=dict)  # each solver's latest
    _tree_histories: dict[str, TreeHistory] = field(default_factory=dict)

    def enter_stage(self, stage: Stage) -> None:
        self.trace.enter_stage(stage)
        self.send(self.trace)

    def measure_group(self, job: Job, name: str) -> GroupResult | None:
        if not self.trace.stages or self.trace.stages[-1][0] != "features":
            self.enter_stage("features")
        measurements = self.trace.measurements
        measurements.features = job.features
        if result := job.measure_group(name):
            measurements.group_seconds[name] = result.cpu_s
            if result.outcome is Outcome.SOLVED and not measurements.settled_by:
                measurements.settled_by, self.trace.truth = name, job.truth
        measurements.complete = not job.pending_groups
        return result

    def record_plan(self, plan: Plan, runtime: Distribution | None = None) -> None:
        """The plan is sent to the server when the first run starts."""
        trace = self.trace
        if trace.is_streamed:
            self._estimator = RemainingTimeEstimator(runtime, trace.horizon_s)
            trace.prediction_event = PredictionEvent(
                chosen_solver=plan.chosen_solver,
                runtime=runtime.report_quantiles(trace.horizon_s) if runtime else create_null_quantiles(),
                plan=[*map(serialize_step, plan.steps)],
                horizon_s=trace.horizon_s,
            )

    def start_run(self, solver: Solver[InstanceT, AnswerT], deadline: float) -> TreeHistory:
        """Returns the history that the solver's tree progress is to be added to."""
        head_start_s = sum(self.trace.measurements.group_seconds.get(group, 0) for group in solver.resumed_groups)
        self._runs[solver.name] = TracedRun(solver.name, solver.version, deadline - time.monotonic(), head_start_s)
        self._tree_histories[solver.name] = TreeHistory()
        self.trace.runs.append(self._runs[solver.name])
        if not self.trace.stages or self.trace.stages[-1][0] != "solve":
            self.trace.enter_stage("solve")
        return self._tree_histories[solver.name]

    def start_slice(self, solver: str) -> None:
        self.trace.running_solvers.append(solver)
        self.record_progress({})

    def end_slices(self, job: Job, runs: Mapping[str, Run]) -> None:
        for solver, run in runs.items():
            self._runs[solver].outcome, self._runs[solver].cpu_s = run.outcome, run.cpu_s
        self.trace.running_solvers = [solver for solver in self.trace.running_solvers if solver not in runs]
        self.trace.truth = job.truth

    def estimate_trees(self) -> dict[str, TreeEstimate]:
        histories = self._tree_histories.items()
        return {solver: estimate for solver, history in histories if (estimate := history.estimate_size())}

    def record_progress(self, cpu_s: Mapping[str, float]) -> None:
        for solver, seconds in cpu_s.items():
            self._runs[solver].cpu_s = seconds
        if self._estimator:
            now = time.monotonic()
            self.trace.estimate = self._estimator.estimate(now - self.trace.start_time, self._estimate_main_tree(now))
        self.send(self.trace)

    def _estimate_main_tree(self, now: float) -> TreeEstimate | None:
        """Of the live solver with the most CPU time, in wall time: other solvers and CPU contention slow it down."""
        live_runs = (run for run in self._runs.values() if run.outcome is Outcome.TIMEOUT and run.cpu_s)
        run = max(live_runs, key=lambda run: run.cpu_s, default=None)
        if run is None or (tree := self._tree_histories[run.solver].estimate_size()) is None:
            return None
        slowdown = max(1, (now - self.trace.stages[-1][1]) / run.cpu_s)
        return tree._replace(age_s=slowdown * tree.age_s, remaining_s=slowdown * tree.remaining_s)
