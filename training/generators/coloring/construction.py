"""Size limits and construction steps shared by the graph generators."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray

from problems.coloring.graph import Graph, build_graph
from problems.kernels import Bools
from problems.limits import Limit
from training.generators.parameter import Meta

MAX_VERTICES, MAX_DENSE_VERTICES = 10_000_000, 10_000
DENSE_LIMIT = Limit(MAX_DENSE_VERTICES, "the graph", "vertices for a generator that examines every pair")
EDGE_LIMIT = Limit(50_000_000, "the graph", "edges to draw")

DenseVertices = Annotated[int, Meta("vertices", 1, MAX_DENSE_VERTICES)]


def build_from_matrix(adjacent: Bools) -> Graph:
    """Reads only the upper triangle of `adjacent`."""
    return build_graph(len(adjacent), np.argwhere(np.triu(adjacent, 1)))


def draw_bernoulli_matrix(rng: np.random.Generator, size: int, probabilities: ArrayLike) -> Bools:
    return rng.random((size, size), np.float32) < np.asarray(probabilities)


def list_clique_edges(cliques: NDArray[np.integer]) -> NDArray[np.integer]:
    """The pairs within each row."""
    return cliques[:, np.transpose(np.triu_indices(cliques.shape[1], 1))].reshape(-1, 2)


def drop_edges(rng: np.random.Generator, graph: Graph, dropped: float) -> Graph:
    """Remove each edge with probability `dropped`, and permute the vertices."""
    kept = graph.list_edges()[rng.random(graph.edge_count) >= dropped]
    return build_graph(graph.vertex_count, rng.permutation(graph.vertex_count)[kept])
