"""Combinatorial graphs, most with a chromatic number far above their clique number."""

import math
from itertools import combinations
from typing import Annotated

import numpy as np

from problems.coloring.graph import Graph, build_graph
from problems.kernels import Int64s
from training.generators.coloring.construction import DENSE_LIMIT, MAX_DENSE_VERTICES, build_from_matrix, drop_edges
from training.generators.coloring.random_graphs import build_uniform
from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int

Dropped = Annotated[float, Meta("fraction of the edges that is removed", 0, 1)]


def sample_queens(rng: np.random.Generator) -> Parameters:
    rows = draw_log_int(rng, 7, 15)
    return {"rows": rows, "columns": rows + draw_choice(rng, (0, 0, 0, 1, 1, 2)), "holes": draw_float(rng, 0.01, 0.12)}


def build_queens(
    rng: np.random.Generator,
    rows: Annotated[int, Meta("rows", 1, MAX_DENSE_VERTICES)],
    columns: Annotated[int, Meta("columns", 1, MAX_DENSE_VERTICES)],
    holes: Annotated[float, Meta("fraction of the squares that is removed", 0, 1)],
) -> Graph:
    """The squares of a board, except the `holes`, adjacent where a queen can move."""
    DENSE_LIMIT.check(rows * columns)
    row, column = np.divmod(np.flatnonzero(rng.random(rows * columns) >= holes), columns)
    return _join_collinear(row, column, row + column, row - column)


def sample_latin_square(rng: np.random.Generator) -> Parameters:
    return {"order": draw_int(rng, 14, 38), "filled": draw_float(rng, 0.4, 0.68)}


def build_latin_square(
    rng: np.random.Generator,
    order: Annotated[int, Meta("rows, columns and symbols", 1, math.isqrt(MAX_DENSE_VERTICES))],
    filled: Annotated[float, Meta("fraction of the cells that is prefilled", 0, 1)],
) -> Graph:
    """Completing a Latin square: the empty cells, and a clique of the symbols."""
    square = (rng.permutation(order)[:, None] + rng.permutation(order)) % order
    is_clue = rng.random((order, order)) < filled
    row, column = np.nonzero(~is_clue)
    has_symbol = is_clue[:, :, None] & (square[:, :, None] == np.arange(order))
    forbidden = np.argwhere(has_symbol.any(axis=1)[row] | has_symbol.any(axis=0)[column]) + np.array([0, row.size])
    symbols = np.transpose(np.triu_indices(order, 1)) + row.size
    return build_graph(
        row.size + order, np.concatenate([_join_collinear(row, column).list_edges(), forbidden, symbols])
    )


def _join_collinear(*lines: Int64s) -> Graph:
    return build_from_matrix(np.logical_or.reduce([line[:, None] == line for line in lines]))


def sample_mycielski(rng: np.random.Generator) -> Parameters:
    layers = draw_choice(rng, (2, 2, 3, 4))
    base = {"base_vertices": draw_int(rng, 5, 22), "base_density": draw_float(rng, 0.3, 0.7)}
    levels = draw_int(rng, 2, 4 if layers == 2 else 3)
    dropped = draw_choice(rng, (0.0, 0.002, 0.005, 0.01, 0.03, 0.08))
    return {**base, "levels": levels, "layers": layers, "dropped": dropped}


def build_mycielski(
    rng: np.random.Generator,
    base_vertices: Annotated[int, Meta("vertices of the base graph", 1, MAX_DENSE_VERTICES)],
    base_density: Annotated[float, Meta("density of the base graph", 0, 1)],
    levels: Annotated[int, Meta("times that the construction is applied", 0, 20)],
    layers: Annotated[int, Meta("copies of the vertices in each level", 1, 100)],
    dropped: Dropped,
) -> Graph:
    """Generalized Mycielskians of a random graph, with some edges removed. Two layers give the classic one."""
    DENSE_LIMIT.check(base_vertices * layers**levels)
    graph = build_uniform(rng, base_vertices, base_density)
    for _ in range(levels):
        count, edges = graph.vertex_count, graph.list_edges()
        arcs = np.concatenate([edges, edges[:, ::-1]])
        cross_arcs = (arcs + np.array([layer, layer + 1]) * count for layer in range(layers - 1))
        to_apex = np.column_stack([np.arange(count) + (layers - 1) * count, np.full(count, layers * count)])
        graph = build_graph(layers * count + 1, np.concatenate([edges, *cross_arcs, to_apex]))
    return drop_edges(rng, graph, dropped)


def sample_kneser(rng: np.random.Generator) -> Parameters:
    size, low, high = draw_choice(rng, ((2, 11, 16), (3, 10, 13), (4, 11, 12)))
    return {"elements": draw_int(rng, low, high), "size": size, "kept": draw_float(rng, 0.45, 1)}


def build_kneser(
    rng: np.random.Generator,
    elements: Annotated[int, Meta("elements to choose from", 1, 60)],
    size: Annotated[int, Meta("elements in a subset", 1, 60)],
    kept: Annotated[float, Meta("fraction of the subsets that is used", 0, 1)],
) -> Graph:
    """A fraction of the subsets of one size, joined where they are disjoint."""
    require(size <= elements, f"size must be at most the {elements} elements")
    DENSE_LIMIT.check(math.comb(elements, size))
    subsets = (1 << np.array(list(combinations(range(elements), size)))).sum(axis=1)
    subsets = rng.permutation(subsets[rng.random(subsets.size) < kept])
    return build_from_matrix(subsets[:, None] & subsets == 0)


def sample_circulant(rng: np.random.Generator) -> Parameters:
    sizes = {"vertices": draw_log_int(rng, 65, 240), "steps": draw_log_int(rng, 6, 20)}
    return {**sizes, "dropped": 0.0 if draw_bool(rng, 0.35) else draw_float(rng, 0, 0.1)}


def build_circulant(
    rng: np.random.Generator,
    vertices: Annotated[int, Meta("vertices", 2, MAX_DENSE_VERTICES)],
    steps: Annotated[int, Meta("distances at which points are joined", 1, MAX_DENSE_VERTICES // 2)],
    dropped: Dropped,
) -> Graph:
    """Points on a circle, joined at some random distances, with some edges removed."""
    require(steps <= vertices // 2, f"steps must be at most {vertices // 2:,} with {vertices:,} vertices")
    first, step = np.meshgrid(np.arange(vertices), 1 + rng.choice(vertices // 2, steps, replace=False))
    return drop_edges(rng, build_graph(vertices, np.stack([first, (first + step) % vertices], axis=-1)), dropped)


def sample_edge_coloring(rng: np.random.Generator) -> Parameters:
    return {"teams": draw_log_int(rng, 9, 60), "rounds": draw_log_int(rng, 4, 24)}


def build_edge_coloring(
    rng: np.random.Generator,
    teams: Annotated[int, Meta("teams", 3, MAX_DENSE_VERTICES)],
    rounds: Annotated[int, Meta("matches of each team, rounded down to an even number", 2, MAX_DENSE_VERTICES)],
) -> Graph:
    """The matches of a league, joined where they share a team."""
    DENSE_LIMIT.check(teams * rounds // 2)
    cycles = np.array([rng.permutation(teams) for _ in range(rounds // 2)])
    home, away = cycles.ravel(), np.roll(cycles, 1, axis=1).ravel()
    shared = [one[:, None] == other for one in (home, away) for other in (home, away)]
    return build_from_matrix(np.logical_or.reduce(shared))
