"""Two-player games in which every action is beaten by another, so that equilibria are mixed. GAMUT has neither."""

import itertools
import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from problems.kernels import FloatMatrix
from training.generators.game.shape import Shape
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice


def build_symmetric_contest(
    rng: np.random.Generator,
    shape: Shape,
    noise: Annotated[float | None, Meta("standard deviation of the noise, relative to the payoffs'", 0)] = None,
) -> FloatMatrix:
    """A symmetric game that is zero-sum except for some noise."""
    if noise is None:
        noise = 10 ** rng.uniform(-2, 0)
    strengths, errors = rng.standard_normal((2, shape.action_count, shape.action_count))
    wins = (strengths - strengths.T) / math.sqrt(2) + noise * errors
    return np.stack([wins.T.ravel(), wins.ravel()])


def build_colonel_blotto(rng: np.random.Generator, shape: Shape) -> FloatMatrix:
    """Two players split their troops over fields, which they may value differently, and the larger force wins each."""
    # With fewer troops than fields, taking the best fields tends to be a pure equilibrium.
    fields = draw_choice(rng, [3, *(count for count in (4, 5, 6) if _count_splits(count, count) <= shape.action_count)])
    troops = next(count for count in itertools.count(1) if _count_splits(count, fields) >= shape.action_count)
    splits = _list_splits(troops, fields)
    # The number of splits rarely equals the number of actions, so each player gets a random subset.
    first, second = (splits[np.sort(rng.choice(len(splits), shape.action_count, replace=False))] for _ in range(2))
    values = rng.integers(3, 7, (2, fields))  # close enough that no field outweighs all the others
    if draw_bool(rng, 0.3):
        values[1] = values[0]
    payoffs = np.zeros((2, shape.profile_count))
    for field in range(fields):
        lead = np.sign(first[:, field] - second[:, field, None]).ravel()
        payoffs[0] += values[0, field] * lead
        payoffs[1] -= values[1, field] * lead
    return payoffs


def _count_splits(troops: int, fields: int) -> int:
    return math.comb(troops + fields - 1, troops)


def _list_splits(troops: int, fields: int) -> NDArray[np.int64]:
    """[split, field]: every allocation of all troops."""
    cuts = np.array(list(itertools.combinations_with_replacement(range(troops + 1), fields - 1)))
    return np.diff(cuts, prepend=0, append=troops)
