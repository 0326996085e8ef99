"""Models on disk: KIND/VERSION/ holds plain arrays and a JSON manifest, and is never overwritten."""

import hashlib
import io
import json
import logging
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from predictor.kinds.kind import AnyKind
from predictor.model.forest import Forest
from predictor.model.manifest import FORMAT_VERSION, Manifest
from predictor.model.migration import recover_finished_runs
from predictor.model.regressors import KernelRegressor, MixtureOfExperts, NeighborMean, Polynomial
from predictor.model.runtime_model import RuntimeModel, TrainingExamples
from predictor.model.scaling import Scaling
from predictor.planning.portfolio import FeatureCutoffModel
from predictor.planning.strategy import Strategy
from problems.errors import ModelError

# Found by path, not by import: python-sat installs a script named models.py beside the `hardcast` command.
SHIPPED_MODELS = Path(__file__).parents[2] / "models"

# The names in arrays.npz are PART/KEY, or LEARNER/REGRESSOR/KEY. The keys follow the order of a NamedTuple's fields.
_REGRESSOR_NAMES: dict[type, str] = {
    NeighborMean: "NeighbourMean",
    KernelRegressor: "KernelSum",
    Polynomial: "Polynomial",
    MixtureOfExperts: "Experts",
}
_ARRAY_KEYS: dict[type, tuple[str, ...]] = {
    Scaling: ("unit", "mean", "spread"),
    Forest: ("roots", "split_feature", "threshold", "jump", "members"),
    TrainingExamples: ("scores", "log_seconds", "errors", "truths", "log_sizes", "settled", "rarity", "finished"),
    NeighborMean: ("log_seconds",),
    KernelRegressor: ("scale", "anchors", "lengths", "coefficients", "intercept"),
    Polynomial: ("terms", "coefficients", "limits", "logistic"),
    MixtureOfExperts: ("classes", "coefficients"),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Artifact:
    manifest: Manifest
    strategy: Strategy


def save_artifact(artifact: Artifact, models_dir: Path) -> Path:
    """Store the kind's next version, unless the latest is identical. Returns the version's directory."""
    arrays = _serialize_arrays(artifact.strategy)
    manifest = artifact.manifest.model_copy(update={"arrays_sha256": hashlib.sha256(arrays).hexdigest()})
    digest = hashlib.sha256(manifest.model_dump_json().encode()).hexdigest()[:8]
    latest = find_latest_version(models_dir, manifest.kind)
    if latest and latest.name.endswith(digest):
        return latest
    manifest.model_version = f"{_parse_version_number(latest) + 1 if latest else 1}-{digest}"
    directory = models_dir / manifest.kind / manifest.model_version
    directory.parent.mkdir(parents=True, exist_ok=True)
    # An atomic rename, so that a server that starts concurrently never reads a partial model.
    with tempfile.TemporaryDirectory(dir=directory.parent) as temporary_directory:
        staging = Path(temporary_directory, "draft")
        staging.mkdir()
        (staging / "arrays.npz").write_bytes(arrays)
        (staging / "manifest.json").write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
        return staging.rename(directory)


def load_artifact(directory: Path) -> Artifact:
    try:
        fields = json.loads((directory / "manifest.json").read_bytes())
        if fields["format_version"] != FORMAT_VERSION:
            raise ModelError(f"the model in {directory} has format {fields['format_version']}, not {FORMAT_VERSION}")
        manifest = Manifest.model_validate(fields)
        archive = (directory / "arrays.npz").read_bytes()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"the model in {directory} cannot be read: {error}") from error
    # The tree traversal kernel has no bounds checks, so corruption must be detected here.
    if hashlib.sha256(archive).hexdigest() != manifest.arrays_sha256:
        raise ModelError(f"the model in {directory} is damaged: its arrays do not match its manifest")
    try:
        arrays = dict(np.load(io.BytesIO(archive)))
        if "examples/finished" not in arrays:
            arrays["examples/finished"] = recover_finished_runs(directory, manifest, arrays["examples/log_seconds"])
        strategy = _deserialize_strategy(arrays, manifest)
    except (KeyError, ValueError, EOFError, BadZipFile) as error:
        raise ModelError(f"the model in {directory} holds other arrays than this release reads: {error}") from error
    input_count, solver_count = strategy.model.examples.scores.shape[1], strategy.model.examples.residuals.shape[1]
    if (input_count, solver_count) != (len(manifest.feature_names) + 1, len(manifest.solvers)):
        raise ModelError(f"the model in {directory} is damaged: its manifest lists other features or solvers")
    if not (manifest.workload_s > 0 and manifest.horizon_s > 0 and strategy.model.regressors):
        raise ModelError(f"the model in {directory} is damaged: its manifest lacks a speed, a horizon or a learner")
    return Artifact(manifest, strategy)


