"""Graphs as JSON: {"vertices": 3, "edges": [[1, 2]]}."""

from typing import Annotated

import msgspec
import numpy as np

from problems.coloring.graph import Graph
from problems.coloring.limits import EDGES, MAX_VERTEX
from problems.coloring.validation import VERTEX_ZERO_MESSAGE, build_checked_graph
from problems.diagnostics import Warn
from problems.errors import InputError
from problems.number_lists import read_number_lists
from problems.upload import decode_json, reject_duplicate_keys

_Vertex = Annotated[int, msgspec.Meta(ge=0, le=MAX_VERTEX)]


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    edges: msgspec.Raw  # an object for each edge would take most of the time and memory
    vertices: _Vertex | msgspec.UnsetType = msgspec.UNSET


class _Edges(msgspec.Struct):
    edges: list[tuple[_Vertex, _Vertex]]


def read_json(data: bytes, warn: Warn) -> Graph:
    document = decode_json(data, _Document, strict=False, record_limit=EDGES)
    vertex_count = None if document.vertices is msgspec.UNSET else document.vertices
    reject_duplicate_keys(data, 1 if vertex_count is None else 2)

    def decode_pairs() -> list[tuple[int, int]]:
        return decode_json(data, _Edges, strict=False).edges

    numbers, ends = read_number_lists(document.edges, decode_pairs)
    if (np.diff(ends, prepend=-1) != 3).any() or numbers.min(initial=0) < 0:
        decode_pairs()  # raises an error with the path of the invalid element
    edges = numbers.reshape(-1, 3)[:, :2] - 1
    if edges.min(initial=0) < 0:
        raise InputError(f"{VERTEX_ZERO_MESSAGE} - at `$.edges[{edges.argmin() // 2}]`")
    return build_checked_graph(edges, vertex_count, warn)
