"""The textbook games of two players with two or three actions."""

import itertools
from functools import cache
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from problems.kernels import FloatMatrix
from training.generators.game.shape import Shape
from training.generators.game.unstructured import draw_descending, draw_payoffs
from training.generators.parameter import Meta
from training.generators.sampling import draw_int

Ranks = tuple[int, ...]  # from 1, of one player's cells 11, 12, 21 and 22 and then of the other's

_WITH_TIES = ("21212211", "11114321", "23212123", "34214122", "31123112", "32131231", "21122112")


def build_battle_of_the_sexes(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Both gain by coordinating, but each prefers a different action."""
    *coordinated, mismatch = draw_descending(rng, 3)
    first, second = rng.permutation(coordinated)
    return _build_bimatrix([[first, mismatch], [mismatch, second]], [[second, mismatch], [mismatch, first]])


def build_chicken(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Each prefers that the other swerves, and a crash is worst."""
    winner, both_swerve, loser, crash = draw_descending(rng, 4)
    return _build_symmetric([[both_swerve, loser], [winner, crash]])


def build_hawk_and_dove(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Fighting is dominant, as in GAMUT, but two doves do better than two hawks."""
    return _build_dilemma(*draw_descending(rng, 4))


def build_prisoners_dilemma(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Defecting is dominant, but mutual cooperation beats alternating defection."""
    while True:
        temptation, reward, punishment, sucker = draw_descending(rng, 4)
        if 2 * reward > temptation + sucker:
            return _build_dilemma(temptation, reward, punishment, sucker)


def build_matching_pennies(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """One player wins if two coins match, and the other if they differ."""
    wins = 200 * np.eye(2) - 100
    return _build_bimatrix(wins, -wins)


def build_rock_paper_scissors(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Each of three actions beats the next."""
    return _build_symmetric(100 * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]))


def build_shapleys_game(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Rock, paper, scissors in which losing is no worse than a draw, so that fictitious play cycles."""
    return _build_symmetric(100 * np.roll(np.eye(3), 1, axis=1))


def build_two_by_two(
    rng: np.random.Generator,
    shape: Shape,
    type: Annotated[int | None, Meta("the pattern of ranks: up to 78 without ties, then with", 1, 85)] = None,
) -> FloatMatrix:
    """One of the 85 strategically different 2 x 2 games, with random values for its ranks."""
    ranks = np.reshape(_list_patterns()[(type or draw_int(rng, 1, 85)) - 1], (2, 2, 2))
    first, second = (np.sort([0, *draw_payoffs(rng, 4)])[own] for own in ranks)  # the lowest of five goes unused
    return _build_bimatrix(first, second)


@cache
def _list_patterns() -> list[Ranks]:
    """Rapoport and Guyer's 78 strict games, in the order of their canonical forms, and then those with ties."""
    rankings = itertools.product(itertools.permutations(range(1, 5)), repeat=2)
    strict = {_canonicalize_ranks(first + second) for first, second in rankings}
    return [*sorted(strict), *(tuple(map(int, ranks)) for ranks in _WITH_TIES)]


def _canonicalize_ranks(ranks: Ranks) -> Ranks:
    """The lexicographic minimum of `ranks` under swaps of rows, columns and players."""
    game = np.reshape(ranks, (2, 2, 2))
    forms = itertools.product((game, game[::-1].swapaxes(1, 2)), (1, -1), (1, -1))
    return min(tuple(form[:, ::rows, ::columns].ravel().tolist()) for form, rows, columns in forms)


def _build_dilemma(temptation: float, reward: float, punishment: float, sucker: float) -> FloatMatrix:
    return _build_symmetric([[reward, sucker], [temptation, punishment]])


def _build_symmetric(first: ArrayLike) -> FloatMatrix:
    return _build_bimatrix(first, np.transpose(first))


def _build_bimatrix(first: ArrayLike, second: ArrayLike) -> FloatMatrix:
    """From matrices in which the first player chooses the row."""
    return np.array([np.ravel(first, "F"), np.ravel(second, "F")], np.float64)
