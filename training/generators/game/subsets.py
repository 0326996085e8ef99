"""Games whose actions are non-empty sets, stored as bitmasks."""

import math
from typing import Annotated

import numpy as np

from problems.kernels import FloatMatrix, Int64s
from training.generators.game import functions
from training.generators.game.shape import Shape
from training.generators.game.sizes import Players, SizeSpec, get_max_players
from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_int

Facilities = Annotated[int, Meta("facilities, of which each non-empty set is an action", 1, 16)]
Items = Annotated[int, Meta("items to choose from", 1, 16)]
FirstMaximum = Annotated[int, Meta("maximum items that the first player takes", 1, 16)]
SecondMaximum = Annotated[int, Meta("maximum items that the second player takes", 1, 16)]
Utility = Annotated[str | None, Meta("utility by number of users; decreasing by default", variants=functions.CLASSES)]

_TYPICAL_ITEMS = 8


def build_congestion(
    rng: np.random.Generator,
    shape: Shape,
    facilities: Facilities,
    shared: Annotated[bool, Meta("whether all players value a facility equally")],
    function: Utility = None,
) -> FloatMatrix:
    """Players choose sets of facilities, each of which is worth less the more players use it."""
    function_class = functions.resolve_class(rng, function, [functions.draw_decreasing])
    function_count = 1 if shared else shape.player_count
    sets, payoffs = shape.list_profiles() + 1, np.zeros((shape.player_count, shape.profile_count))
    for facility in range(facilities):
        utilities, uses = function_class(rng, function_count, np.arange(shape.player_count + 1.0)), sets >> facility & 1
        payoffs += uses * utilities[:, uses.sum(axis=0)]
    return payoffs


def build_greedy(rng: np.random.Generator, shape: Shape, items: Items, first_most: FirstMaximum) -> FloatMatrix:
    """The second player wins the size of their set from the first, unless the two sets intersect."""
    first, second = _list_sets(shape, items)
    return _build_zero_sum((first & second == 0) * np.bitwise_count(second).astype(np.int64))


def build_inspection(rng: np.random.Generator, shape: Shape, items: Items) -> FloatMatrix:
    """The second player wins a fixed sum from the first, unless their sets intersect."""
    first, second = _list_sets(shape, items)
    return _build_zero_sum((first & second == 0) * 100)


def _list_sets(shape: Shape, items: int) -> Int64s:
    """[player, profile]. Sets are ordered by size, so a player's actions are a prefix of that order."""
    sets = np.arange(1, 2**items)
    return sets[np.argsort(np.bitwise_count(sets), kind="stable")][shape.list_profiles()]


def _build_zero_sum(second_payoffs: Int64s) -> FloatMatrix:
    return np.array([-second_payoffs, second_payoffs], np.float64)


def _sample_congestion(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    feasible = (count for count in range(2, 6) if get_max_players(2**count - 1) >= fixed.get("players", 2))
    facilities = fixed.get("facilities", draw_int(rng, 1, max(feasible, default=2)))
    return {
        "players": draw_int(rng, 2, get_max_players(2**facilities - 1)),
        "facilities": facilities,
        "shared": draw_bool(rng, 0.5),
    }


def _build_congestion_shape(rng: np.random.Generator, players: Players, facilities: Facilities) -> Shape:
    return Shape((2**facilities - 1,) * players)


def _sample_greedy(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    limit = fixed.get("first_most", draw_int(rng, 1, fixed.get("items", _TYPICAL_ITEMS)))
    return {"players": 2, "items": draw_int(rng, limit, max(limit, _TYPICAL_ITEMS)), "first_most": limit}


def _build_greedy_shape(rng: np.random.Generator, players: Players, items: Items, first_most: FirstMaximum) -> Shape:
    return _build_inspection_shape(rng, players, items, first_most, items)


def _sample_inspection(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    min_items = max(fixed.get("first_most", 1), fixed.get("second_most", 1))
    items = fixed.get("items", draw_int(rng, min_items, max(min_items, _TYPICAL_ITEMS)))
    return {"players": 2, "items": items, "first_most": draw_int(rng, 1, items), "second_most": draw_int(rng, 1, items)}


def _build_inspection_shape(
    rng: np.random.Generator, players: Players, items: Items, first_most: FirstMaximum, second_most: SecondMaximum
) -> Shape:
    require(max(first_most, second_most) <= items, f"a player cannot take more than the {items} items")
    return Shape(tuple(sum(math.comb(items, size + 1) for size in range(limit)) for limit in (first_most, second_most)))


CONGESTION_SIZES = SizeSpec(_sample_congestion, _build_congestion_shape)
GREEDY_SIZES = SizeSpec(_sample_greedy, _build_greedy_shape, {"players": 2})
INSPECTION_SIZES = SizeSpec(_sample_inspection, _build_inspection_shape, {"players": 2})
