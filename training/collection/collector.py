"""Measuring features and solver runtimes."""

import logging
import math
import os
import socket
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from predictor.job import Job, read_job
from predictor.kinds.external_solvers import register_external_solvers
from predictor.kinds.registry import KINDS
from predictor.model.machine_speed import time_workload
from predictor.options import SolveOptions
from predictor.pipeline import Limits
from predictor.schemas import round_significant
from predictor.workers.warmup import load_kernels
from problems.errors import InputError
from solvers import processes
from solvers.runner import Outcome
from solvers.solver import Solver
from solvers.supervisor import RunLimits, run_solver
from training.data.records import InstanceRecord, RunRecord
from training.data.sources import Source
from training.process_pool import open_killable_pool
from training.progress_bar import ProgressBar

# Adaptive capping: a solver this many times slower than the best is never selected, so its run may be censored.
_CAPPING_FACTOR = 10
_MIN_CUTOFF_S = 0.05

_RecordHandler = Callable[[InstanceRecord], None]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CollectionTask:
    """Run `solvers` on an instance, and measure its features if they are stale."""

    source: Source
    solvers: list[str]
    cap_s: float


@dataclass(frozen=True)
class _InMemorySource(Source):
    content: bytes = b""

    def read_body(self) -> bytes:
        return self.content


class _WorkerMismatchError(Exception):
    """Not an InputError, which would skip one instance rather than stop the collection."""


def merge_stored(sources: Iterable[Source], stored: Mapping[str, InstanceRecord]) -> list[Source]:
    """`sources` with their `stored` records, plus the stored instances that have a recipe."""
    merged = {
        source.record.key: replace(source, record=stored.get(source.record.key, source.record)) for source in sources
    }
    regenerated = [Source(record) for key, record in stored.items() if record.recipe and key not in merged]
    return [*merged.values(), *regenerated]


def plan_missing_runs(
    sources: Iterable[Source], solvers: Sequence[Solver[Any, Any]], cap_s: float
) -> list[CollectionTask]:
    """A task for each instance that has stale features or lacks a run of one of `solvers`."""
    tasks = []
    for source in sources:
        record, kind = source.record, KINDS[source.record.kind]
        missing = [solver.name for solver in solvers if not record.get_run(solver.name, solver.version)]
        if missing or kind.count_stale_groups(record.feature_version):
            tasks.append(CollectionTask(source, missing, cap_s))
    return tasks


def collect_locally(tasks: list[CollectionTask], on_record: _RecordHandler, limits: Limits, jobs: int) -> int:
    """Execute `tasks`, passing each finished record to `on_record`. Returns the number of skipped tasks."""
    load_kernels({task.source.record.kind for task in tasks})
    try:
        with open_killable_pool(jobs) as pool:
            names = {pool.submit(_execute_task, task, limits): task.source.record.name for task in tasks}
            results = ((names[future], future.result) for future in as_completed(names))
            return _consume_results(results, len(tasks), on_record)
    except BrokenProcessPool:
        raise InputError("a collecting process was killed; start again, which loses no stored run") from None


def collect_on_cluster(tasks: list[CollectionTask], on_record: _RecordHandler, limits: Limits, address: str) -> int:
    """Execute `tasks` on a Dask cluster instead. Its workers need neither the user's files nor the database."""
    from training.collection.cluster import execute_calls  # Dask is an extra

    unreadable = []

    def generate_calls() -> Iterator[tuple[str, Callable[[], InstanceRecord]]]:
        for task in tasks:
            source, record = task.source, task.source.record
            try:
                portable = _InMemorySource(record, content=source.read_body()) if source.path else source
            except OSError as error:
                log.warning("Skipped %r: %s", record.name, error)
                unreadable.append(task)
            else:
                versions = _get_versions(record.kind)
                yield record.name, partial(_execute_remote_task, replace(task, source=portable), limits, versions)

    try:
        with closing(execute_calls(address, generate_calls())) as outcomes:
            return _consume_results(outcomes, len(tasks), on_record) + len(unreadable)
    except _WorkerMismatchError as error:
        raise InputError(str(error)) from None


def _consume_results(
    outcomes: Iterable[tuple[str, Callable[[], InstanceRecord]]], count: int, on_record: _RecordHandler
) -> int:
    skipped = 0
    with ProgressBar("Measuring", count) as bar:
        for name, result in bar.track(outcomes):
            try:
                on_record(result())
            except (InputError, MemoryError, OSError) as error:
                log.warning("Skipped %r: %s", name, str(error) or "out of memory")
                skipped += 1
    return skipped


