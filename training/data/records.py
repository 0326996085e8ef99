"""The stored records of a training instance and its runs."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from solvers.runner import Outcome
from training.generators.generator import Parameters


@dataclass(frozen=True)
class Recipe:
    """The inputs that reproduce a generated instance."""

    generator: str
    seed: int
    parameters: Parameters

    def compute_key(self) -> str:
        return hash_content(json.dumps([self.generator, self.seed, self.parameters], sort_keys=True).encode())


@dataclass(frozen=True)
class RunRecord:
    """Unless the outcome is SOLVED, the run is censored: the solver needs more than `cpu_s`."""

    solver: str
    version: str
    outcome: Outcome
    cpu_s: float
    cutoff_s: float
    workload_s: float  # the speed of the machine that it ran on

    @property
    def priority(self) -> float:
        """The rank by information: an exact runtime ranks above any cutoff."""
        return math.inf if self.outcome is Outcome.SOLVED else self.cutoff_s


@dataclass
class InstanceRecord:
    key: str
    kind: str
    name: str
    family: str
    recipe: Recipe | None = None  # None for a user's file
    feature_version: str = ""
    features: dict[str, float | None] = field(default_factory=dict)
    group_seconds: dict[str, float] = field(default_factory=dict)  # CPU time of each feature group that ran
    workload_s: float = 0  # the speed of the machine that measured them
    settled_by: str | None = None  # the first group whose probe solved it, so that a solve would run no solver
    truth: bool | None = None  # the answer to its kind's question, if the kind has one and it is known
    runs: list[RunRecord] = field(default_factory=list)

    def get_run(self, solver: str, version: str) -> RunRecord | None:
        return next((run for run in self.runs if (run.solver, run.version) == (solver, version)), None)

    def add_run(self, run: RunRecord) -> None:
        """Keep only the most informative run of each solver version."""
        existing = self.get_run(run.solver, run.version)
        if existing is None or existing.priority < run.priority:
            self.runs = [*(other for other in self.runs if other is not existing), run]


def merge_records(records: Iterable[InstanceRecord]) -> list[InstanceRecord]:
    """One record per key: the first, with the runs and truth of later ones merged in."""
    merged: dict[str, InstanceRecord] = {}
    for record in records:
        first = merged.setdefault(record.key, record)
        for run in record.runs:
            first.add_run(run)
        if first.truth is None:
            first.truth = record.truth
    return list(merged.values())


def hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
