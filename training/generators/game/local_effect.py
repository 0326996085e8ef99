"""Local-effect games, on a graph whose nodes are the actions.

A player's cost has a term for the player's action and one for each of its neighbors. Each term is a function of the
number of players on that node.
"""

import itertools
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from problems.kernels import FloatMatrix
from training.generators.game import functions
from training.generators.game.graphs import GraphClass
from training.generators.game.shape import Profiles, Shape, compute_loads
from training.generators.parameter import Meta

# Enough for a complete graph on 300 actions. In larger graphs some edges share a function, which saves seconds.
_MAX_FUNCTIONS = 50_000

Function = Annotated[str | None, Meta("the class of all costs and effects", variants=functions.CLASSES)]


def build_independent(
    rng: np.random.Generator, shape: Shape, graph: GraphClass, function: Function = None
) -> FloatMatrix:
    adjacent = graph(rng, shape.action_count)
    own, directed = _draw_functions(rng, shape, int(adjacent.sum()), function)
    effects = np.zeros((shape.action_count, *own.shape))
    effects[adjacent] = directed
    return _compute_payoffs(shape, own, effects)


def build_bidirectional(
    rng: np.random.Generator, shape: Shape, graph: GraphClass, function: Function = None
) -> FloatMatrix:
    """A local-effect game on a {graph} graph of actions, in which neighbors affect each other equally."""
    first, second = np.nonzero(np.triu(graph(rng, shape.action_count)))
    own, mutual = _draw_functions(rng, shape, first.size, function)
    effects = np.zeros((shape.action_count, *own.shape))
    effects[first, second] = effects[second, first] = mutual
    return _compute_payoffs(shape, own, effects)


def build_uniform(rng: np.random.Generator, shape: Shape, graph: GraphClass, function: Function = None) -> FloatMatrix:
    """A local-effect game on a {graph} graph of actions, in which an action affects all its neighbors equally."""
    adjacent = graph(rng, shape.action_count)
    own, outward = _draw_functions(rng, shape, shape.action_count, function)
    return _compute_payoffs(shape, own, adjacent[:, :, None] * outward)


def _draw_functions(
    rng: np.random.Generator, shape: Shape, effect_count: int, function: str | None
) -> tuple[FloatMatrix, FloatMatrix]:
    """One function per action, and `effect_count` more, all of one class. Both are indexed [function, players]."""
    drawn = min(effect_count, _MAX_FUNCTIONS)
    function_class = functions.resolve_class(rng, function, functions.ANY)
    values = function_class(rng, shape.action_count + drawn, np.arange(shape.player_count + 1.0))
    own, pool = values[: shape.action_count], values[shape.action_count :]
    return own, pool if drawn == effect_count else pool.take(rng.integers(drawn, size=effect_count), axis=0)


def _compute_payoffs(shape: Shape, own: FloatMatrix, effects: NDArray[np.float64]) -> FloatMatrix:
    """`effects` is indexed [affected action, affecting action, players on the latter], and is overwritten."""
    effects[np.diag_indices(shape.action_count)] = own
    # Empty nodes have an effect too. With the all-empty baseline subtracted, only chosen nodes contribute.
    baseline = effects[:, :, 0].copy()
    for players in range(shape.player_count + 1):
        effects[:, :, players] -= baseline
    choices = shape.list_profiles()
    # Adding in order of action, not of player, keeps the game symmetric to the last bit.
    nodes = _sort_columns(choices)
    loads = compute_loads(nodes)
    loads[1:] *= nodes[1:] != nodes[:-1]  # a node counts once
    columns = nodes * (shape.player_count + 1) + loads
    payoffs: FloatMatrix = (-baseline.sum(axis=1))[choices]
    for player, rows in enumerate(choices * effects[0].size):
        for column in columns:
            payoffs[player] -= effects.take(rows + column)
    return payoffs


def _sort_columns(choices: Profiles) -> Profiles:
    """Compares whole rows, since numpy's sort is slow on a million short columns."""
    rows = list(choices)
    for low, high in itertools.combinations(range(len(rows)), 2):
        rows[low], rows[high] = np.minimum(rows[low], rows[high]), np.maximum(rows[low], rows[high])
    return np.array(rows)
