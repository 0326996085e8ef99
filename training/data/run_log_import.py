"""Importing instance records from a server's run log."""

import gzip
import logging
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path

import msgspec

from predictor.kinds.registry import KINDS
from predictor.telemetry.run_log import LINE_PREFIX, LoggedSolve
from predictor.telemetry.trace import TracedRun
from problems.errors import InputError
from solvers.runner import Outcome
from training.data.records import InstanceRecord, RunRecord, hash_content

_FAMILY = "traffic"

log = logging.getLogger(__name__)


def is_run_log(path: Path) -> bool:
    try:
        with _open_log(path) as file:
            return file.read(len(LINE_PREFIX)) == LINE_PREFIX
    except (OSError, EOFError, zlib.error):
        return False


def read_run_log(path: Path, kind: str) -> list[InstanceRecord]:
    """A record for each of the kind's solves that has all its features and a run."""
    solves = [solve for solve in _read_solves(path) if solve.kind == kind]
    plain = (solve for solve in solves if not solve.variant)
    usable = [solve for solve in plain if solve.features_complete and any(run.cpu_s for run in solve.runs)]
    log.info("%s: %d of %d %s solves have all features and a run.", path, len(usable), len(solves), kind)
    longest_s = max((run.cpu_s + run.head_start_s for solve in usable for run in solve.runs), default=0)
    return [_convert_solve(solve, longest_s) for solve in usable]


def normalize_key(record: InstanceRecord) -> InstanceRecord:
    """A stored record of traffic may be keyed by its optional features too."""
    if record.family != _FAMILY or record.name != record.key:
        return record
    key = _compute_key(record.kind, record.features)
    return replace(record, key=key, name=key)


def _compute_key(kind_name: str, features: dict[str, float | None]) -> str:
    """Features are deterministic, so they identify an instance in any format. Only some solves have optional ones."""
    optional = {name for group in KINDS[kind_name].feature_groups if group.is_optional for name in group.feature_names}
    return hash_content(msgspec.json.encode({name: features[name] for name in sorted(features.keys() - optional)}))


def _open_log(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _read_solves(path: Path) -> Iterator[LoggedSolve]:
    """Skips malformed lines: a server that was killed, or ran out of disk space, may leave a partial one."""
    decoder, bad_lines = msgspec.json.Decoder(LoggedSolve), []
    try:
        with _open_log(path) as file:
            for line_number, line in enumerate(file, 1):
                try:
                    yield decoder.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError):
                    bad_lines.append(line_number)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a run log: {error}") from None
    if bad_lines:
        log.warning("%s: skipped %d unreadable lines, starting at line %d.", path, len(bad_lines), bad_lines[0])


def _convert_solve(solve: LoggedSolve, longest_s: float) -> InstanceRecord:
    key = _compute_key(solve.kind, solve.features)
    record = InstanceRecord(
        key=key,
        kind=solve.kind,
        name=key,
        family=_FAMILY,
        feature_version=solve.feature_version,
        features=solve.features,
        group_seconds=solve.group_seconds,
        workload_s=solve.workload_s,
        settled_by=solve.settled_by,
        truth=solve.truth,
    )
    for run in solve.runs:
        if run.cpu_s:
            record.add_run(_convert_run(run, solve.workload_s, longest_s))
    return record


def _convert_run(run: TracedRun, workload_s: float, longest_s: float) -> RunRecord:
    """Training treats the cutoff of an unsolved run as a lower bound, so it must be time that the run really had.

    After a timeout or a disconnect, that is the CPU time used. A crash is no evidence up to a long timeout either, so
    no cutoff exceeds `longest_s`, the log's longest run.
    """
    cpu_s = run.cpu_s + run.head_start_s
    cutoff_s = cpu_s if run.outcome is Outcome.TIMEOUT else min(run.cutoff_s + run.head_start_s, longest_s)
    return RunRecord(run.solver, run.version, run.outcome, cpu_s, max(cpu_s, cutoff_s), workload_s)
