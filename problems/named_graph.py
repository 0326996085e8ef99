"""The graph of an instance, and conversions between graph representations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from problems.bitsets import to_bit_mask
from problems.kernels import BitMatrix, Int32s, kernel, to_int64
from problems.sparse import Rows


@dataclass(frozen=True)
class NamedGraph:
    vertex_noun: str  # the plural noun for its vertices, such as "bids"
    names: Sequence[str | int] | Int32s  # of the vertices, as in the input file
    build: Callable[[], BitMatrix]  # lazy, so that an oversized graph is rejected before it is allocated


def count_graph_edges(graph: BitMatrix) -> int:
    return int(np.bitwise_count(graph).sum()) // 2


def to_matrix(graph: BitMatrix, vertex_count: int | None = None) -> NDArray[np.bool_]:
    """The adjacency matrix or, given the whole graph's `vertex_count`, some of its rows."""
    column_count = len(graph) if vertex_count is None else vertex_count
    return np.unpackbits(graph.view(np.uint8), axis=1, count=column_count, bitorder="little").view(np.bool_)


def from_matrix(matrix: NDArray[np.bool_]) -> BitMatrix:
    """From the adjacency matrix, or some of its rows."""
    row_count, column_count = matrix.shape
    graph = np.zeros((row_count, (column_count + 63) >> 6), np.uint64)
    graph.view(np.uint8)[:, : (column_count + 7) >> 3] = np.packbits(matrix, axis=1, bitorder="little")
    return graph


def get_induced_matrix(graph: BitMatrix, vertices: Sequence[int] | NDArray[np.int64]) -> NDArray[np.bool_]:
    """The adjacency matrix of the subgraph induced by `vertices`, in their order."""
    return to_matrix(graph[vertices], len(graph))[:, vertices]


@kernel
def build_clique_union(cliques: Rows, vertex_count: int) -> BitMatrix:
    """Adjacency bitsets in which each row of `cliques` is a clique. It needs no bitset per row of `cliques`."""
    graph = np.zeros((vertex_count, (vertex_count + 63) >> 6), np.uint64)
    members, nonzero_words = np.zeros(graph.shape[1], np.uint64), np.zeros(graph.shape[1], np.int64)
    for row in range(cliques.offsets.size - 1):
        word_count = 0
        for position in range(cliques.offsets[row], cliques.offsets[row + 1]):
            vertex = to_int64(cliques.items[position])
            if not members[vertex >> 6]:
                nonzero_words[word_count] = vertex >> 6
                word_count += 1
            members[vertex >> 6] |= to_bit_mask(vertex)
        for position in range(cliques.offsets[row], cliques.offsets[row + 1]):
            vertex = to_int64(cliques.items[position])
            for index in range(word_count):
                graph[vertex, nonzero_words[index]] |= members[nonzero_words[index]]
            graph[vertex, vertex >> 6] &= ~to_bit_mask(vertex)
        for index in range(word_count):
            members[nonzero_words[index]] = 0
    return graph
