"""A lower bound cannot be verified at run time, so each search and bound is compared with a direct SAT encoding."""

from functools import cache, partial
from itertools import combinations, islice

import networkx as nx
import numpy as np
import pytest
from pysat.solvers import Minisat22
from scipy.optimize import linprog

from problems.coloring.answer import accept_answer, count_colors
from problems.coloring.graph import build_graph
from solvers import tree_progress
from solvers.coloring import SOLVERS, cliques, dense_subgraphs, dsatur, eviction, fractional, sat, strategies, tabu
from solvers.coloring.greedy import color_by_saturation, color_in_order, order_smallest_last, sample_cliques
from solvers.coloring.mycielski import compute_mycielski_bound
from solvers.coloring.reduction import reduce_graph
from solvers.coloring.state import SolverState
from solvers.coloring.subproblem import SharedBound, Subproblem
from training.generators.coloring.combinatorial import build_circulant, build_kneser, build_mycielski, build_queens
from training.generators.coloring.random_graphs import (
    build_communities,
    build_leighton,
    build_planted,
    build_sparse,
    build_uniform,
)

GRAPH_COUNT = 160


def generate_small_graph(seed):
    rng = np.random.default_rng(seed)
    size, share = int(rng.integers(1, 17)), rng.random()
    return [
        lambda: build_uniform(rng, size, share),
        lambda: build_uniform(rng, 14 + size, 0.15 + 0.3 * share),
        lambda: build_sparse(rng, 30 + 3 * size, 2 + 5 * share),
        lambda: build_communities(rng, 2 + size % 4, 9, 0.3 + 0.4 * share, size % 3),
        lambda: build_mycielski(rng, 2 + size % 5, share, 1 + size % 2, 1 + size % 3, 0.04 * (size > 8)),
        lambda: build_mycielski(rng, 3 + size % 5, 0.6, 1, 2 + size % 4, 0.02 * (size > 8)),
        lambda: build_circulant(rng, 8 + size, 1 + size % 4, 0.1 * share),
        lambda: (
            build_kneser(rng, 5 + size % 3, 2, 0.7 + 0.3 * share) if size > 8 else build_queens(rng, 4, 5, 0.3 * share)
        ),
    ][seed % 8]()


def is_colorable(graph, color_count):
    variables = np.arange(1, graph.vertex_count * color_count + 1).reshape(graph.vertex_count, color_count)
    with Minisat22(bootstrap_with=variables.tolist()) as solver:
        solver.append_formula((-variables[graph.list_edges()].transpose(0, 2, 1).reshape(-1, 2)).tolist())
        return solver.solve()


def to_networkx(graph):
    reference = nx.empty_graph(graph.vertex_count)
    reference.add_edges_from(graph.list_edges().tolist())
    return reference


def compute_clique_number(graph):
    return max(map(len, nx.find_cliques(to_networkx(graph))))


@cache
def generate_cases():
    """Return pairs of a graph and its chromatic number."""
    graphs = [generate_small_graph(seed) for seed in range(GRAPH_COUNT)]
    return [(g, next(k for k in range(compute_clique_number(g), 99) if is_colorable(g, k))) for g in graphs]


def is_proper(graph, colors):
    first, second = graph.list_edges().T
    return colors.min(initial=0) >= 0 and (colors[first] != colors[second]).all()


def make_trivial_subproblem(graph):
    """Start from a distinct color per vertex and the trivial lower bound."""
    return Subproblem(graph, np.arange(graph.vertex_count, dtype=np.int32), SharedBound(1 + (graph.edge_count > 0)))


def run_search(search, subproblem, max_slices=10_000):
    steps = islice(search(subproblem), max_slices)
    while subproblem.is_open and next(steps, "ended") != "ended":
        assert is_proper(subproblem.graph, subproblem.colors)
    return subproblem


@pytest.mark.parametrize("search", [dsatur.search_tree, sat.search_incrementally])
def test_complete_search_finds_the_chromatic_number_from_trivial_bounds(search):
    for graph, chromatic in generate_cases():
        subproblem = make_trivial_subproblem(graph)
        if search is sat.search_incrementally:  # keeps the encoding small
            subproblem.update_coloring(
                np.unique(color_in_order(graph, subproblem.order[::-1].copy()), return_inverse=True)[1].astype("i4")
            )
        run_search(search, subproblem)
        assert (subproblem.lower_bound, subproblem.color_count) == (chromatic, chromatic)
        assert is_proper(graph, subproblem.colors)


@pytest.mark.parametrize("solver", [solver for solver in SOLVERS if solver.is_complete], ids=lambda solver: solver.name)
def test_complete_solver_reports_valid_bounds_and_proves_optimality(solver):
    for graph, chromatic in [*generate_cases(), (build_graph(0, []), 0)]:
        answers = []
        solver.solve(build_graph(graph.vertex_count, graph.list_edges()), answers.append)
        assert all(accept_answer(graph, answer, None).lower_bound <= chromatic for answer in answers)
        assert answers[-1].proven
        assert answers[-1].color_count == chromatic


def test_reduction_preserves_the_chromatic_number():
    dominated = 0
    for graph, chromatic in generate_cases():
        for bound in {1, chromatic - 1, chromatic}:
            reduction = reduce_graph(graph, bound)
            colors = np.full(graph.vertex_count, -1, np.int32)
            if reduction.kept.size:
                colors[reduction.kept] = run_search(
                    dsatur.search_tree, make_trivial_subproblem(graph.induce_subgraph(reduction.kept))
                ).colors
            assert is_proper(graph, color_in_order(graph, reduction.removed, colors))
            assert count_colors(colors) == chromatic
            dominated += reduction.dominated_count
    assert dominated > GRAPH_COUNT


