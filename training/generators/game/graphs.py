"""GAMUT's classes of graphs, undirected and without loops."""

from collections.abc import Callable
from typing import Annotated

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from training.generators.generator import require
from training.generators.parameter import Meta, bind_variant
from training.generators.sampling import default_if_none, draw_choice, draw_int

Adjacency = NDArray[np.bool_]  # a matrix, since a graph on 1,000 actions has up to half a million edges
GraphClass = Callable[[np.random.Generator, int], Adjacency]


def build_complete(rng: np.random.Generator, nodes: int) -> Adjacency:
    return ~np.eye(nodes, dtype=np.bool_)


def build_star(rng: np.random.Generator, nodes: int) -> Adjacency:
    adjacent = np.zeros((nodes, nodes), np.bool_)
    adjacent[0, 1:] = True
    return adjacent | adjacent.T


def build_random(
    rng: np.random.Generator, nodes: int, edges: Annotated[int | None, Meta("edges", 0)] = None
) -> Adjacency:
    """The number of edges is uniform, from one to all."""
    pairs = nodes * (nodes - 1) // 2
    edges = default_if_none(edges, draw_int(rng, 1, pairs))
    require(edges <= pairs, f"edges must be at most {pairs:,} in a graph of {nodes:,} nodes, not {edges:,}")
    chosen = np.zeros(pairs, np.bool_)
    chosen[rng.choice(pairs, edges, replace=False, shuffle=False)] = True
    adjacent = np.tri(nodes, k=-1, dtype=np.bool_)
    adjacent[adjacent] = chosen
    return adjacent | adjacent.T


def build_road(rng: np.random.Generator, nodes: int) -> Adjacency:
    """A ladder, with the even nodes on one side and the odd ones on the other."""
    adjacent = np.eye(nodes, k=2, dtype=np.bool_)
    adjacent[::2] |= np.eye(nodes, k=1, dtype=np.bool_)[::2]
    return adjacent | adjacent.T


def build_small_world(
    rng: np.random.Generator,
    nodes: int,
    reach: Annotated[int | None, Meta("neighbors on each side in the ring", 1)] = None,
    rewiring: Annotated[float | None, Meta("probability that an edge is rewired", 0, 1)] = None,
) -> Adjacency:
    """Watts and Strogatz's ring, with a random reach and a random fraction of its edges rewired."""
    reach = default_if_none(reach, draw_int(rng, 1, max(1, nodes // 2 - 1)))
    require(2 * reach <= nodes, f"reach must be at most {nodes // 2:,} in a graph of {nodes:,} nodes, not {reach:,}")
    rewiring = default_if_none(rewiring, rng.random())
    graph = nx.watts_strogatz_graph(nodes, 2 * reach, rewiring, seed=draw_int(rng, 0, 2**31))
    adjacent: Adjacency = nx.to_numpy_array(graph, nodelist=range(nodes)) > 0
    return adjacent


CLASSES: dict[str, GraphClass] = {
    "CompleteGraph": build_complete,
    "RandomGraph": build_random,
    "RoadGraph": build_road,
    "SmallWorldGraph": build_small_world,
    "StarGraph": build_star,
}


def resolve_class(rng: np.random.Generator, name: str | None) -> GraphClass:
    """The graph class that `name` specifies, with any options, or a random one if it is None."""
    return bind_variant(CLASSES, name or draw_choice(rng, list(CLASSES)))
