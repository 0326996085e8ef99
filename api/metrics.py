"""Prometheus metrics. Every label value is from a fixed set, never from a request's text."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from api.drift import IntervalPosition, check_forecast
from api.gap import compute_relative_gap
from api.upload import UploadMemory
from predictor.kinds.declaration import PROVEN_STATUSES
from predictor.kinds.registry import KINDS
from predictor.pipeline import Pipeline
from predictor.schemas import Result, Status
from predictor.telemetry.trace import Trace
from predictor.workers.pool import Pool
from solvers.runner import Outcome

_DURATION_BUCKETS_S = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600)
_ERROR_BUCKETS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3)
_GAP_BUCKETS = (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1)
_UNKNOWN_KIND = "unknown"  # the kind of an instance that was not read


class Metrics:
    def __init__(self, pipeline: Pipeline, pools: Mapping[str, Pool], upload_memory: UploadMemory) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_PoolCollector(pools))
        counter = partial(Counter, namespace="hardcast", registry=registry)
        gauge = partial(Gauge, namespace="hardcast", registry=registry)
        histogram = partial(Histogram, namespace="hardcast", registry=registry, buckets=_DURATION_BUCKETS_S)

        self.requests = counter("requests", "HTTP requests.", ["route", "status"])
        self.latency = histogram("request_seconds", "Request latency.", ["route"])
        self._stages = histogram("stage_seconds", "Time in each stage of a request.", ["kind", "stage"])
        self._solves = counter("solves", "Completed solves.", ["kind", "status"])
        self._attempts = counter("attempts", "Solver runs.", ["kind", "solver", "outcome"])
        self._solver_cpu = counter("solver_cpu_seconds", "CPU time of solver runs.", ["kind", "solver"])
        self._gaps = histogram("timeout_gap_ratio", "Relative gap at timeout.", ["kind"], buckets=_GAP_BUCKETS)
        self._errors = histogram("forecast_error_log10", "Absolute error of the p50.", ["kind"], buckets=_ERROR_BUCKETS)
        self._checks = counter("forecast_checks", "Solves below, within and above p10 to p90.", ["kind", "position"])
        self._unfamiliar = counter("unfamiliar", "Forecasts of out-of-distribution instances.", ["kind"])
        gauge("upload_bytes_in_flight", "Bytes of uploads in memory.").set_function(lambda: upload_memory.used_bytes)
        models = gauge("model_info", "The models being served.", ["kind", "version"])
        slowdowns = gauge("machine_slowdown", "Ratio of runtimes on this machine to the model's.", ["kind"])
        for kind, forecaster in pipeline.forecasters.items():
            models.labels(kind, forecaster.artifact.manifest.model_version).set(1)
            slowdowns.labels(kind).set(forecaster.slowdown)
            self._initialize_series(kind)

    def _initialize_series(self, kind: str) -> None:
        """Prometheus counts no increase for a series' first sample, so an alert would miss the first failure."""
        self._unfamiliar.labels(kind)
        self._errors.labels(kind)
        self._gaps.labels(kind)
        for position in get_args(IntervalPosition):
            self._checks.labels(kind, position)
        for status in get_args(Status):
            self._solves.labels(kind, status)
        for solver, outcome in product(KINDS[kind].solvers, (Outcome.CRASHED, Outcome.WRONG_ANSWER)):
            self._attempts.labels(kind, solver.name, outcome)
            self._solver_cpu.labels(kind, solver.name)

    def record_stages(self, trace: Trace) -> None:
        for stage, seconds in trace.sum_stage_seconds().items():
            self._stages.labels(trace.kind or _UNKNOWN_KIND, stage).observe(seconds)
        if trace.is_unfamiliar:
            self._unfamiliar.labels(trace.kind).inc()

    def record_solve(self, trace: Trace, status: str) -> None:
        self._solves.labels(trace.kind or _UNKNOWN_KIND, status).inc()
        for run in trace.runs:
            self._solver_cpu.labels(trace.kind, run.solver).inc(run.cpu_s)
        if trace.forecast_s:
            cutoff_s = min(trace.deadline - trace.start_time, trace.horizon_s)
            check = check_forecast(
                trace.forecast_s, cutoff_s, time.monotonic() - trace.start_time, status in PROVEN_STATUSES
            )
            if check.position:
                self._checks.labels(trace.kind, check.position).inc()
            if check.error_log10 is not None:
                self._errors.labels(trace.kind).observe(check.error_log10)

    def record_result(self, result: Result) -> None:
        for attempt in result["attempts"]:
            self._attempts.labels(result["kind"], attempt["solver"], attempt["outcome"]).inc()
        if result["status"] == "timeout" and result["kind"] and result["solution"]:
            gap = compute_relative_gap(result["solution"], KINDS[result["kind"]].summary_keys)
            if gap is not None:
                self._gaps.labels(result["kind"]).observe(gap)


@dataclass(eq=False)
class _PoolCollector(Collector):
    pools: Mapping[str, Pool]

    def collect(self) -> Iterator[Metric]:
        for family_type, name, help_text, attribute in (
            (GaugeMetricFamily, "hardcast_workers", "Worker slots.", "size"),
            (GaugeMetricFamily, "hardcast_busy_workers", "Workers with a task.", "busy_count"),
            (GaugeMetricFamily, "hardcast_waiting_requests", "Requests in the queue.", "waiting_count"),
            (CounterMetricFamily, "hardcast_workers_lost", "Unexpected worker exits.", "lost_count"),
            (CounterMetricFamily, "hardcast_queue_timeouts", "Timeouts in the queue.", "queue_timeouts"),
        ):
            family = family_type(name, help_text, labels=["pool"])
            for label, pool in self.pools.items():
                family.add_metric([label], getattr(pool, attribute))
            yield family
