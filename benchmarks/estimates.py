"""Score the live estimate on unseen tree searches, against the first forecast conditioned on the elapsed time alone.

Run: python -m benchmarks.estimates [--seeds N] [--shortest 10] [--longest 120] [--scale 1.1] [--fit]
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import click
import numpy as np

from predictor.forecaster import Forecaster
from predictor.job import Job
from predictor.kinds.registry import KINDS
from predictor.model.distribution import Distribution
from predictor.options import SolveOptions
from predictor.pipeline import Pipeline
from predictor.progress.remaining_time import RemainingTimeEstimator
from predictor.progress.tree_size import TreeHistory
from predictor.settings import read_settings
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver
from solvers.tree_progress import TreeProgress
from training.generators.generator import Parameters
from training.generators.registry import GENERATORS

FIRST_SEED = 800_000  # disjoint from the seeds that the models and the estimate were fitted on
CHECKPOINTS_S = (1, 2, 4, 8)
FITTED_FRACTIONS = (0.02, 0.035, 0.06, 0.1, 0.17, 0.28, 0.45, 0.65, 0.85)  # of a tree's time


class Case(NamedTuple):
    kind: str
    solver: str
    generator: str
    parameters: Parameters  # the first is the size


CASES = (
    Case("sat", "lookahead", "threshold_ksat", {"variables": 425, "width": 3, "ratio": 4.4}),
    Case("sat", "lookahead", "threshold_ksat", {"variables": 143, "width": 4, "ratio": 10.3}),
    Case("wdp", "clique", "L3", {"bids": 500, "goods": 254, "size": 10}),
    Case("wdp", "clique", "L7", {"bids": 2300, "goods": 184, "share": 0.09}),
    Case("wdp", "lp-branch", "L3", {"goods": 120, "bids": 850}),
    Case("wdp", "lp-branch", "L6", {"goods": 300, "bids": 1700}),
    Case("wdp", "branch-cut", "L3", {"bids": 185, "goods": 338, "size": 6, "low": 0.96, "high": 1.04}),
    Case("wdp", "cass", "L3", {"bids": 480, "goods": 254, "size": 10}),
)


@dataclass(frozen=True)
class Recording:
    """Times are the solver's CPU seconds, so that other work on the machine does not count as error."""

    forecast: Distribution
    horizon_s: float
    tree_progress: list[TreeProgress]
    total_s: float
    solved: bool

    def build_history(self, elapsed_s: float) -> TreeHistory:
        history = TreeHistory()
        for sample in self.tree_progress:
            if sample.tree_started_s + sample.elapsed_s <= elapsed_s:
                history.add(sample)
        return history


class Score(NamedTuple):
    """Absolute errors of the median remaining time, in log10."""

    live: float
    forecast: float
    baseline: float  # a baseline: the remaining time equals the elapsed time
    covered: bool  # by the live p10 to p90


def record_solve(case: Case, seed: int, scale: float, forecaster: Forecaster, longest_s: float) -> Recording:
    size_name, size = next(iter(case.parameters.items()))
    parameters = case.parameters | {size_name: round(float(size) * scale)}
    job = Job(KINDS[case.kind], GENERATORS[case.kind][case.generator].build_instance(seed, parameters))
    job.measure_pending_groups()
    scenarios, tree_progress = forecaster.create_planner(job, SolveOptions()).forecast(job.inputs), list[TreeProgress]()
    seconds = forecaster.calibrate_runtimes(scenarios, scenarios.get_runtimes(case.solver), case.solver)
    limits = RunLimits(4 << 30, longest_s)
    run = run_solver(
        job.kind.get_solver(case.solver), job.instance, limits, job.accept_answer, on_tree_progress=tree_progress.append
    )
    forecast = Distribution.from_samples(seconds, scenarios.weights)
    return Recording(forecast, forecaster.horizon_s, tree_progress, run.cpu_s, run.outcome is Outcome.SOLVED)


