from itertools import product

import numpy as np
import pytest

from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula
from solvers.sat import SOLVERS
from solvers.sat.greedy import make_unit_scores, run_descent
from solvers.sat.probsat import compute_flip_weights, run_probsat
from solvers.sat.walk import start_walk

GENERAL_SOLVERS = [solver for solver in SOLVERS if solver.name != "cardinality"]  # which never finds a model
every_solver = pytest.mark.parametrize("solver", GENERAL_SOLVERS, ids=lambda solver: solver.name)


def generate_clauses(seed, variables, clauses, length):
    """Variables may repeat within a clause, so the clean clauses vary in length."""
    random = np.random.default_rng(seed)
    return random.integers(1, variables + 1, (clauses, length)) * random.choice([-1, 1], (clauses, length))


def make_formula(clauses):
    return build_formula(np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32))


def list_false_clauses(formula, values):
    clauses = np.split(formula.clauses.items, formula.clauses.offsets[1:-1])
    return [index for index, clause in enumerate(clauses) if (values[clause >> 1] == clause & 1).all()]


def is_satisfiable(solver, formula):
    verdicts = []
    solver.solve(formula, verdicts.append)
    return accept_verdict(formula, verdicts[0], None).values is not None


@every_solver
def test_verdicts_match_brute_force(solver):
    assignments = np.array(list(product([False, True], repeat=8)))
    seen = set()
    for seed in range(40):
        clauses = generate_clauses(seed, 8, 42, 3) if seed % 2 else generate_clauses(seed, 8, 105, 4)
        expected = (assignments[:, abs(clauses) - 1] == (clauses > 0)).any(2).all(1).any()
        seen.add(expected)
        if expected or solver.is_complete:
            assert is_satisfiable(solver, make_formula(clauses)) == expected
    assert seen == {False, True}


@every_solver
@pytest.mark.parametrize(
    ("clauses", "expected"),
    [([], True), ([[]], False), ([[1, 2], []], False), ([[1, -1]], True), ([[7], [-90]], True)],
    ids=["no clauses", "empty clause", "empty among others", "tautology", "gaps"],
)
def test_degenerate_formulas(solver, clauses, expected):
    assert is_satisfiable(solver, make_formula(clauses)) == expected


@every_solver
def test_a_long_formula_is_loaded_in_full(solver):
    assert is_satisfiable(solver, make_formula([[variable * (-1) ** variable] for variable in range(1, 10_000)]))


@pytest.mark.parametrize(("variables", "clauses", "length"), [(2000, 8000, 3), (300, 5400, 5)])
def test_probsat_solves_random_formulas_near_the_threshold(variables, clauses, length):
    formula = make_formula(generate_clauses(0, variables, clauses, length))
    walk = start_walk(formula, seed=0)
    run_probsat(walk, compute_flip_weights(formula), 2_000_000, 10**9)
    assert list_false_clauses(formula, walk.values) == []


def test_probsat_resumes_where_it_stopped():
    formula = make_formula(generate_clauses(0, 50, 400, 3))
    whole, halves = start_walk(formula, seed=0), start_walk(formula, seed=0)
    assert run_probsat(whole, compute_flip_weights(formula), 1000, 10**9)[0] == 1000
    for _ in range(2):
        run_probsat(halves, compute_flip_weights(formula), 500, 10**9)
    assert halves.values.tolist() == whole.values.tolist()


@pytest.mark.parametrize("saps", [False, True], ids=["gsat", "saps"])
@pytest.mark.parametrize("seed", range(3))
def test_cached_counts_match_a_recount(saps, seed):
    formula = make_formula(generate_clauses(seed, 20, 160, 3))
    walk = start_walk(formula, seed)
    scores = make_unit_scores(walk)
    steps, _ = run_descent(walk, scores, saps, 1000, 10**9, np.zeros(501, np.int64), np.zeros(501, bool))
    false = list_false_clauses(formula, walk.values)
    assert steps == 500
    assert sorted(walk.false_clauses[: walk.false_count[0]]) == false
    assert (scores.weights.max() > 1) == saps
    for variable in range(formula.variable_count):
        after = list_false_clauses(formula, walk.values ^ (np.arange(formula.variable_count) == variable))
        assert walk.breaks[variable] == len(set(after) - set(false))
        assert scores.gains[variable] == pytest.approx(scores.weights[false].sum() - scores.weights[after].sum())


@pytest.mark.parametrize("seed", range(5))
def test_gsat_takes_the_steepest_flip(seed):
    formula = make_formula(generate_clauses(seed, 20, 100, 3))
    walk = start_walk(formula, seed)
    min_false = min(
        len(list_false_clauses(formula, walk.values ^ flip)) for flip in np.eye(walk.values.size, dtype=bool)
    )
    false_counts, at_minimum = np.zeros(2, np.int64), np.zeros(2, bool)
    run_descent(walk, make_unit_scores(walk), False, 10, 10**9, false_counts, at_minimum)
    assert false_counts[1] == min_false
    assert not at_minimum[0]
