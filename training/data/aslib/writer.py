"""Our runs as an ASlib scenario, which needs one cutoff and a run of every solver on every instance."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_UP, Context
from itertools import pairwise
from pathlib import Path

import numpy as np
import yaml

from predictor.kinds.kind import AnyKind
from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from solvers.runner import Outcome
from training.data.aslib.arff import MISSING, format_arff
from training.data.aslib.reader import RUN_STATUSES, STEP_STATUSES
from training.data.dataset import Dataset, build_dataset, select_solver_versions
from training.data.records import InstanceRecord, RunRecord

_FOLD_COUNT = 10
_STATUSES = {Outcome.SOLVED: "ok", Outcome.MEMORY_LIMIT: "memout", Outcome.CRASHED: "crash"}
_KEY_COLUMNS = {"instance_id": "STRING", "repetition": "NUMERIC"}
_README = """\
Runs of {kind} solvers, measured by Hardcast, with these versions of its feature groups: {feature_version}.
description.txt gives each solver's version as its configuration.

{summary}

Times are CPU seconds on one core, scaled to the median speed of the machines that measured them.
A timeout really lasted until the cutoff. Any other run has the time that it lasted. Its status is `other` if it
was stopped before the cutoff, mostly for being far slower than another solver, or gave up, or gave a wrong answer.
Such a run may have needed less than the cutoff, so counting it as a timeout makes its solver look worse than it is.

Each feature step requires the one before it: steps share work, and were timed in this order.
Only the first step that solved an instance is marked `presolved`.
A step that is too costly for an instance is not run: its status is `unknown`, and its cost and features are missing.
A feature is also missing where it is not defined, as the mean of nothing is.
A missing ground truth means that nothing solved the instance.
"""

Runs = dict[str, RunRecord]  # of one instance, by solver


def write_scenario(
    kind: AnyKind, records: list[InstanceRecord], directory: Path, solvers: Sequence[str], cutoff_s: float | None
) -> str:
    """Empty `solvers` means all. Returns a summary that includes what the format could not represent."""
    if cutoff_s is not None and not 0 < cutoff_s < math.inf:
        raise InputError(f"the cutoff must be a positive number of seconds, not {cutoff_s:g}")
    data, by_key = build_dataset(kind, records), {record.key: record for record in records}
    versions = select_solver_versions(kind, [by_key[key] for key in data.keys])
    runs = {key: _scale_runs(by_key[key], versions, data.workload_s) for key in data.keys}
    if unknown := [name for name in solvers if name not in versions]:
        raise InputError(f"no solver {quote_excerpt(unknown[0])} in these runs; there are {', '.join(versions)}")
    versions = {name: version for name, version in versions.items() if not solvers or name in solvers}
    has_all_runs = np.array([versions.keys() <= runs[key].keys() for key in data.keys])
    if not has_all_runs.any():
        raise InputError(f"no instance has a run of each of {', '.join(versions)}; choose some with --solver")
    data = data.select_rows(has_all_runs)
    kept = [by_key[key] for key in data.keys]
    cutoff_s = cutoff_s or _find_common_cutoff([runs[key] for key in data.keys])
    name, ids = f"HARDCAST-{kind.name.upper()}", _build_instance_ids(kept)

    results = [
        (instance, 1, solver, *_convert_run(runs[key][solver], cutoff_s))
        for instance, key in zip(ids, data.keys, strict=True)
        for solver in versions
    ]
    summary = _format_summary(len(data), len(runs) - len(data), cutoff_s, Counter(status for *_, status in results))
    run_types = _KEY_COLUMNS | {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _format_nominal(RUN_STATUSES)}
    files = {
        "description.txt": _format_description(name, data, versions, cutoff_s),
        "readme.txt": _README.format(kind=kind.name, feature_version=kind.feature_version, summary=summary),
        "algorithm_runs.arff": format_arff(f"ALGORITHM_RUNS_{name}", run_types, results),
    }
    for table, (types, rows) in _build_instance_tables(data, kept).items():
        numbered = ([instance, 1, *row] for instance, row in zip(ids, rows, strict=True))
        files[f"{table}.arff"] = format_arff(f"{table.upper()}_{name}", _KEY_COLUMNS | types, numbered)
    if kind.question and np.isfinite(data.truths).any():
        files["ground_truth.arff"] = _format_ground_truth(name, kind.question.name, ids, data)
    _write_files(directory, files)
    return summary


def _scale_runs(record: InstanceRecord, versions: dict[str, str], workload_s: float) -> Runs:
    """Reads the record, since a `Dataset` loses a failed run's outcome and replaces its time with the cutoff."""
    runs = filter(None, (record.get_run(*solver) for solver in versions.items()))
    return {run.solver: replace(run, cpu_s=run.cpu_s * (workload_s / run.workload_s)) for run in runs}


