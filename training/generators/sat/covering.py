"""Set covering, where one cardinality constraint spans the whole formula."""

import itertools
import math
from typing import Annotated

import numpy as np

from training.generators.generator import ENTRY_LIMIT, ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_choice, draw_int
from training.generators.sat.cardinality import AT_MOST
from training.generators.sat.cnf import Cnf, check_size

# For each size of block and of the subsets to cover, a range of points.
DESIGN_POINTS = {(3, 2): (7, 16), (4, 2): (7, 13), (5, 2): (8, 12), (4, 3): (7, 10), (5, 3): (7, 9)}
_MAX_POINTS = 62  # a set is a bitmask in an int64


def sample_design(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    (block_size, strength), (low, high) = draw_choice(rng, list(DESIGN_POINTS.items()))
    strength = fixed.get("strength", min(strength, fixed.get("block_size", block_size), fixed.get("points", low)))
    block_size = fixed.get("block_size", min(max(block_size, strength), fixed.get("points", _MAX_POINTS)))
    points = fixed.get("points", max(draw_int(rng, low, high), block_size))
    _check_sizes(points, block_size, strength)
    # Schönheim's (1964) lower bound, which most small designs meet or nearly meet.
    bound = 1
    for level in reversed(range(strength)):
        bound = -(-bound * (points - level) // (block_size - level))
    return {
        "points": points,
        "block_size": block_size,
        "strength": strength,
        "blocks": max(1, round(bound * rng.uniform(0.85, 1.1) * (1 + 0.09 * (points - low)))),
        "encoding": draw_choice(rng, list(AT_MOST)),
    }


def encode_design(
    rng: np.random.Generator,
    points: Annotated[int, Meta("points", 1, _MAX_POINTS)],
    block_size: Annotated[int, Meta("points in a block", 1, _MAX_POINTS)],
    strength: Annotated[int, Meta("points in each subset to cover", 1, _MAX_POINTS)],
    blocks: Annotated[int, Meta("maximum blocks", 1)],
    encoding: Annotated[str, Meta("encoding of the limit on blocks", choices=AT_MOST)],
) -> Cnf:
    """Choose few blocks of points so that every pair or triple lies in one, as a Steiner system does exactly."""
    _check_sizes(points, block_size, strength)
    ENTRY_LIMIT.check(math.comb(points, block_size) * math.comb(points, strength))
    check_size(2 * math.comb(points, block_size) * blocks)
    candidates, subsets = (
        (1 << np.array(list(itertools.combinations(range(points), size)))).sum(axis=1)
        for size in (block_size, strength)
    )
    cnf = Cnf()
    chosen = cnf.new_variables(candidates.size)
    _, covering = np.nonzero(subsets[:, None] & ~candidates == 0)
    cnf.add_rows(chosen[covering].reshape(subsets.size, -1))
    AT_MOST[encoding](cnf, chosen, blocks)
    return cnf


def _check_sizes(points: int, block_size: int, strength: int) -> None:
    require(strength <= block_size <= points, "expected strength <= block_size <= points")
