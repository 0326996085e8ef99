"""One `hardcast harden` invocation: from its options to a directory of instances."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from predictor.kinds.registry import KINDS
from predictor.options import SolveOptions
from predictor.pipeline import Pipeline
from predictor.schemas import create_quantiles, round_significant
from problems.errors import InputError
from solvers.supervisor import RunLimits
from training.hardening import scores
from training.hardening.candidate import P10, P50, P90, Candidate
from training.hardening.evaluator import Evaluator, Score, start_workers
from training.hardening.objectives import MaxRuntime, MaxScore, SearchObjective, TargetRuntime
from training.hardening.output import add_instance, prepare_directory
from training.hardening.proposals import Family
from training.hardening.search import Budget, Search

IndexEntry = dict[str, Any]  # a line of index.jsonl


@dataclass(frozen=True)
class HardeningRequest:
    """Times are CPU seconds on this machine."""

    kind: str
    families: Sequence[Family]
    budget: Budget
    seed: int
    cap_s: float
    within: float
    solver: str | None = None
    runtime_s: float | None = None
    score: Score | None = None
    slowdown: float | None = None  # overrides the measured slowdown


def build_score(kind: str, expression: str | None, command: str | None, limits: RunLimits) -> Score | None:
    if expression is not None:
        return scores.build_expression_score(expression, KINDS[kind])
    return None if command is None else scores.build_command_score(command, KINDS[kind], limits)


def harden_instances(
    pipeline: Pipeline,
    request: HardeningRequest,
    output_directory: Path,
    jobs: int,
    on_entry: Callable[[IndexEntry], None],
    on_progress: Callable[[Search], None],
) -> None:
    """Write each instance when it is selected. Raises InputError if too few satisfy the objective."""
    forecaster = pipeline.forecasters[request.kind]
    manifest, slowdown = forecaster.artifact.manifest, request.slowdown or round_significant(forecaster.slowdown)
    forecaster.check_solver(request.solver)
    objective = _build_objective(request, manifest.horizon_s, slowdown)
    timeout_s = max(SolveOptions().timeout_s, request.within * (request.runtime_s or 0), request.cap_s)
    options = SolveOptions(kind=request.kind, solver=request.solver, timeout_s=timeout_s)
    evaluator = Evaluator(pipeline, options, slowdown, request.score)
    prepare_directory(output_directory)
    with start_workers(evaluator, jobs) as workers:
        search = Search(request.families, objective, request.budget, workers, request.seed)
        for selected in search.select_candidates(lambda: on_progress(search)):
            entry = _build_entry(selected, evaluator, search.selected_count, request.budget.count)
            add_instance(output_directory, workers.map(Evaluator.generate_body, [selected.recipe])[0], entry)
            on_entry(entry)
            on_progress(search)
    if search.selected_count < request.budget.count:
        raise InputError(_describe_shortfall(request, search, slowdown))


def _build_objective(request: HardeningRequest, horizon_s: float, slowdown: float) -> SearchObjective:
    if request.score:
        return MaxScore()
    if request.runtime_s is None:
        return MaxRuntime(request.cap_s / slowdown, horizon_s)
    if request.runtime_s > horizon_s * slowdown:
        raise InputError(
            f"{request.runtime_s:g} s is past the horizon of the {request.kind} model, {horizon_s * slowdown:.3g} s "
            "here: lower --runtime, or add longer runs with `hardcast collect --long` and `hardcast train`"
        )
    return TargetRuntime(request.runtime_s / slowdown, request.within)


def _build_entry(selected: Candidate, evaluator: Evaluator, number: int, count: int) -> IndexEntry:
    assert selected.evaluation
    manifest, slowdown, kind = evaluator.forecaster.artifact.manifest, evaluator.slowdown, evaluator.options.kind or ""
    forecast_s = 10 ** selected.evaluation.log_seconds[[P10, P50, P90]]
    return {
        "file": f"{number:0{len(str(count))}}-{selected.recipe.generator}{KINDS[kind].standard_format.suffix}",
        "kind": kind,
        **asdict(selected.recipe),
        "solver": evaluator.options.solver,
        "forecast": create_quantiles(forecast_s, manifest.horizon_s, slowdown),
        "measured_s": selected.timing and round_significant(slowdown * selected.timing.seconds),
        "capped": bool(selected.timing and selected.timing.capped),
        "score": selected.evaluation.score,
        "model_version": manifest.model_version,
        "slowdown": slowdown,
    }


def _describe_shortfall(request: HardeningRequest, search: Search, slowdown: float) -> str:
    requested, others = request.budget.count, search.rank_candidates()
    causes = [f"only {search.selected_count} of {requested} instances were found among {search.evaluated_count:,}"]
    if request.runtime_s and others:
        medians_s = [slowdown * 10 ** candidate.log_seconds[P50] for candidate in others]
        nearest_s = min(medians_s, key=lambda seconds: max(seconds / request.runtime_s, request.runtime_s / seconds))
        causes.append(f"of the others, the nearest to {request.runtime_s:g} s takes about {nearest_s:.2g} s")
    elif request.score and others:
        causes.append(f"{len(others):,} others score 0")
    causes += [f"{count:,} could not be used: {cause}" for cause, count in search.rejections.most_common(1)]
    return "; ".join([*causes, "try other generators or --set values, or more --effort"])
