"""Games on a graph of players, in which only a player's neighbors affect the player's payoff."""

from collections.abc import Callable
from functools import partial

import numpy as np

from problems.kernels import FloatMatrix
from training.generators.game import unstructured
from training.generators.game.graphs import GraphClass
from training.generators.game.shape import Shape


def build_graphical(rng: np.random.Generator, shape: Shape, graph: GraphClass) -> FloatMatrix:
    """Uniform payoffs for each choice of a player and the player's neighbors in a {graph} graph."""
    choices = shape.list_profiles()
    payoffs = np.empty(choices.shape)
    for player, neighborhood in enumerate(graph(rng, shape.player_count) | np.eye(shape.player_count, dtype=np.bool_)):
        table = unstructured.draw_payoffs(rng, *[shape.action_count] * neighborhood.sum())
        payoffs[player] = table[tuple(choices[neighborhood])]
    return payoffs


def build_polymatrix(
    rng: np.random.Generator,
    shape: Shape,
    graph: GraphClass,
    build_edge_game: Callable[[np.random.Generator, Shape], FloatMatrix] = unstructured.build_uniform,
) -> FloatMatrix:
    """Players sum their payoffs from uniform two-player games on the edges of a {graph} graph."""
    choices = shape.list_profiles()
    payoffs = np.zeros(choices.shape)
    for first, second in np.argwhere(np.triu(graph(rng, shape.player_count))):
        tables = build_edge_game(rng, Shape((shape.action_count, shape.action_count)))
        profiles = choices[first] + shape.action_count * choices[second]
        payoffs[first] += tables[0][profiles]
        payoffs[second] += tables[1][profiles]
    return payoffs


def build_opposed_polymatrix(rng: np.random.Generator, shape: Shape, graph: GraphClass) -> FloatMatrix:
    """Players sum their payoffs from negatively correlated games on the edges of a {graph} graph."""
    return build_polymatrix(rng, shape, graph, partial(unstructured.build_covariant, correlation=rng.uniform(-1, -0.5)))
