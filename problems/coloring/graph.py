"""The graph representation that solvers and features use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from problems.bitsets import to_bitsets
from problems.kernels import (
    BitMatrix,
    Int32Matrix,
    Int32s,
    Int64s,
    UInt32s,
    in_place_kernel,
    inline_kernel,
    kernel,
    to_int64,
)
from problems.named_graph import NamedGraph
from problems.sparse import Rows, get_row_sizes


@dataclass(frozen=True, eq=False)
class Graph:
    """Undirected, without loops or repeated edges. Vertices are numbered from 0."""

    neighbors: Rows  # adjacency lists, each ascending
    first_vertex: int | None = None  # the label of vertex 0 in an edge list; always 1 in the other formats

    @property
    def vertex_numbers(self) -> range:
        """The number of each vertex in the upload."""
        start = 1 if self.first_vertex is None else self.first_vertex
        return range(start, start + self.vertex_count)

    @property
    def vertex_count(self) -> int:
        return self.neighbors.offsets.size - 1

    @property
    def edge_count(self) -> int:
        return self.neighbors.items.size // 2

    @cached_property
    def degrees(self) -> Int64s:
        return get_row_sizes(self.neighbors)

    @cached_property
    def matrix(self) -> BitMatrix:
        """The adjacency matrix as bitsets. Its size is quadratic, so use it only for small graphs."""
        return to_bitsets(self.neighbors, self.vertex_count)

    def list_edges(self) -> Int32Matrix:
        """Return one row per edge, with the lower endpoint first."""
        first = np.arange(self.vertex_count, dtype=np.int32).repeat(self.degrees)
        second = self.neighbors.items.view(np.int32)
        return np.column_stack([first[first < second], second[first < second]])

    def induce_subgraph(self, vertices: Int32s) -> "Graph":
        """Return the subgraph induced by `vertices`, which must be ascending and are renumbered from 0."""
        if vertices.size == self.vertex_count:
            return self
        return next(self.induce_subgraphs([vertices]))

    def induce_subgraphs(self, vertex_sets: Iterable[Int32s]) -> Iterator["Graph"]:
        """Yield the subgraph induced by each vertex set, in time independent of the rest of the graph."""
        numbers = np.zeros(self.vertex_count, np.uint32)
        for vertices in vertex_sets:
            offsets = np.zeros(vertices.size + 1, np.uint32)
            items = np.empty(self.degrees[vertices].sum() + 1, np.uint32)
            _fill_induced_rows(self.neighbors, vertices, numbers, Rows(offsets, items))
            yield Graph(Rows(offsets, items[: offsets[-1]]))


def build_graph(vertex_count: int, edges: ArrayLike) -> Graph:
    """`edges` holds 0-based vertex pairs. Loops and duplicates are dropped."""
    arcs = _encode_arcs(np.ascontiguousarray(edges, np.int32).reshape(-1, 2))
    arcs.sort()  # scattering the arcs into their rows instead would cause a cache miss per arc
    offsets, items = np.zeros(vertex_count + 1, np.uint32), np.empty(arcs.size, np.uint32)
    _fill_rows(arcs, Rows(offsets, items))
    return Graph(Rows(offsets, items[: offsets[-1]]))


def to_named_graph(graph: Graph) -> NamedGraph:
    return NamedGraph("vertices", graph.vertex_numbers, lambda: graph.matrix)


@inline_kernel
def get_span(rows: Rows, index: int) -> slice:
    """Return the slice of `rows.items` that holds row `index`."""
    return slice(to_int64(rows.offsets[index]), to_int64(rows.offsets[index + 1]))


@inline_kernel
def are_adjacent(neighbors: Rows, vertex: int, other: int) -> bool:
    low, end = to_int64(neighbors.offsets[vertex]), to_int64(neighbors.offsets[vertex + 1])
    high = end
    while low < high:
        middle = (low + high) >> 1
        if neighbors.items[middle] < other:
            low = middle + 1
        else:
            high = middle
    return low < end and neighbors.items[low] == other


@kernel
def _encode_arcs(edges: Int32Matrix) -> Int64s:
    """Encode both directions of each vertex pair in `edges` as `source << 32 | target`."""
    arcs = np.empty(2 * len(edges), np.int64)
    for edge in range(len(edges)):
        first, second = to_int64(edges[edge, 0]), to_int64(edges[edge, 1])
        arcs[2 * edge], arcs[2 * edge + 1] = first << 32 | second, second << 32 | first
    return arcs


@in_place_kernel
def _fill_rows(arcs: Int64s, rows: Rows) -> None:
    """Fill the adjacency lists `rows` from the sorted, encoded `arcs`, skipping loops and duplicates."""
    item_count, previous = 0, -1
    for arc in arcs:
        vertex, neighbor = arc >> 32, arc & 0xFFFFFFFF
        rows.items[item_count] = neighbor
        item_count += (arc != previous) & (vertex != neighbor)
        rows.offsets[vertex + 1], previous = item_count, arc
    for vertex in range(1, rows.offsets.size):
        rows.offsets[vertex] = max(rows.offsets[vertex], rows.offsets[vertex - 1])


@in_place_kernel
def _fill_induced_rows(neighbors: Rows, vertices: Int32s, numbers: UInt32s, induced: Rows) -> None:
    """Fill `induced` with the adjacency lists of `vertices`. `numbers`, zero on entry and exit, holds new index + 1."""
    item_count = 0
    for index in range(vertices.size):
        numbers[vertices[index]] = index + 1
    for index in range(vertices.size):
        for neighbor in neighbors.items[get_span(neighbors, to_int64(vertices[index]))]:
            induced.items[item_count] = numbers[neighbor] - 1
            item_count += numbers[neighbor] > 0
        induced.offsets[index + 1] = item_count
    for vertex in vertices:
        numbers[vertex] = 0
