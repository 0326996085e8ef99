import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from problems.count.answer import Count, accept_answer, count_unused_variables
from problems.sat.formula import build_formula
from solvers.count import SOLVERS, ganak, search, sweep
from solvers.count.elimination import eliminate_variables
from solvers.count.learning import CONFLICTS
from solvers.count.primal_graph import get_primal_graph
from solvers.count.reduction import get_reduction
from solvers.count.truth_table import count_if_tiny
from training.generators.count import circuits, graphs, networks, puzzles, random_clauses
from training.generators.sat.cnf import Cnf
from training.generators.sat.quasigroups import encode_completion
from training.generators.sat.random_clauses import encode_uniform

SOLVERS_BY_NAME = {solver.name: solver for solver in SOLVERS}
SEARCH_SOLVERS = ["components", "components-guided", "preprocessed"]
NATIVE_SOLVERS = [*SEARCH_SOLVERS, "tables", "sweep"]
requires_ganak = pytest.mark.skipif(not ganak.VERSION, reason="pyganak is not installed")


def make_formula(clauses, variables=0):
    return build_formula(np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32), variables)


def count_models(name, formula):
    answers = []
    SOLVERS_BY_NAME[name].solve(formula, answers.append)
    return accept_answer(formula, answers[0], None).model_count << count_unused_variables(formula) if answers else None


def count_by_brute_force(clauses, variables):
    rows = np.arange(1 << variables)
    is_true = {sign * (v + 1): (rows >> v & 1) == (sign > 0) for v in range(variables) for sign in (1, -1)}
    is_satisfied = np.ones(rows.size, np.bool_)
    for clause in clauses:
        is_satisfied &= np.any([is_true[literal] for literal in clause], axis=0)
    return int(is_satisfied.sum())


def generate_irregular_clauses(seed, variables):
    """Include unit clauses, repeated literals, tautologies, equivalences and gates."""
    rng = np.random.default_rng(seed)

    def sample_literals(size):
        return (rng.integers(1, variables + 1, size) * rng.choice([-1, 1], size)).tolist()

    clauses = [
        sample_literals(rng.choice([1, 2, 3, 4, 7], p=[0.03, 0.17, 0.5, 0.2, 0.1])) for _ in range(seed % 4 * variables)
    ]
    for a, b, c in (sample_literals(3) for _ in range(seed % 5)):
        clauses += [[a, b], [-a, -b]] if rng.random() < 0.5 else [[-a, b], [-a, c], [a, -b, -c]]
    return clauses


@pytest.mark.parametrize("name", SOLVERS_BY_NAME)
@pytest.mark.parametrize(
    ("clauses", "variables", "expected"),
    [
        ([], 0, 1),
        ([], 70, 2**70),
        ([[]], 3, 0),
        ([[1, 2], []], 2, 0),
        ([[1, -1]], 1, 2),
        ([[1, 1, 2]], 2, 3),
        ([[1], [-1]], 1, 0),
        ([[1, 2], [-1, -2], [1, -2], [-1, 2]], 2, 0),
        ([[-1], [1, 2, 3], [1, -2, 3], [1, 2, -3], [1, -2, -3]], 3, 0),
        ([[2, 5]], 3, 24),
    ],
)
def test_degenerate_formulas(name, clauses, variables, expected):
    assert count_models(name, make_formula(clauses, variables)) == expected


def test_every_method_agrees_with_brute_force():
    for seed in range(150):
        variables = 1 + seed % 17
        clauses = generate_irregular_clauses(seed, variables)
        formula, expected = make_formula(clauses, variables), count_by_brute_force(clauses, variables)
        assert count_if_tiny(formula) << count_unused_variables(formula) == expected
        for name in NATIVE_SOLVERS if seed % 6 else SOLVERS_BY_NAME:
            actual = count_models(name, formula)
            assert actual == expected or (name, actual, expected > 1000) == ("enumeration", None, True), (seed, name)


