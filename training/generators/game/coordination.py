"""Games in which players gain by choosing the same action or different ones, and games decided by a vote."""

from typing import Annotated

import numpy as np

from problems.kernels import Bools, FloatMatrix
from training.generators.game.shape import Shape, compute_loads
from training.generators.game.unstructured import draw_payoffs
from training.generators.generator import require
from training.generators.parameter import Meta
from training.generators.sampling import default_if_none


def build_pure_coordination(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """All get the same payoff, which is positive only if they all choose the same action."""
    payoffs = rng.uniform(0, 100, shape.profile_count) * np.where(_is_unanimous(shape), 1, -1)
    return np.tile(payoffs, (shape.player_count, 1))


def build_collaboration(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """All get the same payoff, which is the highest whenever they all choose the same action."""
    payoffs = np.where(_is_unanimous(shape), 100, rng.uniform(-100, 99, shape.profile_count))
    return np.tile(payoffs, (shape.player_count, 1))


def build_dispersion(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """All get the same payoff, which grows as they spread over the actions."""
    fractions = compute_loads(shape.list_profiles()) / shape.player_count
    entropies = np.round(-np.log2(fractions).mean(axis=0), 5)
    distinct = np.unique(entropies)
    values = np.sort(draw_payoffs(rng, distinct.size))
    return np.tile(values[np.searchsorted(distinct, entropies)], (shape.player_count, 1))


def build_minimum_effort(
    rng: np.random.Generator,
    shape: Shape,
    base: Annotated[float | None, Meta("constant added to every payoff")] = None,
    gain: Annotated[float | None, Meta("payoff per unit of the minimum effort", 0)] = None,
    cost: Annotated[float | None, Meta("cost per unit of effort, at most gain", 0)] = None,
) -> FloatMatrix:
    """All gain from the minimum effort, and pay for their own."""
    base = default_if_none(base, rng.uniform(-100, 100))
    gain = default_if_none(gain, (cost or 0) + rng.uniform(0, 100))
    cost = default_if_none(cost, rng.uniform(0, gain))
    require(cost <= gain, "cost must be at most gain")
    efforts = shape.list_profiles() + 1
    payoffs: FloatMatrix = base + gain * efforts.min(axis=0) - cost * efforts
    return payoffs


def build_majority_voting(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Each player has a value for each candidate. Plurality wins, and ties go to the lowest index."""
    votes = shape.list_profiles()
    support = compute_loads(votes)
    winners = np.where(support == support.max(axis=0), votes, shape.action_count).min(axis=0)
    return draw_payoffs(rng, shape.player_count, shape.action_count)[:, winners]


def build_guess_two_thirds(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Those who guess nearest to two thirds of the mean guess share a prize."""
    guesses = shape.list_profiles() + 1
    errors = abs(3 * shape.player_count * guesses - 2 * guesses.sum(axis=0))  # in integers, so that ties are exact
    wins = errors == errors.min(axis=0)
    payoffs: FloatMatrix = 100 * wins / wins.sum(axis=0)
    return payoffs


def _is_unanimous(shape: Shape) -> Bools:
    unanimous: Bools = np.ptp(shape.list_profiles(), axis=0) == 0
    return unanimous
