"""Conflict graphs of transmitters, program variables, exams and matrix columns."""

import math
from typing import Annotated

import numpy as np
from scipy.spatial import KDTree

from problems.coloring.graph import Graph, build_graph
from training.generators.coloring.construction import (
    DENSE_LIMIT,
    EDGE_LIMIT,
    MAX_DENSE_VERTICES,
    MAX_VERTICES,
    DenseVertices,
    build_from_matrix,
    draw_bernoulli_matrix,
    drop_edges,
    list_clique_edges,
)
from training.generators.generator import ENTRY_LIMIT, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int, draw_log_int


def sample_geometric(rng: np.random.Generator) -> Parameters:
    return {"vertices": draw_log_int(rng, 250, 800), "radius": draw_float(rng, 0.12, 0.6), "far": draw_bool(rng, 0.4)}


def build_geometric(
    rng: np.random.Generator,
    vertices: DenseVertices,
    radius: Annotated[float, Meta("as a multiple of the square's side", 0, 2)],
    far: Annotated[bool, Meta("join the pairs farther apart than radius instead")],
) -> Graph:
    """Points in the unit square, adjacent if within `radius` of each other, or beyond it if `far`."""
    points = rng.random(vertices) + 1j * rng.random(vertices)
    return build_from_matrix((np.abs(points[:, None] - points) <= radius) != far)


def sample_wireless(rng: np.random.Generator) -> Parameters:
    sizes = {"stations": draw_log_int(rng, 200, 15_000), "degree": draw_float(rng, 12, 60)}
    return {**sizes, "shielded": draw_float(rng, 0.02, 0.5)}


def build_wireless(
    rng: np.random.Generator,
    stations: Annotated[int, Meta("transmitters", 1, MAX_VERTICES)],
    degree: Annotated[float, Meta("mean number of transmitters in range of each", 0, MAX_VERTICES)],
    shielded: Annotated[float, Meta("fraction of the pairs in range that do not interfere", 0, 1)],
) -> Graph:
    """Transmitters that interfere when in range, except for a `shielded` fraction of the pairs."""
    EDGE_LIMIT.check(round(stations * degree / 2))
    radius = math.sqrt(degree / (math.pi * stations))
    pairs = KDTree(rng.random((stations, 2))).query_pairs(radius, output_type="ndarray")
    return drop_edges(rng, build_graph(stations, pairs), shielded)


def sample_registers(rng: np.random.Generator) -> Parameters:
    sizes = {"variables": draw_log_int(rng, 150, 1_200), "pressure": draw_log_int(rng, 8, 50)}
    return {**sizes, "split_share": draw_float(rng, 0.05, 0.8)}


def build_registers(
    rng: np.random.Generator,
    variables: Annotated[int, Meta("variables", 1, MAX_DENSE_VERTICES)],
    pressure: Annotated[int, Meta("approximate number of simultaneously live variables", 1, MAX_DENSE_VERTICES)],
    split_share: Annotated[float, Meta("fraction of the variables with a second live range", 0, 1)],
) -> Graph:
    """The interference graph of a loop's variables, of which about `pressure` are live at once."""
    require(pressure <= variables, f"pressure must be at most the {variables:,} variables")
    owners = np.append(np.arange(variables), np.flatnonzero(rng.random(variables) < split_share))
    # A new range starts when a register becomes free, as in code scheduled to use all registers.
    assigned = rng.integers(pressure, size=owners.size)
    starts, lengths = rng.random(owners.size), np.zeros(owners.size)
    for register in range(pressure):
        ranges = np.flatnonzero(assigned == register)
        ranges = ranges[np.argsort(starts[ranges])]
        lengths[ranges] = 0.98 * ((np.roll(starts[ranges], -1) - starts[ranges]) % 1)
    return build_graph(variables, owners[np.argwhere((starts - starts[:, None]) % 1 < lengths[:, None])])


def sample_timetable(rng: np.random.Generator) -> Parameters:
    exams = draw_log_int(rng, 80, 700)
    sizes = {"exams": exams, "students": round(exams * draw_float(rng, 1.5, 7)), "exams_each": draw_int(rng, 4, 7)}
    return {**sizes, "spread": draw_float(rng, 10, 50)}


def build_timetable(
    rng: np.random.Generator,
    exams: Annotated[int, Meta("exams", 1, MAX_DENSE_VERTICES)],
    students: Annotated[int, Meta("students", 0, EDGE_LIMIT.maximum)],
    exams_each: Annotated[int, Meta("exams that a student takes", 1, 100)],
    spread: Annotated[float, Meta("typical index distance of a student's exams", 0.1, MAX_DENSE_VERTICES)],
) -> Graph:
    """Exams that share a student. Each student takes related exams, about `spread` apart, and favors popular ones."""
    require(exams_each <= exams, f"exams_each must be at most the {exams:,} exams")
    ENTRY_LIMIT.check(4 * students * max(exams, exams_each**2))
    distances = np.abs(np.arange(exams) - rng.integers(exams, size=(students, 1)))
    utilities = rng.normal(size=exams) - distances / spread + rng.gumbel(size=distances.shape)
    return build_graph(exams, rng.permutation(exams)[list_clique_edges(np.argsort(-utilities, axis=1)[:, :exams_each])])


def sample_jacobian(rng: np.random.Generator) -> Parameters:
    sizes = {"columns": draw_log_int(rng, 150, 6_000), "row_size": draw_int(rng, 3, 8)}
    return {**sizes, "band": draw_log_int(rng, 18, 70), "rows_per_column": draw_float(rng, 0.6, 2)}


def build_jacobian(
    rng: np.random.Generator,
    columns: Annotated[int, Meta("columns", 1, MAX_VERTICES)],
    row_size: Annotated[int, Meta("entries in a row", 1, 100)],
    band: Annotated[int, Meta("adjacent columns that a row's entries lie in", 1, MAX_VERTICES)],
    rows_per_column: Annotated[float, Meta("rows for each column", 0, EDGE_LIMIT.maximum)],
) -> Graph:
    """The columns of a sparse, banded matrix, joined where they share a row, as in estimating derivatives."""
    require(band <= columns, f"band must be at most the {columns:,} columns")
    EDGE_LIMIT.check(round(columns * rows_per_column * row_size**2))
    rows = round(columns * rows_per_column)
    entries = np.arange(rows)[:, None] * columns // max(rows, 1) + rng.integers(band, size=(rows, row_size))
    return build_graph(columns, list_clique_edges(entries % columns))


def sample_school(rng: np.random.Generator) -> Parameters:
    sizes = {"classes": draw_log_int(rng, 12, 40), "periods": draw_int(rng, 8, 30)}
    return {**sizes, "clash_chance": draw_float(rng, 0.08, 0.3)}


def build_school(
    rng: np.random.Generator,
    classes: Annotated[int, Meta("classes", 1, MAX_DENSE_VERTICES)],
    periods: Annotated[int, Meta("lessons in a class's week", 1, MAX_DENSE_VERTICES)],
    clash_chance: Annotated[float, Meta("probability that two lessons share a teacher or a room", 0, 1)],
) -> Graph:
    """Lessons that fill each class's week, and share teachers and rooms in a way that one timetable allows."""
    DENSE_LIMIT.check(classes * periods)
    class_index, period = np.divmod(rng.permutation(classes * periods), periods)
    conflicts = (class_index[:, None] == class_index) | draw_bernoulli_matrix(rng, class_index.size, clash_chance)
    return build_from_matrix(conflicts & (period[:, None] != period))
