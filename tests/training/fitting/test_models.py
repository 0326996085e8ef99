import json
from dataclasses import replace

import numpy as np
import pytest

from predictor.forecaster import Forecaster
from predictor.job import read_job
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.model.distribution import Distribution
from predictor.model.forest import compute_neighbor_weights
from predictor.model.scaling import fit_scaling
from predictor.options import SolveOptions
from predictor.planning.plan import Objective, SolverPrior
from predictor.planning.planner import SolveState
from problems.errors import InputError, ModelError
from solvers.runner import Outcome
from training.data.dataset import build_dataset
from training.data.loading import load_records
from training.data.records import InstanceRecord, RunRecord
from training.evaluation.evaluate import evaluate_dataset
from training.fitting.calibration import HeldOutForecasts, fit_interval_scale
from training.fitting.fit import fit_model
from training.fitting.learners import LEARNERS
from training.fitting.learners.trees import convert_to_forest, fit_trees
from training.fitting.optional_groups import select_feature_groups
from training.fitting.portfolio import build_strategy
from training.fitting.train import train_model

SAT = KINDS["sat"]


def make_record(index, features, seconds, cap_s=1e6, workload_s=1.0, **fields):
    features = {"clauses": 1, "variables": 1, "clauses_per_variable": 1, **features}  # with fewer, they count as failed
    fields = {"family": f"family {index % 3}", "feature_version": SAT.feature_version, **fields}
    record = InstanceRecord(f"{index:04}", "sat", "", features=features, workload_s=workload_s, **fields)
    for name, time_s in seconds.items():
        outcome = Outcome.SOLVED if time_s < cap_s else Outcome.TIMEOUT
        record.add_run(RunRecord(name, SAT.get_solver(name).version, outcome, min(time_s, cap_s), cap_s, workload_s))
    return record


def sample_log_seconds(size, rng):
    return size - 2 + rng.normal(0, 0.2)


def make_records(count, cap_s=1e6, workloads=(1.0,)):
    """Synthetic records, in which the log of the clause count determines two solvers' runtimes and the answer."""
    rng = np.random.default_rng(0)
    records = []
    for index in range(count):
        size, workload_s = rng.uniform(0, 4), workloads[index % len(workloads)]
        features = {"clauses": 10**size, "variables": rng.uniform()}
        slowdowns = {"kissat": 1, "minisat": 3}
        seconds = {
            name: slowdown * workload_s * 10 ** sample_log_seconds(size, rng) for name, slowdown in slowdowns.items()
        }
        records.append(make_record(index, features, seconds, cap_s, workload_s, truth=bool(size < 2)))
    return records


def forecast_size(model, size):
    return model.forecast({"clauses": 10**size, "variables": 0.5}, ["kissat"])


def forecast_quantiles(model, size):
    scenarios = forecast_size(model, size)
    return np.log10(Distribution.from_samples(scenarios.get_runtimes("kissat"), scenarios.weights).compute_quantiles())


def fit_strategy(records, timeout_s):
    data = build_dataset(SAT, records)
    return build_strategy(data, fit_model(data, 0), Objective(timeout_s), 0)


@pytest.fixture(scope="module")
def trained():
    return train_model(SAT, make_records(40), seed=0)


@pytest.fixture(scope="module")
def forecaster():
    return Forecaster(train_model(SAT, make_records(600, workloads=(0.25, 1.0, 4.0)), seed=0), slowdown=1)


@pytest.fixture(scope="module")
def model(forecaster):
    return forecaster.artifact.strategy.model


def test_forest_kernel_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, log_seconds = rng.random((80, 5)), rng.normal(size=(60, 2))
    scores, test_scores = np.split(fit_scaling(features).transform(features), [60])
    trees = fit_trees(scores, log_seconds, 40, 2, seed=0)
    forest, _ = convert_to_forest(trees, scores)
    predictions = [compute_neighbor_weights(forest, row, 60) @ log_seconds for row in test_scores]
    np.testing.assert_allclose(predictions, trees.predict(test_scores), atol=1e-6)


