"""The cycles of round-robin best-response dynamics, from random profiles of the core."""

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import prefix_names
from problems.game.answer import Profile
from problems.game.game import Game
from problems.kernels import Int64s, inline_kernel, kernel
from solvers.game.core import get_core
from solvers.game.tables import Tables

_WALK_COUNT = 16
_MAX_ROUNDS = 64


def _measure_cycles(game: Game) -> Measurement[Profile]:
    tables = get_core(game).tables
    walks = np.random.default_rng(0).integers(tables.payoffs.shape[1], size=_WALK_COUNT)
    tail_lengths, lengths = np.full(_WALK_COUNT, _MAX_ROUNDS), np.full(_WALK_COUNT, _MAX_ROUNDS)
    _find_cycles(tables, walks, tail_lengths, lengths)
    found_fraction, cycle_count = (lengths < _MAX_ROUNDS).mean(), np.unique(walks).size
    return Measurement((tail_lengths.mean(), lengths.mean(), lengths.min(), found_fraction, cycle_count))


@kernel
def _find_cycles(tables: Tables, walks: Int64s, tail_lengths: Int64s, lengths: Int64s) -> None:
    """Record each walk's rounds before its cycle and in it. `walks` goes from start profile to the cycle's minimum."""
    seen = np.empty(_MAX_ROUNDS, np.int64)
    for walk, profile in enumerate(walks):
        for rounds in range(_MAX_ROUNDS):
            seen[rounds], first = profile, 0
            while seen[first] != profile:
                first += 1
            if first < rounds:
                tail_lengths[walk], lengths[walk] = first, rounds - first
                for member in seen[first:rounds]:
                    profile = min(profile, member)
                break
            profile = _play_round(tables, profile)
        walks[walk] = profile


@inline_kernel
def _play_round(tables: Tables, profile: int) -> int:
    stride = 1
    for player, count in enumerate(tables.action_counts):
        size, others = tables.payoffs.shape[1] // count, profile % stride + profile // (stride * count) * stride
        best = played = profile // stride % count
        for action in range(count):
            if tables.payoffs[player, action * size + others] > tables.payoffs[player, best * size + others]:
                best = action
        profile, stride = profile + (best - played) * stride, stride * count
    return profile


CYCLES = FeatureGroup(
    "cycles", prefix_names("cycle", ("approach", "length", "shortest", "found", "ends")), _measure_cycles
)
