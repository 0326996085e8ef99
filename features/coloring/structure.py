"""Features of a graph's size, initial bounds, reduction, core structure and compressibility."""

import math

import numpy as np

from features.coloring.core import create_core_group
from features.compression import COMPRESSION_NAMES, measure_graph_compression
from features.graph import GRAPH_NAMES, compute_graph_statistics
from features.group import FeatureGroup, Measurement
from features.statistics import divide_or_nan, prefix_names, summarize_spread
from features.tiny import create_tiny_probe
from problems.coloring.answer import Coloring
from problems.coloring.graph import Graph
from solvers.coloring import dsatur
from solvers.coloring.state import SolverState, get_state
from solvers.coloring.subproblem import Subproblem

_TINY_VERTICES, _TINY_WORK = 40, 100_000
_MAX_TINY_SUBPROBLEMS = 200
_MAX_GRAPH_VERTICES = 2_048


def _color_tiny_graph(graph: Graph) -> Coloring:
    state = SolverState(graph)
    _search_if_tiny(state.root)
    return state.get_coloring()


def _measure_greedy_bounds(graph: Graph) -> Measurement[Coloring]:
    state, vertices, edges = get_state(graph), graph.vertex_count, graph.edge_count
    root = state.root
    bounds = state.initial_color_count, root.color_count, state.initial_clique_size, root.color_count - root.lower_bound
    return Measurement(
        (vertices, edges, vertices + edges, divide_or_nan(2 * edges, vertices), *bounds), state.get_coloring()
    )


def _measure_reduction(graph: Graph) -> Measurement[Coloring]:
    state = get_state(graph)
    if not state.root.is_open:
        return Measurement([math.nan] * len(REDUCTION.feature_names))
    reduction, subproblems = state.core.reduction, state.list_open_subproblems()
    for subproblem in subproblems[:_MAX_TINY_SUBPROBLEMS]:
        _search_if_tiny(subproblem)
    shares = reduction.kept.size / graph.vertex_count, reduction.dominated_count / graph.vertex_count
    return Measurement((*shares, len(subproblems)), state.get_coloring())


def _search_if_tiny(subproblem: Subproblem) -> None:
    if subproblem.is_open and subproblem.graph.vertex_count <= _TINY_VERTICES:
        dsatur.advance_search(subproblem, dsatur.create_tree(subproblem), _TINY_WORK)


def _measure_gap(core: Subproblem) -> tuple[float, ...]:
    vertices, edges = core.graph.vertex_count, core.graph.edge_count
    colors, bound, class_sizes = core.color_count, core.lower_bound, np.bincount(core.colors)
    return (
        vertices,
        edges,
        2 * edges / vertices,
        colors,
        bound,
        colors - bound,
        colors / bound,
        colors - core.clique.size,
        colors / core.clique.size,
        _compute_constrainedness(core.graph, colors - 1),
        _compute_constrainedness(core.graph, bound),
        *summarize_spread(class_sizes)[:2],
        class_sizes.min() / class_sizes.mean(),
        vertices / class_sizes.max() / (colors - 1),  # above 1, the class sizes alone may prove optimality
    )


def _compute_constrainedness(graph: Graph, color_count: int) -> float:
    """Random graphs have their colorability threshold near 1 (Gent, MacIntyre, Prosser and Walsh 1996)."""
    return graph.edge_count * math.log(color_count / (color_count - 1)) / (graph.vertex_count * math.log(color_count))


def _measure_graph(core: Subproblem) -> tuple[float, ...]:
    """A core above `_MAX_GRAPH_VERTICES` is measured on a seeded sample of its vertices."""
    vertex_count = core.graph.vertex_count
    sampled = np.random.default_rng(0).choice(vertex_count, min(vertex_count, _MAX_GRAPH_VERTICES), replace=False)
    sample = core.graph.induce_subgraph(np.sort(sampled).astype(np.int32))
    return *compute_graph_statistics(sample.matrix, vertex_count), summarize_spread(core.graph.degrees)[1]


def _measure_compression(graph: Graph) -> Measurement[Coloring]:
    return Measurement(
        measure_graph_compression(graph.vertex_count, lambda vertices: graph.induce_subgraph(vertices).matrix)
    )


TINY_PROBE = create_tiny_probe(lambda graph: graph.vertex_count <= _TINY_VERTICES, _color_tiny_graph)
GREEDY = FeatureGroup(
    "greedy",
    (
        "vertices",
        "edges",
        "size",
        "mean_degree",
        "smallest_last_colors",
        *prefix_names("greedy", ("colors", "clique", "gap")),
    ),
    _measure_greedy_bounds,
    is_probe=True,
)
REDUCTION = FeatureGroup(
    "reduction", ("kept_share", "dominated_share", "components"), _measure_reduction, is_probe=True
)
GAP = create_core_group(
    "gap",
    (
        *prefix_names("core", ("vertices", "edges", "mean_degree")),
        *("colors", "lower_bound", "gap", "colors_per_bound", "clique_gap", "colors_per_clique"),
        *prefix_names("constrainedness", ("above", "below")),
        *prefix_names("class_size", ("mean", "variation", "least_share")),
        "counting_bound_share",
    ),
    _measure_gap,
    is_probe=False,
)
CORE_GRAPH = create_core_group(
    "core_graph", prefix_names("core", (*GRAPH_NAMES, "degree_variation")), _measure_graph, is_probe=False
)
COMPRESSION = FeatureGroup("compression", COMPRESSION_NAMES, _measure_compression, is_optional=True)
