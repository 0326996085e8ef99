"""Bytes to instance to features to forecasts to plan to run to checked answer, for HTTP and the command line."""

import time
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from predictor.executor import Executor, ResultCallback
from predictor.forecaster import Forecaster, load_forecaster
from predictor.job import Job, read_job
from predictor.kinds.registry import KINDS
from predictor.model.machine_speed import time_workload
from predictor.options import PredictOptions, SolveOptions
from predictor.planning.plan import Plan, Step
from predictor.planning.planner import AwaitSolvers, MeasureGroup, SolveState
from predictor.prediction import predict_solve
from predictor.schemas import Features, Prediction, Result
from predictor.telemetry.trace import Tracer
from predictor.workers.warmup import load_kernels


@dataclass(frozen=True)
class Limits:
    max_instance_bytes: int
    memory_bytes: int


@dataclass(frozen=True)
class Pipeline:
    forecasters: dict[str, Forecaster]
    limits: Limits
    workload_s: float  # the speed benchmark's runtime on this machine

    @classmethod
    def load(
        cls, models_dir: Path | None, limits: Limits, versions: Mapping[str, str], kind_names: Collection[str] = KINDS
    ) -> "Pipeline":
        """Load the kernels and models, and run each once, so that forked processes start warm.

        `versions` pins the models of some kinds. Every instance must be of one of `kind_names`.
        """
        workload_s = time_workload()
        kinds = [kind for kind in KINDS.values() if kind.name in kind_names]
        forecasters = {
            kind.name: load_forecaster(kind, models_dir, workload_s, versions.get(kind.name)) for kind in kinds
        }
        load_kernels(kind_names)  # only now, so that a bad model is reported before minutes of compiling
        pipeline = cls(forecasters, limits, workload_s)
        for kind in kinds:
            for example in kind.examples.values():
                pipeline.predict(example.encode(), PredictOptions(kind=kind.name, features=True), Tracer())
        return pipeline

    def compute_features(self, body: bytes, options: SolveOptions, tracer: Tracer) -> Features:
        job = self._read_job(body, options, tracer)
        job.unused_groups = ()
        for name in job.pending_groups:
            tracer.measure_group(job, name)
        return Features(kind=job.kind.name, features=job.build_feature_table(), warnings=job.warnings)

    def predict(self, body: bytes, options: PredictOptions, tracer: Tracer, transfer_s: float = 0) -> Prediction:
        """Forecast a solve. It starts with the same reading and features, so that part is measured, not modeled.

        `transfer_s` is how long the upload took to reach this process.
        """
        start_time = time.process_time() - transfer_s
        job = self._read_job(body, options, tracer)
        tracer.enter_stage("features")
        prediction = predict_solve(job, self.forecasters[job.kind.name], options, time.process_time() - start_time)
        tracer.trace.is_unfamiliar = prediction["unfamiliar"]
        return prediction

    def solve(
        self, body: bytes, options: SolveOptions, deadline: float, report: ResultCallback, tracer: Tracer
    ) -> Result:
        """Solve until `deadline`, on the clock of `time.monotonic`. The result's solution is encoded JSON."""
        start_time = time.process_time()
        job = self._read_job(body, options, tracer)
        forecaster = self.forecasters[job.kind.name]
        tracer.trace.horizon_s, tracer.trace.is_variant = forecaster.horizon_s, job.is_variant
        planner = forecaster.create_planner(job, options)
        state = SolveState(job.pending_groups, read_s=time.process_time() - start_time)
        with closing(Executor(job, deadline, self.limits.memory_bytes, report, tracer)) as executor:
            while action := planner.choose_next_action(state):
                match action:
                    case MeasureGroup(name):
                        state.add_group(name, executor.measure_group(name))
                    case Plan():
                        state.plan = action
                        executor.report_plan(action, forecaster.forecast_remaining_plan(action, state.preparation_s))
                    case Step():
                        state.start_step(action)
                        executor.start_step(action)
                    case AwaitSolvers():
                        state.add_runs(executor.await_solvers())
                        state.solvers.tree_estimates = tracer.estimate_trees()
                if executor.is_past_deadline:
                    break
        return executor.build_result(state)

    def _read_job(self, body: bytes, options: SolveOptions, tracer: Tracer) -> Job:
        job = read_job(body, options, self.limits.max_instance_bytes)
        tracer.trace.kind, job.unused_groups = job.kind.name, self.forecasters[job.kind.name].unused_groups
        return job
