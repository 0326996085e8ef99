"""Games that are decided by who chooses the smallest action."""

from typing import Annotated

import numpy as np

from problems.kernels import FloatMatrix
from training.generators.game.shape import Shape
from training.generators.game.unstructured import draw_descending
from training.generators.parameter import Meta
from training.generators.sampling import default_if_none, draw_ascending


def build_travelers_dilemma(
    rng: np.random.Generator,
    shape: Shape,
    reward: Annotated[float | None, Meta("bonus for the unique lowest claim", 0)] = None,
) -> FloatMatrix:
    """All get the lowest claim, and a player who alone made it gets a reward."""
    reward = default_if_none(reward, rng.uniform(1, shape.action_count))
    claims = shape.list_profiles() + 1
    lowest = claims.min(axis=0)
    is_lowest = claims == lowest
    # GAMUT has no penalty, unlike the textbook game.
    payoffs: FloatMatrix = lowest + reward * (is_lowest & (is_lowest.sum(axis=0) == 1))
    return payoffs


def build_grab_the_dollar(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """The first of two players to grab gets the highest payoff, and grabbing simultaneously is worst for both."""
    earlier, later, tie = draw_descending(rng, 3)
    times = shape.list_profiles()
    payoffs: FloatMatrix = np.select([times < times[::-1], times > times[::-1]], [earlier, later], tie)
    return payoffs


def build_war_of_attrition(
    rng: np.random.Generator,
    shape: Shape,
    low_cost: Annotated[float | None, Meta("minimum cost of a round", 0)] = None,
    high_cost: Annotated[float | None, Meta("maximum cost of a round", 0)] = None,
    low_prize: Annotated[float | None, Meta("minimum valuation of the prize", 0)] = None,
    high_prize: Annotated[float | None, Meta("maximum valuation of the prize", 0)] = None,
) -> FloatMatrix:
    """Two players pay for every round until one concedes a prize to the other."""
    low_cost, high_cost, low_prize, high_prize = draw_ascending(
        rng,
        1,
        low_cost=(low_cost, 100),
        high_cost=(high_cost, 100),
        low_prize=(low_prize, 1_000),
        high_prize=(high_prize, 1_000),
    )
    costs, prizes = rng.uniform(low_cost, high_cost, (2, 1)), rng.uniform(low_prize, high_prize, (2, 1))
    rounds = shape.list_profiles()
    win_fractions = (1 + np.sign(rounds - rounds[::-1])) / 2
    payoffs: FloatMatrix = prizes * win_fractions - costs * rounds.min(axis=0)
    return payoffs
