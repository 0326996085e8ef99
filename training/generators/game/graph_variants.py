"""The games on graphs as GAMUT names them, with the class of graph as a parameter."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from problems.kernels import FloatMatrix
from training.generators.game import coordination, graphical, graphs, local_effect, markets, timing, unstructured
from training.generators.game.local_effect import Function
from training.generators.game.shape import Shape
from training.generators.parameter import Meta, bind_variant
from training.generators.sampling import draw_choice

PlayerGraph = Annotated[str | None, Meta("the graph on the players", variants=graphs.CLASSES)]
ActionGraph = Annotated[str | None, Meta("the graph on the actions", variants=graphs.CLASSES)]


def build_graphical(rng: np.random.Generator, shape: Shape, graph: PlayerGraph = None) -> FloatMatrix:
    """Uniform payoffs for each choice of a player and the player's neighbors in a graph."""
    return graphical.build_graphical(rng, shape, graphs.resolve_class(rng, graph))


def build_random_leg(
    rng: np.random.Generator, shape: Shape, graph: ActionGraph = None, function: Function = None
) -> FloatMatrix:
    """A local-effect game on a graph of actions, with a separate effect for each edge and direction."""
    return local_effect.build_independent(rng, shape, graphs.resolve_class(rng, graph), function)


def build_bidirectional_leg(
    rng: np.random.Generator, shape: Shape, graph: ActionGraph = None, function: Function = None
) -> FloatMatrix:
    """A local-effect game on a graph of actions, in which neighbors affect each other equally."""
    return local_effect.build_bidirectional(rng, shape, graphs.resolve_class(rng, graph), function)


def build_uniform_leg(
    rng: np.random.Generator, shape: Shape, graph: ActionGraph = None, function: Function = None
) -> FloatMatrix:
    """A local-effect game on a graph of actions, in which an action affects all its neighbors equally."""
    return local_effect.build_uniform(rng, shape, graphs.resolve_class(rng, graph), function)


SUBGAMES: dict[str, Callable[..., FloatMatrix]] = {
    "ArmsRace": markets.build_arms_race,
    "BertrandOligopoly": markets.build_bertrand_oligopoly,
    "BidirectionalLEG": build_bidirectional_leg,
    "CournotDuopoly": markets.build_cournot_duopoly,
    "CovariantGame": unstructured.build_covariant,
    "DispersionGame": coordination.build_dispersion,
    "GrabTheDollar": timing.build_grab_the_dollar,
    "GuessTwoThirdsAve": coordination.build_guess_two_thirds,
    "LocationGame": markets.build_location,
    "MajorityVoting": coordination.build_majority_voting,
    "MinimumEffortGame": coordination.build_minimum_effort,
    "RandomGame": unstructured.build_uniform,
    "RandomGraphicalGame": build_graphical,
    "RandomLEG": build_random_leg,
    "RandomZeroSum": unstructured.build_zero_sum,
    "TravelersDilemma": timing.build_travelers_dilemma,
    "UniformLEG": build_uniform_leg,
    "WarOfAttrition": timing.build_war_of_attrition,
}


def build_polymatrix(
    rng: np.random.Generator,
    shape: Shape,
    graph: PlayerGraph = None,
    subgame: Annotated[str | None, Meta("the class of the games on the edges", variants=SUBGAMES)] = None,
    transposed: Annotated[bool, Meta("swap the actions in an edge's second table, as GAMUT does")] = True,
) -> FloatMatrix:
    """Players sum their payoffs from two-player games of one class on the edges of a graph."""
    build_subgame = bind_variant(SUBGAMES, subgame or draw_choice(rng, list(SUBGAMES)))

    def build_edge_game(rng: np.random.Generator, pair: Shape) -> FloatMatrix:
        first, second = build_subgame(rng, pair)
        return np.stack([first, second.reshape(pair.action_counts).T.ravel() if transposed else second])

    return graphical.build_polymatrix(rng, shape, graphs.resolve_class(rng, graph), build_edge_game)