def test_mycielski_bound_is_valid_and_often_exceeds_the_clique_number():
    bounds = [
        (compute_mycielski_bound(graph), chromatic, compute_clique_number(graph))
        for graph, chromatic in generate_cases()
    ]
    assert all(bound <= chromatic for bound, chromatic, _ in bounds)
    assert sum(bound > clique for bound, _, clique in bounds) > GRAPH_COUNT / 10


@pytest.mark.parametrize(("levels", "layers"), [(1, 9), (6, 2), (3, 3), (3, 6)])
def test_the_mycielski_bound_is_exact_on_the_construction_in_any_order(levels, layers):
    assert compute_mycielski_bound(build_mycielski(np.random.default_rng(0), 2, 1, levels, layers, 0)) == 2 + levels


def test_the_fractional_bound_is_the_lp_over_all_independent_sets():
    for graph, chromatic in generate_cases()[::3]:
        if graph.vertex_count <= 24:
            sets = list(nx.find_cliques(nx.complement(to_networkx(graph))))
            cover = np.array([[vertex in members for members in sets] for vertex in range(graph.vertex_count)], float)
            optimum = linprog(np.ones(len(sets)), -cover, -np.ones(graph.vertex_count)).fun
            assert (
                run_search(fractional.search_bound, make_trivial_subproblem(graph)).lower_bound
                == np.ceil(optimum - 1e-6)
                <= chromatic
            )


def test_dense_subgraph_bounds_are_valid(monkeypatch):
    monkeypatch.setattr(dense_subgraphs, "_INITIAL_EXTRA_VERTICES", 6)
    gains = 0
    for graph, chromatic in generate_cases():
        if nx.is_connected(to_networkx(graph)):
            subproblem = run_search(dense_subgraphs.search_bound, make_trivial_subproblem(graph), 12)
            assert subproblem.lower_bound <= chromatic
            assert graph.induce_subgraph(np.sort(subproblem.clique)).degrees.min() == subproblem.clique.size - 1
            gains += subproblem.lower_bound > compute_clique_number(graph)
    assert gains


def test_cliques_are_valid_and_the_search_finds_a_maximum_clique():
    for graph, _ in generate_cases():
        reference, subproblem = to_networkx(graph), make_trivial_subproblem(graph)
        cliques.advance_search(subproblem, cliques.create_search(subproblem), 10**9)
        assert subproblem.has_maximum_clique
        assert subproblem.clique.size == compute_clique_number(graph)
        for clique in [subproblem.clique, *sample_cliques(graph, subproblem.clique.size, 10**6)[:5]]:
            assert all(reference.has_edge(*pair) for pair in combinations(clique.tolist(), 2))


def test_smallest_last_order_attains_the_degeneracy():
    for graph, _ in generate_cases():
        later_ends = np.argsort(order_smallest_last(graph))[graph.list_edges()].max(axis=1)
        assert np.bincount(later_ends).max(initial=0) == max(nx.core_number(to_networkx(graph)).values())


def test_greedy_dsatur_gives_a_bipartite_graph_two_colors():
    for seed in range(20):
        graph = build_planted(np.random.default_rng(seed), 300, 2, 1 + seed / 4)
        assert count_colors(color_by_saturation(graph, 2)) == 2


@pytest.mark.parametrize(
    "search",
    [
        tabu.search_colorings,
        partial(tabu.search_colorings, partial=True),
        tabu.search_near_bound,
        eviction.search_colorings,
    ],
)
def test_local_search_finds_a_planted_coloring(search):
    subproblem = SolverState(build_leighton(np.random.default_rng(0), 120, 6, 24)).root
    assert subproblem.color_count > 6
    assert run_search(search, subproblem, 1000).color_count == 6


def test_hard_component_does_not_block_a_proof_in_another():
    rng = np.random.default_rng(0)
    hard, mycielskian = build_uniform(rng, 150, 0.15), build_mycielski(rng, 2, 1, 6, 2, 0)
    graph = build_graph(
        150 + mycielskian.vertex_count, np.concatenate([hard.list_edges(), mycielskian.list_edges() + 150])
    )
    answers = []
    SolverState(graph).run_search(strategies.run_blend, answers.append)
    assert accept_answer(graph, answers[-1], None).proven
    assert answers[-1].color_count == 8


def test_tree_search_reports_a_decreasing_open_share():
    readings = []
    token = tree_progress.listener.set(readings.append)
    run_search(strategies.run_dsatur, SolverState(build_queens(np.random.default_rng(0), 8, 8, 0)).root, 120)
    tree_progress.listener.reset(token)
    shares = [reading.position.open_fraction for reading in readings]
    assert len(shares) > 1
    assert 1 >= shares[0] > shares[-1] > 0


def test_path_sampling_estimates_the_tree_size():
    subproblem = make_trivial_subproblem(build_uniform(np.random.default_rng(1), 55, 0.5))
    run_search(dsatur.search_tree, subproblem)
    tree = dsatur.create_tree(subproblem)
    assert dsatur._explore_tree(tree, subproblem.color_count - 1, 10**10) == dsatur.FINISHED
    assert (
        1 / 3 < dsatur.estimate_work(subproblem, subproblem.color_count - 1, 10**7)[0] / tree.counters[dsatur.WORK] < 3
    )
