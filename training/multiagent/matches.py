"""Every pairing of the learners in one game."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from problems.errors import InputError
from problems.game.game import Game
from problems.kernels import FloatMatrix, Floats
from solvers.randomness import create_rng_state
from training.generators.game.rescaling import normalize_payoffs
from training.multiagent.learners import METHODS, Learner, make_learner, play_rounds, solve_minimax_policy

_SCORED_FRACTION = 0.1
# One LP per Q-table update would take minutes in a large game, so the interval between LPs grows geometrically.
_LP_INTERVAL_GROWTH = 1.1


@dataclass(frozen=True)
class Pairing:
    """The scored rounds of two learners, over all runs."""

    first: str
    second: str
    frequencies: FloatMatrix  # fraction of the rounds, indexed [first player's action, second player's action]

    def compute_payoffs(self, tables: NDArray[np.float64]) -> Floats:
        """Each player's mean payoff."""
        means: Floats = (tables * self.frequencies).sum(axis=(1, 2))
        return means


def get_bimatrix(game: Game) -> NDArray[np.float64]:
    """[player, first player's action, second player's action]"""
    if game.player_count != 2:
        raise InputError(f"learning needs a game of two players, not {game.player_count}")
    return game.payoffs.reshape(2, *game.action_counts, order="F")


def normalize_bimatrix(game: Game) -> NDArray[np.float64]:
    """Scaled to [-1, 1] by the same affine map for both players."""
    return normalize_payoffs(get_bimatrix(game), -1, 1)


def play_pairings(game: Game, rounds: int, runs: int, seed: int) -> list[Pairing]:
    """Each learner against each, itself included, as both first and second player."""
    rows, columns = normalize_bimatrix(game)
    rng = np.random.default_rng(seed)
    pairings = []
    for first, second in product(METHODS, repeat=2):
        frequencies = np.zeros(rows.shape)
        for run_seed in rng.integers(2**63, size=runs).tolist():
            players = make_learner(METHODS[first], rows), make_learner(METHODS[second], columns.T)
            frequencies += play_match(*players, rounds, run_seed)
        pairings.append(Pairing(first, second, frequencies / runs))
    return pairings


def play_match(first: Learner, second: Learner, rounds: int, seed: int) -> FloatMatrix:
    """The frequency of each action pair in the last tenth of the rounds. The learners are updated in place."""
    scored = max(1, round(_SCORED_FRACTION * rounds))
    counts, rng_state, round_index = np.zeros(first.payoffs.shape), create_rng_state(seed), 0
    while round_index < rounds:
        for learner in (first, second):
            if learner.stale[0]:
                solve_minimax_policy(learner)
        pause = int(round_index * _LP_INTERVAL_GROWTH)
        round_index = play_rounds(first, second, round_index, pause, rounds - scored, rounds, counts, rng_state)
    return counts / scored
