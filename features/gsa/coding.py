"""Encoding and decoding a description in the bit format of the paper's table 1.

The format stores no vertex labels, so decoded vertices are numbered by their first occurrence in the objects.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations, pairwise
from math import comb

import numpy as np

from features.gsa.cost import VERTEX_COUNT_BITS
from features.gsa.description import Description, GraphObject, ObjectType
from problems.kernels import BitMatrix
from problems.named_graph import from_matrix, get_induced_matrix, to_matrix

Field = tuple[int, int]  # a value, and the number of possible values
Location = tuple[int, int]  # an object index, and a vertex index within that object


def get_vertex_order(description: Description) -> list[int]:
    """The original vertex for each decoded one."""
    return list(dict.fromkeys(chain.from_iterable(obj.vertices for obj in description.objects)))


def find_exception_pairs(graph: BitMatrix, obj: GraphObject) -> list[list[int]]:
    """The missing edges of a pseudo-complete object or the edges of a pseudo-empty one, as pairs of local indices."""
    is_exception = get_induced_matrix(graph, obj.vertices) == (obj.object_type is ObjectType.EMPTY)
    pairs: list[list[int]] = np.argwhere(np.triu(is_exception, 1)).tolist()
    return pairs


def encode_description(graph: BitMatrix, description: Description) -> str:
    """A string of `description.bits` binary digits."""
    fields = chain(_encode_objects(graph, description.objects), _encode_connections(description))
    return "".join(f"{value:0{_get_bit_width(value_count)}b}" for value, value_count in fields if value_count > 1)


def _get_bit_width(value_count: int) -> int:
    return max(value_count - 1, 0).bit_length()


def _encode_objects(graph: BitMatrix, objects: list[GraphObject]) -> Iterator[Field]:
    yield len(graph), 1 << VERTEX_COUNT_BITS
    for object_type in ObjectType:
        same_type = [obj for obj in objects if obj.object_type is object_type]
        yield len(same_type), len(graph) + 1
        for obj in same_type if object_type is not ObjectType.VERTEX else ():
            size = len(obj.vertices)
            yield size - 1, len(graph)
            if object_type is ObjectType.CHAOS:
                upper_triangle = get_induced_matrix(graph, obj.vertices)[np.triu_indices(size, 1)]
                yield from ((is_edge, 2) for is_edge in upper_triangle.tolist())
            elif object_type is not ObjectType.PATH:
                pairs = find_exception_pairs(graph, obj)
                yield len(pairs), comb(size, 2) + 1
                yield from ((end, size) for pair in pairs for end in pair)


def _encode_connections(description: Description) -> Iterator[Field]:
    objects, vertex_count = description.objects, len(description.further_edges)
    locations: list[list[Location]] = [[] for _ in range(vertex_count)]
    for object_index, obj in sorted(enumerate(objects), key=lambda entry: len(entry[1].vertices)):
        for local_index, vertex in enumerate(obj.vertices):
            locations[vertex].append((object_index, local_index))

    def encode_location(object_index: int, local_index: int) -> tuple[Field, Field]:
        return (object_index, len(objects)), (local_index, len(objects[object_index].vertices))

    edges = np.argwhere(np.triu(to_matrix(description.further_edges)))
    yield len(edges), comb(vertex_count, 2) + 1
    for vertex in edges.ravel().tolist():
        yield from encode_location(*locations[vertex][0])  # in its smallest object, where it takes the fewest bits
    overlaps = [shared for shared in locations if len(shared) > 1]
    yield len(overlaps), vertex_count + 1
    for shared in overlaps:
        yield len(shared) - 1, len(objects)
        for location in shared:
            yield from encode_location(*location)


def decode_graph(bits: str) -> BitMatrix:
    stream = io.StringIO(bits)

    def read_field(value_count: int) -> int:
        return int(stream.read(_get_bit_width(value_count)), 2) if value_count > 1 else 0

    def read_location() -> Location:
        object_index = read_field(len(sizes))
        return object_index, read_field(sizes[object_index])

    vertex_count = read_field(1 << VERTEX_COUNT_BITS)
    sizes: list[int] = []
    edges: list[tuple[Location, Location]] = []
    for object_type in ObjectType:
        for _ in range(read_field(vertex_count + 1)):
            size = 1 if object_type is ObjectType.VERTEX else read_field(vertex_count) + 1
            pairs = _read_edges(object_type, size, read_field)
            edges += [((len(sizes), first), (len(sizes), second)) for first, second in pairs]
            sizes.append(size)
    edges += [(read_location(), read_location()) for _ in range(read_field(comb(vertex_count, 2) + 1))]
    first_location: dict[Location, Location] = {}
    for _ in range(read_field(vertex_count + 1)):
        shared = [read_location() for _ in range(read_field(len(sizes)) + 1)]
        first_location |= dict.fromkeys(shared, min(shared))

    vertex_ids: dict[Location, int] = {}
    locations = ((object_index, local_index) for object_index, size in enumerate(sizes) for local_index in range(size))
    vertex_at = {key: vertex_ids.setdefault(first_location.get(key, key), len(vertex_ids)) for key in locations}
    matrix = np.zeros((vertex_count, vertex_count), np.bool_)
    for first, second in edges:
        matrix[vertex_at[first], vertex_at[second]] = True
    return from_matrix(matrix | matrix.T)


def _read_edges(object_type: ObjectType, size: int, read_field: Callable[[int], int]) -> Iterable[tuple[int, int]]:
    if object_type is ObjectType.PATH:
        return pairwise(range(size))
    if object_type is ObjectType.CHAOS:
        return [pair for pair in combinations(range(size), 2) if read_field(2)]
    listed = {(read_field(size), read_field(size)) for _ in range(read_field(comb(size, 2) + 1))}
    return listed if object_type is ObjectType.EMPTY else set(combinations(range(size), 2)) - listed
