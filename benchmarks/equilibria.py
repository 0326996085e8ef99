"""Two findings of Nudelman's thesis (2005, chapter 7), with our solvers.

Run: python -m benchmarks.equilibria PLOT.png
"""

import sys
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predictor.job import Job
from predictor.kinds.registry import KINDS
from predictor.workers.warmup import load_kernels
from problems.kernels import FloatMatrix
from solvers import processes
from solvers.game import lemke_howson, make_search_solver
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver
from training.generators.game import THESIS_DISTRIBUTIONS
from training.generators.generator import Parameters
from training.generators.registry import find_generator

CAP_S = 0.3
SEEDS = range(50_000, 50_010)  # no model was trained on these
# The thesis's Lemke-Howson follows one path to its end.
ONE_PATH = make_search_solver("lemke-howson, one path", "1", partial(lemke_howson.search_equilibrium, first_cap=10**9))
SOLVERS = {solver.name: solver for solver in (*KINDS["game"].solvers, ONE_PATH)}
TWO_PLAYERS = ("support-pairs", ONE_PATH.name, "lemke-howson")


def time_solvers(distribution: str, parameters: Parameters, solvers: tuple[str, ...]) -> FloatMatrix:
    """CPU seconds as [game, solver], infinite past the cap."""
    kind, seconds = KINDS["game"], np.full((len(SEEDS), len(solvers)), np.inf)
    # A kernel's first call takes milliseconds, which the forked runs must not include.
    warm_up = find_generator("game", "RandomZeroSum").build_instance(0, {"players": 2, "actions": 4})
    for name in solvers:
        SOLVERS[name].solve(warm_up, lambda profile: None)
    for row, seed in enumerate(SEEDS):
        game = find_generator("game", distribution).build_instance(seed, parameters)
        for column, name in enumerate(solvers):
            run = run_solver(SOLVERS[name], game, RunLimits(4 << 30, CAP_S), Job(kind, game).accept_answer)
            processes.reap_killed_children()
            if run.outcome is Outcome.SOLVED:
                seconds[row, column] = run.cpu_s
    return seconds


def compare_distributions(axes: Axes) -> None:
    times = np.array([time_solvers(name, {"players": 2, "actions": 300}, TWO_PLAYERS) for name in THESIS_DISTRIBUTIONS])
    medians_ms, positions = 1000 * np.median(times.clip(max=CAP_S), axis=1), np.arange(len(times))
    for column, solver in enumerate(TWO_PLAYERS):
        axes.barh(positions + 0.28 * (column - 1), medians_ms[:, column], 0.28, label=solver)
        slow = np.count_nonzero(medians_ms[:, column] > 2 * medians_ms.min(axis=1))
        print(f"{solver}: solves {np.isfinite(times[..., column]).sum()}, over twice the best median on {slow}")
    for name, medians in zip(THESIS_DISTRIBUTIONS, medians_ms, strict=True):
        print(f"  {name}: {medians.round(1)} ms")
    axes.set_yticks(positions, THESIS_DISTRIBUTIONS)
    axes.invert_yaxis()
    axes.set(xscale="log", xlabel="median ms", title="2 players, 300 actions")
    axes.legend()


def sweep_correlation(axes: Axes, players: int, actions: int, solvers: tuple[str, ...]) -> None:
    correlations = np.linspace(-1 / (players - 1), 1, 11)
    shape: Parameters = {"players": players, "actions": actions}
    times = np.array([time_solvers("CovariantGame", {**shape, "correlation": float(c)}, solvers) for c in correlations])
    medians_ms = 1000 * np.median(times.clip(max=CAP_S), axis=1)
    for column, solver in enumerate(solvers):
        axes.plot(correlations, medians_ms[:, column], "o-", label=solver)
        print(f"{players} players, {solver}, from {correlations[0]:g} to 1: {medians_ms[:, column].round()} ms")
    axes.set(
        yscale="log", xlabel="correlation", ylabel="median ms", title=f"Covariant: {players} players, {actions} actions"
    )
    axes.legend()


def main(path: str) -> None:
    load_kernels()
    figure = Figure((12, 6.5), layout="constrained")
    panels = figure.subplot_mosaic("ab;ac")
    compare_distributions(panels["a"])
    sweep_correlation(panels["b"], 2, 100, (*TWO_PLAYERS, "tracing"))
    sweep_correlation(panels["c"], 6, 5, ("support-tree", "govindan-wilson", "logit"))
    figure.suptitle(f"CPU time to one equilibrium, capped at {1000 * CAP_S:.0f} ms")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
