"""Payoff statistics on a sample of the core: correlation, distance from zero-sum, symmetry and ties."""

import math

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import divide_or_nan
from problems.game.answer import Profile
from problems.game.game import Game
from problems.kernels import Floats, Int64s
from solvers.game.core import get_core
from solvers.game.pure import compute_strides
from solvers.game.tables import Tables

_SAMPLE_SIZE = 2_000
_TOLERANCE = 1e-12
_NAMES = (
    "zero_sum_distance",
    "payoff_spread",
    "payoff_kurtosis",
    "distinct_payoffs",
    "payoff_correlation",
    "interaction_correlation",
    "interaction_strength",
    "interacting_pairs",
    "symmetry",
    "ties",
)


def _measure_payoffs(game: Game) -> Measurement[Profile]:
    tables, rng = get_core(game).tables, np.random.default_rng(0)
    players = np.flatnonzero(tables.action_counts > 1)
    if players.size < 2:
        return Measurement((math.nan,) * len(_NAMES))
    profiles = rng.integers(tables.payoffs.shape[1], size=_SAMPLE_SIZE)
    first = rng.integers(players.size, size=_SAMPLE_SIZE)
    pairs = players[[first, (first + rng.integers(1, players.size, _SAMPLE_SIZE)) % players.size]]
    return Measurement((*_measure_players(tables, players, profiles), *_measure_pairs(tables, pairs, profiles, rng)))


def _measure_players(tables: Tables, players: Int64s, profiles: Int64s) -> tuple[float, ...]:
    """The distance from zero-sum is 0 for such a game, 1 for independent payoffs and more for a common interest."""
    payoffs = _get_payoffs(tables, players[:, None], profiles[: 2 * _SAMPLE_SIZE // players.size])
    deviations = payoffs.std(axis=1, keepdims=True)
    z_scores = (payoffs - payoffs.mean(axis=1, keepdims=True)) / np.maximum(deviations, _TOLERANCE)
    distance = z_scores.sum(axis=0).std() / math.sqrt(players.size)
    distinct = np.unique(payoffs[0]).size / np.unique(profiles[: payoffs.shape[1]]).size
    return distance, deviations.mean(), np.square(np.square(z_scores)).mean(), distinct


def _measure_pairs(tables: Tables, pairs: Int64s, profiles: Int64s, rng: np.random.Generator) -> tuple[float, ...]:
    """Both players of each pair deviate. Their interaction is the effect of one's deviation on the other's gain.

    Only interactions matter to best responses. Their correlation is 1 in a potential game, and -1 in a game that is
    strategically zero-sum, whatever else is added to the payoffs.
    """
    counts, actions = tables.action_counts[pairs], _get_actions(tables, pairs, profiles)
    changed = (actions + rng.integers(1, counts)) % counts
    one, other = _replace_actions(tables, pairs, profiles, changed)
    before, after_one, after_other, after_both = (
        _get_payoffs(tables, pairs, corner) for corner in (profiles, one, other, one + other - profiles)
    )
    gains, interactions = after_one[0] - before[0], before - after_one - after_other + after_both
    swapped = _replace_actions(tables, pairs, profiles, actions[::-1] % counts).sum(axis=0) - profiles
    is_symmetric = (counts[0] == counts[1]) & (abs(_get_payoffs(tables, pairs[1], swapped) - before[0]) <= _TOLERANCE)
    return (
        _compute_cosine(*(before - before.mean(axis=1, keepdims=True))),
        _compute_cosine(*interactions),
        divide_or_nan(math.sqrt(np.mean(interactions**2)), math.sqrt(np.mean(gains**2))),
        float(np.mean(abs(interactions) > _TOLERANCE)),
        is_symmetric.mean(),
        float(np.mean(abs(gains) <= _TOLERANCE)),
    )


def _compute_cosine(one: Floats, other: Floats) -> float:
    norm_product = math.sqrt((one @ one) * (other @ other))
    return float(one @ other) / norm_product if norm_product > _TOLERANCE else math.nan


def _get_actions(tables: Tables, players: Int64s, profiles: Int64s) -> Int64s:
    """The action of `players[i]` in `profiles[i]`. This and the next two functions broadcast their arrays."""
    actions: Int64s = profiles // compute_strides(tables)[players] % tables.action_counts[players]
    return actions


def _replace_actions(tables: Tables, players: Int64s, profiles: Int64s, actions: Int64s) -> Int64s:
    """The `profiles` after `players` deviate to `actions`."""
    return profiles + (actions - _get_actions(tables, players, profiles)) * compute_strides(tables)[players]


def _get_payoffs(tables: Tables, players: Int64s, profiles: Int64s) -> Floats:
    stride, count = compute_strides(tables)[players], tables.action_counts[players]
    others = profiles % stride + profiles // (stride * count) * stride
    own = _get_actions(tables, players, profiles)
    payoffs: Floats = tables.payoffs[players, own * (tables.payoffs.shape[1] // count) + others]
    return payoffs


PAYOFFS = FeatureGroup("payoffs", _NAMES, _measure_payoffs)
