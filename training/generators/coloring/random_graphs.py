"""Random graphs, with and without a planted coloring."""

import math
from typing import Annotated

import numpy as np

from problems.coloring.graph import Graph, build_graph
from training.generators.coloring.construction import (
    DENSE_LIMIT,
    EDGE_LIMIT,
    MAX_DENSE_VERTICES,
    MAX_VERTICES,
    DenseVertices,
    build_from_matrix,
    draw_bernoulli_matrix,
    list_clique_edges,
)
from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int

# For each number of colors, the mean degree near which random graphs stop being colorable.
_THRESHOLDS = {3: 4.69, 4: 8.4, 5: 13.3, 6: 18.5, 7: 24.0, 8: 30.0}

Vertices = Annotated[int, Meta("vertices", 1, MAX_VERTICES)]
Degree = Annotated[float, Meta("the mean degree", 0, MAX_VERTICES)]
Density = Annotated[float, Meta("probability that two vertices are joined", 0, 1)]
Colors = Annotated[int, Meta("colors of the planted coloring", 2, 500)]


def _check_degree(vertices: int, degree: float) -> None:
    require(degree <= vertices - 1, f"degree must be at most {vertices - 1:,} with {vertices:,} vertices")
    EDGE_LIMIT.check(round(vertices * degree / 2))


def _check_colors(vertices: int, colors: int) -> None:
    require(colors <= vertices, f"colors must be at most the {vertices:,} vertices")


def sample_uniform(rng: np.random.Generator) -> Parameters:
    density = draw_float(rng, 0.1, 0.97)
    typical = 55 + 130 * (density - 0.45) ** 2 + 60 * (density < 0.2)
    vertices = draw_log_int(rng, 120, 900) if draw_bool(rng, 0.12) else round(typical * draw_float(rng, 0.85, 1.35))
    return {"vertices": vertices, "density": density}


def build_uniform(rng: np.random.Generator, vertices: DenseVertices, density: Density) -> Graph:
    """Each pair of vertices is joined with the same probability."""
    return build_from_matrix(draw_bernoulli_matrix(rng, vertices, density))


def sample_sparse(rng: np.random.Generator) -> Parameters:
    if draw_bool(rng, 0.3):
        return {"vertices": draw_log_int(rng, 1_000, 150_000), "degree": draw_float(rng, 3, 5)}
    colors = draw_choice(rng, (3, 4, 5))
    vertices = draw_log_int(rng, *{3: (250, 1200), 4: (110, 320), 5: (80, 170)}[colors])
    return {"vertices": vertices, "degree": round(_THRESHOLDS[colors] * draw_float(rng, 0.95, 1.25), 2)}


def build_sparse(rng: np.random.Generator, vertices: Vertices, degree: Degree) -> Graph:
    """Random edges, for a given mean degree."""
    _check_degree(vertices, degree)
    return build_graph(vertices, rng.integers(vertices, size=(round(vertices * degree / 2), 2)))