def load_compatible_artifact(kind: AnyKind, directory: Path) -> Artifact:
    """Load a model and check that it fits `kind`. Features that changed after training become missing values."""
    loaded = load_artifact(directory)
    manifest, model = loaded.manifest, loaded.strategy.model
    if manifest.kind != kind.name:
        raise ModelError(f"the model in {directory} is for {manifest.kind}, not {kind.name}")
    current = {name for group in kind.select_current_groups(manifest.feature_version) for name in group.feature_names}
    stale = frozenset(model.feature_names) - current
    if len(stale) == len(model.feature_names):
        raise ModelError(
            f"the model in {directory} was trained on version {manifest.feature_version} of the features, none of "
            "which this release computes: retrain it, or pin another with HARDCAST_MODEL_VERSIONS"
        )
    if stale:
        log.warning("The model in %s ignores %d features that have changed; retrain it.", directory, len(stale))
    return Artifact(manifest, replace(loaded.strategy, model=replace(model, stale_features=stale)))


def find_artifact(kind: str, models_dir: Path | None, version: str | None = None) -> Path:
    """The directory of `version`, by default the latest, in `models_dir` or else among the shipped models."""
    if version is not None:
        roots = filter(None, (SHIPPED_MODELS, models_dir))
        paths = {path.name: path for root in roots for path in _list_versions(root, kind)}
        if version not in paths:
            raise ModelError(f"there is no {kind} model {version!r}; there are {', '.join(paths) or 'none'}")
        return paths[version]
    directory = (models_dir and find_latest_version(models_dir, kind)) or find_latest_version(SHIPPED_MODELS, kind)
    if directory is None:
        raise ModelError(f"there is no model for {kind}; `hardcast collect` and `hardcast train` make one")
    return directory


def find_latest_version(models_dir: Path, kind: str) -> Path | None:
    return max(_list_versions(models_dir, kind), key=_parse_version_number, default=None)


def _list_versions(models_dir: Path, kind: str) -> list[Path]:
    return sorted(path for path in (models_dir / kind).glob("*") if re.fullmatch(r"\d+-[0-9a-f]{8}", path.name))


def _parse_version_number(version: Path) -> int:
    return int(version.name.partition("-")[0])


def _serialize_arrays(strategy: Strategy) -> bytes:
    model, shortcut = strategy.model, strategy.cutoff_model
    parts: dict[str, Any] = {"scaling": model.scaling, "forest": model.forest, "examples": model.examples}
    parts |= {f"{name}/{_REGRESSOR_NAMES[type(regressor)]}": regressor for name, regressor in model.regressors.items()}
    parts |= {"shortcut": shortcut.forest} if shortcut else {}
    arrays = {
        f"{name}/{key}": array
        for name, part in parts.items()
        for key, array in zip(_ARRAY_KEYS[type(part)], part, strict=True)
    }
    if shortcut:
        arrays |= {"shortcut/onward_s": shortcut.continuation_s, "shortcut/costly_s": shortcut.features_s}
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return archive.getvalue()


def _deserialize_strategy(arrays: Mapping[str, Any], manifest: Manifest) -> Strategy:
    def read_tuple(name: str, tuple_type: Any) -> Any:
        return tuple_type(*(arrays[f"{name}/{key}"] for key in _ARRAY_KEYS[tuple_type]))

    regressors = {
        name: read_tuple(f"{name}/{stored_name}", tuple_type)
        for name in manifest.learners
        for tuple_type, stored_name in _REGRESSOR_NAMES.items()
        if f"{name}/{stored_name}/{_ARRAY_KEYS[tuple_type][0]}" in arrays
    }
    model = RuntimeModel(
        feature_names=manifest.feature_names,
        solvers=list(manifest.solvers),
        scaling=read_tuple("scaling", Scaling),
        forest=read_tuple("forest", Forest),
        examples=read_tuple("examples", TrainingExamples),
        regressors=regressors,
        learner_weights={name: manifest.learners[name].share for name in regressors},
        size_feature=manifest.size_feature,
        size_exponent=manifest.size_exponent,
        novelty_distances=manifest.familiar_distances,
    )
    shortcut = None
    if manifest.portfolio.last_cheap_group:
        shortcut = FeatureCutoffModel(
            read_tuple("shortcut", Forest), arrays["shortcut/onward_s"], arrays["shortcut/costly_s"]
        )
    return Strategy(model, manifest.portfolio, shortcut)