def score_estimate(recording: Recording, elapsed_s: float) -> Score:
    remaining_s = recording.total_s - elapsed_s
    # The service returns null past the horizon. To get a number to compare with, the horizon is ignored here.
    by_forecast = RemainingTimeEstimator(recording.forecast, math.inf).estimate(elapsed_s).remaining
    tree = recording.build_history(elapsed_s).estimate_size()
    live = (
        RemainingTimeEstimator(recording.forecast, recording.horizon_s).estimate(elapsed_s, tree).remaining
        if tree
        else by_forecast
    )
    estimates_s = (live["p50_s"], by_forecast["p50_s"], elapsed_s)
    errors = [abs(math.log10((estimate_s or math.inf) / remaining_s)) for estimate_s in estimates_s]
    return Score(errors[0], errors[1], errors[2], (live["p10_s"] or 0) <= remaining_s <= (live["p90_s"] or math.inf))


def print_scores(recordings: list[Recording]) -> None:
    print("at    solves  live  forecast  ratio  as long again  within p10-p90")
    for elapsed_s in CHECKPOINTS_S:
        if scores := [
            score_estimate(recording, elapsed_s) for recording in recordings if recording.total_s > elapsed_s
        ]:
            live, forecast, baseline, covered = np.mean(scores, axis=0)
            errors = f"{live:5.2f} {forecast:9.2f} {live / forecast:6.2f} {baseline:14.2f}"
            print(f"{elapsed_s} s {len(scores):8} {errors} {covered:15.0%}")


def print_fits(recordings: list[Recording]) -> None:
    """Least squares for each search type, for the table in predictor/progress/tree_size.py."""

    def generate_rows(search_type: str) -> Iterator[tuple[float, ...]]:
        for recording in recordings:
            if recording.tree_progress and (last := recording.tree_progress[-1]).position.search_type == search_type:
                for fraction in FITTED_FRACTIONS:
                    elapsed_s = last.tree_started_s + fraction * (recording.total_s - last.tree_started_s)
                    if predictors := recording.build_history(elapsed_s).compute_features():
                        yield 1, *predictors, math.log10(1 / fraction - 1)

    for search_type in sorted(
        {recording.tree_progress[-1].position.search_type for recording in recordings if recording.tree_progress}
    ):
        if (table := np.array(list(generate_rows(search_type)))).size:
            weights = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
            half_width = np.quantile(abs(table[:, :-1] @ weights - table[:, -1]), 0.8)
            print(
                f"{search_type}: intercept {weights[0]:.2f}, slopes {weights[1:].round(2)}, half width {half_width:.2f}"
            )


@click.command()
@click.option("--seeds", default=1, help="Instances of each case.")
@click.option("--first-seed", default=FIRST_SEED)
@click.option("--shortest", default=10.0, help="Faster solves are excluded.")
@click.option("--longest", default=120.0, help="Slower solves are stopped and excluded.")
@click.option("--scale", default=1.0, help="A factor on the sizes. Times grow steeply with it.")
@click.option("--fit", is_flag=True, help="Also fit the estimate's coefficients to these solves. It needs dozens.")
def main(seeds: int, first_seed: int, shortest: float, longest: float, scale: float, fit: bool) -> None:
    settings = read_settings()
    forecasters = Pipeline.load(settings.models_dir, settings.limits, settings.model_versions).forecasters
    recordings = []
    for seed in range(first_seed, first_seed + seeds):
        for case in CASES:
            recording = record_solve(case, seed, scale, forecasters[case.kind], longest)
            summary = "excluded"
            if recording.solved and recording.total_s >= shortest:
                recordings.append(recording)
                scores = (
                    score_estimate(recording, elapsed_s) for elapsed_s in CHECKPOINTS_S if elapsed_s < recording.total_s
                )
                summary = "live/forecast " + " ".join(f"{score.live:.2f}/{score.forecast:.2f}" for score in scores)
            print(f"{case.solver} on {case.generator} {seed}: {recording.total_s:.1f} s, {summary}", flush=True)
    print_scores(recordings)
    if fit:
        print_fits(recordings)


if __name__ == "__main__":
    main()
