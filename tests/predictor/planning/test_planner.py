import itertools
import os
import time
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from features.group import FeatureGroup, Measurement
from predictor.forecaster import Forecaster
from predictor.kinds.registry import KINDS
from predictor.options import PredictOptions, SolveOptions
from predictor.pipeline import Limits, Pipeline
from predictor.planning.plan import Objective, Plan, Step
from predictor.planning.planner import MeasureGroup, Planner
from predictor.telemetry.trace import Tracer
from problems.sat.answer import Verdict
from solvers.runner import Outcome
from solvers.solver import Solver
from training.collection.collector import measure_features
from training.data.dataset import build_dataset
from training.data.records import InstanceRecord, RunRecord
from training.evaluation.cross_validation import simulate_recorded_solve
from training.hardening.evaluator import Evaluator

FORMULA = b"p cnf 2 2\n1 2 0\n-1 0\n"
SLOW_S = 0.2


def solve_slowly(formula, report):
    while time.process_time() < SLOW_S:
        pass
    STUB_SOLVERS["correct"](formula, report)


STUB_SOLVERS = {
    "slow": solve_slowly,
    "spinning": lambda *_: sum(itertools.count()),
    "crashing": lambda *_: os.kill(os.getpid(), 9),
    "wrong": lambda formula, report: report(Verdict(np.zeros(formula.variable_count, bool))),
    "out-of-memory": lambda *_: np.empty(1 << 45),
    "sleeping": lambda *_: time.sleep(600),
    "correct": KINDS["sat"].get_solver("minisat").solve,
}


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline.load(None, Limits(1 << 30, 4 << 30), {}, ["sat"])


@pytest.fixture
def solve_with(pipeline, monkeypatch):
    """Solves with solvers that the model has no runs of, which therefore run in their order."""

    def solve(names, timeout_s=30, measure=lambda formula: Measurement([0]), time_shares=None, threads=1):
        solvers = tuple(Solver(name, "1", STUB_SOLVERS[name]) for name in names)
        groups = (FeatureGroup("stub", ("stub",), measure),)
        kind = replace(KINDS["sat"], solvers=solvers, feature_groups=groups, time_shares=time_shares or {})
        monkeypatch.setitem(KINDS, "sat", kind)
        return pipeline.solve(
            FORMULA, SolveOptions(threads=threads), time.monotonic() + timeout_s, lambda interim: None, Tracer()
        )

    return solve


def list_outcomes(result):
    return [attempt["outcome"] for attempt in result["attempts"]]


def test_the_next_solver_runs_after_a_failure(solve_with):
    result = solve_with(["crashing", "wrong", "out-of-memory", "correct", "sleeping"])
    assert list_outcomes(result) == ["crashed", "wrong_answer", "memory_limit", "solved"]
    assert (result["status"], result["solver"]) == ("solved", "correct")
    assert msgspec.json.decode(result["solution"]) == {"satisfiable": True, "assignment": [-1, 2]}


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["crashing", "wrong"], "failed"),
        (["out-of-memory", "crashing"], "memory_limit"),
        (["crashing", "sleeping"], "timeout"),
    ],
)
def test_the_status_reports_why_there_is_no_answer(solve_with, names, status):
    result = solve_with(names, 0.5 if status == "timeout" else 30)
    assert (result["status"], result["solution"]) == (status, None)


def test_a_failing_probe_does_not_end_the_solve(solve_with):
    assert list_outcomes(solve_with(["correct"], measure=lambda formula: 1 / 0)) == ["crashed", "solved"]


def test_a_solver_resumes_after_the_slices_of_another(solve_with):
    result = solve_with(["spinning", "slow"], time_shares={"spinning": 1, "slow": 1})
    (spinning, slow) = result["attempts"]
    assert (spinning["outcome"], slow["outcome"], result["solver"]) == ("timeout", "solved", "slow")
    assert min(spinning["cpu_s"], slow["cpu_s"]) >= SLOW_S / 2


def test_a_forecast_is_explained_if_the_default_solver_has_no_runs(pipeline, make_random_3sat, monkeypatch):
    kind = KINDS["sat"]
    solvers = (*kind.solvers, Solver("correct", "1", STUB_SOLVERS["correct"]))
    monkeypatch.setitem(KINDS, "sat", replace(kind, solvers=solvers, time_shares={"correct": 1}))
    prediction = pipeline.predict(make_random_3sat(900), PredictOptions(explain=True, timeout_s=1e-3), Tracer())
    assert (prediction["chosen_solver"], bool(prediction["explanation"])) == ("correct", True)


def test_a_second_thread_runs_another_solver_while_the_default_waits(solve_with):
    result = solve_with(["sleeping", "correct"], time_shares={"sleeping": 1, "correct": 0.01}, threads=2)
    assert list_outcomes(result) == ["timeout", "solved"]


@pytest.mark.parametrize("stop_ratio", [0, np.inf], ids=["all features", "shortcut"])
@pytest.mark.parametrize("presolvers", [[], [Step("minisat", 0.02)]], ids=["no presolver", "presolver"])
def test_solve_predict_harden_and_cross_validation_take_the_same_actions(
    pipeline, make_random_3sat, monkeypatch, stop_ratio, presolvers
):
    body, options = make_random_3sat(900), SolveOptions(kind="sat", timeout_s=1e5)
    loaded = pipeline.forecasters["sat"].artifact
    ones = np.ones_like(loaded.strategy.cutoff_model.continuation_s)
    strategy = replace(
        loaded.strategy,
        portfolio=replace(loaded.strategy.portfolio, stop_ratio=stop_ratio, presolvers=presolvers),
        cutoff_model=loaded.strategy.cutoff_model._replace(continuation_s=ones, features_s=ones),
    )
    forecaster = Forecaster(replace(loaded, strategy=strategy), 1, pipeline.forecasters["sat"].unused_groups)
    pipeline = replace(pipeline, forecasters={"sat": forecaster})
    # Measured times differ between runs.
    monkeypatch.setattr(Objective, "subtract_elapsed", lambda objective, elapsed_s: objective)
    choose_next_action = Planner.choose_next_action

    def record_actions(run):
        """Up to the plan, and then its slices."""
        actions = []

        def choose_and_record(planner, state):
            action = None if state.plan else choose_next_action(planner, state)
            if isinstance(action, MeasureGroup | Step | Plan):
                actions.append((action.solvers, action.slices.tolist()) if isinstance(action, Plan) else action)
            return action

        monkeypatch.setattr(Planner, "choose_next_action", choose_and_record)
        run()
        return actions

    job = pipeline._read_job(body, options, Tracer())
    runs = [
        RunRecord(solver.name, solver.version, Outcome.TIMEOUT, 1, 1, 1)
        for solver in job.get_applicable_solvers().values()
    ]
    record = InstanceRecord("key", "sat", "name", "family", runs=runs)
    measure_features(job, record, 1)
    data = build_dataset(job.kind, [record] * 10).drop_group("compression")
    monkeypatch.setattr(Evaluator, "generate_body", lambda evaluator, recipe: body)

    executed = record_actions(lambda: pipeline.solve(body, options, np.inf, lambda interim: None, Tracer()))
    assert executed[1 : 1 + len(presolvers)] == presolvers
    assert (("lp",) in executed) == (stop_ratio == 0)
    assert executed == record_actions(lambda: pipeline.predict(body, PredictOptions(timeout_s=1e5), Tracer()))
    assert executed == record_actions(lambda: Evaluator(pipeline, options, 1).evaluate_recipe(None))
    assert executed == record_actions(lambda: simulate_recorded_solve(strategy, data, 0, Objective(1e5)))
