"""Plots of a cross-validation."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from problems.kernels import Floats
from training.evaluation.censored_error import FLOOR_S
from training.evaluation.metrics import Validation
from training.fitting.calibration import HeldOutForecasts


def plot_validation(result: Validation, plans: HeldOutForecasts, title: str, path: Path) -> None:
    figure = Figure((15, 4.8), layout="constrained")
    runs, intervals, cactus = figure.subplots(1, 3)
    _draw_scatter(runs, result.runs)
    _draw_intervals(intervals, plans)
    curves = {name.replace("_", " "): seconds for name, seconds in result.selector_seconds.items()}
    draw_cactus(cactus, curves, result.cap_s)
    figure.suptitle(title)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def draw_cactus(axes: Axes, seconds: Mapping[str, Floats], timeout_s: float) -> None:
    for name, times in seconds.items():
        solved = np.sort(np.maximum(times[times <= timeout_s], FLOOR_S))
        axes.plot(np.arange(1, solved.size + 1), solved, label=name)
    axes.set(yscale="log", xlabel="instances solved", ylabel="seconds allowed for each")
    axes.legend()


def _draw_scatter(axes: Axes, runs: HeldOutForecasts) -> None:
    solved, forecast_s = runs.actual <= runs.caps, 10 ** runs.quantiles[:, 1]
    axes.scatter(10 ** runs.caps[~solved], forecast_s[~solved], s=4, alpha=0.2, c="tab:orange", label="stopped here")
    axes.scatter(10 ** runs.actual[solved], forecast_s[solved], s=4, alpha=0.3, label="solved")
    axes.axline((1, 1), (10, 10), color="black", linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlabel="run of one solver (s)", ylabel="forecast median (s)")
    axes.legend()


def _draw_intervals(axes: Axes, plans: HeldOutForecasts) -> None:
    order = np.argsort(plans.quantiles[:, 1])
    low, median, high = 10 ** plans.quantiles[order].T
    axes.vlines(np.arange(order.size), low, high, color="lightgray", label="p10 to p90")
    axes.plot(median, color="black", linewidth=1, label="p50")
    axes.plot(10 ** np.minimum(plans.actual, plans.caps)[order], ".", markersize=3, label="the plan's time, capped")
    axes.set(yscale="log", xlabel="instances that no probe settles", ylabel="seconds")
    axes.legend()
