import math
from itertools import product
from statistics import fmean

import numpy as np
import pytest

from features.sat.survey import SURVEY
from problems.sat.formula import build_formula
from training.generators.sat import random_clauses

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EDGE_CASES = {
    "no clauses": lambda: [],
    "empty clause": lambda: [[]],
    "empty among others": lambda: [[1, 2], [], [-1]],
    "one unit": lambda: [[1]],
    "contradictory units": lambda: [[1], [-1]] * 1000,
    "every clause of three variables": lambda: list(product((1, -1), (2, -2), (3, -3))) * 500,
    "one variable everywhere": lambda: [[(-1) ** index, index + 2, -index - 3] for index in range(20_000)],
    "one long clause": lambda: [range(1, 50_001), [1, 2]],
}


def make_formula(clauses):
    return build_formula(np.fromiter((number for clause in clauses for number in [*clause, 0]), np.int32))


def generate_3sat(variables, ratio):
    return random_clauses.encode_uniform(np.random.default_rng(0), 3, variables, ratio).to_formula()


def get_3sat_clauses(formula):
    return formula.uploaded.reshape(-1, 4)[:, :3].tolist()


def measure_features(group, formula):
    names = (name.removeprefix(f"{group.name}_") for name in group.feature_names)
    return dict(zip(names, group.measure(formula).values, strict=True))


def compute_reference_survey(clauses, sweeps):
    """The equations as the paper states them, with every product recomputed."""
    surveys = {number: {} for clause in clauses for literal in clause for number in (literal, -literal)}
    for index, clause in enumerate(clauses):
        for literal in clause:
            surveys[literal][index] = 0.5

    def weights(literal, without=None):
        """Of being forced false, forced true, and free."""
        same, opposite = (
            math.prod(1 - survey for index, survey in surveys[number].items() if index != without)
            for number in (literal, -literal)
        )
        return (1 - opposite) * same, (1 - same) * opposite, same * opposite

    for _, (index, clause) in product(range(sweeps), enumerate(clauses)):
        forced = {literal: (each := weights(literal, index))[0] / sum(each) for literal in clause}
        for literal in clause:
            surveys[literal][index] = math.prod(forced[other] for other in clause if other != literal)

    variables = {literal: weights(literal) for literal in surveys if literal > 0}
    cavities = [[weights(literal, index) for literal in clause] for index, clause in enumerate(clauses)]
    complexity = sum(math.log(math.prod(map(sum, row)) - math.prod(each[0] for each in row)) for row in cavities)
    for variable, each in variables.items():
        complexity -= (len(surveys[variable]) + len(surveys[-variable]) - 1) * math.log(sum(each))
    return {
        "mean": fmean(survey for row in surveys.values() for survey in row.values()),
        "bias_mean": fmean(abs(each[0] - each[1]) / sum(each) for each in variables.values()),
        "free_mean": fmean(each[2] / sum(each) for each in variables.values()),
        "complexity_per_variable": complexity / len(variables),
    }


@pytest.mark.parametrize("name", EDGE_CASES)
def test_edge_cases_give_deterministic_finite_or_missing_values(name):
    first, second = (list(measure_features(SURVEY, make_formula(EDGE_CASES[name]())).values()) for _ in range(2))
    assert np.isfinite(first).all() or np.isnan(first).all()
    np.testing.assert_array_equal(first, second)


def test_large_formulas_are_skipped():
    formula = build_formula(np.tile(np.array([1, 2, 0], np.int32), 400_000))
    assert not SURVEY.is_affordable(formula)


@pytest.mark.parametrize("ratio", [2, 4.2])
def test_surveys_agree_with_the_papers_equations(ratio):
    formula = generate_3sat(50, ratio)
    actual = measure_features(SURVEY, formula)
    expected = compute_reference_survey(get_3sat_clauses(formula), int(actual["sweeps"]))
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_surveys_show_the_phases_of_random_3sat():
    easy, clustered, unsatisfiable = (measure_features(SURVEY, generate_3sat(2000, ratio)) for ratio in (3.5, 4.1, 4.5))
    assert (easy["converged"], easy["trivial"], easy["complexity_per_variable"]) == (1, 1, 0)
    assert not clustered["trivial"]
    assert clustered["complexity_per_variable"] > 0 > unsatisfiable["complexity_per_variable"]


def test_surveys_follow_a_chain_of_implications():
    actual = measure_features(SURVEY, make_formula([[1], [-1, 2], [-2, -3], [4, 5]]))
    assert (actual["converged"], actual["frozen_share"], actual["free_mean"]) == (1, 0.6, 0.4)
