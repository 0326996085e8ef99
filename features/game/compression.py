"""The compressibility of a game's payoffs. Only each player's payoff ranks are used."""

import numpy as np

from features.compression import (
    MAX_SAMPLE_NUMBERS,
    TEXT_NAMES,
    measure_number_compression,
    sample_positions,
    to_dense_ranks,
)
from features.group import FeatureGroup, Measurement
from problems.game.answer import Profile
from problems.game.game import Game


def _measure_compression(game: Game) -> Measurement[Profile]:
    players = sample_positions(game.player_count, MAX_SAMPLE_NUMBERS // 16)
    profiles = sample_positions(game.payoffs.shape[1], MAX_SAMPLE_NUMBERS // players.size)
    sample = np.concatenate([to_dense_ranks(game.payoffs[player, profiles]) for player in players])
    return Measurement(measure_number_compression(sample, game.payoffs.size))


COMPRESSION = FeatureGroup("compression", TEXT_NAMES, _measure_compression, is_optional=True)
