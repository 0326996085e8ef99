"""Importing instance records from a user's runtime CSV."""

import logging
from collections import defaultdict
from pathlib import Path
from statistics import median

from predictor.kinds.kind import AnyKind
from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.spreadsheet import create_line_error
from problems.upload import unpack_upload
from solvers.runner import Outcome
from training.data.records import RunRecord
from training.data.runtime_csv import Row, read_rows
from training.data.sources import Source, create_file_source

_UNKNOWN_VERSION = "unknown"
_MAX_TABLE_BYTES = 1 << 30

log = logging.getLogger(__name__)


def read_csv_sources(kind: AnyKind, table: Path, workload_s: float) -> list[Source]:
    """The table's instances, without features. `workload_s` is the speed of the machine that made the runs."""
    try:
        if not (data := table.read_bytes()).strip():
            raise InputError("the file is empty")
        rows = read_rows(unpack_upload(data, _MAX_TABLE_BYTES), lambda warning: log.warning("%s: %s", table, warning))
        sources = [_add_runs(kind, *pair, workload_s) for pair in _group_by_instance(kind, rows, table.parent)]
    except (InputError, OSError) as error:
        raise InputError(f"{table}: {error}") from None
    if uninstalled := sorted({row.solver for row in rows} - {solver.name for solver in kind.solvers}):
        log.info("Not installed, so forecast but never run: %s", ", ".join(map(quote_excerpt, uninstalled)))
    return sources


def _group_by_instance(kind: AnyKind, rows: list[Row], directory: Path) -> list[tuple[Source, list[Row]]]:
    """Files with the same content are one instance. The order does not depend on that of the rows."""
    by_path: dict[str, Source] = {}
    by_key: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.instance not in by_path:
            by_path[row.instance] = _create_source(kind, row, directory)
        by_key[by_path[row.instance].record.key].append(row)
    return [(by_path[min(row.instance for row in by_key[key])], by_key[key]) for key in sorted(by_key)]


def _create_source(kind: AnyKind, row: Row, directory: Path) -> Source:
    path = Path(row.instance.replace("\\", "/"))
    try:
        # Records may be shared, so they must not contain absolute paths.
        return create_file_source(kind.name, directory / path, Path(path.name) if path.is_absolute() else path)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise create_line_error(
            row.line, f"the instance {str(directory / path)!r} cannot be read ({cause}); paths are relative to the CSV"
        ) from None


def _add_runs(kind: AnyKind, source: Source, rows: list[Row], workload_s: float) -> Source:
    record, versions = source.record, {solver.name: solver.version for solver in kind.solvers}
    record.family = min((row.family for row in rows if row.family), default=record.family)
    if kind.question:
        lines = {row.truth: row.line for row in reversed(rows) if row.truth is not None}
        if len(lines) > 1:
            cause = (
                f"{quote_excerpt(record.name)} is sat here, but unsat in line {lines[False]}: mark the "
                "wrong run as wrong"
            )
            raise create_line_error(lines[True], cause)
        record.truth = next(iter(lines), None)
    for solver in sorted({row.solver for row in rows}):
        result = _aggregate_repeats([row for row in rows if row.solver == solver])
        record.add_run(RunRecord(solver, versions.get(solver, _UNKNOWN_VERSION), *result, workload_s))
    return source


def _aggregate_repeats(repeats: list[Row]) -> tuple[Outcome, float, float]:
    """The median of repeated runs, with unsolved runs ranked last. The minimum would be biased low."""
    times = [row.seconds for row in repeats if row.outcome is Outcome.SOLVED]
    # A run that is censored below the fastest solved time adds no information.
    unsolved = [row for row in repeats if row.outcome is not Outcome.SOLVED and row.cutoff_s > min(times, default=-1)]
    if len(unsolved) > len(times):
        longest = max(unsolved, key=lambda row: (row.cutoff_s, row.seconds, row.outcome))
        return longest.outcome, longest.seconds, longest.cutoff_s
    return Outcome.SOLVED, median(times + [max(times)] * len(unsolved)), max(row.cutoff_s for row in repeats)
