"""The search on a synthetic generator, whose induced distributions are known exactly."""

import math

import numpy as np
import pytest
from scipy.stats import norm

from training.generators.generator import Generator
from training.hardening.candidate import QUANTILE_LEVELS, Evaluation, Timing
from training.hardening.evaluator import Evaluator
from training.hardening.objectives import MaxRuntime, MaxScore, TargetRuntime
from training.hardening.proposals import Family
from training.hardening.search import Budget, Search

QUANTILE_OFFSETS = 0.2 * norm.ppf(QUANTILE_LEVELS)


@pytest.fixture(autouse=True)
def _shrink_proposal_models(monkeypatch):
    monkeypatch.setattr("training.hardening.proposals._TREE_COUNT", 4)
    monkeypatch.setattr("training.hardening.proposals._SAMPLE_COUNT", 10)


class FakeEvaluatorPool:
    """Replaces the evaluator pool. An instance is its parameter x, uniform on [0, 1]."""

    count = 1

    def __init__(self, forecast=lambda x: 0, truth=None, score=lambda recipe: None):
        self.forecast, self.truth, self.score, self.proposed = forecast, truth or forecast, score, []

    def map(self, method, recipes, *arguments):
        return [
            (self.evaluate_recipe if method is Evaluator.evaluate_recipe else self.time_solve)(recipe, *arguments)
            for recipe in recipes
        ]

    def evaluate_recipe(self, recipe):
        self.proposed.append(recipe)
        x = recipe.parameters["x"]
        return Evaluation(
            str(recipe.seed), np.array([x], np.float32), self.forecast(x) + QUANTILE_OFFSETS, self.score(recipe)
        )

    def time_solve(self, recipe, cap_s):
        seconds = 10 ** self.truth(recipe.parameters["x"])
        return Timing(min(seconds, cap_s), seconds > cap_s)


class UniformGenerator(Generator):
    def sample_parameters(self, seed, given):
        return {"x": seed * 0.6180339887 % 1}


def run_search(pool, objective, budget, names=("a",)):
    search = Search([Family(UniformGenerator(name, None, None), {}) for name in names], objective, budget, pool, seed=0)
    return search, list(search.select_candidates())


def get_x_values(recipes):
    return np.array([recipe.parameters["x"] for recipe in recipes])


def test_selection_follows_the_weight_despite_proposal_bias():
    pool = FakeEvaluatorPool(score=lambda recipe: recipe.parameters["x"])
    _, selected = run_search(pool, MaxScore(), Budget(120, 8, 0, power=2))
    expected = 3 / 4  # the mean under the density x ** 2
    assert get_x_values(pool.proposed).mean() > 0.6
    assert get_x_values(candidate.recipe for candidate in selected).mean() == pytest.approx(expected, abs=0.045)


def test_generators_are_proposed_and_selected_by_weight():
    pool = FakeEvaluatorPool(score=lambda recipe: {"a": 1, "b": 3, "c": 0}[recipe.generator])
    _, selected = run_search(pool, MaxScore(), Budget(120, 5, 0, 1), names="abc")
    generators, proposed = (
        [candidate.recipe.generator for candidate in selected],
        [recipe.generator for recipe in pool.proposed],
    )
    assert "c" not in generators
    assert generators.count("b") / len(generators) == pytest.approx(0.75, abs=0.08)
    assert proposed.count("c") < proposed.count("a") < proposed.count("b")


@pytest.mark.parametrize(("run_count", "hit_count"), [(0, 0), (10, 20), (80, 20)])
def test_timed_runs_correct_a_forecast_that_is_five_times_too_low(run_count, hit_count):
    pool = FakeEvaluatorPool(forecast=lambda x: 4 * x - 2, truth=lambda x: 4 * x - 1.3)
    search, selected = run_search(pool, TargetRuntime(1, 1.5), Budget(20, 10, run_count, 8))
    assert len(selected) == 20
    assert search.run_count <= run_count
    assert (
        abs(pool.truth(get_x_values(candidate.recipe for candidate in selected))) < math.log10(3)
    ).sum() == hit_count


def test_instances_forecast_above_the_cap_are_not_run():
    search, selected = run_search(
        FakeEvaluatorPool(forecast=lambda x: 2 + x), MaxRuntime(10, 10_000), Budget(5, 10, 20, 8)
    )
    assert search.run_count == 0
    assert get_x_values(candidate.recipe for candidate in selected).min() > 0.7


def test_evaluations_are_bounded_for_an_unreachable_objective():
    budget = Budget(2, 8, 8, 2)
    search, selected = run_search(FakeEvaluatorPool(forecast=lambda x: -x), TargetRuntime(100, 2), budget)
    assert (selected, search.run_count, search.evaluated_count) == ([], 0, 3 * budget.total_count)
