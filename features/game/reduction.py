"""A game's shape, its pure equilibria, and its size after iterated dominance."""

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import prefix_names
from problems.game.answer import Profile
from problems.game.game import MAX_REGRET, Game
from problems.kernels import Int64s
from solvers.game.core import get_core
from solvers.game.pure import compute_pure_regrets, select_best_pure

_SIZE_NAMES = ("payoffs", "actions", "fewest_actions", "most_actions")
_PURE_NAMES = ("equilibria", "near_equilibria", "least_regret", "mean_regret")
_APPROXIMATE_REGRET = 0.02


def _compute_sizes(counts: Int64s) -> tuple[float, ...]:
    return counts.size * counts.prod(), counts.sum(), counts.min(), counts.max()


def _measure_pure(game: Game) -> Measurement[Profile]:
    tables = get_core(game).full_tables
    regrets = compute_pure_regrets(tables)
    best = select_best_pure(game, regrets)
    counts = (np.count_nonzero(regrets <= limit) for limit in (MAX_REGRET, _APPROXIMATE_REGRET))
    return Measurement((*counts, regrets.min(), regrets.mean()), best)


def _measure_dominance(game: Game) -> Measurement[Profile]:
    core = get_core(game)
    (kept, rounds), counts = core.elimination, core.tables.action_counts
    return Measurement((np.count_nonzero(counts > 1), *_compute_sizes(counts), kept.mean(), rounds))


PURE = FeatureGroup("pure", prefix_names("pure", _PURE_NAMES), _measure_pure)
SHAPE = FeatureGroup[Game, Profile](
    "shape",
    ("players", *_SIZE_NAMES),
    lambda game: Measurement((game.player_count, *_compute_sizes(game.action_counts))),
)
DOMINANCE = FeatureGroup(
    "dominance", prefix_names("core", ("players", *_SIZE_NAMES, "share", "rounds")), _measure_dominance
)
