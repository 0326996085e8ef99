"""The scan for a pure equilibrium."""

from collections.abc import Callable

import numpy as np

from problems.game.answer import Profile, evaluate_mix
from problems.game.game import Game, scale_payoffs
from problems.kernels import Floats, Int64s, kernel
from solvers.game.core import get_core
from solvers.game.tables import Tables


def solve_pure(game: Game, report: Callable[[Profile], None]) -> None:
    """Scans the full game, since a pure equilibrium may play weakly dominated actions."""
    tables = get_core(game).full_tables
    report(select_best_pure(game, compute_pure_regrets(tables)))


def select_best_pure(game: Game, regrets: Floats) -> Profile:
    """`regrets` are those of the scaled tables, which cannot rank the profiles of a game with outliers."""
    tables = get_core(game).full_tables
    if game.has_outliers:
        regrets = _compute_outlier_regrets(game)
    mix, profile = np.zeros(tables.starts[-1]), regrets.argmin()
    mix[tables.starts[:-1] + profile // compute_strides(tables) % tables.action_counts] = 1
    return evaluate_mix(game, mix) if game.has_outliers else Profile(mix, float(regrets[profile]))


@np.errstate(over="ignore")
def _compute_outlier_regrets(game: Game) -> Floats:
    regrets = np.zeros(game.payoffs.shape[1])
    for player, scale in enumerate(game.outlier_scales):
        payoffs = game.view_by_action(player) if scale else scale_payoffs(game.view_by_action(player))
        np.maximum(regrets, (payoffs.max(axis=1, keepdims=True) - payoffs).ravel() / (scale or 1), out=regrets)
    return regrets


def compute_strides(tables: Tables) -> Int64s:
    """The stride of each player's action in a profile index."""
    return np.cumprod(tables.action_counts) // tables.action_counts


@kernel
def compute_pure_regrets(tables: Tables) -> Floats:
    """The regret of each pure profile, indexed by profile."""
    profile_count = tables.payoffs.shape[1]
    regrets, stride = np.zeros(profile_count), 1
    for player, count in enumerate(tables.action_counts):
        size, payoffs = profile_count // count, tables.payoffs[player]
        best = np.zeros(size)
        for own in range(count):
            row = payoffs[own * size : (own + 1) * size]
            for others in range(size):
                best[others] = max(best[others], row[others])
        for block in range(size // stride):
            for own in range(count):
                for others in range(block * stride, (block + 1) * stride):
                    profile = others + (block * (count - 1) + own) * stride
                    regrets[profile] = max(regrets[profile], best[others] - payoffs[own * size + others])
        stride *= count
    return regrets
