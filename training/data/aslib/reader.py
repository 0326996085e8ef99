"""An ASlib scenario as a dataset."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median_high

import numpy as np

from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.kernels import FloatMatrix, Floats, Int64s
from training.data.aslib.arff import MISSING, Row, read_arff
from training.data.aslib.description import Step, read_description
from training.data.dataset import MIN_RUNTIME_S, Dataset

RUN_STATUSES = ("ok", "timeout", "memout", "not_applicable", "crash", "other")
STEP_STATUSES = ("ok", "timeout", "memout", "presolved", "crash", "unknown", "other")
_TRUTHS = {"sat": 1.0, "unsat": 0.0, "true": 1.0, "false": 0.0, MISSING: math.nan}
# SATzilla's feature extractor and its counterpart for MIP write this sentinel for a value that they could not compute.
# ASlib does not declare it, so each extractor is identified by its feature names.
_MISSING_SENTINEL = -512
_SENTINEL_EXTRACTORS = ({"nvarsOrig", "nclausesOrig"}, {"probtype", "n_vars", "n_constr", "n_nzcnt"})

Instances = dict[str, list[Row]]  # each instance's rows in one file, by its id


@dataclass(frozen=True)
class Scenario:
    name: str
    data: Dataset
    cutoff_s: float
    folds: Int64s | None  # each instance's fold in the first repetition of cv.arff, as numbered there
    default_steps: list[str]


def read_scenario(directory: Path) -> Scenario:
    description = read_description(directory / "description.txt")
    steps, cutoff_s = description.feature_steps, description.algorithm_cutoff_time
    measure = description.performance_measures[0]
    provided = list(dict.fromkeys(name for step in steps.values() for name in step.provides))
    values = _read_instances(directory / "feature_values.arff", provided)
    keys = list(values)
    costs = dict(zip(steps, _read_costs(directory / "feature_costs.arff", list(steps), keys).T, strict=True))
    order = _order_steps(steps, costs, directory / "description.txt")
    # A feature that several steps provide needs them all, so it belongs to the last.
    last_step = {name: step for step in order for name in steps[step].provides}
    groups = {step: [name for name in provided if last_step[name] == step] for step in order}
    names = [name for group in groups.values() for name in group]
    solvers, seconds = _read_runs(directory / "algorithm_runs.arff", measure, cutoff_s, keys)
    data = Dataset(
        feature_names=names,
        groups=groups,
        size_feature=None,
        solvers=solvers,
        complete_solvers=list(solvers),
        uninstalled_solvers=[],
        workload_s=1.0,
        keys=np.array(keys),
        families=np.array([key.rpartition("/")[0].removeprefix("./") or "." for key in keys]),
        truths=_read_truths(directory / "ground_truth.arff", keys),
        features=_read_features(values, names),
        group_seconds=np.column_stack([costs[step] for step in order]),
        settled_at=_read_settled_at(directory / "feature_runstatus.arff", order, keys),
        seconds=np.maximum(np.minimum(seconds, cutoff_s), MIN_RUNTIME_S),
        solved=np.isfinite(seconds),
        cutoffs=np.full(seconds.shape, cutoff_s),
    )
    folds = _read_folds(directory / "cv.arff", keys)
    return Scenario(description.scenario_id, data, cutoff_s, folds, description.default_steps)


def _read_instances(path: Path, columns: Sequence[str], keys: list[str] | None = None) -> Instances:
    """With `keys`, the file must contain exactly those instances, and they are returned in that order."""
    instances: Instances = {key: [] for key in keys or []}
    seen = set()
    for row in read_arff(path, ["instance_id", *columns]):
        key = row.cells["instance_id"]
        if keys and key not in instances:
            raise row.create_error(f"the instance {quote_excerpt(key)} is not in feature_values.arff")
        identity = (key, row.cells.get("repetition"), row.cells.get("algorithm"))
        if identity in seen:
            raise row.create_error(f"this repetition of {quote_excerpt(key)} is already on an earlier line")
        seen.add(identity)
        instances.setdefault(key, []).append(row)
    if missing := [key for key, rows in instances.items() if not rows]:
        raise InputError(
            f"{path} lacks {len(missing)} of the instances in feature_values.arff: {quote_excerpt(missing[0])}"
        )
    return instances


def _read_features(instances: Instances, names: list[str]) -> FloatMatrix:
    has_sentinel = any(extractor.issubset(names) for extractor in _SENTINEL_EXTRACTORS)

    def read_value(row: Row, name: str) -> float:
        value = row.parse_float(name)
        return math.nan if has_sentinel and value == _MISSING_SENTINEL else value

    return _average_repetitions(instances, names, read_value)


def _average_repetitions(instances: Instances, columns: list[str], read: Callable[[Row, str], float]) -> FloatMatrix:
    """[instance, column], over the repetitions that have a value."""

    def compute_mean(rows: list[Row], column: str) -> float:
        known = [value for row in rows if not math.isnan(value := read(row, column))]
        return fmean(known) if known else math.nan

    return np.array([[compute_mean(rows, column) for column in columns] for rows in instances.values()])


def _read_costs(path: Path, steps: list[str], keys: list[str]) -> FloatMatrix:
    if not path.exists():
        return np.zeros((len(keys), len(steps)))
    instances = _read_instances(path, steps, keys)
    return np.nan_to_num(_average_repetitions(instances, steps, lambda row, step: row.parse_float(step, minimum=0)))


def _order_steps(steps: dict[str, Step], costs: dict[str, Floats], path: Path) -> list[str]:
    """Topological order by `requires`, taking the cheapest available step first."""
    order: list[str] = []
    while pending := [name for name in steps if name not in order]:
        ready = [name for name in pending if set(steps[name].requires) <= set(order)]
        if not ready:
            raise InputError(
                f"{path}: the requirements of the steps {', '.join(map(quote_excerpt, pending))} form a cycle"
            )
        order.append(min(ready, key=lambda name: float(np.mean(costs[name]))))
    return order


def _read_runs(path: Path, measure: str, cutoff_s: float, keys: list[str]) -> tuple[list[str], FloatMatrix]:
    """The solvers, and each one's median time on each instance: infinite unless most repetitions ended in time."""
    times: dict[tuple[str, str], list[float]] = {}
    for key, rows in _read_instances(path, ["algorithm", measure, "runstatus"], keys).items():
        for row in rows:
            ok = row.parse_choice("runstatus", RUN_STATUSES) == "ok"
            seconds = row.parse_float(measure, minimum=0 if ok else -math.inf)
            if ok and math.isnan(seconds):
                raise row.create_error(f"a run that is ok needs its {quote_excerpt(measure)}")
            is_solved = ok and seconds <= cutoff_s
            times.setdefault((key, row.cells["algorithm"]), []).append(seconds if is_solved else np.inf)
    solvers = sorted({solver for _, solver in times})
    try:
        return solvers, np.array([[median_high(times[key, solver]) for solver in solvers] for key in keys])
    except KeyError as error:
        key, solver = error.args[0]
        raise InputError(f"{path} has no run of {quote_excerpt(solver)} on {quote_excerpt(key)}") from None