def _get_versions(kind: str) -> dict[str, str]:
    solvers = {f"the solver {solver.name}": solver.version for solver in KINDS[kind].solvers}
    return {f"the {kind} features": KINDS[kind].feature_version, **solvers}


def _execute_remote_task(task: CollectionTask, limits: Limits, client_versions: dict[str, str]) -> InstanceRecord:
    """Runs on a cluster worker. Training would ignore runs whose versions differ from `client_versions`."""
    try:
        _prepare_worker()
    except (InputError, OSError) as error:
        raise _WorkerMismatchError(f"on the worker {socket.gethostname()}: {error}") from None
    versions = _get_versions(task.source.record.kind)
    for component, version in client_versions.items():
        if versions.get(component) != version:
            found = f"version {versions[component]}" if component in versions else "no version"
            raise _WorkerMismatchError(
                f"the worker {socket.gethostname()} has {found} of {component}, but the client has version {version}: "
                "give both the same release, extras and HARDCAST_SOLVERS_FILE"
            )
    return _execute_task(task, limits)


@cache
def _prepare_worker() -> None:
    # The worker reads its own solvers file, since executable paths differ between machines.
    if path := os.environ.get("HARDCAST_SOLVERS_FILE"):
        register_external_solvers(Path(path))
    load_kernels()


def _execute_task(task: CollectionTask, limits: Limits) -> InstanceRecord:
    processes.limit_memory_growth(limits.memory_bytes)
    record = task.source.record
    job = read_job(task.source.read_body(), SolveOptions(kind=record.kind), limits.max_instance_bytes)
    if job.is_variant:
        raise InputError("it is a variant of the problem that the features do not describe")
    workload_s = round_significant(time_workload())  # for each instance, since a shared machine's speed drifts
    # Solvers run first, so that they cannot reuse data that feature computation caches on the instance.
    for name, solver in job.get_applicable_solvers().items():
        if name in task.solvers and not solver.is_complete and record.truth is False:
            # An incomplete solver cannot refute, so the timeout is recorded without running it.
            record.add_run(RunRecord(name, solver.version, Outcome.TIMEOUT, 0, task.cap_s, workload_s))
        elif name in task.solvers:
            cutoff_s = round_significant(
                min(task.cap_s, max(_MIN_CUTOFF_S, _CAPPING_FACTOR * _find_best_time(job, record)))
            )
            job.best = None
            run = run_solver(solver, job.instance, RunLimits(limits.memory_bytes, cutoff_s), job.accept_answer)
            processes.reap_killed_children()
            if run.outcome in (Outcome.WRONG_ANSWER, Outcome.CRASHED):
                log.warning("%s on %r: %s", name, record.name, run.outcome)
            record.add_run(
                RunRecord(name, solver.version, run.outcome, round_significant(run.cpu_s), cutoff_s, workload_s)
            )
            _update_truth(job, record, name)
    if job.kind.count_stale_groups(record.feature_version):
        measure_features(job, record, workload_s)
    return record


def measure_features(job: Job, record: InstanceRecord, workload_s: float) -> None:
    job.best = None
    groups = job.measure_pending_groups()
    record.feature_version, record.workload_s = job.kind.feature_version, workload_s
    record.features = {name: value and float(f"{value:.6g}") for name, value in job.build_feature_table().items()}
    record.group_seconds = {measured.group: float(f"{measured.cpu_s:.2g}") for measured in groups}
    record.settled_by = next((measured.group for measured in groups if measured.outcome is Outcome.SOLVED), None)
    _update_truth(job, record)


def _update_truth(job: Job, record: InstanceRecord, solver: str = "") -> None:
    """A positive answer is verified and a negative one cannot be, so on a conflict the negative runs are wrong."""
    if job.truth is None:
        return
    if record.truth is not None and record.truth != job.truth:
        for index, run in enumerate(record.runs):
            if run.outcome is Outcome.SOLVED and (run.solver == solver) != job.truth:
                log.warning("%s on %r: %s", run.solver, record.name, Outcome.WRONG_ANSWER)
                record.runs[index] = replace(run, outcome=Outcome.WRONG_ANSWER)
    record.truth = bool(record.truth) or job.truth


def _find_best_time(job: Job, record: InstanceRecord) -> float:
    runs = (record.get_run(solver.name, solver.version) for solver in job.kind.solvers)
    return min((run.cpu_s for run in runs if run and run.outcome is Outcome.SOLVED), default=math.inf)
