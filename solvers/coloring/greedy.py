"""Vertex orders, greedy colorings and greedy cliques. Each costs about one pass over the edges."""

from typing import NamedTuple

import numpy as np

from problems.bitsets import to_bit_mask
from problems.coloring.graph import Graph, are_adjacent, get_span
from problems.kernels import BitMatrix, Int32Matrix, Int32s, Int64s, in_place_kernel, inline_kernel, kernel, to_int64
from problems.sparse import Rows

UNCOLORED = -1

_RANDOM_ORDER_COUNT = 8
_CLIQUE_WORK, _CLIQUE_WORK_PER_EDGE = 1_000_000, 10


class _BucketQueue(NamedTuple):
    """Vertices by ascending key, with constant-time decrease-key (Batagelj and Zaversnik 2003)."""

    order: Int32s
    positions: Int32s  # of each vertex in `order`
    keys: Int32s  # by vertex
    starts: Int32s  # of each key in `order`


def order_smallest_last(graph: Graph) -> Int32s:
    """Return an order in which each vertex has minimum degree in the prefix that it ends (Matula and Beck 1983)."""
    return _order_by_min_degree(graph.neighbors, _create_queue(graph.degrees))[::-1].copy()


def color_by_saturation(graph: Graph, color_count: int) -> Int32s:
    """Greedy DSATUR (Brélaz 1979), which is exact on bipartite graphs. `color_count` is an estimate."""
    vertex_count = graph.vertex_count
    # Colors beyond the bitset width share bits. That affects only the order, and keeps memory linear.
    words = 1 + min(color_count // 64, graph.edge_count // max(vertex_count, 1))
    colors = np.full(vertex_count, UNCOLORED, np.int32)
    queue = _create_queue(np.full(vertex_count, 64 * words))
    _color_by_saturation(graph.neighbors, queue, np.zeros((vertex_count, words), np.uint64), colors, colors.copy())
    return colors


def color_in_order(graph: Graph, order: Int32s, colors: Int32s | None = None) -> Int32s:
    """Give each vertex of `order` the lowest color unused by its neighbors. `colors`, if given, is updated in place."""
    colors = np.full(graph.vertex_count, UNCOLORED, np.int32) if colors is None else colors
    _color_in_order(graph.neighbors, order, colors, np.full(graph.vertex_count, UNCOLORED, np.int32))
    return colors


def find_greedy_clique(graph: Graph, order: Int32s) -> Int32s:
    """Grow a clique from each vertex among its predecessors in `order`, and return the largest."""
    ranks = np.empty_like(order)
    ranks[order] = np.arange(order.size)
    return _find_best_clique(graph.neighbors, order, ranks, _CLIQUE_WORK + _CLIQUE_WORK_PER_EDGE * graph.edge_count)


def sample_cliques(graph: Graph, size: int, max_work: int) -> Int32Matrix:
    """Return distinct cliques of `size` vertices, one per row, grown greedily in random orders."""
    rng, found = np.random.default_rng(0), []
    for _ in range(_RANDOM_ORDER_COUNT):
        ranks = rng.permutation(graph.vertex_count).astype(np.int32)
        found.append(_collect_cliques(graph.neighbors, ranks, size, max_work // _RANDOM_ORDER_COUNT))
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


@kernel
def search_breadth_first(neighbors: Rows, start: int) -> tuple[Int32s, Int32s]:
    """Return all vertices in BFS order from `start`, and each vertex's depth. Each component's root has depth 0."""
    vertex_count = neighbors.offsets.size - 1
    order, depths = np.empty(vertex_count, np.int32), np.empty(vertex_count, np.int32)
    depths[:] = -1
    root, tail = start, 0
    for head in range(vertex_count):
        if head == tail:
            while depths[root] >= 0:
                root = (root + 1) % vertex_count
            order[tail], depths[root] = root, 0
            tail += 1
        for neighbor in neighbors.items[get_span(neighbors, to_int64(order[head]))]:
            if depths[neighbor] < 0:
                order[tail], depths[neighbor] = neighbor, depths[order[head]] + 1
                tail += 1
    return order, depths


@kernel
def _create_queue(keys: Int64s) -> _BucketQueue:
    """Counting-sort the vertices by `keys`, which holds one nonnegative key per vertex."""
    max_key = 0
    for key in keys:
        max_key = max(max_key, key)
    order, positions = np.empty(keys.size, np.int32), np.empty(keys.size, np.int32)
    own_keys, starts = np.empty(keys.size, np.int32), np.empty(max_key + 1, np.int32)
    starts[:] = 0
    for key in keys:
        starts[key] += 1
    for key in range(max_key):
        starts[key + 1] += starts[key]
    for vertex in range(keys.size - 1, -1, -1):
        starts[keys[vertex]] -= 1
        positions[vertex], own_keys[vertex] = starts[keys[vertex]], keys[vertex]
        order[positions[vertex]] = vertex
    return _BucketQueue(order, positions, own_keys, starts)


@inline_kernel
def _decrease_key(queue: _BucketQueue, vertex: int, popped_count: int) -> None:
    """The first `popped_count` vertices of `queue.order` are no longer in the queue."""
    key, index = queue.keys[vertex], queue.positions[vertex]
    front = max(queue.starts[key], popped_count)
    displaced = queue.order[front]
    queue.order[index], queue.positions[displaced] = displaced, index
    queue.order[front], queue.positions[vertex] = vertex, front
    queue.starts[key], queue.keys[vertex] = front + 1, key - 1


@kernel
def _order_by_min_degree(neighbors: Rows, queue: _BucketQueue) -> Int32s:
    """Return the min-degree removal order. `queue` is keyed by degree in the adjacency lists `neighbors`."""
    for index in range(queue.order.size):
        for neighbor in neighbors.items[get_span(neighbors, to_int64(queue.order[index]))]:
            if queue.positions[neighbor] > index:
                _decrease_key(queue, neighbor, index + 1)
    return queue.order


@inline_kernel
def _find_free_color(neighbors: Rows, vertex: int, colors: Int32s, marks: Int32s) -> int:
    for neighbor in neighbors.items[get_span(neighbors, vertex)]:
        if colors[neighbor] != UNCOLORED:
            marks[colors[neighbor]] = vertex
    color = 0
    while marks[color] == vertex:
        color += 1
    return color


@in_place_kernel
def _color_in_order(neighbors: Rows, order: Int32s, colors: Int32s, marks: Int32s) -> None:
    """Set `colors` for the vertices in `order`. `marks[color]` is the last vertex that had a neighbor of that color."""
    for vertex in order:
        colors[vertex] = _find_free_color(neighbors, to_int64(vertex), colors, marks)


@in_place_kernel
def _color_by_saturation(neighbors: Rows, queue: _BucketQueue, seen: BitMatrix, colors: Int32s, marks: Int32s) -> None:
    """Fill `colors` in `queue` order. `seen[vertex]` is a bitset of neighbor colors; `marks` is scratch, by color."""
    for index in range(colors.size):
        vertex = to_int64(queue.order[index])
        colors[vertex] = color = _find_free_color(neighbors, vertex, colors, marks)
        word = (color >> 6) % seen.shape[1]
        for neighbor in neighbors.items[get_span(neighbors, vertex)]:
            if colors[neighbor] == UNCOLORED and not seen[neighbor, word] & to_bit_mask(color):
                seen[neighbor, word] |= to_bit_mask(color)
                _decrease_key(queue, neighbor, index + 1)


@inline_kernel
def _grow_clique(neighbors: Rows, ranks: Int32s, clique: Int32s, end: int, min_size: int) -> tuple[int, int]:
    """`clique[0]` is a seed vertex and `clique[1:end]` are candidate neighbors. Return the clique size and the work."""
    size, work = 1, end
    while size < end and end >= min_size:
        first = size
        for index in range(size, end):
            if ranks[clique[index]] < ranks[clique[first]]:
                first = index
        clique[size], clique[first] = clique[first], clique[size]
        size = kept = size + 1
        for index in range(size, end):
            clique[kept] = clique[index]
            kept += are_adjacent(neighbors, to_int64(clique[size - 1]), to_int64(clique[index]))
        work, end = work + 20 * (end - size), kept
    return size, work


@kernel
def _find_best_clique(neighbors: Rows, order: Int32s, ranks: Int32s, max_work: int) -> Int32s:
    """Grow a clique from each vertex of `order`, and return the largest. `ranks` is the inverse of `order`."""
    best, clique, best_size = np.empty(order.size + 1, np.int32), np.empty(order.size + 1, np.int32), 0
    for seed in order:
        clique[0], end = seed, 1
        for neighbor in neighbors.items[get_span(neighbors, to_int64(seed))]:
            clique[end] = neighbor
            end += ranks[neighbor] < ranks[seed]
        size, work = _grow_clique(neighbors, ranks, clique, end, best_size + 1)
        if size > best_size:
            best, clique, best_size = clique, best, size
        max_work -= work
        if max_work < 0:
            break
    return best[:best_size]


@kernel
def _collect_cliques(neighbors: Rows, ranks: Int32s, size: int, max_work: int) -> Int32Matrix:
    """Return cliques of `size` vertices, one per row. The permutation `ranks` orders both seeds and candidates."""
    cliques, clique, count = np.empty((ranks.size, size), np.int32), np.empty(ranks.size, np.int32), 0
    for seed in ranks:
        clique[0], end = seed, 1
        for neighbor in neighbors.items[get_span(neighbors, to_int64(seed))]:
            clique[end], end = neighbor, end + 1
        clique_size, work = _grow_clique(neighbors, ranks, clique, end, size)
        if clique_size >= size:
            for index in range(size):
                cliques[count, index] = clique[index]
            count += 1
        max_work -= work
        if max_work < 0:
            break
    return cliques[:count]
