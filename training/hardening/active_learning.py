"""Active learning: selecting the instances with the most uncertain forecasts for a collection."""

from collections.abc import Sequence

from predictor.options import SolveOptions
from predictor.pipeline import Pipeline
from training.data.sources import Source, create_recipe_source
from training.hardening.evaluator import Evaluator, start_workers
from training.hardening.objectives import MaxScore
from training.hardening.proposals import Family
from training.hardening.scores import build_uncertainty_score
from training.hardening.search import Budget, Search
from training.progress_bar import ProgressBar

_EVALUATIONS_PER_INSTANCE = 10  # per selected instance; evaluating them costs less than running the solvers on it
_WEIGHT_POWER = 4


def select_uncertain_sources(
    pipeline: Pipeline,
    kind: str,
    families: Sequence[Family],
    solvers: Sequence[str],
    count: int,
    cap_s: float,
    seed: int,
    jobs: int,
) -> list[Source]:
    """Deterministic for given arguments and model, since no time is measured, so a collection can resume."""
    score = build_uncertainty_score(pipeline.forecasters[kind], solvers, cap_s)
    budget = Budget(count, _EVALUATIONS_PER_INSTANCE, max_runs=0, power=_WEIGHT_POWER)
    with (
        start_workers(Evaluator(pipeline, SolveOptions(kind=kind), 1, score), jobs) as workers,
        ProgressBar("Choosing", budget.total_count) as bar,
    ):
        search = Search(families, MaxScore(), budget, workers, seed)
        selected = search.select_candidates(lambda: bar.update(search.evaluated_count))
        return [create_recipe_source(kind, candidate.recipe) for candidate in selected]
