"""Reading an external solver's solution to a game from `write_nfg`, which keeps the order of players and actions."""

import math

import msgspec
import numpy as np

from problems.errors import WrongAnswerError
from problems.game.answer import Profile
from problems.game.game import Game
from problems.upload import decode_json

_PRINTING_ERROR = 1e-3  # programs print few digits, as in 0.3333


class _Solution(msgspec.Struct):
    strategies: list[list[float]]
    regret: float | None = None


def read_solution(game: Game, data: bytes) -> Profile:
    """The returned regret is only the solver's claimed upper bound; the true regret is computed on acceptance."""
    solution = decode_json(data, _Solution, strict=False)
    if list(map(len, solution.strategies)) != game.action_counts.tolist():
        raise WrongAnswerError("the strategies do not give each action one probability")
    strategies = list(map(np.array, solution.strategies))
    if not all(own.min() >= -_PRINTING_ERROR and abs(own.sum() - 1) <= _PRINTING_ERROR for own in strategies):
        raise WrongAnswerError("a strategy is not a probability distribution")
    mix = np.concatenate([own.clip(0) / own.clip(0).sum() for own in strategies])
    # An external solver reports regret relative to the payoff range, which is the wrong unit with outliers.
    if solution.regret is None or game.has_outliers:
        return Profile(mix, math.inf)
    return Profile(mix, solution.regret + _PRINTING_ERROR)
