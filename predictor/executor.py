"""Executing the actions of a solve, and keeping the best checked answer."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from predictor.job import Job
from predictor.kinds.declaration import PROVEN_STATUSES
from predictor.model.distribution import Distribution
from predictor.planning.plan import Plan, Step
from predictor.planning.planner import GroupResult, SolveState
from predictor.schemas import Result, SolverSelection, create_attempt, create_empty_result
from predictor.telemetry.trace import Tracer
from solvers.runner import Outcome, Run, SolverProcess
from solvers.supervisor import Supervisor


@dataclass(frozen=True)
class InterimResult:
    """A solve's current result, which becomes the response if its worker is killed."""

    result: Result
    summary: dict[str, Any] | None  # of its solution


ResultCallback = Callable[[InterimResult], None]


class Executor:
    def __init__(self, job: Job, deadline: float, memory_bytes: int, report: ResultCallback, tracer: Tracer) -> None:
        self._job, self._deadline, self._memory_bytes = job, deadline, memory_bytes
        self._report, self._tracer = report, tracer
        self._planned_s: dict[str, float] = {}  # the solver with the least is evicted first
        self._supervisor = Supervisor(
            memory_bytes, deadline, tracer.record_progress, lambda name: self._planned_s.get(name, 0)
        )
        self._described_answer: Any = None
        self._summary: dict[str, Any] | None = None
        self._result = create_empty_result(job.kind.name)
        self._result["warnings"] = job.warnings
        self._report_result()

    @property
    def is_past_deadline(self) -> bool:
        return time.monotonic() >= self._deadline

    def measure_group(self, name: str) -> GroupResult | None:
        if result := self._tracer.measure_group(self._job, name):
            if result.outcome:
                self._result["attempts"].append(create_attempt(result.source, result.outcome, result.cpu_s))
            self._update_solution(result.source)
        return result

    def report_plan(self, plan: Plan, runtime: Distribution | None) -> None:
        trace, self._planned_s = self._tracer.trace, {step.solver: step.limit_s for step in plan.steps}
        if self._job.kind.get_unfamiliar_reason(self._job.instance):
            trace.is_unfamiliar, runtime = True, None  # so that no progress bar or drift metric relies on it
        if runtime and plan.scenarios:
            quantiles = runtime.report_quantiles(trace.horizon_s)
            self._result["prediction"] = SolverSelection(chosen_solver=plan.chosen_solver, runtime=quantiles)
            trace.forecast_s, trace.is_unfamiliar = (
                tuple(runtime.compute_quantiles().tolist()),
                plan.scenarios.is_unfamiliar,
            )
        self._tracer.record_plan(plan, runtime)

    def start_step(self, step: Step) -> None:
        """Each answer that the solver reports is checked against the instance."""
        job, name = self._job, step.solver
        if name in self._supervisor.processes:
            self._supervisor.resume(name, step.limit_s)
        else:
            self._report_result()
            solver = job.get_applicable_solvers()[name]
            history = self._tracer.start_run(solver, self._deadline)
            process = SolverProcess(
                solver, job.instance, self._memory_bytes, partial(self._check_answer, name), history.add
            )
            self._supervisor.start(name, process, step.limit_s)
        self._tracer.start_slice(name)

    def await_solvers(self) -> dict[str, Run]:
        runs = self._supervisor.wait()
        self._tracer.end_slices(self._job, runs)
        return runs

    def close(self) -> None:
        self._tracer.end_slices(self._job, self._supervisor.stop_all())

    def build_result(self, state: SolveState) -> Result:
        """A solve that ends unsolved before its deadline has exhausted its solvers."""
        if self._result["status"] not in PROVEN_STATUSES and not self.is_past_deadline:
            outcomes = {run.outcome for run in state.runs.values()}
            self._result["status"] = "memory_limit" if Outcome.MEMORY_LIMIT in outcomes else "failed"
        self._result["attempts"] = self._tracer.trace.list_attempts(self._result["attempts"])
        return self._result

    def _check_answer(self, solver: str, answer: Any) -> bool:
        solved = self._job.accept_answer(answer)
        self._update_solution(solver)
        return solved

    def _update_solution(self, source: str) -> None:
        best = self._job.best
        if best is not self._described_answer:
            self._described_answer = best
            kind = self._job.kind
            description = kind.describe(self._job.instance, best)
            self._summary = {key: description[key] for key in kind.summary_keys if key in description} or None
            # Encoded here, since a solution can be large and the server's event loop must not block.
            solution = msgspec.json.encode(description)
            self._result["solution"], self._result["solver"] = msgspec.Raw(solution), source
            if best.proven:
                self._result["status"] = kind.get_status(best)
            else:
                self._report_result()

    def _report_result(self) -> None:
        self._report(InterimResult(self._result, self._summary))
