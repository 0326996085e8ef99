"""DSATUR branch-and-bound (Brélaz 1979): branch on the vertex with the most distinct neighbor colors.

A clique is colored first, which gives a lower bound and breaks color symmetry.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from problems.coloring.graph import get_span
from problems.kernels import Int32Matrix, Int32s, Int64s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows
from solvers.coloring.subproblem import SLICE_WORK, Subproblem
from solvers.randomness import create_rng_state, draw_below
from solvers.tree_progress import TreePosition, TreeReporter, compute_open_fraction

FOUND, FINISHED, PAUSED = range(3)
DEPTH, WORK = range(2)  # indices into `Tree.counters`

_SATURATION = 1 << 31  # score per distinct neighbor color; each uncolored neighbor adds 1
_COLORED = 1 << 62  # subtracted from a colored vertex's score
_MAX_NODES = 1e60
_SLICES_PER_REPORT = 30


class Tree(NamedTuple):
    """The search state. `vertices` and the arrays after it are indexed by depth."""

    neighbors: Rows
    clique: Int32s
    counters: Int64s
    colors: Int32s  # -1 if uncolored
    scores: Int64s
    adjacent_counts: Int32Matrix  # [color, vertex]: the number of neighbors with that color
    vertices: Int32s
    used: Int32s  # the number of colors used at smaller depths
    branches: Int32s  # the number of feasible colors for the vertex
    tried: Int32s  # the number of branches entered


def create_tree(subproblem: Subproblem) -> Tree:
    graph, clique, vertex_count = subproblem.graph, subproblem.clique, subproblem.graph.vertex_count
    colors = np.full(vertex_count, -1, np.int32)
    adjacent_counts = np.zeros((subproblem.color_count, vertex_count), np.int32)
    vertices, used, branches, tried = np.zeros((4, vertex_count + 1), np.int32)
    vertices[0], branches[0] = clique[0], 1
    counters, scores = np.zeros(2, np.int64), graph.degrees.copy()
    return Tree(graph.neighbors, clique, counters, colors, scores, adjacent_counts, vertices, used, branches, tried)


def advance_search(subproblem: Subproblem, tree: Tree, work: int) -> None:
    max_work = int(tree.counters[WORK]) + work
    while subproblem.is_open and (status := _explore_tree(tree, subproblem.color_count - 1, max_work)) != PAUSED:
        if status == FOUND:
            subproblem.update_coloring(tree.colors)
        else:
            subproblem.raise_bound(subproblem.color_count)


def raise_bound(subproblem: Subproblem, max_work: int) -> Generator[None, None, bool]:
    """Return whether `lower_bound` colors were proven infeasible within `max_work`."""
    tree, color_count = create_tree(subproblem), subproblem.lower_bound
    while (status := _explore_tree(tree, color_count, int(tree.counters[WORK]) + min(max_work, SLICE_WORK))) == PAUSED:
        if tree.counters[WORK] >= max_work:
            break
        yield
    if status == FINISHED:
        subproblem.raise_bound(color_count + 1)
    return status == FINISHED


def estimate_work(subproblem: Subproblem, color_count: int, max_work: int) -> tuple[float, float]:
    """Estimate the work to refute `color_count` colors from random paths (Knuth 1975). Also return their mean depth."""
    return _sample_paths(create_tree(subproblem), color_count, max_work, create_rng_state(0))


def search_tree(subproblem: Subproblem, watch: TreeReporter | None = None) -> Iterator[None]:
    tree = create_tree(subproblem)
    while True:
        for _ in range(_SLICES_PER_REPORT):
            advance_search(subproblem, tree, SLICE_WORK)
            yield
            if subproblem.clique.size > tree.clique.size:
                tree = create_tree(subproblem)
        if watch and watch.is_enabled:
            # "clique" has the most conservative fit: a better coloring can shrink the tree abruptly.
            watch.report_position(TreePosition("clique", estimate_open_share(tree)))


def estimate_open_share(tree: Tree) -> float:
    """Return the unexplored fraction of the tree, assuming that sibling subtrees have equal sizes."""
    branches, tried = (counts[: tree.counters[DEPTH]] for counts in (tree.branches, tree.tried))
    branches, tried = branches[branches > 1], tried[branches > 1]
    return compute_open_fraction(zip((1 / branches).tolist(), (1 - tried / branches).tolist(), strict=True))


@in_place_kernel
def _explore_tree(tree: Tree, max_colors: int, max_work: int) -> int:
    """Resume the search for a coloring with at most `max_colors`, which may decrease between calls."""
    colors, depth = tree.colors, tree.counters[DEPTH]
    while tree.counters[WORK] < max_work:
        vertex, used = to_int64(tree.vertices[depth]), to_int64(tree.used[depth])
        color = colors[vertex] + 1
        if color > 0:
            _update_saturation(tree, vertex, color - 1, to_int64(-1))
        # Unused colors are symmetric, so only the first is tried.
        end = min(used + 1, max_colors) if used <= max_colors else 0
        while color < end and tree.adjacent_counts[color, vertex]:
            color += 1
        if color >= end:
            colors[vertex] = -1
            if depth == 0:
                return FINISHED
            tree.counters[DEPTH] = depth = depth - 1
            continue
        colors[vertex] = color
        _update_saturation(tree, vertex, color, to_int64(1))
        tree.tried[depth] += 1
        if depth + 1 == colors.size:
            return FOUND
        tree.counters[DEPTH] = depth = depth + 1
        _open_node(tree, depth, max(used, color + 1), max_colors)
    return PAUSED


@in_place_kernel
def _sample_paths(tree: Tree, max_colors: int, max_work: int, generator: UInt64s) -> tuple[float, float]:
    """Weight each node of a random path by the product of the branching factors above it. `generator` is RNG state."""
    total, depth_sum, path_count = 0.0, 0, 0
    while tree.counters[WORK] < max_work:
        depth, nodes = to_int64(0), 1.0
        while tree.branches[depth] > 0 and depth + 1 < tree.colors.size and tree.counters[WORK] < 2 * max_work:
            vertex, color, before = to_int64(tree.vertices[depth]), to_int64(-1), tree.counters[WORK]
            for _ in range(1 + draw_below(generator, tree.branches[depth])):
                color += 1
                while tree.adjacent_counts[color, vertex]:
                    color += 1
            tree.colors[vertex], nodes = color, min(nodes * tree.branches[depth], _MAX_NODES)
            _update_saturation(tree, vertex, color, to_int64(1))
            _open_node(tree, depth + 1, max(to_int64(tree.used[depth]), color + 1), max_colors)
            total, depth = total + nodes * (tree.counters[WORK] - before), depth + 1
        for vertex in tree.vertices[:depth]:
            _update_saturation(tree, to_int64(vertex), to_int64(tree.colors[vertex]), to_int64(-1))
        depth_sum, path_count = depth_sum + depth, path_count + 1
    return total / path_count, depth_sum / path_count


@inline_kernel
def _open_node(tree: Tree, depth: int, used: int, max_colors: int) -> None:
    vertex = to_int64(tree.clique[depth]) if depth < tree.clique.size else _select_vertex(tree)
    tree.vertices[depth], tree.used[depth], tree.tried[depth] = vertex, used, 0
    tree.branches[depth] = min(used + 1, max_colors) - tree.scores[vertex] // _SATURATION


@inline_kernel
def _update_saturation(tree: Tree, vertex: int, color: int, change: int) -> None:
    """`change` is 1 to assign `color` to `vertex`, and -1 to unassign it."""
    adjacent_counts, scores = tree.adjacent_counts[color], tree.scores
    neighbors = tree.neighbors.items[get_span(tree.neighbors, vertex)]
    threshold, step_size = to_int64(change < 0), change * _SATURATION
    for neighbor in neighbors:
        scores[neighbor] += step_size * (adjacent_counts[neighbor] == threshold) - change
        adjacent_counts[neighbor] += change
    scores[vertex] -= change * _COLORED
    tree.counters[WORK] += 20 + neighbors.size


@inline_kernel
def _select_vertex(tree: Tree) -> int:
    max_score, vertex = 0, 0
    for index in range(tree.scores.size):
        max_score = max(max_score, tree.scores[index])
    while tree.scores[vertex] != max_score:
        vertex += 1
    tree.counters[WORK] += tree.scores.size // 2
    return vertex
