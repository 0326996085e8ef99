"""Symmetric games of any number of players, who each cooperate (the first action) or do not."""

from typing import Annotated

import numpy as np

from problems.kernels import FloatMatrix
from training.generators.game.shape import Shape
from training.generators.game.unstructured import draw_payoffs
from training.generators.generator import require
from training.generators.parameter import Meta
from training.generators.sampling import default_if_none, draw_ascending, draw_int

_MAX_PAYOFF = 100_000


def build_chicken(
    rng: np.random.Generator,
    shape: Shape,
    cutoff: Annotated[int | None, Meta("cooperators required for the prize", 1, 64)] = None,
    cost: Annotated[float | None, Meta("cost of cooperating", 0)] = None,
    prize: Annotated[float | None, Meta("payoff to all if cutoff players cooperate, at least cost", 0)] = None,
) -> FloatMatrix:
    """All get a prize if enough players pay a cost."""
    if cost is None and prize is None:
        cost, prize = np.sort(rng.uniform(1, 100, 2))
    cost, prize = draw_ascending(rng, 1, cost=(cost, 100), prize=(prize, 100))
    cutoff = default_if_none(cutoff, draw_int(rng, 1, shape.player_count))
    require(cutoff <= shape.player_count, f"cutoff must be at most the {shape.player_count} players, not {cutoff}")
    cooperates = shape.list_profiles() == 0
    payoffs: FloatMatrix = prize * (cooperates.sum(axis=0) >= cutoff) - cost * cooperates
    return payoffs


def build_prisoners_dilemma(
    rng: np.random.Generator,
    shape: Shape,
    benefit: Annotated[float | None, Meta("payoff from a cooperator to each other player", 1e-6)] = None,
    cooperating: Annotated[float | None, Meta("the base payoff for cooperating", 1e-6)] = None,
    defecting: Annotated[float | None, Meta("the base payoff for defecting, which is higher", 1e-6)] = None,
) -> FloatMatrix:
    """Defecting is dominant, but each cooperator gives every other player more than it gives up."""
    max_gap = default_if_none(benefit, float(_MAX_PAYOFF))  # between the base payoffs
    if cooperating is None:
        cooperating = (
            rng.uniform(1, _MAX_PAYOFF) if defecting is None else defecting - rng.uniform(0, min(defecting, max_gap))
        )
    if defecting is None:
        defecting = cooperating + rng.uniform(0, min(_MAX_PAYOFF - cooperating % _MAX_PAYOFF, max_gap))
    gap = defecting - cooperating
    benefit = default_if_none(benefit, max(2, rng.uniform(gap, _MAX_PAYOFF if gap < _MAX_PAYOFF else 2 * gap)))
    require(0 < gap < benefit, "defecting must be above cooperating, by less than benefit")
    cooperates = shape.list_profiles() == 0
    base = np.where(cooperates, cooperating, defecting)
    payoffs: FloatMatrix = benefit * (cooperates.sum(axis=0) - cooperates) + base
    return payoffs


def build_compound(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Each player plays one random symmetric 2 x 2 game against every other, with the same action."""
    table, choices = draw_payoffs(rng, 2, 2), shape.list_profiles()
    defectors = choices.sum(axis=0) - choices
    payoffs: FloatMatrix = table[choices, 0] * (shape.player_count - 1 - defectors) + table[choices, 1] * defectors
    return payoffs
