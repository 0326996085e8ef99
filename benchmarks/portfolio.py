"""What each solver adds to the virtual best solver on the shipped runs, and a cactus plot with whole families held out.

Run: python -m benchmarks.portfolio KIND [PLOT.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from predictor.kinds.registry import KINDS
from predictor.planning.plan import Objective
from predictor.workers.warmup import load_kernels
from training.data.dataset import Dataset, build_dataset
from training.data.loading import load_records
from training.evaluation.cross_validation import cross_validate, impute_seconds, split_by_group
from training.evaluation.evaluate import derive_objective
from training.evaluation.plots import draw_cactus

_MIN_RUN_FRACTION = 0.9  # of the instances, that a solver must have run on to get a curve


def print_marginal_contributions(data: Dataset, objective: Objective) -> None:
    seconds = np.where(data.solved, data.seconds, np.inf)
    costs = objective.compute_cost(seconds[(seconds.min(axis=1) <= objective.timeout_s) & ~data.settled])
    best_s = costs.min(axis=1).sum()
    print(f"{len(costs)} unsettled instances solved within {objective.timeout_s} s; virtual best: {best_s:.1f} s")
    for column, name in enumerate(data.solvers):
        without_s = np.delete(costs, column, axis=1).min(axis=1).sum()
        wins, runs = np.count_nonzero(costs.argmin(axis=1) == column), np.isfinite(data.seconds[:, column]).sum()
        print(f"{name}: {runs} runs, fastest on {wins}; without it {without_s / best_s - 1:.1%} slower")


def plot_cactus(data: Dataset, objective: Objective, path: str) -> None:
    """Plans are replayed on the recorded runs. A run that was stopped early has its imputed time."""
    load_kernels()
    seconds = impute_seconds(data, 0)
    trials = cross_validate(data, seconds, split_by_group(data.families.tolist(), 0), objective, 0, None)
    curves = {"virtual best": seconds.min(axis=1), "portfolio": np.array([trial.total_s for trial in trials])}
    for column, name in enumerate(data.solvers):
        fraction = np.isfinite(data.seconds[:, column]).mean()
        curves[name if fraction > _MIN_RUN_FRACTION else f"{name} (run on {fraction:.0%})"] = seconds[:, column]
    figure = Figure((9, 5.5), layout="constrained")
    draw_cactus(figure.subplots(), curves, objective.timeout_s)
    figure.suptitle(f"{len(data):,} instances; the portfolio has not seen the family, and its feature time is included")
    figure.savefig(path, dpi=90)
    print({name: int((times <= objective.timeout_s).sum()) for name, times in curves.items()})


def main(kind: str, path: str = "") -> None:
    data = build_dataset(KINDS[kind], load_records(kind, []))
    print_marginal_contributions(data, derive_objective(data))
    if path:
        plot_cactus(data, derive_objective(data), path)


if __name__ == "__main__":
    main(*sys.argv[1:])
