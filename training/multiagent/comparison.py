"""How the learners compare over games: the measures of the thesis's figures 6.7 and 6.8."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from problems.game.game import Game
from training.multiagent.learners import METHODS
from training.multiagent.matches import Pairing, normalize_bimatrix

Payoffs = NDArray[np.float64]  # [first player's learner, second player's learner, player], from -1 to 1

_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class HeadToHead:
    """The games in which `learner` had a higher, equal or lower payoff than `opponent`, averaged over both roles."""

    learner: str
    opponent: str
    wins: int
    ties: int
    losses: int
    share: float  # (wins + ties) / (wins + losses + 2 * ties)


@dataclass(frozen=True)
class Quartiles:
    p25: float
    p50: float
    p75: float


@dataclass(frozen=True)
class Comparison:
    name: str
    games: int
    duels: list[HeadToHead]
    first_player_payoffs: dict[str, Quartiles]  # of each learner's mean payoff against all three learners


def compute_mean_payoffs(game: Game, pairings: Sequence[Pairing]) -> Payoffs:
    tables = normalize_bimatrix(game)
    return np.reshape([pairing.compute_payoffs(tables) for pairing in pairings], (len(METHODS), len(METHODS), 2))


def compare_learners(name: str, games: Sequence[Payoffs]) -> Comparison:
    as_first, as_second = np.moveaxis(np.array(games), -1, 0)
    mean_payoffs = (as_first + as_second.swapaxes(1, 2)) / 2  # [game, learner, opponent]
    duels = []
    for (one, learner), (other, opponent) in combinations(enumerate(METHODS), 2):
        differences = mean_payoffs[:, one, other] - mean_payoffs[:, other, one]
        wins, losses = int((differences > _TIE_TOLERANCE).sum()), int((differences < -_TIE_TOLERANCE).sum())
        ties = len(games) - wins - losses
        duels.append(HeadToHead(learner, opponent, wins, ties, losses, (wins + ties) / (len(games) + ties)))
    quartiles = np.percentile(as_first.mean(axis=2), [25, 50, 75], axis=0).T.tolist()
    by_learner = {learner: Quartiles(*values) for learner, values in zip(METHODS, quartiles, strict=True)}
    return Comparison(name, len(games), duels, by_learner)
