"""Every kind's solvers and feature groups are covered by being listed."""

from functools import cache

import msgspec
import numpy as np
import pytest
from pydantic import TypeAdapter

from predictor.forecaster import load_forecaster
from predictor.job import read_job
from predictor.kinds.declarations import DECLARATIONS
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.options import PredictOptions, SolveOptions
from predictor.prediction import predict_solve
from problems.errors import InputError
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver
from training.generators.request import Request

# Generators and parameters of instances past the tiny probe. Each feature must be defined on one of its kind's.
SAMPLES = {
    "sat": [
        ("threshold_ksat", "width=3 variables=220 ratio=4.5"),
        ("pigeonhole", "pigeons=10 holes=9 choices=9"),
        ("tseitin", "vertices=60 degree=4"),
    ],
    "count": [("hashed", "variables=70 ratio=2 equations=8 length=4")],
    "wdp": [("arbitrary", "goods=60 bids=300")],
    "game": [
        ("CovariantGame", "players=2 actions=60 correlation=-0.9"),
        ("CovariantGame", "players=4 actions=7 correlation=-0.3"),
        ("RandomZeroSum", "actions=60"),
        ("SymmetricContest", "actions=60"),
    ],
    "coloring": [("uniform", "vertices=90 density=0.5"), ("uniform", "vertices=120 density=0.15")],
}


@cache
def serialize_samples(kind_name):
    requests = [Request(kind_name, name, (), text.split(), defaults=True) for name, text in SAMPLES[kind_name]]
    return [KINDS[kind_name].write(request.build_instance(0)[1]) for request in requests]


def read_samples(kind):
    """New instances on each call, since probes cache their state by instance."""
    return [read_job(body, SolveOptions(kind=kind.name), 1 << 24) for body in serialize_samples(kind.name)]


def read_example(kind):
    return read_job(kind.examples["text/plain"].encode(), SolveOptions(), 1 << 20)


def list_parameters(table):
    pairs = [(kind, entry) for kind in KINDS.values() for entry in getattr(kind, table)]
    return [pytest.param(kind, entry, id=f"{kind.name}-{entry.name}") for kind, entry in pairs]


@pytest.mark.parametrize(("kind", "solver"), list_parameters("solvers"))
def test_a_solver_answers_the_example_under_the_runner_or_declines_it(kind, solver):
    job = read_example(kind)
    if solver.name not in job.get_applicable_solvers():
        with pytest.raises(InputError, match="cannot take this instance"):
            read_job(kind.examples["text/plain"].encode(), SolveOptions(solver=solver.name), 1 << 20)
        return
    run = run_solver(
        solver, job.instance, RunLimits(4 << 30, cpu_s=20 if solver.is_complete else 0.3), job.accept_answer
    )
    assert run.outcome in (
        {Outcome.SOLVED} if solver.is_complete else {Outcome.SOLVED, Outcome.TIMEOUT, Outcome.GAVE_UP}
    )
    assert kind.describe(job.instance, job.best)


@pytest.mark.parametrize(("kind", "solver"), list_parameters("solvers"))
def test_a_solver_neither_crashes_nor_answers_wrongly_on_a_larger_instance(kind, solver):
    job = next((job for job in read_samples(kind) if solver.name in job.get_applicable_solvers()), None)
    if job is None:
        pytest.skip(f"{solver.name} supports no sample")
    run = run_solver(solver, job.instance, RunLimits(4 << 30, cpu_s=0.05), job.accept_answer)
    assert run.outcome in {Outcome.SOLVED, Outcome.TIMEOUT} or (
        run.outcome is Outcome.GAVE_UP and not solver.is_complete
    )


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *((kind.name, text) for kind in KINDS.values() for text in kind.examples.values()),
        ("sat", "p cnf 1 2\n1 0\n-1 0\n"),
        ("wdp", "bidder,price,goods\nAcme,5,x\n"),
        ("coloring", "0 1\n1 2\n"),
    ],
    ids=lambda value: value[:12],
)
def test_a_solution_matches_its_declaration(kind, text):
    job, declaration = read_job(text.encode(), SolveOptions(kind=kind), 1 << 20), DECLARATIONS[kind]
    job.measure_group(job.kind.feature_groups[0].name)
    encoded = msgspec.json.encode(job.kind.describe(job.instance, job.best))
    solution = TypeAdapter(declaration.solution_schema).validate_json(encoded, strict=True)
    assert solution == msgspec.json.decode(encoded)  # validation drops undeclared fields
    assert {*declaration.solve_columns, *job.kind.summary_keys} <= declaration.solution_schema.__annotations__.keys()
    assert list(declaration.format_solution(solution))
    assert declaration.question_name == (job.kind.question and job.kind.question.name)


