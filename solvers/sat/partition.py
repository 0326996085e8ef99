"""Ordered partitions of a formula's graph, refined until equitable (McKay and Piperno 2014).

The graph's first vertices are the literals. A partition is a matrix with the rows below, and a cell is named by the
position at which it starts. Cells split in an order that does not depend on how the vertices are numbered.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int32Matrix, Int32s, Int64s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows

VERTEX = 0  # at each position
POSITION = 1  # of each vertex
CELL = 2  # of each vertex
END = 3  # of each cell
LEVEL = 4  # at which a position became the start of a cell
NO_LEVEL = 2**30
_NEGATION_WEIGHT = 1 << 20  # distinguishes a literal's negation from its neighbors in binary clauses


class Refiner(NamedTuple):
    """The graph and scratch space. `counts`, `touched` and `queued` are zero between calls."""

    graph: Rows
    literal_count: int
    counts: Int64s  # of each vertex's neighbors in the splitting cell
    touched: Int32s  # how many of each cell's vertices have a count; they are at its end
    queued: Bools
    queue: Int32s
    splitter: Int32s
    cells: Int64s
    keys: Int64s
    work: Int64s  # one number: the edges and vertices read so far


def create_refiner(graph: Rows, literal_count: int) -> Refiner:
    size = graph.offsets.size - 1
    counts, cells, keys = np.zeros((3, size), np.int64)
    touched, queue, splitter = np.zeros((3, size), np.int32)
    queued, work = np.zeros(size, np.bool_), np.zeros(1, np.int64)
    return Refiner(graph, literal_count, counts, touched, queued, queue, splitter, cells, keys, work)


@in_place_kernel
def restore_partition(source: Int32Matrix, level: int, partition: Int32Matrix) -> None:
    """Make `partition` what `source` was at a level. Only the rows VERTEX and LEVEL are read."""
    start = 0
    for position in range(source.shape[1]):
        vertex, is_start = source[VERTEX, position], source[LEVEL, position] <= level
        start = position if is_start else start
        partition[VERTEX, position], partition[POSITION, vertex] = vertex, position
        partition[CELL, vertex], partition[END, start] = start, position + 1
        partition[LEVEL, position] = source[LEVEL, position] if is_start else NO_LEVEL


@in_place_kernel
def individualize_vertex(refiner: Refiner, partition: Int32Matrix, vertex: int, level: int) -> int:
    """Move `vertex` to a singleton cell and refine, or with -1 refine by every cell. Returns a hash of the splits."""
    queue_size, trace = to_int64(0), 0
    if vertex < 0:
        for position in range(partition.shape[1]):
            if partition[LEVEL, position] != NO_LEVEL:
                queue_size = _enqueue_cell(refiner, queue_size, to_int64(position))
    else:
        cell = partition[CELL, vertex]
        last = to_int64(partition[END, cell]) - 1
        _move_vertex(partition, vertex, last)
        partition[END, cell], partition[END, last] = last, last + 1
        partition[CELL, vertex], partition[LEVEL, last] = last, level
        queue_size = _enqueue_cell(refiner, queue_size, last)
    while queue_size:
        queue_size -= 1
        refiner.queued[refiner.queue[queue_size]] = False
        cell_count = _count_neighbors(refiner, partition, to_int64(refiner.queue[queue_size]))
        _sort_prefix(refiner.cells, cell_count)
        for index in range(cell_count):
            cell = refiner.cells[index]
            trace = (trace * 1_000_003 + cell * 31 + refiner.touched[cell]) & (2**40 - 1)
            queue_size = _split_cell(refiner, partition, cell, level, queue_size)
    return trace


@inline_kernel
def is_singleton(partition: Int32Matrix, vertex: int) -> bool:
    cell = partition[CELL, vertex]
    return bool(partition[END, cell] == cell + 1)


@inline_kernel
def _enqueue_cell(refiner: Refiner, queue_size: int, cell: int) -> int:
    if refiner.queued[cell]:
        return queue_size
    refiner.queued[cell], refiner.queue[queue_size] = True, cell
    return queue_size + 1


@inline_kernel
def _move_vertex(partition: Int32Matrix, vertex: int, position: int) -> None:
    other, old = partition[VERTEX, position], partition[POSITION, vertex]
    partition[VERTEX, old], partition[POSITION, other] = other, old
    partition[VERTEX, position], partition[POSITION, vertex] = vertex, position


@inline_kernel
def _count_neighbors(refiner: Refiner, partition: Int32Matrix, splitter: int) -> int:
    """Count each vertex's neighbors in a cell. Returns how many cells that touched, which are in `cells`."""
    size, cell_count = partition[END, splitter] - splitter, to_int64(0)
    for index in range(size):  # copied, since counting reorders cells
        refiner.splitter[index] = partition[VERTEX, splitter + index]
    for index in range(size):
        vertex = refiner.splitter[index]
        first, end = to_int64(refiner.graph.offsets[vertex]), to_int64(refiner.graph.offsets[vertex + 1])
        refiner.work[0] += end - first + 4
        for edge in range(first, end):
            neighbor = to_int64(refiner.graph.items[edge])
            if is_singleton(partition, neighbor):
                continue
            if not refiner.counts[neighbor]:
                cell = partition[CELL, neighbor]
                if not refiner.touched[cell]:
                    refiner.cells[cell_count] = cell
                    cell_count += 1
                refiner.touched[cell] += 1
                refiner.work[0] += 4
                _move_vertex(partition, neighbor, to_int64(partition[END, cell] - refiner.touched[cell]))
            refiner.counts[neighbor] += _NEGATION_WEIGHT if edge == first and vertex < refiner.literal_count else 1
    return cell_count


@inline_kernel
def _split_cell(refiner: Refiner, partition: Int32Matrix, cell: int, level: int, queue_size: int) -> int:
    """Split a cell by its counts and queue the parts. The largest adds nothing if the whole was used (Hopcroft)."""
    end, touched = to_int64(partition[END, cell]), to_int64(refiner.touched[cell])
    refiner.touched[cell], first, mixed = 0, end - touched, False
    for index in range(touched):
        vertex = partition[VERTEX, first + index]
        refiner.keys[index], refiner.counts[vertex] = refiner.counts[vertex] << 32 | vertex, 0
        mixed |= refiner.keys[index] >> 32 != refiner.keys[0] >> 32
    if mixed:
        _sort_prefix(refiner.keys, touched)
    part = cell
    for index in range(touched):
        position, vertex = first + index, refiner.keys[index] & 0xFFFFFFFF
        if position > cell and (index == 0 or refiner.keys[index] >> 32 != refiner.keys[index - 1] >> 32):
            partition[END, part], partition[LEVEL, position], part = position, level, position
        partition[VERTEX, position], partition[POSITION, vertex], partition[CELL, vertex] = vertex, position, part
    partition[END, part] = end
    largest = part = cell
    while part < end and not refiner.queued[cell]:
        largest = part if partition[END, part] - part > partition[END, largest] - largest else largest
        part = to_int64(partition[END, part])
    part = cell
    while part < end:
        queue_size = queue_size if part == largest else _enqueue_cell(refiner, queue_size, part)
        part = to_int64(partition[END, part])
    return queue_size


@inline_kernel
def _sort_prefix(values: Int64s, count: int) -> None:
    """Shell sort of the first `count` values."""
    gap = count
    while gap > 1:
        gap = max(1, gap * 5 // 11) | 1
        for index in range(gap, count):
            value, hole = values[index], index
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
