import math

import numpy as np
import pytest
from scipy.stats import lognorm

from predictor.model.distribution import Distribution
from predictor.model.runtime_model import Scenarios
from predictor.planning.plan import Objective, Plan, SolverPrior, SolverStates, Step
from predictor.planning.planner import SolveState
from predictor.planning.portfolio import Portfolio
from predictor.progress.tree_size import TreeEstimate
from solvers.runner import Outcome, Run

NEVER = 1e9


def make_plan(timeout_s=60, threads=1, time_shares=None, evidence=True, **seconds):
    """The first solver is the default."""
    matrix, solvers = np.array(list(seconds.values()), float).T, list(seconds)
    weights, observed = np.full(len(matrix), 1 / len(matrix)), None if evidence else np.full((1, *matrix.shape), np.inf)
    scenarios = Scenarios(solvers, matrix, weights, evidence=observed)
    return Plan(solvers, Objective(timeout_s, threads=threads), time_shares or {}, scenarios, solvers)


def replay(plan, *seconds):
    return plan.replay(plan.solvers, np.array([seconds], float))[0]


def execute_on_clock(plan, seconds, trees=None):
    """An independent reference for `replay`: take the plan's steps one by one, until a solver has had its time."""
    states, now_s, ends_s, answer_s = SolverStates(tree_estimates=trees or {}), 0, {}, math.inf
    while now_s < min(answer_s, plan.objective.timeout_s):
        if step := plan.choose_step(states):
            used_s, needed_s = states.used_s.get(step.solver, 0), seconds[plan.solvers.index(step.solver)]
            answer_s = min(answer_s, now_s + needed_s - used_s if needed_s <= step.limit_s else math.inf)
            ends_s[step.solver], states.used_s[step.solver] = now_s + step.limit_s - used_s, step.limit_s
            states.running.add(step.solver)
            assert len(states.running) <= plan.objective.threads
        else:
            now_s = min(ends_s[name] for name in states.running)
            states.running = {name for name in states.running if ends_s[name] > now_s}
    return answer_s


def test_a_solver_with_evidence_runs_first():
    plan = make_plan(default=[9, 8], fast=[0.1, 0.2], middle=[3, 4])
    assert (plan.chosen_solver, plan.steps[0].solver) == ("fast", "fast")
    assert replay(plan, 9, 0.2, 4) < 0.35


def test_a_forecast_without_finished_runs_is_no_evidence():
    plan = make_plan(default=[900, 800], other=[5, 6], evidence=False)
    assert replay(plan, 6, 5) == pytest.approx(6)


def test_the_default_solver_keeps_its_share_against_a_confident_forecast():
    plan = make_plan(timeout_s=1000, default=[NEVER] * 50, other=np.geomspace(0.1, 1000, 50))
    assert all(replay(plan, default_s, NEVER) < 16 * default_s for default_s in (0.5, 3, 20))


def test_without_evidence_time_follows_the_shares():
    plan = make_plan(1000, time_shares={"a": 1, "b": 0.1}, evidence=False, a=[1], b=[1], c=[1])
    assert 100 < replay(plan, 100, NEVER, 1) < 120
    assert 60 < replay(plan, NEVER, 10, 1) < 160
    assert [step.solver for step in plan.steps] == ["a", "b"]


@pytest.mark.parametrize(("remaining_s", "is_solved"), [(20, True), (1e5, False)])
def test_a_tree_search_gets_the_time_if_its_progress_says_that_it_ends(remaining_s, is_solved):
    plan = make_plan(time_shares={"default": 1, "tree": 0.01}, evidence=False, default=[1], tree=[1])
    trees = {"tree": TreeEstimate(1, remaining_s, 0.25, 0, remaining_s)}
    assert (execute_on_clock(plan, [NEVER, 20], trees) < 60) == is_solved


def test_a_second_thread_runs_the_other_solvers_beside_the_default():
    plan = make_plan(threads=2, time_shares={"a": 1, "b": 0.1}, evidence=False, a=[1], b=[1])
    assert (replay(plan, 30, NEVER), replay(plan, NEVER, 30)) == pytest.approx((30, 30))


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_replaying_a_plan_agrees_with_executing_it(threads):
    rng = np.random.default_rng(threads)
    seconds = dict(zip("abcd", 10 ** rng.uniform(-2, 2, (4, 30)), strict=True))
    plan = make_plan(1e4, threads, {"a": 1, "b": 0.1}, **seconds)
    for row in 10 ** rng.uniform(-1, 2, (20, 4)):
        assert replay(plan, *row) == pytest.approx(execute_on_clock(plan, row))


@pytest.mark.parametrize(("default_s", "other_s", "expected_share"), [(200, 2, 1), (0.5, 0.005, 0), (3, 2, 0)])
def test_a_large_advantage_on_long_runs_earns_a_time_share(default_s, other_s, expected_share):
    scenarios = make_plan(default=[default_s], other=[other_s]).scenarios
    prior = SolverPrior(scenarios.solvers, {"default": 1})
    plan = Portfolio(scenarios.solvers, [], []).choose_plan(scenarios, scenarios.solvers, prior, Objective(50))
    assert plan.time_shares == {"default": 1, "other": expected_share}


def test_an_evicted_solver_starts_anew_after_another_fails():
    plan, state = make_plan(evidence=False, a=[1], b=[1]), SolveState([])
    for name in "ab":
        state.start_step(Step(name, 1))
    state.add_runs({"b": Run(Outcome.TIMEOUT, 1, was_evicted=True)})
    assert plan.choose_step(state.solvers) is None
    state.add_runs({"a": Run(Outcome.MEMORY_LIMIT, 1)})
    assert (plan.choose_step(state.solvers), state.solvers.used_s) == (Step("b"), {"a": 1})


def test_the_next_solver_becomes_the_default_after_a_failure():
    plan = make_plan(evidence=False, a=[1], b=[1], c=[1])
    assert plan.choose_step(SolverStates(stopped={"a"})).solver == "b"


def test_quantiles_and_probabilities_match_the_samples_up_to_the_horizon():
    reference = lognorm(1.0, scale=3)
    runtime = Distribution.from_samples(reference.ppf((np.arange(200) + 0.5) / 200)[::-1], np.full(200, 1 / 200))
    assert list(runtime.report_quantiles(100).values()) == pytest.approx(reference.ppf([0.1, 0.5, 0.9]), rel=0.01)
    assert runtime.report_quantiles(5)["p90_s"] is None
    assert runtime.report_deadline_probability(4, 5) == {"p_within_deadline": pytest.approx(reference.cdf(4), abs=0.01)}
    assert runtime.report_deadline_probability(50, 5) == {
        "p_within_deadline": None,
        "p_within_deadline_at_least": pytest.approx(reference.cdf(5), abs=0.01),
    }
    assert runtime.report_deadline_probability(None, 5) == {}
