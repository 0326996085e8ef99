"""Coloring and cliques in random graphs."""

import math
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int, get_nearest
from training.generators.sat.cardinality import AT_MOST_ONE
from training.generators.sat.cnf import Cnf, Literals, check_size

# For each number of colors: the mean degree near which graphs stop being colorable, and a range of vertices.
COLORING_SIZES = {3: (4.6, 150, 800), 4: (8.4, 60, 200), 5: (13.0, 45, 125), 6: (17.5, 35, 95), 8: (26.0, 40, 75)}
# For each number of colors: the mean degree up to which local search colors large graphs, and the maximum vertices.
LARGE_COLORING_SIZES = {
    3: (4.35, 30_000),
    4: (7.6, 10_000),
    5: (11.4, 6_000),
    8: (24.0, 1_500),
    12: (39.0, 600),
    18: (64.0, 300),
}

Edges = Annotated[int, Meta("maximum edges; a dense graph may get slightly fewer", 0)]


def sample_coloring(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    colors = fixed.get("colors", draw_choice(rng, list(COLORING_SIZES)))
    degree, low, high = get_nearest(COLORING_SIZES, colors)
    if draw_bool(rng, 0.15):
        vertices, load = draw_log_int(rng, 300, 10_000), draw_float(rng, 0.4, 0.7)
    else:
        vertices, load = draw_int(rng, low, high), draw_float(rng, 0.93, 1.1)
    return {**_get_graph_size(vertices, degree, load, fixed), "colors": colors, "planted": draw_bool(rng, 0.4)}


def sample_large_coloring(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    colors = fixed.get("colors", draw_choice(rng, list(LARGE_COLORING_SIZES)))
    degree, max_vertices = get_nearest(LARGE_COLORING_SIZES, colors)
    vertices = draw_log_int(rng, max(125, max_vertices // 15), max_vertices)
    size = _get_graph_size(vertices, degree, draw_float(rng, 0.85, 1), fixed)
    # Encoders for local search let a vertex have several colors, since any one of them is valid.
    encoding = draw_choice(rng, list(AT_MOST_ONE)) if draw_bool(rng, 0.3) else "none"
    return {**size, "colors": colors, "planted": draw_bool(rng, 0.3), "encoding": encoding}


def _get_graph_size(vertices: int, degree: float, load: float, fixed: ParameterMap) -> Parameters:
    """Vertices and edges for a mean degree of `degree * load`, as far as the `fixed` sizes allow."""
    if "edges" in fixed:
        vertices = max(round(2 * fixed["edges"] / (degree * load)), math.isqrt(2 * fixed["edges"]) + 2)
    vertices = fixed.get("vertices", vertices)
    return {"vertices": vertices, "edges": min(round(vertices * degree * load / 2), math.comb(vertices, 2))}


def encode_coloring(
    rng: np.random.Generator,
    vertices: Annotated[int, Meta("vertices", 2)],
    edges: Edges,
    colors: Annotated[int, Meta("colors", 2)],
    planted: Annotated[bool, Meta("draw the graph around a planted coloring")],
    encoding: Annotated[str, Meta("at-most-one encoding", choices=(*AT_MOST_ONE, "none"))] = "pairwise",
) -> Cnf:
    """Color a random graph, which may be drawn around a planted coloring."""
    require(edges <= math.comb(vertices, 2), f"{vertices:,} vertices cannot have {edges:,} edges")
    check_size(edges * max(colors, 4) + vertices * colors * (colors / 2 if encoding == "pairwise" else 1), 2)
    cnf = Cnf()
    has_color = cnf.new_variables(vertices, colors)
    cnf.add_rows(has_color)
    if encoding != "none":
        AT_MOST_ONE[encoding](cnf, has_color)
    first, second = draw_edges(rng, vertices, edges, parts=colors if planted else vertices).T
    cnf.add_columns(-has_color[first], -has_color[second])
    return cnf


def sample_clique(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    vertices, density = draw_log_int(rng, 15, 90), draw_float(rng, 0.25, 0.65)
    if "edges" in fixed:
        vertices = math.isqrt(round(2 * fixed["edges"] / density)) + 2
    vertices = fixed.get("vertices", max(vertices, fixed.get("size", 0)))
    if "edges" in fixed:
        density = min(fixed["edges"] / math.comb(vertices, 2), 0.8)
    # The largest clique is about the largest size of which a random graph is expected to hold one.
    size = 2
    while math.comb(vertices, size + 1) * density ** math.comb(size + 1, 2) >= 1:
        size += 1
    return {"vertices": vertices, "edges": round(density * math.comb(vertices, 2)), "size": size + draw_int(rng, 0, 1)}


def encode_clique(
    rng: np.random.Generator,
    vertices: Annotated[int, Meta("vertices", 2, 10_000)],
    edges: Edges,
    size: Annotated[int, Meta("vertices in the clique", 1)],
) -> Cnf:
    """Find a clique of a given size in a random graph."""
    require(edges <= math.comb(vertices, 2), f"{vertices:,} vertices cannot have {edges:,} edges")
    check_size(size * math.comb(vertices, 2) + math.comb(size, 2) * (vertices**2 - 2 * edges), 2)
    cnf = Cnf()
    member = cnf.new_variables(size, vertices)
    cnf.add_exactly_one(member)
    nonadjacent = np.ones((vertices, vertices), np.bool_)
    first, second = draw_edges(rng, vertices, edges, parts=vertices).T
    nonadjacent[first, second] = nonadjacent[second, first] = False
    first, second = np.nonzero(nonadjacent)
    earlier, later = np.triu_indices(size, 1)
    cnf.add_columns(-member[earlier][:, first], -member[later][:, second])
    return cnf


def draw_edges(rng: np.random.Generator, vertices: int, count: int, parts: int) -> Literals:
    """Up to `count` different edges, none of them inside one of `parts` hidden, equal sets of vertices."""
    part = rng.permutation(vertices) % parts
    # Drawing pairs avoids listing all of them in a large graph, and eight for each edge nearly always suffice.
    first, second = np.sort(rng.integers(vertices, size=(2, 8 * count)), axis=0)
    codes = np.unique((first * vertices + second)[part[first] != part[second]])
    return np.stack(np.divmod(np.sort(rng.permutation(codes)[:count]), vertices), axis=1)
