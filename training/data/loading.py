"""Loading the files given with --runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.model.machine_speed import time_workload
from predictor.model.manifest import EXPORT_NAME
from predictor.pipeline import Limits
from predictor.schemas import round_significant
from solvers.processes import count_usable_cores
from training.collection.collector import collect_locally, plan_missing_runs
from training.data.csv_import import read_csv_sources
from training.data.records import InstanceRecord, merge_records
from training.data.run_log_import import is_run_log, normalize_key, read_run_log
from training.data.store import is_database_or_export, read_records

_MAX_INSTANCE_BYTES = 1 << 32  # offsets into an instance have 32 bits


def load_records(
    kind: str, paths: Sequence[Path], limits: Limits | None = None, jobs: int | None = None
) -> list[InstanceRecord]:
    """The kind's instances in databases, exports, run logs and CSV tables. Without `paths`, the shipped model's.

    Missing features of a table's instances are measured, by default with all cores and memory.
    """
    stored, sources = [], []
    for path in paths or [artifact.find_artifact(kind, None) / EXPORT_NAME]:
        if is_run_log(path):
            stored += read_run_log(path, kind)
        elif is_database_or_export(path):
            stored += map(normalize_key, read_records(path, kind))
        else:
            sources += read_csv_sources(KINDS[kind], path, round_significant(time_workload()))
    # The first record of an instance gives its features.
    stored.sort(key=lambda record: KINDS[kind].count_stale_groups(record.feature_version))
    records = {record.key: record for record in merge_records([*stored, *(source.record for source in sources)])}
    merged = {source.record.key: replace(source, record=records[source.record.key]) for source in sources}
    if tasks := plan_missing_runs(merged.values(), solvers=[], cap_s=0):
        limits = limits or Limits(_MAX_INSTANCE_BYTES, psutil.virtual_memory().total)
        collect_locally(
            tasks, lambda record: records.update({record.key: record}), limits, jobs or count_usable_cores()
        )
    return list(records.values())
