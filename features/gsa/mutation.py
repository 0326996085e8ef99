"""The weighted table of mutation operators, and the kernel that applies them."""

from collections.abc import Iterable

import numpy as np

from features.gsa import operators
from features.gsa.genome import (
    CHAOS,
    COMPLETE,
    DATA_START,
    EMPTY,
    HEADER_SIZE,
    NONE,
    PATH,
    compact_genome,
    get_end,
    load_bitset,
    reverse_path,
)
from features.gsa.sampling import Workspace, draw_bool, draw_index, sample_object, select_parent
from problems.kernels import BitMatrix, Int32Matrix, Int32s, Int64s, UInt64s, inline_kernel, kernel, to_int64

_CREATE, _DELETE, _EXTEND, _SHRINK, _CONVERT, _MERGE, _SPLIT = range(7)
_ANY = NONE

# By their numbers in the paper's appendix A: the action, the object type that it acts on, an option and the weight.
# The option is a new object's size, whether to delete a small object, or the target type.
OPERATORS = {
    "1.1": (_CREATE, PATH, 2, 1),
    "1.2": (_CREATE, COMPLETE, 2, 1),
    "1.3": (_CREATE, PATH, 3, 1),
    "1.4": (_CREATE, COMPLETE, 3, 1),
    "1.5": (_CREATE, _ANY, 4, 1),
    "2.1": (_DELETE, _ANY, True, 4),
    "2.2": (_DELETE, _ANY, False, 4),
    "3.1": (_EXTEND, COMPLETE, 0, 12),
    "3.2": (_EXTEND, EMPTY, 0, 6),
    "3.3": (_EXTEND, CHAOS, 0, 12),
    "3.4": (_EXTEND, PATH, 0, 12),
    "4.1": (_SHRINK, COMPLETE, 0, 6),
    "4.2": (_SHRINK, EMPTY, 0, 3),
    "4.3": (_SHRINK, CHAOS, 0, 6),
    "4.4": (_SHRINK, PATH, 0, 3),
    "5.1": (_CONVERT, COMPLETE, CHAOS, 3),
    "5.2": (_CONVERT, EMPTY, CHAOS, 3),
    "5.3": (_CONVERT, CHAOS, COMPLETE, 3),
    "5.4": (_CONVERT, CHAOS, EMPTY, 3),
    "6.1": (_MERGE, COMPLETE, 0, 3),
    "6.2": (_MERGE, EMPTY, 0, 3),
    "6.3": (_MERGE, PATH, 0, 8),
    "7.1": (_SPLIT, COMPLETE, COMPLETE, 2),
    "7.2": (_SPLIT, EMPTY, EMPTY, 1),
    "7.3": (_SPLIT, PATH, PATH, 2),
    "7.4": (_SPLIT, COMPLETE, CHAOS, 1),
    "7.5": (_SPLIT, EMPTY, CHAOS, 1),
    "7.6": (_SPLIT, EMPTY, PATH, 3),
}
_MAX_ATTEMPTS = 8  # to find an operator that applies


def build_operator_table(operator_ids: Iterable[str]) -> Int32Matrix:
    """The operators in `operator_ids`, each repeated by its weight, so that a uniform row is a weighted draw."""
    table = np.array([OPERATORS[operator_id] for operator_id in operator_ids], np.int32)
    return np.ascontiguousarray(table[:, :-1].repeat(table[:, -1], axis=0))


@kernel
def mutate_population(
    graph: BitMatrix,
    parents: Int32Matrix,
    costs: Int64s,
    children: Int32Matrix,
    table: Int32Matrix,
    max_mutations: int,
    rng: UInt64s,
) -> None:
    """Fill `children` with `parents` selected by `costs`, each mutated by a geometric number of rows of `table`."""
    vertex_count, word_count = graph.shape
    members, cover = np.zeros(word_count, np.uint64), np.zeros(vertex_count, np.int32)
    workspace = Workspace(graph, cover, np.zeros(word_count, np.uint64), rng)
    for row in range(len(children)):
        parent, genome = parents[select_parent(costs, rng)], children[row]
        for position in range(parent[0]):
            genome[position] = parent[position]
        for _ in range(max_mutations):
            _count_cover(genome, cover)
            for _ in range(_MAX_ATTEMPTS):
                entry = table[draw_index(rng, len(table))]
                action, object_type, option = entry[0], to_int64(entry[1]), to_int64(entry[2])
                offset = to_int64(NONE) if action <= _DELETE else sample_object(genome, object_type, rng)
                if offset != NONE:
                    load_bitset(members, genome, offset)
                    if object_type == PATH and draw_bool(rng):  # the operators work at a path's last vertex
                        reverse_path(genome, offset)
                if action == _CREATE:
                    applied = operators.create_object(workspace, genome, object_type, option, members)
                elif action == _DELETE:
                    applied = operators.delete_object(genome, option != 0, cover, rng)
                elif offset == NONE:
                    applied = False
                elif action == _EXTEND:
                    applied = operators.extend_object(workspace, genome, offset, members)
                elif action == _SHRINK:
                    applied = operators.shrink_object(workspace, genome, offset, members)
                elif action == _CONVERT:
                    applied = operators.convert_object(graph, genome, offset, option, members)
                elif action == _MERGE:
                    applied = operators.merge_objects(graph, genome, offset, members, rng)
                elif object_type == PATH:
                    applied = operators.split_path(genome, offset, rng)
                else:
                    applied = operators.split_object(workspace, genome, offset, option, members)
                if applied:
                    break
            compact_genome(genome, vertex_count)
            if draw_bool(rng):
                break


@inline_kernel
def _count_cover(genome: Int32s, cover: Int32s) -> None:
    for vertex in range(cover.size):
        cover[vertex] = 0
    offset = to_int64(DATA_START)
    while offset < genome[0]:
        for position in range(offset + HEADER_SIZE, get_end(genome, offset)):
            cover[np.uint32(genome[position])] += 1
        offset = get_end(genome, offset)
