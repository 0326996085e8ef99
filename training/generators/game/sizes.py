"""Game sizes: their parameters, samplers and resulting shapes."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from problems.diagnostics import quote_excerpt
from training.generators.game.shape import Shape
from training.generators.generator import ParameterMap, Parameters, Sampler, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int, draw_log_int

Players = Annotated[int, Meta("players", 2, 64)]
Actions = Annotated[int, Meta("actions of each player", 2)]

_MAX_TYPICAL_PAYOFFS = 100_000  # enough for the thesis's six players with five actions

_TWO_PLAYER_RATE = 0.55
_LARGE_RATE = 0.04  # of two-player games
_LARGEST_RATE = 0.1  # of the others, since a log-uniform draw rarely hits the end of a wide range
_UNEQUAL_RATE = 0.17  # the effective rate is lower, since two-action games stay equal
_ROUNDED_RATE = 0.15

# The actions for each number of players above two: from about 1,000 payoffs to some hundred thousand.
_ACTION_RANGES = {3: (7, 50), 4: (4, 16), 5: (3, 10), 6: (3, 7), 7: (2, 5), 8: (2, 4), 9: (2, 3), 10: (2, 3)}
_ACTION_RANGES |= dict.fromkeys(range(11, 15), (2, 2))


@dataclass(frozen=True)
class SizeSpec:
    sample: Sampler
    build_shape: Callable[..., Shape]  # called with `rng`, then its declared parameters
    constants: dict[str, int] = field(default_factory=dict)  # the parameters that have only one value


def make_sizes(
    two_players: bool = False, unequal: bool = False, typical_actions: tuple[int, int] = (20, 400)
) -> SizeSpec:
    """If `unequal`, action counts may differ. `typical_actions` is the range for most two-player games."""

    def sample(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
        if "action_counts" in fixed:
            counts = _parse_counts(fixed["action_counts"])
            fixed = {"players": len(counts), "actions": max(counts), **fixed}
        players = 2 if two_players or draw_bool(rng, _TWO_PLAYER_RATE) else draw_log_int(rng, 3, max(_ACTION_RANGES))
        while players > 2 and fixed.get("actions", 0) > _ACTION_RANGES[players][1]:
            players -= 1
        players = fixed.get("players", players)
        actions = fixed.get("actions", _sample_actions(rng, players, typical_actions))
        parameters: Parameters = {"players": players, "actions": actions}
        if unequal and "actions" not in fixed and actions > 2 and draw_bool(rng, _UNEQUAL_RATE):
            parameters["imbalance"] = draw_float(rng, 1.25, 4)
        if draw_bool(rng, _ROUNDED_RATE):
            parameters["levels"] = draw_log_int(rng, 2, 10_000)
        return parameters

    build_shape = _build_unequal_shape if unequal else _build_equal_shape
    return SizeSpec(sample, build_shape, {"players": 2} if two_players else {})


def make_square(actions: int) -> SizeSpec:
    """Two players with exactly `actions` actions each."""
    constants = {"players": 2, "actions": actions}
    return SizeSpec(lambda rng: dict(constants), _build_equal_shape, constants)


def get_max_players(actions: int) -> int:
    """The maximum number of players with `actions` actions each in a game of typical size."""
    return max((players for players in range(3, 13) if players * actions**players <= _MAX_TYPICAL_PAYOFFS), default=2)


def _build_equal_shape(rng: np.random.Generator, players: Players, actions: Actions) -> Shape:
    return _build_unequal_shape(rng, players, actions)


def _build_unequal_shape(
    rng: np.random.Generator,
    players: Players,
    actions: Annotated[int, Meta("actions of each player, or their maximum", 2)],
    imbalance: Annotated[float, Meta("ratio of the largest action count to the smallest", 1)] = 1,
    action_counts: Annotated[str | None, Meta("each player's actions, as in 3x4x5", if_none="none")] = None,
) -> Shape:
    """Without `action_counts`, the counts range from `actions` down to `actions / imbalance`, in random order."""
    if action_counts is None:
        counts = np.rint(np.geomspace(actions, max(2, actions / imbalance), players)).astype(np.int64)
        return Shape(tuple(rng.permutation(counts).tolist()))
    listed = _parse_counts(action_counts)
    is_consistent = (len(listed), max(listed), 1) == (players, actions, imbalance)
    require(is_consistent, "action_counts already sets players, actions and imbalance")
    return Shape(listed)


def _parse_counts(text: str) -> tuple[int, ...]:
    tokens = re.split(r"\s*[xX, ]\s*", text)
    valid = all(re.fullmatch(r"[1-9][0-9]{0,11}", token) for token in tokens)
    require(valid, f"action_counts must be a positive number for each player, as in 3x4x5, not {quote_excerpt(text)}")
    return tuple(map(int, tokens))


def _sample_actions(rng: np.random.Generator, players: int, typical: tuple[int, int]) -> int:
    if players == 2:
        return draw_log_int(rng, typical[1], 1_000) if draw_bool(rng, _LARGE_RATE) else draw_log_int(rng, *typical)
    low, high = _ACTION_RANGES.get(players, (2, 2))
    return high if draw_bool(rng, _LARGEST_RATE) else draw_log_int(rng, low, high)


def _sample_two_actions(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    return {"players": max(draw_int(rng, 2, get_max_players(2)), fixed.get("cutoff", 0)), "actions": 2}


def _sample_square(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    count = fixed.get("players", fixed.get("actions", draw_int(rng, 2, 5)))
    return {"players": count, "actions": count}


def _build_square_shape(
    rng: np.random.Generator, players: Players, actions: Annotated[int, Meta("as many as there are players", 2, 64)]
) -> Shape:
    require(actions == players, f"each of {players} players must have {players} actions, not {actions}")
    return Shape((players,) * players)


def is_typical(sampled: ParameterMap) -> bool:
    players = sampled.get("players", 2)
    return "levels" not in sampled and players * math.pow(sampled.get("actions", 1), players) <= _MAX_TYPICAL_PAYOFFS


ANY = make_sizes()
UNEQUAL = make_sizes(unequal=True)
TWO_PLAYERS = make_sizes(two_players=True)
TWO_ACTIONS = SizeSpec(_sample_two_actions, _build_equal_shape, {"actions": 2})
SQUARE = SizeSpec(_sample_square, _build_square_shape)
