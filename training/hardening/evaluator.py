"""Generating, forecasting and running instances, in worker processes under the memory limit."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from predictor.forecaster import Forecaster
from predictor.job import Job, read_job
from predictor.model.distribution import Distribution
from predictor.model.runtime_model import Scenarios
from predictor.model.scaling import impute_mean
from predictor.options import SolveOptions
from predictor.pipeline import Pipeline
from predictor.planning.planner import SolveState
from predictor.planning.simulation import forecast_plan, replay_solve, simulate_solve
from predictor.telemetry.trace import Tracer
from problems.errors import InputError
from solvers import processes
from training.data.records import Recipe, hash_content
from training.data.sources import generate_instance
from training.hardening.candidate import P50, QUANTILE_LEVELS, Evaluation, Timing
from training.process_pool import open_killable_pool

ResultT = TypeVar("ResultT")

_PROBE_SOLVE_S = 0.02  # the solve time if a probe solves the instance


@dataclass(frozen=True)
class ScoreInputs:
    body: bytes
    job: Job
    scenarios: Scenarios
    forecast_s: float


Score = Callable[[ScoreInputs], float]
"""At least 0, or NaN for an instance that it is not defined for."""


@dataclass(frozen=True)
class Evaluator:
    pipeline: Pipeline
    options: SolveOptions  # `kind` is set, and optionally `solver`
    slowdown: float  # of this machine, relative to the model's reference machine
    score: Score | None = None

    @property
    def forecaster(self) -> Forecaster:
        return replace(self.pipeline.forecasters[self.options.kind or ""], slowdown=1)

    def generate_body(self, recipe: Recipe) -> bytes:
        return generate_instance(self.options.kind or "", recipe)

    def evaluate_recipe(self, recipe: Recipe) -> Evaluation | str:
        """Returns the rejection reason if the instance is unusable."""
        try:
            body = self.generate_body(recipe)
            job = read_job(body, self.options, self.pipeline.limits.max_instance_bytes)
        except (InputError, MemoryError) as error:
            return str(error) or "out of memory"
        forecaster = self.forecaster
        planner = forecaster.create_planner(job, self.options)
        state = SolveState([name for name in job.pending_groups if name not in forecaster.unused_groups])
        # Measured times would make the instances that a seed selects differ between runs.
        results = {result.group: replace(result, cpu_s=0) for result in job.measure_pending_groups()}
        features_failed = any(result.has_failed for result in results.values())
        if features_failed or not planner.known_solvers:
            return "its features failed" if features_failed else "the model knows no solver that supports it"
        simulate_solve(planner, state, results.get)
        plan, scenarios = forecast_plan(planner, state, job.inputs)
        plan_s = forecaster.forecast_plan_seconds(plan, scenarios, self.options.solver)
        seconds, _ = replay_solve(state, scenarios.solvers, scenarios.seconds, plan_s)
        seconds += np.minimum(plan_s, _PROBE_SOLVE_S) if state.settled_by else 0
        quantiles_s = Distribution.from_samples(seconds, scenarios.weights).compute_quantiles(QUANTILE_LEVELS)
        score = self.score(ScoreInputs(body, job, scenarios, quantiles_s[P50])) if self.score else None
        if score is not None and math.isnan(score):
            return "its score is not defined"
        features = impute_mean(forecaster.artifact.strategy.model.compute_scores(job.inputs))
        return Evaluation(hash_content(body), features, np.log10(quantiles_s), score)

    def time_solve(self, recipe: Recipe, cap_s: float) -> Timing | None:
        """The CPU time of `hardcast solve`, including parsing, in reference-machine seconds. None on failure."""
        body, clock = self.generate_body(recipe), _CpuClock(cap_s=cap_s * self.slowdown)
        try:
            result = self.pipeline.solve(body, self.options, math.inf, lambda interim: None, clock)
        except _CapReachedError:
            return Timing(clock.elapsed_s / self.slowdown, capped=True)
        finally:
            processes.reap_killed_children()
        return Timing(clock.elapsed_s / self.slowdown, capped=False) if result["status"] == "solved" else None


class _CapReachedError(Exception):
    pass


@dataclass
class _CpuClock(Tracer):
    """Aborts a solve at `cap_s` CPU seconds. The solve's own deadline is wall-clock time, which depends on load."""

    cap_s: float = math.inf
    _started_s: float = field(default_factory=time.process_time)

    @property
    def elapsed_s(self) -> float:
        return time.process_time() - self._started_s + sum(run.cpu_s for run in self.trace.runs)

    def record_progress(self, cpu_s: Mapping[str, float]) -> None:
        super().record_progress(cpu_s)
        if self.elapsed_s >= self.cap_s:
            raise _CapReachedError


_worker_evaluator: list[Evaluator] = []  # inherited by fork, since models and external solvers cannot be pickled


@dataclass(frozen=True)
class EvaluatorPool:
    _pool: Executor
    count: int

    def map(self, method: Callable[..., ResultT], recipes: Sequence[Recipe], *arguments: Any) -> list[ResultT]:
        """Call the evaluator's `method` on each recipe."""
        try:
            futures = [self._pool.submit(_call_in_worker, method, recipe, *arguments) for recipe in recipes]
            return [future.result() for future in futures]
        except BrokenProcessPool:
            raise InputError("a process that evaluates instances was killed, perhaps for lack of memory") from None


@contextmanager
def start_workers(evaluator: Evaluator, count: int) -> Iterator[EvaluatorPool]:
    _worker_evaluator[:] = [evaluator]
    with open_killable_pool(count) as pool:
        yield EvaluatorPool(pool, count)


def _call_in_worker(method: Callable[..., ResultT], *arguments: Any) -> ResultT:
    (evaluator,) = _worker_evaluator
    processes.limit_memory_growth(evaluator.pipeline.limits.memory_bytes)
    return method(evaluator, *arguments)
