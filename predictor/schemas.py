"""The bodies of replies. They are also the OpenAPI schemas."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read the standard one before Python 3.12

from predictor.kinds.declaration import ProvenStatus
from predictor.kinds.declarations import DECLARATIONS
from solvers.runner import Outcome

Status = Literal[ProvenStatus, "timeout", "memory_limit", "failed"]

if TYPE_CHECKING:
    Solution = Any

    class _KindProbabilities(TypedDict): ...
else:
    Solution = reduce(or_, [kind.solution_schema for kind in DECLARATIONS.values()]) | None
    _FIELDS = {f"p_{kind.question_name}": float for kind in DECLARATIONS.values() if kind.question_name}
    _KindProbabilities = TypedDict("_KindProbabilities", _FIELDS, total=False)


class Quantiles(TypedDict):
    """Seconds; null past the horizon."""

    p10_s: float | None
    p50_s: float | None
    p90_s: float | None


class DeadlineProbability(TypedDict, total=False):
    p_within_deadline: float | None
    p_within_deadline_at_least: float


class SolverForecast(Quantiles, DeadlineProbability):
    name: str
    installed: NotRequired[bool]  # false for a solver that is known only from a user's runs


class FeatureEffect(TypedDict):
    """A feature that makes the chosen solver `factor` times slower than on an average training instance."""

    feature: str
    value: float | None
    typical: float
    factor: float


class PlanStep(TypedDict):
    solver: str
    limit_s: float | None


class SolverSelection(TypedDict):
    chosen_solver: str
    runtime: Quantiles


class Prediction(SolverSelection, DeadlineProbability, _KindProbabilities):
    kind: str
    model_version: str
    horizon_s: float
    settled_by: str | None
    plan: list[PlanStep]
    solvers: list[SolverForecast]
    unfamiliar: bool
    warnings: list[str]
    explanation: NotRequired[list[FeatureEffect]]
    features: NotRequired[dict[str, float | None]]


class Features(TypedDict):
    kind: str
    features: dict[str, float | None]
    warnings: list[str]


class Attempt(TypedDict):
    solver: str
    outcome: Outcome
    cpu_s: float


class Result(TypedDict):
    kind: str | None
    status: Status
    solver: str | None
    elapsed_s: float
    solution: Solution
    prediction: SolverSelection | None
    attempts: list[Attempt]
    warnings: list[str]


class PredictionEvent(TypedDict):
    """The `prediction` event. `chosen_solver` is null if a solve ended with neither a plan nor an answer."""

    chosen_solver: str | None
    runtime: Quantiles
    plan: list[PlanStep]
    horizon_s: float | None


class ProgressEvent(TypedDict):
    """The `progress` event."""

    elapsed_s: float
    stage: Literal["queue", "read", "features", "solve"]
    solver: str | None
    remaining: Quantiles
    share_done: float | None
    summary: dict[str, Any] | None
    kind: str | None
    solution: NotRequired[Any]


def create_quantiles(seconds: Iterable[float], horizon_s: float, slowdown: float = 1) -> Quantiles:
    """From p10, p50 and p90, which are compared with the horizon before they are multiplied by `slowdown`."""
    low, median, high = (round_significant(slowdown * each) if each <= horizon_s else None for each in seconds)
    return Quantiles(p10_s=low, p50_s=median, p90_s=high)


def create_null_quantiles() -> Quantiles:
    return Quantiles(p10_s=None, p50_s=None, p90_s=None)


def create_empty_result(kind: str | None) -> Result:
    """The result of a solve that timed out without an answer."""
    return Result(
        kind=kind, status="timeout", solver=None, elapsed_s=0, solution=None, prediction=None, attempts=[], warnings=[]
    )


def create_attempt(solver: str, outcome: Outcome, cpu_s: float) -> Attempt:
    return Attempt(solver=solver, outcome=outcome, cpu_s=round_significant(cpu_s))


def round_significant(value: float) -> float:
    return float(f"{value:.4g}")
