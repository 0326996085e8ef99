"""A model's metadata, as stored in manifest.json and returned by /models."""

from pydantic import BaseModel

from predictor.model.distribution import Calibration
from predictor.planning.portfolio import Portfolio

FORMAT_VERSION = 2
EXPORT_NAME = "runs.jsonl.gz"
"""The runs that a model was trained on, beside its manifest."""


class Accuracy(BaseModel):
    """Cross-validated metrics. Errors are RMSE in log10 seconds."""

    instances: int
    cap_s: float
    rmse: float
    rmse_of_median: float
    rmse_of_thesis: float
    rmse_by_solver: dict[str, float]
    unsettled: int
    solve_rmse: float
    solve_rmse_of_constant: float
    coverage: float | None
    unfamiliar: float
    par2: float
    par10: float
    par10_of_single_best: float
    par10_of_virtual_best: float
    gap_closed: float | None
    percent_optimal: float | None
    percent_suboptimal: float | None
    answers_right: float | None


class HeldOutForecast(BaseModel):
    """A plan's forecast and actual runtime on a held-out instance."""

    family: str
    p10_s: float
    p50_s: float
    p90_s: float
    actual_s: float
    solved: bool  # if False, `actual_s` is a lower bound


class SolverMetadata(BaseModel):
    version: str
    runs: int
    longest_run_s: float


class LearnerMetadata(BaseModel):
    share: float  # its weight in the ensemble
    rmse: float  # of this learner alone, on held-out training instances


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: str
    model_version: str = ""  # set on saving, as is the hash of the arrays
    arrays_sha256: str = ""
    runs_sha256: str
    seed: int
    instances: int
    families: list[str]
    feature_version: str
    feature_names: list[str]
    solvers: dict[str, SolverMetadata]
    learners: dict[str, LearnerMetadata]
    portfolio: Portfolio
    calibration: Calibration
    horizon_s: float
    workload_s: float  # the speed benchmark's runtime on the reference machine
    familiar_distances: tuple[float, float]
    size_feature: str | None
    size_exponent: float
    accuracy: dict[str, Accuracy]  # by cross-validation scheme
    held_out: list[HeldOutForecast] = []  # a sample, for plotting
