"""Games whose profiles get their payoffs independently of each other."""

import math
from typing import Annotated

import numpy as np

from problems.errors import InputError
from problems.kernels import FloatMatrix, Floats
from training.generators.game.shape import Shape
from training.generators.generator import ParameterMap
from training.generators.parameter import Meta


def build_uniform(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Independent uniform payoffs."""
    return draw_payoffs(rng, shape.player_count, shape.profile_count)


def build_zero_sum(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Uniform payoffs that one player wins and the other loses."""
    wins = draw_payoffs(rng, shape.profile_count)
    return np.stack([wins, -wins])


def build_covariant(
    rng: np.random.Generator,
    shape: Shape,
    correlation: Annotated[float | None, Meta("correlation between two players' payoffs", -1, 1)] = None,
) -> FloatMatrix:
    """Normal payoffs with any correlation between the players, from -1/(players - 1) to 1."""
    lowest = _get_min_correlation(shape)
    if correlation is None:
        correlation = rng.uniform(lowest, 1)
    if not lowest <= correlation <= 1:
        raise InputError(f"the correlation of {shape.player_count} players is from {lowest} to 1, not {correlation}")
    # The mean and the deviations from it span the covariance's two eigenspaces. Unlike Cholesky's factors, they
    # also work at the ends of the range, where it is singular.
    draws = rng.standard_normal((shape.player_count, shape.profile_count))
    mean = draws.mean(axis=0)
    payoffs: FloatMatrix = math.sqrt(1 - correlation) * (draws - mean) + math.sqrt(1 - correlation / lowest) * mean
    return payoffs


def has_valid_correlation(parameters: ParameterMap) -> bool:
    return bool(parameters.get("correlation", 0) * (parameters["players"] - 1) >= -1)


def build_positively_covariant(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Normal payoffs with a correlation of 0.9 between the players."""
    return build_covariant(rng, shape, 0.9)


def build_uncorrelated(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Independent normal payoffs."""
    return build_covariant(rng, shape, 0)


def build_negatively_covariant(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Normal payoffs with a negative correlation between the players, often near an end of its range."""
    # Supports grow from one action to half of all, and change fastest at the ends.
    near_lowest, near_zero, uniform_draw = 1 - 10 ** rng.uniform(-3, -1), rng.uniform(0, 0.15), rng.random()
    fraction = rng.choice([near_lowest, near_zero, uniform_draw], p=[0.3, 0.2, 0.5])
    return build_covariant(rng, shape, fraction * _get_min_correlation(shape))


def draw_payoffs(rng: np.random.Generator, *size: int) -> FloatMatrix:
    """Draws from the range that GAMUT uses wherever payoffs are arbitrary."""
    return rng.uniform(-100, 100, size)


def draw_descending(rng: np.random.Generator, count: int) -> Floats:
    return np.sort(draw_payoffs(rng, count))[::-1]


def _get_min_correlation(shape: Shape) -> float:
    return -1 / (shape.player_count - 1)
