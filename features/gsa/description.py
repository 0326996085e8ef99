"""A graph as objects and the connections between them (section 4.1 of the paper)."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from features.gsa.cost import compute_costs
from features.gsa.genome import DATA_START, HEADER_SIZE
from problems.kernels import BitMatrix, Int32s, Int64s
from problems.named_graph import count_graph_edges


class ObjectType(StrEnum):
    """In the order of table 1, and so of the type codes in a genome."""

    COMPLETE = "pseudo_complete"
    EMPTY = "pseudo_empty"
    PATH = "path"
    CHAOS = "chaos"
    VERTEX = "further_vertex"


_OBJECT_TYPES = list(ObjectType)


class GraphObject(NamedTuple):
    object_type: ObjectType
    vertices: list[int]  # a path's in order, any other's ascending


@dataclass(frozen=True, eq=False)
class Description:
    bits: int
    objects: list[GraphObject]  # by type, the largest first
    further_edges: BitMatrix
    cover_counts: Int64s  # each vertex's number of objects; more than one is an overlap

    @property
    def further_edge_count(self) -> int:
        return count_graph_edges(self.further_edges)

    @property
    def overlap_count(self) -> int:
        return int(np.count_nonzero(self.cover_counts > 1))


def build_description(graph: BitMatrix, objects: Iterable[GraphObject]) -> Description:
    """Complete `objects`, which must contain no further vertex, with the further vertices and edges."""
    objects = sorted(objects, key=lambda obj: (_OBJECT_TYPES.index(obj.object_type), -len(obj.vertices), obj.vertices))
    costs, further = np.empty(1, np.int64), np.empty_like(graph)
    compute_costs(graph, to_genome(objects)[None], costs, further)
    covered = np.fromiter(chain.from_iterable(obj.vertices for obj in objects), np.int64)
    cover = np.bincount(covered, minlength=len(graph))
    objects += [GraphObject(ObjectType.VERTEX, [vertex]) for vertex in np.flatnonzero(cover == 0).tolist()]
    return Description(int(costs[0]), objects, further, np.maximum(cover, 1))


def to_genome(objects: Iterable[GraphObject]) -> Int32s:
    rows = ((_OBJECT_TYPES.index(object_type), len(vertices), *vertices) for object_type, vertices in objects)
    entries = [*chain.from_iterable(rows)]
    return np.array([DATA_START + len(entries), *entries], np.int32)


def from_genome(genome: Int32s) -> list[GraphObject]:
    entries, offset, objects = genome[: genome[0]].tolist(), DATA_START, []
    while offset < len(entries):
        object_type, end = _OBJECT_TYPES[entries[offset]], offset + HEADER_SIZE + entries[offset + 1]
        vertices = entries[offset + HEADER_SIZE : end]
        vertices = min(vertices, vertices[::-1]) if object_type is ObjectType.PATH else sorted(vertices)
        objects.append(GraphObject(object_type, vertices))
        offset = end
    return objects
