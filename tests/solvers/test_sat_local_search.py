import numpy as np
import pytest

from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula
from solvers.sat import probsat, weighting
from solvers.sat.walk import start_walk


def make_formula(clauses):
    return build_formula(np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32))


def generate_clauses(seed, variables, clauses, length):
    """Variables may repeat within a clause, so the clean clauses vary in length."""
    random = np.random.default_rng(seed)
    return random.integers(1, variables + 1, (clauses, length)) * random.choice([-1, 1], (clauses, length))


def generate_planted_coloring(vertices, colors, density):
    has_color = np.arange(1, vertices * colors + 1).reshape(vertices, colors)
    first, second = np.triu_indices(vertices, 1)
    edges = (np.random.default_rng(0).random(first.size) < density) & (first % colors != second % colors)
    conflicts = np.stack([-has_color[first[edges]].ravel(), -has_color[second[edges]].ravel()], axis=1)
    return make_formula([*has_color, *conflicts])


def get_false_mask(formula, values):
    offsets, literals = formula.clauses
    return ~np.logical_or.reduceat(values[literals >> 1] != literals & 1, offsets[:-1].astype(int))


def list_neighbors(values):
    return values ^ np.eye(values.size, dtype=bool)


def is_satisfiable(formula):
    verdicts = []
    weighting.solve_weighting(formula, verdicts.append)
    return accept_verdict(formula, verdicts[0], None).values is not None


@pytest.mark.parametrize(("clauses", "length"), [(160, 3), (330, 4), (900, 5)], ids=["few", "both", "many"])
def test_breaks_match_a_recount_for_any_number_of_occurrences(clauses, length):
    formula = make_formula(generate_clauses(0, 16, clauses, length))
    walk = start_walk(formula, seed=0)
    assert probsat.run_probsat(walk, probsat.compute_flip_weights(formula), 500, 10**9)[0] == 500
    false = get_false_mask(formula, walk.values)
    assert sorted(walk.false_clauses[: walk.false_count[0]]) == np.flatnonzero(false).tolist()
    assert walk.breaks[:16].tolist() == [
        (get_false_mask(formula, values) & ~false).sum() for values in list_neighbors(walk.values)
    ]


@pytest.mark.parametrize("paws", [False, True], ids=["ddfw", "paws"])
@pytest.mark.parametrize("seed", range(3))
def test_gains_match_a_recount(paws, seed):
    formula = make_formula(generate_clauses(seed, 20, 160, 3))
    walk, scores, *rule = weighting.start_search(formula, paws)
    weighting.run_search(walk, scores, *rule, 50_000)
    false_weight = scores.weights @ get_false_mask(formula, walk.values)
    gains = [false_weight - scores.weights @ get_false_mask(formula, values) for values in list_neighbors(walk.values)]
    assert scores.gains.tolist() == gains
    assert set(np.flatnonzero(scores.gains > 0)) <= set(scores.improving[: scores.improving_count[0]])
    assert 0 < scores.weights.min() < scores.weights.max()


@pytest.mark.parametrize("paws", [False, True], ids=["ddfw", "paws"])
def test_each_rule_colors_a_dense_graph(paws):
    formula = generate_planted_coloring(90, 14, 0.5)
    walk, *rest = weighting.start_search(formula, paws)
    weighting.run_search(walk, *rest, 10**8)
    assert not get_false_mask(formula, walk.values).any()


@pytest.mark.parametrize("seed", range(20))
def test_weighting_keeps_what_unit_clauses_force(seed):
    planted = np.arange(1, 41) * np.random.default_rng(seed).choice([-1, 1], 40)
    clauses = [clause for clause in generate_clauses(seed, 40, 200, 3) if np.isin(clause, planted).any()]
    assert is_satisfiable(make_formula([*clauses, *planted[: 2 * seed, None]]))


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [([], True), ([[1], [-2]], True), ([[1, 2], []], False), ([[1], [-1, 2], [-1, -2]], False)],
    ids=["no clauses", "only units", "empty clause", "refuted by units"],
)
def test_weighting_on_degenerate_formulas(clauses, expected):
    assert is_satisfiable(make_formula(clauses)) == expected
