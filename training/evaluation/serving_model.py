"""The model that a server would currently load: the baseline for a new model."""

import logging
from dataclasses import dataclass
from pathlib import Path

from predictor.kinds.kind import AnyKind
from predictor.model import artifact
from predictor.model.artifact import Artifact
from predictor.model.manifest import EXPORT_NAME
from problems.errors import ModelError
from training.data.run_log_import import normalize_key
from training.data.store import read_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServingModel:
    artifact: Artifact
    export: Path  # the runs that it was trained on
    keys: set[str]  # of their instances


def load_serving_model(kind: AnyKind, models_dir: Path, version: str | None) -> ServingModel | None:
    """None if there is no usable model, which must not prevent training."""
    try:
        directory = artifact.find_artifact(kind.name, models_dir, version)
        loaded, export = artifact.load_compatible_artifact(kind, directory), directory / EXPORT_NAME
        if not export.exists():
            raise ModelError(f"the model in {directory} has no {EXPORT_NAME}")
    except ModelError as error:
        log.warning("There is no serving model to build on or compare with: %s", error)
        return None
    return ServingModel(loaded, export, {normalize_key(record).key for record in read_records(export, kind.name)})