def test_interval_coverage_is_80_percent_with_mixed_machine_speeds(forecaster, model):
    rng = np.random.default_rng(1)
    sizes = rng.uniform(0, 4, 400)
    forecasts = [forecast_size(model, size) for size in sizes]
    calibrated = [
        Distribution.from_samples(forecaster.calibrate_runtimes(f, f.get_runtimes("kissat"), "kissat"), f.weights)
        for f in forecasts
    ]
    low, median, high = np.log10([runtime.compute_quantiles() for runtime in calibrated]).T
    actual = np.array([sample_log_seconds(size, rng) for size in sizes])
    assert 0.72 < np.mean((low <= actual) & (actual <= high)) < 0.88
    assert np.sqrt(np.mean((median - actual) ** 2)) < 0.26


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_finds_the_trend(learner):
    model = fit_model(build_dataset(SAT, make_records(150)), 0, learner).model
    assert list(model.learner_weights) == [learner]
    errors = [forecast_quantiles(model, size)[1] - (size - 2) for size in np.linspace(0.5, 3.5, 20)]
    assert np.sqrt(np.mean(np.square(errors))) < 0.2  # the noise of a single run


def test_forecasts_extrapolate_beyond_training_sizes(model):
    assert [forecast_quantiles(model, size)[1] for size in (5, 6, 7)] == pytest.approx([3, 4, 5], abs=0.7)
    assert [forecast_size(model, size).is_unfamiliar for size in (2, 6)] == [False, True]


def test_yes_probability_follows_the_training_labels(model):
    assert forecast_size(model, 1).yes_probability > 0.9
    assert forecast_size(model, 3).yes_probability < 0.1


def test_explanation_identifies_the_predictive_feature(model):
    factors = model.compute_hardness_factors({"clauses": 5000, "variables": 0.5}, "kissat")
    assert factors.pop("clauses") > 20
    assert max(factors.values()) < 1.5


def test_censored_runs_are_treated_as_lower_bounds():
    model = fit_model(build_dataset(SAT, make_records(200, cap_s=1.0)), 0).model
    low, median, _ = forecast_quantiles(model, 3.5)  # the cap is at 0
    assert low > 0
    assert median > 0.5
    assert forecast_quantiles(model, 1)[1] == pytest.approx(-1, abs=0.2)


def test_calibration_scales_each_tail_separately():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=4000)
    predicted = np.tile([2 - 1.28 * 0.1, 2, 2 + 1.28 * 0.1], (errors.size, 1))
    outcomes = HeldOutForecasts(predicted, 2 + errors * np.where(errors > 0, 0.3, 0.1), np.full(errors.size, np.inf))
    assert fit_interval_scale(outcomes) == pytest.approx((1, 3), rel=0.12)


def test_gap_is_closed_when_features_determine_the_best_solver():
    rng = np.random.default_rng(0)
    records = [
        make_record(index, {"variables": side}, {"kissat": 1 + 99 * (side > 0), "minisat": 1 + 99 * (side < 0)}, 50)
        for index, side in enumerate(rng.choice([-1, 1], 60) * rng.uniform(1, 2, 60))
    ]
    accuracy = evaluate_dataset(build_dataset(SAT, records), 0, "forest", None).accuracy
    assert [score.gap_closed for score in accuracy.values()] == pytest.approx([1, 1], abs=0.02)
    assert accuracy["instances"].percent_optimal == 100
    assert accuracy["instances"].par10_of_virtual_best == 1


@pytest.mark.parametrize(
    ("is_informative", "cost_s", "is_used"), [(True, 0.001, True), (False, 0.001, False), (True, 1e4, False)]
)
def test_optional_group_is_used_only_if_gain_exceeds_cost(is_informative, cost_s, is_used):
    rng, records = np.random.default_rng(0), []
    for index, (size, noise) in enumerate(rng.uniform(0, 2, (60, 2))):
        features = {"lp_slack_mean": size if is_informative else noise, "variables": 1 if is_informative else size}
        records.append(make_record(index, features, {"kissat": 10**size}, group_seconds={"lp": cost_s}))
    data = select_feature_groups(replace(build_dataset(SAT, records), optional_groups=["lp"]), 0)
    assert ("lp_slack_mean" in data.feature_names, "lp" in data.groups) == (is_used, is_used)
    assert data.features.shape[1] == len(data.feature_names)
    assert not data.settled.any()


def test_presolver_is_selected_when_solving_is_cheaper_than_features():
    records = [
        make_record(index, {"variables": index}, {"kissat": 0.05 if index % 2 else 20}, group_seconds={"size": 10})
        for index in range(60)
    ]
    (presolver,) = fit_strategy(records, 100).portfolio.presolvers
    assert presolver.solver == "kissat"
    assert 0.05 < presolver.limit_s < 0.2


