import math

import numpy as np
import pytest

from features.coloring import FEATURE_GROUPS
from problems.coloring.answer import accept_answer
from problems.coloring.graph import build_graph
from solvers.coloring import dsatur
from solvers.coloring.state import SolverState
from training.generators.coloring.random_graphs import build_communities, build_sparse, build_uniform


def measure_features(graph, groups=FEATURE_GROUPS):
    values, best = {}, None
    for group in groups:
        measurement = group.measure(graph)
        values.update(zip(group.feature_names, map(float, measurement.values), strict=True))
        best = best if measurement.answer is None else accept_answer(graph, measurement.answer, best)
    return values, best


def test_features_of_a_hard_graph_are_finite_and_deterministic():
    (first, best), (second, _) = (measure_features(build_uniform(np.random.default_rng(0), 150, 0.2)) for _ in range(2))
    assert first == second
    assert all(map(math.isfinite, first.values()))
    assert (first["lower_bound"], first["colors"]) == (best.lower_bound, best.color_count)
    assert best.color_count < first["greedy_colors"]


@pytest.mark.parametrize(
    ("vertices", "edges", "chromatic"),
    [
        (0, [], 0),
        (3, [], 1),
        (1001, [(vertex, (vertex + 1) % 1001) for vertex in range(1001)], 3),
        (6, [pair for rim in range(5) for pair in ((rim, (rim + 1) % 5), (rim, 5))], 4),
    ],
)
def test_first_groups_solve_a_simple_graph_and_later_groups_preserve_the_result(vertices, edges, chromatic):
    for groups in (FEATURE_GROUPS[:2], FEATURE_GROUPS):
        best = measure_features(build_graph(vertices, edges), groups)[1]
        assert (best.color_count, best.lower_bound) == (chromatic, chromatic)


@pytest.mark.parametrize("seed", range(24))
def test_the_probes_bounds_enclose_the_chromatic_number(seed):
    rng = np.random.default_rng(seed)
    graph = build_uniform(rng, 50, 0.2 + seed / 50) if seed % 2 else build_communities(rng, 3, 42, 0.4, 0)
    answers = []
    SolverState(graph).run_search(dsatur.search_tree, answers.append)
    best = measure_features(graph)[1]
    assert best.lower_bound <= answers[-1].color_count <= best.color_count


def test_a_large_core_is_measured_without_its_matrix():
    values, _ = measure_features(build_sparse(np.random.default_rng(0), 30_000, 7))
    assert values["core_vertices"] > 20_000
    assert values["core_density"] * values["core_vertices"] == pytest.approx(values["core_mean_degree"], rel=0.2)
