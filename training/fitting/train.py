"""Training a model artifact from run records."""

import hashlib
import logging
from itertools import chain

import numpy as np

from predictor.kinds.kind import AnyKind
from predictor.model.artifact import Artifact
from predictor.model.feature_versions import format_feature_version
from predictor.model.manifest import LearnerMetadata, Manifest, SolverMetadata
from predictor.schemas import round_significant
from training.data.dataset import build_dataset, select_solver_versions
from training.data.records import InstanceRecord
from training.data.store import encode_export
from training.evaluation.censored_error import FLOOR_S
from training.evaluation.evaluate import derive_objective, evaluate_dataset
from training.fitting.fit import fit_model
from training.fitting.optional_groups import select_feature_groups
from training.fitting.portfolio import build_strategy

# The horizon is a duration that this many runs reached, since a single long run may be an outlier.
_HORIZON_RUNS = 3

log = logging.getLogger(__name__)


def train_model(kind: AnyKind, records: list[InstanceRecord], seed: int, learner: str | None = None) -> Artifact:
    data = select_feature_groups(build_dataset(kind, records), seed)
    if len(data) < len(records):
        log.warning("%d instances lack current features or runs, and are left out.", len(records) - len(data))
    accuracy, calibration, sample = evaluate_dataset(data, seed, learner, None)
    log.info("Fitting on all %d instances.", len(data))
    fitted = fit_model(data, seed, learner)
    strategy, model = build_strategy(data, fitted, derive_objective(data), seed), fitted.model
    versions = select_solver_versions(kind, records)
    keys = set(data.keys.tolist())
    used = [record for record in records if record.key in keys]
    cpu_seconds = {name: _list_cpu_seconds(used, name, versions[name], data.workload_s) for name in data.solvers}
    manifest = Manifest(
        kind=kind.name,
        runs_sha256=hashlib.sha256(encode_export(records)).hexdigest(),
        seed=seed,
        instances=len(data),
        families=np.unique(data.families).tolist(),
        feature_version=format_feature_version(group for group in kind.feature_groups if group.name in data.groups),
        feature_names=data.feature_names,
        solvers={
            name: SolverMetadata(
                version=versions[name], runs=len(times_s), longest_run_s=round_significant(max(times_s))
            )
            for name, times_s in cpu_seconds.items()
        },
        learners={
            name: LearnerMetadata(share=model.learner_weights.get(name, 0), rmse=error)
            for name, error in fitted.learner_errors.items()
        },
        portfolio=strategy.portfolio,
        calibration=calibration,
        horizon_s=round_significant(max(FLOOR_S, sorted(chain(*cpu_seconds.values()))[-_HORIZON_RUNS])),
        workload_s=data.workload_s,
        familiar_distances=model.novelty_distances,
        size_feature=model.size_feature,
        size_exponent=model.size_exponent,
        accuracy=accuracy,
        held_out=sample,
    )
    return Artifact(manifest, strategy)


def _list_cpu_seconds(records: list[InstanceRecord], solver: str, version: str, workload_s: float) -> list[float]:
    """The CPU time of each run, rather than its cutoff: an early crash is no evidence up to the cutoff."""
    return [run.cpu_s * workload_s / run.workload_s for record in records if (run := record.get_run(solver, version))]
