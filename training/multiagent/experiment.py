"""The learners on games from several distributions."""

from collections.abc import Iterator, Sequence
from functools import partial

from predictor.workers.warmup import create_process_pool
from training.generators.request import Request
from training.multiagent.comparison import Comparison, Payoffs, compare_learners, compute_mean_payoffs
from training.multiagent.matches import play_pairings
from training.progress_bar import ProgressBar

# The thesis's text does not name its 13. These vary in their payoffs, and most have a conflict of interest.
DISTRIBUTIONS = (
    "ArmsRace",
    "BattleOfTheSexes",
    "BertrandOligopoly",
    "Chicken",
    "CournotDuopoly",
    "CovariantGame",
    "GrabTheDollar",
    "MinimumEffortGame",
    "PrisonersDilemma",
    "RandomGame",
    "RandomZeroSum",
    "TravelersDilemma",
    "WarOfAttrition",
)


def run_experiment(
    requests: Sequence[Request], seeds: range, rounds: int, runs: int, jobs: int = 1
) -> list[Comparison]:
    """One comparison per request, which must name its generator, over one game per seed."""
    for request in requests:
        request.build_instance(seeds[0])  # fail fast on invalid parameters
    cases = [(request, seed) for request in requests for seed in seeds]
    with ProgressBar("Playing", len(cases)) as bar:
        results = list(bar.track(_play_cases(cases, rounds, runs, jobs)))
    return [
        compare_learners(request.name or "", results[index * len(seeds) : (index + 1) * len(seeds)])
        for index, request in enumerate(requests)
    ]


def _play_cases(cases: Sequence[tuple[Request, int]], rounds: int, runs: int, jobs: int) -> Iterator[Payoffs]:
    play = partial(_play_case, rounds=rounds, runs=runs)
    yield play(cases[0])  # in this process, so that forked workers inherit the loaded kernels
    if jobs == 1:
        yield from map(play, cases[1:])
    else:
        with create_process_pool(jobs) as pool:
            yield from pool.map(play, cases[1:])


def _play_case(case: tuple[Request, int], rounds: int, runs: int) -> Payoffs:
    request, seed = case
    _, game = request.build_instance(seed)
    return compute_mean_payoffs(game, play_pairings(game, rounds, runs, seed))
