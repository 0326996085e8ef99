"""A coloring, and its check."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from problems.coloring.graph import Graph, get_span
from problems.errors import WrongAnswerError
from problems.kernels import Int32s, in_place_kernel, to_int64
from problems.sparse import Rows


@dataclass(frozen=True, eq=False)
class Coloring:
    colors: Int32s  # of each vertex, numbered from 0 without gaps
    lower_bound: int

    @property
    def color_count(self) -> int:
        return count_colors(self.colors)

    @property
    def proven(self) -> bool:
        return self.color_count == self.lower_bound


def count_colors(colors: Int32s) -> int:
    return int(colors.max(initial=-1)) + 1


def compact_colors(colors: Int32s) -> Int32s:
    """Renumber the colors from 0 without gaps, preserving their order."""
    numbers: Int32s = np.cumsum(np.bincount(colors) > 0, dtype=np.int32) - np.int32(1)
    return numbers[colors]


def accept_answer(graph: Graph, coloring: Coloring, best: Coloring | None) -> Coloring:
    """Validate `coloring`, and merge it with `best`: the smaller color count and the higher lower bound."""
    colors, color_count = coloring.colors, coloring.color_count
    if colors.shape != (graph.vertex_count,):
        raise WrongAnswerError("the coloring does not give each vertex one color")
    if colors.min(initial=0) < 0 or color_count > colors.size or not np.bincount(colors).all():
        raise WrongAnswerError("the colors are not numbered without gaps")
    vertex, neighbor = _find_conflict(graph.neighbors, colors)
    if vertex >= 0:
        numbers = graph.vertex_numbers
        raise WrongAnswerError(f"the adjacent vertices {numbers[vertex]} and {numbers[neighbor]} have the same color")
    better = coloring if best is None or color_count < best.color_count else best
    if coloring.lower_bound > better.color_count:
        raise WrongAnswerError(f"lower bound {coloring.lower_bound} exceeds a known color count, {better.color_count}")
    # A previous bound above this coloring's color count is invalid, so it must not count as a proof.
    previous_bound = best.lower_bound if best and best.lower_bound <= color_count else 0
    bound = max(coloring.lower_bound, previous_bound)
    return better if bound == better.lower_bound else replace(better, lower_bound=bound)


def describe_answer(graph: Graph, coloring: Coloring) -> dict[str, Any]:
    """Colors are numbered from 1. For an edge list, `first_vertex` is the vertex that has `colors[0]`."""
    return {
        "colors": (coloring.colors + 1).tolist(),
        "color_count": coloring.color_count,
        "lower_bound": coloring.lower_bound,
    } | ({} if graph.first_vertex is None else {"first_vertex": graph.first_vertex})


@in_place_kernel
def _find_conflict(neighbors: Rows, colors: Int32s) -> tuple[int, int]:
    """Return two adjacent vertices with equal `colors`, or (-1, -1). `neighbors` holds the adjacency lists."""
    for vertex in range(colors.size):
        for neighbor in neighbors.items[get_span(neighbors, vertex)]:
            if neighbor > vertex and colors[neighbor] == colors[vertex]:
                return vertex, to_int64(neighbor)
    return -1, -1
