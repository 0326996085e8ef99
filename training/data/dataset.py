"""Runs as matrices, with one row per instance and one column per solver."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from predictor.kinds.kind import AnyKind
from predictor.model.runtime_model import SETTLED
from predictor.planning.plan import SolverPrior
from predictor.planning.planner import GroupResult
from problems.errors import InputError
from problems.kernels import Bools, FloatMatrix, Floats, Int64s
from solvers.runner import Outcome
from training.data.records import InstanceRecord, RunRecord

MIN_INSTANCES = 10
MIN_RUNTIME_S = 1e-4
_FEATURELESS_FRACTION = 0.99
_ROW_FIELDS = ("keys", "families", "truths", "features", "group_seconds", "settled_at", "seconds", "solved", "cutoffs")


@dataclass(frozen=True)
class Dataset:
    feature_names: list[str]
    groups: dict[str, list[str]]  # each feature group's features, in the order that the groups are computed
    size_feature: str | None  # the feature that is proportional to instance size
    solvers: list[str]
    complete_solvers: list[str]  # the solvers that a plan may end with
    uninstalled_solvers: list[str]  # the solvers that are not installed
    workload_s: float  # the machine speed that all seconds are scaled to
    keys: NDArray[np.str_]
    families: NDArray[np.str_]
    truths: Floats  # the answer to the kind's question: 1, 0, or NaN where there is none
    features: FloatMatrix  # NaN where missing
    group_seconds: FloatMatrix  # [instance, group]; 0 where a group did not run
    settled_at: Int64s  # the first group whose probe solved the instance, or the number of groups if none did
    seconds: FloatMatrix  # how long each run lasted, or its cutoff if it failed; NaN where there is no run
    solved: Bools  # False if the run is censored
    cutoffs: FloatMatrix  # how long each run was allowed; NaN where there is none
    baseline_features: Sequence[str] = ()  # the features of the thesis's method; empty means all
    optional_groups: Sequence[str] = ()  # used only if their accuracy gain exceeds their cost
    time_shares: Mapping[str, float] = field(default_factory=dict)

    @property
    def prior(self) -> SolverPrior:
        return SolverPrior(self.complete_solvers, self.time_shares)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def settled(self) -> Bools:
        return self.settled_at < len(self.groups)

    @cached_property
    def inputs(self) -> FloatMatrix:
        """The model inputs: the features, then whether the instance is settled."""
        return np.column_stack([self.features, self.settled])

    @cached_property
    def featureless(self) -> Bools:
        """The instances whose features have failed: nearly all are missing."""
        return np.asarray(np.isnan(self.features).mean(axis=1) > _FEATURELESS_FRACTION)

    @cached_property
    def longest_cutoff_s(self) -> float:
        return max(float(np.nanmax(self.cutoffs)), MIN_RUNTIME_S)

    def accumulate_feature_seconds(self) -> FloatMatrix:
        """[instance, group]: the cumulative feature time after each group, up to the group that settles it."""
        return np.cumsum(self.group_seconds * (np.arange(len(self.groups)) <= self.settled_at[:, None]), axis=1)

    def select_rows(self, rows: NDArray[np.intp] | Bools) -> "Dataset":
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    def drop_group(self, group: str) -> "Dataset":
        """An instance that `group` settled stays settled, at the previous group (the next, if there is none)."""
        kept, index = ~np.isin(self.feature_names, self.groups[group]), list(self.groups).index(group)
        return replace(
            self,
            feature_names=np.array(self.feature_names)[kept].tolist(),
            groups={name: features for name, features in self.groups.items() if name != group},
            features=np.ascontiguousarray(self.features[:, kept]),
            group_seconds=np.delete(self.group_seconds, index, axis=1),
            settled_at=self.settled_at - (self.settled_at >= max(index, 1)),
            size_feature=None if self.size_feature in self.groups[group] else self.size_feature,
        )

    def get_features(self, row: int) -> dict[str, float]:
        return dict(zip([*self.feature_names, SETTLED], self.inputs[row].tolist(), strict=True))

    def get_group_results(self, row: int) -> dict[str, GroupResult]:
        """Of the groups that ran on an instance: those with a cost, a value or an answer."""
        values, results = self.get_features(row), {}
        for index, (group, names) in enumerate(self.groups.items()):
            features = {name: values[name] for name in names if not math.isnan(values[name])}
            failure = Outcome.CRASHED if self.featureless[row] else None
            outcome = Outcome.SOLVED if index == self.settled_at[row] else failure
            if (cpu_s := float(self.group_seconds[row, index])) or features or outcome:
                results[group] = GroupResult(group, outcome, cpu_s, features)
        return results

    def get_solvers(self, row: int) -> list[str]:
        """The solvers that were run on an instance, which are those that support it."""
        return [name for name, seconds in zip(self.solvers, self.seconds[row], strict=True) if np.isfinite(seconds)]

    def get_runnable(self, row: int) -> list[str]:
        return [name for name in self.get_solvers(row) if name not in self.uninstalled_solvers]


def select_solver_versions(kind: AnyKind, records: list[InstanceRecord]) -> dict[str, str]:
    """The solvers that have runs: the installed version of each, or else the one with the most runs."""
    current = (record for record in records if kind.select_current_groups(record.feature_version))
    counts = Counter((run.solver, run.version) for record in current for run in record.runs)
    installed = {solver.name: solver.version for solver in kind.solvers}
    others = dict(sorted(counts, key=lambda key: (counts[key], key)))
    versions = installed | {name: others[name] for name in sorted(others.keys() - installed.keys())}
    return {name: version for name, version in versions.items() if (name, version) in counts}


def build_dataset(kind: AnyKind, records: list[InstanceRecord]) -> Dataset:
    """The instances with current features, and their runs. The values of a group's other versions are missing."""
    current = [record for record in records if kind.select_current_groups(record.feature_version)]
    versions = select_solver_versions(kind, records)
    usable = [record for record in current if any(record.get_run(*solver) for solver in versions.items())]
    if len(usable) < MIN_INSTANCES:
        raise InputError(
            f"training needs {MIN_INSTANCES} {kind.name} instances with current features and runs of the installed "
            f"solvers, but there are {len(usable)} among {len(records)}; `hardcast collect` adds what is missing"
        )
    runs = [[record.get_run(*solver) for solver in versions.items()] for record in usable]
    workload_s = float(np.median([run.workload_s for row in runs for run in row if run]))
    seconds, cutoffs = np.array([[_scale_times(run, workload_s) for run in row] for row in runs]).transpose(2, 0, 1)
    groups, installed = [group.name for group in kind.feature_groups], {solver.name: solver for solver in kind.solvers}
    current_groups = {version: kind.select_current_groups(version) for version in {r.feature_version for r in usable}}
    current_names = {v: {name for g in current_groups[v] for name in g.feature_names} for v in current_groups}
    measured = {group.name for current in current_groups.values() for group in current}
    features = [
        [r.features.get(name) if name in current_names[r.feature_version] else None for name in kind.feature_names]
        for r in usable
    ]
    group_seconds = [[r.group_seconds.get(name, 0) * workload_s / r.workload_s for name in groups] for r in usable]
    data = Dataset(
        feature_names=kind.feature_names,
        groups={group.name: list(group.feature_names) for group in kind.feature_groups},
        size_feature=kind.size_feature,
        solvers=list(versions),
        complete_solvers=[name for name in versions if name in installed and installed[name].may_end_plan],
        uninstalled_solvers=[name for name in versions if name not in installed],
        workload_s=workload_s,
        keys=np.array([record.key for record in usable]),
        families=np.array([record.family for record in usable]),
        truths=np.array([record.truth for record in usable], float),
        features=np.array(features, float),
        group_seconds=np.array(group_seconds),
        settled_at=np.array([[*groups, record.settled_by].index(record.settled_by) for record in usable]),
        seconds=np.maximum(seconds, MIN_RUNTIME_S),
        solved=np.array([[bool(run and run.outcome is Outcome.SOLVED) for run in row] for row in runs]),
        cutoffs=cutoffs,
        time_shares=kind.time_shares,
        baseline_features=kind.baseline_features,
        optional_groups=[group.name for group in kind.feature_groups if group.is_optional and group.name in measured],
    )
    return reduce(Dataset.drop_group, [name for name in groups if name not in measured], data)


def _scale_times(run: RunRecord | None, workload_s: float) -> tuple[float, float]:
    """A run's duration and cutoff on the reference machine. A failed run is censored at its cutoff."""
    if run is None:
        return np.nan, np.nan
    scale = workload_s / run.workload_s
    cutoff_s = max(run.cpu_s, run.cutoff_s)
    return scale * (run.cpu_s if run.outcome is Outcome.SOLVED else cutoff_s), scale * cutoff_s
