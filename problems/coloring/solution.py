"""Parsing an external solver's coloring of a graph that `write_col` wrote, with the upload's vertex order."""

from typing import Annotated

import msgspec
import numpy as np

from problems.coloring.answer import Coloring
from problems.coloring.graph import Graph
from problems.errors import WrongAnswerError
from problems.upload import decode_json


class _Solution(msgspec.Struct):
    colors: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]]
    color_count: int | None = None
    lower_bound: int = 0


def read_solution(graph: Graph, data: bytes) -> Coloring:
    """Color labels may be any nonnegative integers."""
    solution = decode_json(data, _Solution, strict=False)
    labels, colors = np.unique(np.array(solution.colors, np.int32), return_inverse=True)
    if solution.color_count not in (None, labels.size):
        raise WrongAnswerError(f"color_count is {solution.color_count}, but {labels.size} colors are used")
    trivial_bound = (graph.vertex_count > 0) + (graph.edge_count > 0)
    return Coloring(colors.astype(np.int32), max(solution.lower_bound, trivial_bound))