def measure_samples(kind, group):
    """A row of values for the example and for each sample that the group can afford."""
    rows = []
    for job in [read_example(kind), *read_samples(kind)]:
        if group.is_affordable(job.instance):
            measurement = group.measure(job.instance)
            if measurement.answer is not None:
                job.accept_answer(measurement.answer)  # raises WrongAnswerError
            rows.append(measurement.values)
    return np.array(rows, float)


@pytest.mark.parametrize(("kind", "group"), list_parameters("feature_groups"))
def test_a_group_defines_each_feature_and_is_deterministic(kind, group):
    first, second = measure_samples(kind, group), measure_samples(kind, group)
    undefined = [name for name, column in zip(group.feature_names, first.T, strict=True) if np.isnan(column).all()]
    assert undefined == []
    assert not np.isinf(first).any()
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_no_sample_is_tiny(kind):
    assert not any(kind.feature_groups[0].measure(job.instance).values[0] for job in read_samples(kind))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_examples_are_detected_and_round_trip(kind):
    for text in kind.examples.values():
        job = read_job(text.encode(), SolveOptions(), 1 << 20)
        written = kind.write(job.instance)
        assert job.kind is kind
        assert kind.write(read_job(written, SolveOptions(), 1 << 20).instance) == written


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_tiny_instance_has_the_same_forecast_with_and_without_features(kind):
    forecaster, jobs = load_forecaster(kind, None, 0.005, None), (read_example(kind), read_example(kind))
    plain, full = (predict_solve(job, forecaster, PredictOptions(features=job is jobs[1]), 0) for job in jobs)
    assert jobs[0].features == {"tiny": 1}
    assert full["features"][kind.size_feature] > 0
    assert (plain["settled_by"], plain["unfamiliar"]) == ("probe:tiny", False)
    assert plain["solvers"] == full["solvers"]
    assert plain["solvers"][0]["p90_s"] < 0.1


def test_local_search_has_a_low_probability_on_a_tiny_unsatisfiable_formula():
    job = read_job(b"p cnf 2 4\n1 2 0\n1 -2 0\n-1 2 0\n-1 -2 0\n", SolveOptions(), 1 << 20)
    options = PredictOptions(solver="local-search", deadline_s=10)
    prediction = predict_solve(job, load_forecaster(job.kind, None, 0.005, None), options, 0)
    assert (prediction["runtime"]["p50_s"], prediction["p_within_deadline"] < 0.05) == (None, True)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_the_shipped_model_matches_the_features_and_solvers(kind):
    """A new feature group needs no training, and neither does a new solver with a time share. A changed one does."""
    loaded = artifact.load_compatible_artifact(kind, artifact.find_artifact(kind.name, None))
    assert len(set(kind.feature_names)) == len(kind.feature_names)
    assert not loaded.strategy.model.stale_features
    versions = {name: metadata.version for name, metadata in loaded.manifest.solvers.items()}
    for solver in kind.solvers:
        assert versions[solver.name] == solver.version if solver.name in versions else solver.name in kind.time_shares