def test_costly_features_are_skipped_only_on_easy_instances():
    rng, costs, records = np.random.default_rng(0), {"size": 0.01, "lp": 5}, []
    for index in range(120):
        hard, side = index % 2, rng.choice([-1, 1])
        seconds = {"kissat": 6 + 300 * hard * (side > 0), "minisat": 6 + 300 * hard * (side < 0)}
        records.append(make_record(index, {"variables": hard, "lp_slack_mean": side}, seconds, group_seconds=costs))
    strategy, solvers = fit_strategy(records, 100), ["kissat", "minisat"]
    early = [
        strategy.choose_early_plan({"variables": hard}, solvers, SolverPrior(solvers, {}), Objective(100))
        for hard in (0, 1)
    ]
    assert [plan is not None for plan in early] == [True, False]


def test_dominated_solver_is_only_a_backup():
    portfolio = fit_strategy(make_records(60), 1000).portfolio
    assert (portfolio.solvers, portfolio.backups) == (["kissat"], ["kissat", "minisat"])


def test_outlier_is_unfamiliar(model):
    assert model.forecast({"clauses": 100, "variables": 1e6}, ["kissat"]).is_unfamiliar


def test_a_saved_model_forecasts_the_same_and_is_never_overwritten(trained, tmp_path):
    first = artifact.save_artifact(trained, tmp_path)
    assert (
        forecast_quantiles(artifact.load_artifact(first).strategy.model, 2).tolist()
        == forecast_quantiles(trained.strategy.model, 2).tolist()
    )
    assert artifact.save_artifact(train_model(SAT, make_records(40), seed=0), tmp_path) == first
    other = artifact.Artifact(trained.manifest.model_copy(update={"seed": 1}), trained.strategy)
    second = artifact.save_artifact(other, tmp_path)
    assert (first.name[:2], second.name[:2], artifact.find_artifact("sat", tmp_path)) == ("1-", "2-", second)
    assert artifact.load_artifact(first).manifest.seed == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("arrays.npz", "cut", "damaged"),
        ("manifest.json", "{", "cannot be read"),
        ("manifest.json", json.dumps({"format_version": 99}), "has format 99"),
    ],
)
def test_a_bad_model_is_refused(trained, tmp_path, name, content, message):
    directory = artifact.save_artifact(trained, tmp_path)
    (directory / name).write_text(content)
    with pytest.raises(ModelError, match=message):
        artifact.load_artifact(directory)


def test_too_few_runs_are_refused():
    with pytest.raises(InputError, match="there are 3"):
        train_model(SAT, make_records(3), seed=0)


def test_horizon_uses_cpu_time_rather_than_cutoffs():
    records = make_records(20, cap_s=1.0)
    for record in records:
        record.add_run(RunRecord("glucose", SAT.get_solver("glucose").version, Outcome.CRASHED, 0.01, 600, 1.0))
    assert train_model(SAT, records, seed=0).manifest.horizon_s == 1


def test_a_model_of_a_local_search_alone_still_plans_a_complete_solver():
    records = [make_record(index, {"variables": index}, {"local-search": 0.1 + index}) for index in range(12)]
    forecaster = Forecaster(train_model(SAT, records, seed=0), slowdown=1)
    job = read_job(b"p cnf 1 1\n1 0\n", SolveOptions(), 1000)
    planner = forecaster.create_planner(job, SolveOptions(timeout_s=50))
    plan = planner.choose_next_action(SolveState(pending_groups=[]))
    assert (plan.solvers[0], plan.chosen_solver) == ("kissat", "local-search")


def test_a_plan_from_the_cheap_features_flags_an_unfamiliar_instance():
    strategy = artifact.load_compatible_artifact(SAT, artifact.find_artifact("sat", None)).strategy
    model, solvers = strategy.model, strategy.portfolio.solvers
    ones = np.ones_like(strategy.cutoff_model.continuation_s)
    always_stop = replace(strategy.portfolio, stop_ratio=np.inf)
    strategy = replace(
        strategy,
        portfolio=always_stop,
        cutoff_model=strategy.cutoff_model._replace(continuation_s=ones, features_s=ones),
    )
    flags = {1: [], 1e-2: []}
    for record in [record for record in load_records("sat", []) if not record.settled_by][::10]:
        for factor, unfamiliar in flags.items():
            features = {name: factor * value for name, value in record.features.items() if value is not None}
            if early := strategy.choose_early_plan(features, solvers, SolverPrior(model.solvers, {}), Objective(1)):
                unfamiliar.append(early.scenarios.is_unfamiliar)
    assert np.mean(flags[1]) < 0.1 < 0.9 < np.mean(flags[1e-2])
