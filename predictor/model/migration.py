"""Arrays that an artifact of release 0.1.0 lacks, recovered from the runs that are stored beside it."""

import gzip
import logging
import zlib
from pathlib import Path

import msgspec
import numpy as np

from predictor.model.manifest import EXPORT_NAME, Manifest
from problems.kernels import Bools, Float32s

log = logging.getLogger(__name__)


class _Run(msgspec.Struct):
    solver: str
    version: str
    outcome: str


class _Record(msgspec.Struct):
    feature_version: str = ""  # the export's header line has neither field
    runs: list[_Run] = []


def recover_finished_runs(directory: Path, manifest: Manifest, log_seconds: Float32s) -> Bools:
    """[training instance, solver]: whether the run finished, so that its entry of `log_seconds` is not imputed."""
    solvers = [(name, metadata.version) for name, metadata in manifest.solvers.items()]
    try:
        records = msgspec.json.Decoder(_Record).decode_lines(gzip.decompress((directory / EXPORT_NAME).read_bytes()))
        current = (record for record in records if record.feature_version == manifest.feature_version)
        outcomes = ({(run.solver, run.version): run.outcome for run in record.runs} for record in current)
        rows = [[row.get(key) == "solved" for key in solvers] for row in outcomes if row.keys() & solvers]
        return np.array(rows, bool).reshape(log_seconds.shape)
    except (OSError, EOFError, zlib.error, ValueError, msgspec.DecodeError) as error:  # serving never needed the export
        log.warning("The model in %s lacks its runs (%s), so plans trust only its short runtimes.", directory, error)
        return np.asarray(log_seconds <= np.log10(manifest.accuracy["instances"].cap_s))