def sample_planted(rng: np.random.Generator) -> Parameters:
    colors = draw_choice(rng, list(_THRESHOLDS))
    vertices = draw_log_int(rng, 700 // colors, 22_000 // colors**2)
    return {"vertices": vertices, "colors": colors, "degree": round(_THRESHOLDS[colors] * draw_float(rng, 0.9, 1.7), 2)}


def build_planted(
    rng: np.random.Generator,
    vertices: Vertices,
    colors: Annotated[int, Meta("colors of the planted coloring", 2, MAX_VERTICES)],
    degree: Degree,
) -> Graph:
    """A sparse random graph around a planted coloring."""
    _check_colors(vertices, colors)
    limit = vertices * (colors - 1) // colors
    require(degree <= limit, f"degree must be at most {limit:,} with {vertices:,} vertices in {colors:,} colors")
    edges = build_sparse(rng, vertices, min(degree * colors / (colors - 1), vertices - 1)).list_edges()
    coloring = rng.permutation(vertices) % colors
    return build_graph(vertices, edges[coloring[edges[:, 0]] != coloring[edges[:, 1]]])


def sample_flat(rng: np.random.Generator) -> Parameters:
    vertices, density = draw_log_int(rng, 85, 320), draw_float(rng, 0.25, 0.8)
    chromatic_estimate = vertices * -math.log(1 - density) / (2 * math.log(vertices * density)) * 1.4
    colors = max(3, round(chromatic_estimate * draw_float(rng, 0.45, 1)))
    return {"vertices": vertices, "colors": colors, "density": density}


def build_flat(
    rng: np.random.Generator,
    vertices: DenseVertices,
    colors: Colors,
    density: Annotated[float, Meta("fraction of the pairs between two classes that is joined", 0, 1)],
) -> Graph:
    """A dense graph whose planted color classes are joined evenly, so that degrees do not reveal them."""
    _check_colors(vertices, colors)
    classes, adjacent = np.array_split(rng.permutation(vertices), colors), np.zeros((vertices, vertices), np.bool_)
    for index, first in enumerate(classes):
        for second in classes[:index]:
            # Complete diagonals of the block, with its rows and columns permuted.
            diagonals = (rng.permutation(first.size)[:, None] + rng.permutation(second.size)) % second.size
            block = rng.permutation(second.size)[diagonals] + rng.random(diagonals.shape) < density * second.size
            adjacent[np.ix_(first, second)] = block
    return build_from_matrix(adjacent | adjacent.T)


def sample_leighton(rng: np.random.Generator) -> Parameters:
    colors = draw_log_int(rng, 5, 28)
    degree = round(2 * colors * math.log(colors) * draw_float(rng, 0.45, 1.15), 1)
    return {"vertices": max(draw_log_int(rng, 150, 900), round(3 * degree)), "colors": colors, "degree": degree}


def build_leighton(rng: np.random.Generator, vertices: Vertices, colors: Colors, degree: Degree) -> Graph:
    """Cliques of all sizes around a planted coloring, the largest with every color (after Leighton 1979)."""
    _check_colors(vertices, colors)
    _check_degree(vertices, degree)
    sizes = np.arange(2, colors + 1)
    fractions = sizes**-1.5 / (sizes**-1.5).sum()  # of the edges
    edges = []
    for size, fraction in zip(sizes.tolist(), fractions.tolist(), strict=True):
        count = max(round(fraction * vertices * degree / (size * (size - 1))), int(size == colors))
        coloring = rng.permuted(np.tile(np.arange(colors), (count, 1)), axis=1)[:, :size]
        edges.append(list_clique_edges(coloring + colors * rng.integers(vertices // colors, size=coloring.shape)))
    return build_graph(vertices, rng.permutation(vertices)[np.concatenate(edges)])


def sample_power_law(rng: np.random.Generator) -> Parameters:
    vertices = draw_log_int(rng, 300, 25_000)
    return {"vertices": vertices, "degree": draw_float(rng, 8, 32), "exponent": draw_float(rng, 2.2, 3.2)}


def build_power_law(
    rng: np.random.Generator,
    vertices: Vertices,
    degree: Degree,
    exponent: Annotated[float, Meta("exponent of the degree distribution; lower gives larger hubs", 1.5, 10)],
) -> Graph:
    """A few hubs and many low-degree vertices, as in social networks (Chung and Lu 2002)."""
    _check_degree(vertices, degree)
    weights = rng.permutation(np.arange(1, vertices + 1) ** (-1 / (exponent - 1)))
    return build_graph(vertices, rng.choice(vertices, (round(vertices * degree / 2), 2), p=weights / weights.sum()))


def sample_communities(rng: np.random.Generator) -> Parameters:
    sizes = {"groups": draw_log_int(rng, 2, 30), "group_size": draw_int(rng, 30, 65)}
    return {**sizes, "inside": draw_float(rng, 0.3, 0.9), "outside_degree": draw_float(rng, 0, 10)}


def build_communities(
    rng: np.random.Generator,
    groups: Annotated[int, Meta("groups", 1, MAX_DENSE_VERTICES)],
    group_size: Annotated[int, Meta("vertices in a group", 1, MAX_DENSE_VERTICES)],
    inside: Annotated[float, Meta("probability that two vertices of a group are joined", 0, 1)],
    outside_degree: Annotated[float, Meta("approximate edges from a vertex to other groups", 0, MAX_DENSE_VERTICES)],
) -> Graph:
    """Dense random groups with few edges between them."""
    vertices = groups * group_size
    DENSE_LIMIT.check(vertices)
    require(outside_degree <= vertices, f"outside_degree must be at most the {vertices:,} vertices")
    group = rng.permutation(vertices) // group_size
    probabilities = np.where(group[:, None] == group, inside, outside_degree / group.size)
    return build_from_matrix(draw_bernoulli_matrix(rng, group.size, probabilities))
