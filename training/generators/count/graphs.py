"""Independent sets, matchings, colorings and dominating sets, in grids and in random graphs."""

import math
from typing import Annotated

import numpy as np
from scipy.spatial import KDTree

from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int
from training.generators.sat.cnf import Cnf, Literals, check_size
from training.generators.sat.graphs import draw_edges

SHAPES = ("grid", "random", "geometric")

Shape = Annotated[str, Meta("graph type", choices=SHAPES)]
Vertices = Annotated[int, Meta("vertices", 1)]
Degree = Annotated[float, Meta("the mean degree away from any border; at most 4 in a grid", 0)]


def _sample_graph(rng: np.random.Generator, max_side: int, max_random: int, max_geometric: int) -> Parameters:
    """`max_side`, `max_random` and `max_geometric` are the largest useful sizes for the three shapes."""
    shape = draw_choice(rng, SHAPES)
    if shape == "grid":
        vertices, degree = draw_int(rng, max_side // 2, max_side) ** 2, draw_float(rng, 3.5, 4)
    elif shape == "geometric":
        vertices, degree = draw_log_int(rng, max_geometric // 8, max_geometric), draw_float(rng, 4, 7)
    else:
        degree = draw_float(rng, 3, 6)
        vertices = round(max_random * draw_float(rng, 0.45, 1) * (3 / degree) ** 0.7)
    return {"shape": shape, "vertices": vertices, "degree": degree}


def _draw_edges(rng: np.random.Generator, shape: str, vertices: int, degree: float) -> Literals:
    """A grid is square, and loses random edges until its mean degree is `degree`."""
    require(shape != "grid" or degree <= 4, "degree must be at most 4 in a grid")
    check_size(vertices * (1 + 2 * degree))  # a random graph draws eight pairs for each edge
    if shape == "random":
        return draw_edges(rng, vertices, round(vertices * degree / 2), parts=vertices)
    if shape == "grid":
        side, cells = math.isqrt(vertices), np.arange(vertices)
        horizontal, vertical = cells[:-1][cells[1:] % side > 0], cells[:-side]
        edges = np.concatenate([np.add.outer(horizontal, [0, 1]), np.add.outer(vertical, [0, side])])
        edges = edges[np.argsort(edges[:, 0], kind="stable")]
        return edges[rng.random(len(edges)) < degree / 4]
    points = rng.random((vertices, 2)) * math.sqrt(vertices)
    return np.array(KDTree(points).query_pairs(math.sqrt(degree / math.pi), output_type="ndarray"), np.int64)


def _group_by_vertex(vertices: int, edges: Literals, labels: Literals) -> list[Literals]:
    """For each vertex, the `labels` of its incident edges. `labels` has one entry per edge endpoint."""
    ends = edges.ravel()
    return np.split(
        labels.ravel()[np.argsort(ends, kind="stable")], np.bincount(ends, minlength=vertices).cumsum()[:-1]
    )


def sample_independent_sets(rng: np.random.Generator) -> Parameters:
    return _sample_graph(rng, max_side=26, max_random=250, max_geometric=5_000)


def encode_independent_sets(rng: np.random.Generator, shape: Shape, vertices: Vertices, degree: Degree) -> Cnf:
    """Choose vertices of a graph of which no two are neighbors."""
    cnf, edges = Cnf(), _draw_edges(rng, shape, vertices, degree)
    cnf.add_rows(-cnf.new_variables(vertices)[edges])
    return cnf


def sample_matchings(rng: np.random.Generator) -> Parameters:
    graph = _sample_graph(rng, max_side=22, max_random=150, max_geometric=300)
    if graph["shape"] == "grid" and draw_bool(rng, 0.4):  # a grid with many gaps has no perfect matching
        return {**graph, "degree": draw_float(rng, 3.85, 4), "perfect": True}
    return {**graph, "perfect": False}


def encode_matchings(
    rng: np.random.Generator,
    shape: Shape,
    vertices: Vertices,
    degree: Degree,
    perfect: Annotated[bool, Meta("count only the matchings that cover the vertices")],
) -> Cnf:
    """Choose edges of a graph of which no two share a vertex; if perfect, they cover all vertices but an odd one."""
    check_size(vertices * degree**2 / 2, 2)
    cnf, edges = Cnf(), _draw_edges(rng, shape, vertices, degree)
    for vertex, chosen in enumerate(_group_by_vertex(vertices, edges, cnf.new_variables(len(edges)).repeat(2))):
        cnf.add_at_most_one(chosen)
        if perfect and vertex < vertices - vertices % 2:
            cnf.add_clause(*chosen.tolist())
    return cnf


def sample_colorings(rng: np.random.Generator) -> Parameters:
    colors = draw_choice(rng, (3, 3, 4, 5))
    max_side, max_random, max_geometric = {3: (15, 130, 40), 4: (10, 52, 48), 5: (8, 36, 40)}[colors]
    graph = _sample_graph(rng, max_side, max_random, max_geometric)
    if graph["shape"] == "geometric":  # a denser one nearly always holds a clique that cannot be colored
        graph |= {"vertices": draw_log_int(rng, 30, 300), "degree": round(draw_float(rng, 0.3, 0.6) * colors, 3)}
    elif graph["shape"] == "random" and colors == 3:
        graph |= {"vertices": draw_int(rng, 35, 110), "degree": draw_float(rng, 3.2, 4.1)}
    return {**graph, "colors": colors}


def encode_colorings(
    rng: np.random.Generator,
    shape: Shape,
    vertices: Vertices,
    degree: Degree,
    colors: Annotated[int, Meta("colors", 1)],
) -> Cnf:
    """Give each vertex of a graph one color, and its neighbors others."""
    check_size(vertices * colors * (colors + degree) / 2, 2)
    cnf, (first, second) = Cnf(), _draw_edges(rng, shape, vertices, degree).T
    has_color = cnf.new_variables(vertices, colors)
    cnf.add_exactly_one(has_color)
    cnf.add_columns(-has_color[first], -has_color[second])
    return cnf


def sample_dominating_sets(rng: np.random.Generator) -> Parameters:
    return _sample_graph(rng, max_side=14, max_random=110, max_geometric=600)


def encode_dominating_sets(rng: np.random.Generator, shape: Shape, vertices: Vertices, degree: Degree) -> Cnf:
    """Choose vertices of a graph so that each of the others has a chosen neighbor."""
    cnf, edges = Cnf(), _draw_edges(rng, shape, vertices, degree)
    chosen = cnf.new_variables(vertices)
    neighborhoods = _group_by_vertex(vertices, edges, chosen[edges[:, ::-1]])
    for literal, neighbors in zip(chosen.tolist(), neighborhoods, strict=True):
        cnf.add_clause(literal, *neighbors.tolist())
    return cnf