def _find_common_cutoff(instances: list[Runs]) -> float:
    """The largest cutoff such that each instance is solved, or has a run that lasted at least that long."""
    reached = [
        max(run.cpu_s for run in runs.values())
        for runs in instances
        if Outcome.TIMEOUT in (outcomes := {run.outcome for run in runs.values()}) and Outcome.SOLVED not in outcomes
    ]
    longest = max(run.cpu_s for runs in instances for run in runs.values())
    rounding = Context(prec=2, rounding=ROUND_DOWN if reached else ROUND_UP)
    return float(rounding.create_decimal(str(min(reached, default=longest))))


def _convert_run(run: RunRecord, cutoff_s: float) -> tuple[float, str]:
    if run.cpu_s > cutoff_s or (run.cpu_s == cutoff_s and run.outcome is Outcome.TIMEOUT):
        return cutoff_s, "timeout"
    return min(float(f"{run.cpu_s:.6g}"), cutoff_s), _STATUSES.get(run.outcome, "other")


def _build_instance_ids(records: list[InstanceRecord]) -> list[str]:
    """FAMILY/NAME, in ASCII as the format demands, with the instance's key added where two would be the same."""
    names = [f"{record.family}/{record.name.rpartition('/')[2]}" for record in records]
    names = [re.sub(r"[^ -~\n\r\t]", lambda other: other[0].encode("unicode_escape").decode(), name) for name in names]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}-{record.key}" for name, record in zip(names, records, strict=True)]


def _format_summary(instance_count: int, omitted_count: int, cutoff_s: float, statuses: Counter[str]) -> str:
    counts = ", ".join(f"{statuses[status]} {status}" for status in RUN_STATUSES if statuses[status])
    lines = [f"{instance_count} instances, with a cutoff of {cutoff_s:g} s. Runs: {counts}."]
    if omitted_count:
        lines.append(f"{omitted_count} more instances lack a solver's run and are left out; --solver may keep them.")
    if statuses["other"]:
        lines.append(
            "Runs marked `other` ended before the cutoff without an answer. ASlib tools count them as unsolved; "
            "a lower --cutoff leaves fewer."
        )
    return "\n".join(lines)


def _format_description(name: str, data: Dataset, versions: dict[str, str], cutoff_s: float) -> str:
    order = list(data.groups)
    steps = {step: {"provides": data.groups[step]} for step in order}
    for previous, step in pairwise(order):
        steps[step]["requires"] = [previous]
    fields = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": int(cutoff_s) if cutoff_s % 1 == 0 else cutoff_s,
        **dict.fromkeys(["algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"], MISSING),
        # The specification lists solvers in the first two fields, and the published scenarios in the third.
        "algorithms_deterministic": list(versions),
        "algorithms_stochastic": [],
        "metainfo_algorithms": {key: {"configuration": versions[key], "deterministic": True} for key in versions},
        "number_of_feature_steps": len(steps),
        "feature_steps": steps,
        "default_steps": order,
        "features_deterministic": data.feature_names,
        "features_stochastic": [],
    }
    return yaml.safe_dump(fields, sort_keys=False)


def _build_instance_tables(
    data: Dataset, records: list[InstanceRecord]
) -> dict[str, tuple[dict[str, str], Sequence[Sequence[str | float]]]]:
    """The column types and rows of each file that has a row for each instance and repetition."""
    ran = np.array([[step in record.group_seconds for step in data.groups] for record in records])
    presolved = data.settled_at[:, None] == np.arange(len(data.groups))
    statuses = np.select([presolved, ran], ["presolved", "ok"], "unknown")
    costs = np.where(ran, data.group_seconds.round(9), np.nan)
    folds = np.random.default_rng(0).permutation(len(data)) % _FOLD_COUNT + 1
    return {
        "feature_values": (dict.fromkeys(data.feature_names, "NUMERIC"), data.features.tolist()),
        "feature_costs": (dict.fromkeys(data.groups, "NUMERIC"), costs.tolist()),
        "feature_runstatus": (dict.fromkeys(data.groups, _format_nominal(STEP_STATUSES)), statuses.tolist()),
        "cv": ({"fold": "NUMERIC"}, folds[:, None].tolist()),
    }


def _format_ground_truth(name: str, question: str, ids: list[str], data: Dataset) -> str:
    column, no, yes = ("satunsat", "UNSAT", "SAT") if question == "satisfiable" else (question, "false", "true")
    answers = [math.nan if math.isnan(truth) else yes if truth else no for truth in data.truths]
    types = {"instance_id": "STRING", column: _format_nominal([yes, no])}
    return format_arff(f"GROUND_TRUTH_{name}", types, zip(ids, answers, strict=True))


def _format_nominal(values: Iterable[str]) -> str:
    return "{" + ", ".join(values) + "}"


def _write_files(directory: Path, files: dict[str, str]) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise InputError(f"{directory} is not empty; give a new directory, since nothing is overwritten")
        for name, text in files.items():
            with (directory / name).open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"{directory} cannot be written: {error.strerror}") from None