def _read_settled_at(path: Path, order: list[str], keys: list[str]) -> Int64s:
    def find_step(row: Row) -> int:
        statuses = [row.parse_choice(step, (*STEP_STATUSES, "not_applicable", MISSING)) for step in order]
        return [*statuses, "presolved"].index("presolved")

    return np.array([median_high(map(find_step, rows)) for rows in _read_instances(path, order, keys).values()])


def _read_truths(path: Path, keys: list[str]) -> Floats:
    """From the first column with Boolean answers. Other columns, such as an optimal value, are ignored."""
    rows = [rows[0] for rows in _read_instances(path, [], keys).values()] if path.exists() else []
    answers = _TRUTHS.keys() - {MISSING}
    for row in rows:
        for column, cell in row.cells.items():
            if column != "instance_id" and cell.lower() in answers:
                return np.array([_TRUTHS[row.parse_choice(column, _TRUTHS)] for row in rows])
    return np.full(len(keys), np.nan)


def _read_folds(path: Path, keys: list[str]) -> Int64s | None:
    if not path.exists():
        return None
    instances = _read_instances(path, ["repetition", "fold"], keys).values()
    first_rows = [min(rows, key=lambda row: row.parse_int("repetition")) for rows in instances]
    return np.array([row.parse_int("fold") for row in first_rows])
