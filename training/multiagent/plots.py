"""A plot of the learners' comparison, with a row for each distribution."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from problems.errors import InputError
from training.multiagent.comparison import Comparison
from training.multiagent.learners import METHODS

_COLORS = dict(zip(METHODS, ("#0072b2", "#e69f00", "#009e73"), strict=True))  # colorblind-safe
_TIE_COLOR = "lightgray"


def check_plot_path(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"cannot draw into {path.name!r}: end its name in .png, .svg or .pdf")


def plot_comparisons(comparisons: Sequence[Comparison], path: Path) -> None:
    figure = Figure((13, 1.6 + 0.36 * len(comparisons)), layout="constrained")
    *duels, payoffs = figure.subplots(1, 4, sharey=True, width_ratios=(1, 1, 1, 1.5))
    for index, axes in enumerate(duels):
        _draw_head_to_head(axes, comparisons, index)
    _draw_payoffs(payoffs, comparisons)
    duels[0].set_yticks(range(len(comparisons)), [comparison.name for comparison in comparisons], parse_math=False)
    duels[0].set_ylim(len(comparisons) - 0.5, -0.5)
    handles = [Patch(color=color, label=label) for label, color in (_COLORS | {"tie": _TIE_COLOR}).items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def _draw_head_to_head(axes: Axes, comparisons: Sequence[Comparison], index: int) -> None:
    duels = [comparison.duels[index] for comparison in comparisons]
    counts = np.array([(duel.wins, duel.ties, duel.losses) for duel in duels])
    percentages = 100 * counts / counts.sum(axis=1, keepdims=True)
    learner, opponent = duels[0].learner, duels[0].opponent
    colors = _COLORS[learner], _TIE_COLOR, _COLORS[opponent]
    for widths, ends, color in zip(percentages.T, percentages.cumsum(axis=1).T, colors, strict=True):
        axes.barh(range(len(duels)), widths, 0.7, ends - widths, color=color)
    axes.axvline(50, color="black", linewidth=0.8)
    axes.set(title=f"{learner} v {opponent}", xlim=(0, 100), xlabel="games in which each got more (%)")


def _draw_payoffs(axes: Axes, comparisons: Sequence[Comparison]) -> None:
    for index, (learner, color) in enumerate(_COLORS.items()):
        quartiles = [comparison.first_player_payoffs[learner] for comparison in comparisons]
        low, median, high = np.transpose([(quartile.p25, quartile.p50, quartile.p75) for quartile in quartiles])
        rows = np.arange(len(comparisons)) + 0.24 * (index - 1)
        axes.errorbar(median, rows, xerr=(median - low, high - median), fmt="o", markersize=4, color=color)
    axes.grid(axis="x", color=_TIE_COLOR)
    axes.set(title="Payoff as the first player", xlim=(-1.05, 1.05), xlabel="median and quartiles, normalised")
