"""The run log: a line of JSON for each solve, with its features and runs but no instance data."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import portalocker

from predictor.kinds.registry import KINDS
from predictor.pipeline import Pipeline
from predictor.schemas import round_significant
from predictor.telemetry.trace import Trace, TracedRun
from problems.errors import InputError

LINE_PREFIX = b'{"run_log_format":'
_LOCK_TIMEOUT_S = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoggedSolve:
    run_log_format: Literal[1]
    time: datetime
    request_id: str
    kind: str
    status: str  # that of the reply, or `disconnected`
    model_version: str
    workload_s: float  # the speed benchmark's runtime on this machine
    runs: list[TracedRun]
    truth: bool | None
    settled_by: str | None
    feature_version: str
    features_complete: bool
    features: dict[str, float | None]  # NaN is written as null
    group_seconds: dict[str, float]
    variant: bool = False


def build_log_entry(trace: Trace, status: str, pipeline: Pipeline) -> LoggedSolve:
    kind, measurements = KINDS[str(trace.kind)], trace.measurements
    return LoggedSolve(
        run_log_format=1,
        time=datetime.now(UTC),
        request_id=trace.request_id,
        kind=kind.name,
        status=status,
        model_version=pipeline.forecasters[kind.name].artifact.manifest.model_version,
        workload_s=round_significant(pipeline.workload_s),
        runs=[
            replace(
                run,
                cpu_s=round_significant(run.cpu_s),
                cutoff_s=round_significant(run.cutoff_s),
                head_start_s=round_significant(run.head_start_s),
            )
            for run in trace.runs
        ],
        truth=trace.truth,
        settled_by=measurements.settled_by,
        feature_version=kind.feature_version,
        variant=trace.is_variant,
        features_complete=measurements.complete,
        features={name: float(f"{value:.6g}") for name, value in measurements.features.items()},
        group_seconds={name: round_significant(seconds) for name, seconds in measurements.group_seconds.items()},
    )


class RunLog:
    """A full file is renamed to NAME.1, replacing the previous one."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path, self._max_bytes = path, max_bytes
        try:
            path.open("ab").close()
        except OSError as error:
            raise InputError(f"the run log {path} cannot be written: {error.strerror}") from None

    def append(self, solve: LoggedSolve) -> None:
        """Reopens the file and writes once, so that servers can share it and external tools can rotate it."""
        try:
            with suppress(FileNotFoundError, portalocker.AlreadyLocked):  # a later append will rotate
                self._rotate_if_full()
            with self._path.open("ab", buffering=0) as file:
                file.write(msgspec.json.encode(solve) + b"\n")
        except (OSError, portalocker.LockException) as error:
            log.error("The run log cannot be written: %s", error)

    def _rotate_if_full(self) -> None:
        if self._path.stat().st_size < self._max_bytes:
            return
        with portalocker.Lock(self._path, "ab", timeout=_LOCK_TIMEOUT_S, check_interval=0.01) as file:
            # Another process or thread may have rotated the file before this one opened or locked it.
            status = os.fstat(file.fileno())
            if status.st_size >= self._max_bytes and os.path.samestat(status, self._path.stat()):
                self._path.replace(f"{self._path}.1")
