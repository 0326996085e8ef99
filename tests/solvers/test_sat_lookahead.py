import math

import numpy as np
import pytest
from pysat.solvers import Minisat22

from features.sat.lookahead_probe import LOOKAHEAD_PROBE
from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula
from solvers.sat.lookahead import OPEN, REFUTED, create_tree, estimate_open_share, search_tree, solve_lookahead

# Variables, and clauses of each length for each variable, such that about half of the formulas are satisfiable.
MIXES = {
    "2": (60, {2: 1.4}),
    "3": (60, {3: 4.4}),
    "2 and 3": (90, {2: 0.6, 3: 2.4}),
    "4": (22, {4: 10.2}),
    "7": (9, {7: 92}),
    "1 to 6": (35, {1: 0.06, 2: 0.3, 3: 1.5, 4: 2.5, 5: 3, 6: 3}),
    "mostly long": (24, {1: 0.1, 2: 0.8, 3: 1, 18: 4}),
}


def generate_clauses(seed, variables, ratios):
    random = np.random.default_rng(seed)
    clauses = []
    for length, ratio in ratios.items():
        chosen = random.random((round(ratio * variables), variables)).argsort()[:, :length] + 1
        clauses += (chosen * random.choice([-1, 1], chosen.shape)).tolist()
    return clauses


def make_formula(clauses):
    return build_formula(np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32))


def is_satisfiable(formula):
    verdicts = []
    solve_lookahead(formula, verdicts.append)
    return accept_verdict(formula, verdicts[0], None).values is not None


def check_against_minisat(clauses):
    formula = make_formula(clauses)
    with Minisat22(bootstrap_with=clauses) as peer:
        expected = peer.solve()
    assert is_satisfiable(formula) == expected
    return expected


@pytest.mark.parametrize("mix", MIXES)
def test_verdicts_match_minisat(mix):
    satisfiable = [check_against_minisat(generate_clauses(seed, *MIXES[mix])) for seed in range(150)]
    assert 0.1 < np.mean(satisfiable) < 0.9


def test_verdicts_match_minisat_with_double_lookahead():
    """Smaller formulas are mostly decided without double lookahead."""
    assert {check_against_minisat(generate_clauses(seed, 130, {3: 4.3})) for seed in range(30)} == {False, True}


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [([], True), ([[]], False), ([[1], []], False), ([[1], [-1]], False), ([[1], [1]], True), ([range(1, 41)], True)],
    ids=["no clauses", "empty clause", "empty after a unit", "opposite units", "repeated unit", "one long clause"],
)
def test_degenerate_formulas(clauses, expected):
    assert is_satisfiable(make_formula(clauses)) == expected


def test_search_resumes_with_monotonic_progress():
    formula = make_formula(generate_clauses(0, 180, {3: 4.6}))
    whole, pieces, shares = create_tree(formula), create_tree(formula), []
    assert search_tree(whole, 10**10, False) == REFUTED
    while search_tree(pieces, 1, False) == OPEN:
        shares.append(round(1 - estimate_open_share(pieces), 12))
    assert pieces.trail.work == whole.trail.work
    assert whole.path.nodes < 300
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert 0.75 <= shares[-1] < 1


@pytest.mark.parametrize(("variables", "ratios"), [(220, {3: 4.6}), (70, {4: 11})])
def test_probe_estimates_the_work(variables, ratios):
    formula = make_formula(generate_clauses(0, variables, ratios))
    tree, measurement = create_tree(formula), LOOKAHEAD_PROBE.measure(formula)
    assert search_tree(tree, 10**10, False) == REFUTED
    assert measurement.answer is None
    assert measurement.values[0] == pytest.approx(math.log10(tree.trail.work[0]), abs=0.5)


@pytest.mark.parametrize("mix", MIXES)
def test_probe_decides_small_formulas_correctly(mix):
    for seed in range(20):
        formula = make_formula(generate_clauses(seed, *MIXES[mix]))
        answer = accept_verdict(formula, LOOKAHEAD_PROBE.measure(formula).answer, None)
        assert (answer.values is not None) == is_satisfiable(formula)