@pytest.mark.parametrize(
    ("encode", "parameters"),
    [
        (encode_uniform, (3, 26, 3.0)),
        (encode_uniform, (3, 34, 1.3)),
        (random_clauses.encode_tree_like, (160, 8, 1.5, 6)),
        (random_clauses.encode_hashed, (20, 1.2, 7, 5)),
        (graphs.encode_colorings, ("random", 14, 3.0, 3)),
        (graphs.encode_dominating_sets, ("geometric", 90, 4.0)),
        (networks.encode_bayesian, (50, 7, 2, 0.5, 0.2)),
        (circuits.encode_logic, (14, 70, 0.4, 6)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_methods_agree_on_larger_formulas(encode, parameters):
    for seed in range(6):
        formula = encode(np.random.default_rng(seed), *parameters).to_shuffled_formula(np.random.default_rng(seed))
        assert len({count_models(name, formula) for name in NATIVE_SOLVERS}) == 1, seed


@requires_ganak
def test_ganak_agrees_on_the_unreduced_formula():
    for seed in range(3):
        formula = networks.encode_bayesian(np.random.default_rng(seed), 20, 5, 2, 0.3, 0.2).to_formula()
        assert ganak.count_models(formula).model_count << count_unused_variables(formula) == count_models(
            "components", formula
        )


def test_clause_learning_does_not_corrupt_cached_counts():
    """Selectors make one component unsatisfiable, and the clauses learned from it prune its sibling component."""
    for seed in range(40):
        rng = np.random.default_rng(seed)
        underconstrained = encode_uniform(rng, 3, 20, 2.5).to_literals().reshape(-1, 4)[:, :3]
        overconstrained = encode_uniform(rng, 3, 16, 5.5).to_literals().reshape(-1, 4)[:, :3]
        rows = np.concatenate([underconstrained, overconstrained + 20 * np.sign(overconstrained)]).tolist()
        selectors = (rng.integers(37, 40, len(rows)) * rng.choice([-1, 1], len(rows))).tolist()
        formula = make_formula(
            row + [selector] * (rng.random() < 0.5) for row, selector in zip(rows, selectors, strict=True)
        )
        priorities = 1000.0 * (formula.dimacs_numbers >= 37)
        assert search.Search(formula, priorities).run() == count_models("tables", formula) >> count_unused_variables(
            formula
        ), seed


def test_search_is_exact_with_clause_deletion_and_cache_eviction(monkeypatch):
    formula = encode_uniform(np.random.default_rng(1), 3, 75, 3.4).to_formula()
    expected = search.Search(formula).run()
    for name, value in {"_MAX_CACHE_WORDS": 0, "_REDUCE_INTERVAL": -20, "_SLICE_WORK": 3_000}.items():
        monkeypatch.setattr(search, name, value)
    limited_search = search.Search(formula)
    assert limited_search.run(50_000) is None
    assert limited_search.run() == expected > 1000
    assert limited_search.trail.counters[CONFLICTS] > 100


def compute_fibonacci(index):
    return sum(math.comb(index - 1 - skips, skips) for skips in range((index + 1) // 2))


@pytest.mark.parametrize("name", NATIVE_SOLVERS)
def test_counts_over_64_bits_match_closed_forms(name):
    assert count_models(name, make_formula([-v, -v - 1] for v in range(1, 120))) == compute_fibonacci(122)
    assert count_models(name, make_formula([v, v + 1, v + 2] for v in range(1, 300, 3))) == 7**100
    assert count_models(name, make_formula([[1, v] for v in range(2, 131)])) == 2**129 + 1


@pytest.mark.parametrize("name", ["components-guided", "tables", "sweep"])
def test_the_colorings_of_a_long_cycle(name):
    cycle = Cnf()
    colors = cycle.new_variables(71, 3)
    cycle.add_exactly_one(colors)
    cycle.add_columns(-colors, -np.roll(colors, 1, axis=0))
    assert count_models(name, cycle.to_formula()) == 2**71 - 2


@pytest.mark.parametrize("name", [*SEARCH_SOLVERS, "sweep", "enumeration"])
def test_known_solution_counts_of_puzzles(name):
    rng = np.random.default_rng(0)
    assert count_models(name, puzzles.encode_queens(rng, 8, 0).to_formula()) == 92
    assert count_models(name, encode_completion(rng, 4, 16, False).to_formula()) == 576
    assert count_models(name, encode_completion(rng, 4, 16, True).to_formula()) == 288


@requires_ganak
def test_ganak_returns_a_count_of_over_4300_digits():
    assert ganak.count_models(make_formula([[1], *([1, v] for v in range(2, 14_502))])).model_count == 2**14_500


def test_a_long_clause_is_too_wide_only_for_tables():
    formula = make_formula([range(1, 1501)])
    assert get_primal_graph(formula) is None
    assert {count_models(name, formula) for name in (*SEARCH_SOLVERS, "sweep")} == {2**1500 - 1}
    with pytest.raises(MemoryError):
        count_models("tables", formula)


def test_sweep_stops_at_max_work():
    formula = puzzles.encode_queens(np.random.default_rng(0), 8, 0).to_formula()
    result = sweep.run_sweep(formula, np.arange(64), 300_000)
    assert (result.model_count, 0 < result.step_count < 64) == (None, True)


def test_reduction_preserves_the_count():
    for seed in range(1_000):
        formula = make_formula(generate_irregular_clauses(seed, 2 + seed % 7))
        reduction = get_reduction(formula)
        models = count_if_tiny(reduction.core) if reduction.core_models is None else reduction.core_models
        assert reduction.extend_count(Count(models)).model_count == count_if_tiny(formula), seed


def test_reduction_removes_units_equivalences_and_unused_gates():
    gates = [[-6, 4], [-6, 5], [6, -4, -5], [7, -6], [7, -2], [-7, 6, 2]]
    reduction = get_reduction(make_formula([[1], [-1, 2, 3], [-2, -3], [2, 4, 5], [3, -4, -5, 8], *gates]))
    assert (reduction.fixed_count, reduction.merged_count, reduction.gate_count) == (1, 1, 2)
    assert reduction.core.variable_count == 4


@pytest.mark.parametrize("by_fill", [False, True])
def test_elimination_degrees_match_networkx(by_fill):
    for seed in range(10):
        formula = encode_uniform(np.random.default_rng(seed), 3, 40, 1.2).to_formula()
        graph = nx.Graph(pair for row in formula.clauses.items.reshape(-1, 3) >> 1 for pair in combinations(row, 2))
        tie_order = np.random.default_rng(seed).permutation(formula.variable_count)
        elimination = eliminate_variables(get_primal_graph(formula), tie_order, by_fill, 10**9)
        for variable, degree in zip(elimination.order, elimination.degrees, strict=True):
            assert graph.degree[variable] == degree
            assert by_fill or degree == min(dict(graph.degree).values())
            graph.add_edges_from(combinations(graph[variable], 2))
            graph.remove_node(variable)
        assert not graph
        stopped = eliminate_variables(get_primal_graph(formula), tie_order, by_fill, 2_000)
        assert stopped.width >= stopped.remaining_count - 1 > 0
