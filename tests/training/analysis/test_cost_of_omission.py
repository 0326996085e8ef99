import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from hardcast.commands import analysis
from problems.errors import InputError
from training.analysis.cost_of_omission import explain_hardness
from training.data.dataset import Dataset

ROW_COUNT = 200
A, B, C, NOISE = np.random.default_rng(0).normal(size=(4, ROW_COUNT))


def make_dataset(log_seconds, cutoff_s=np.inf, **features):
    """The solver `slow` takes ten times as long as `quick`. Each feature is a group."""
    seconds = 10 ** ((log_seconds + 0.05 * NOISE)[:, None] + [1, 0])
    return Dataset(
        feature_names=list(features),
        groups={name: [name] for name in features},
        size_feature=None,
        solvers=["slow", "quick"],
        complete_solvers=["slow", "quick"],
        uninstalled_solvers=[],
        workload_s=1,
        keys=np.arange(ROW_COUNT).astype(str),
        families=np.resize(["even", "odd"], ROW_COUNT),
        truths=np.full(ROW_COUNT, np.nan),
        features=np.column_stack(list(features.values())),
        group_seconds=np.zeros((ROW_COUNT, len(features))),
        settled_at=np.full(ROW_COUNT, len(features)),
        seconds=np.minimum(seconds, cutoff_s),
        solved=seconds < cutoff_s,
        cutoffs=np.full(seconds.shape, cutoff_s),
    )


def get_term_names(explanation):
    return [term.name for term in explanation.terms]


def test_finds_planted_terms_among_duplicate_constant_and_missing_columns():
    explanation = explain_hardness(
        make_dataset(B - 2 * A, c=C, b=B, a=A, copy=1 - 3 * A, flat=np.ones(ROW_COUNT), none=np.full(ROW_COUNT, np.nan))
    )
    assert (get_term_names(explanation), explanation.candidates) == (["a", "b"], 3)
    assert (explanation.terms[0].cost_of_omission, explanation.terms[0].same_as) == (100, ["copy"])
    assert [term.weight for term in explanation.terms] == pytest.approx([-2 * A.std(), B.std()], abs=0.02)
    assert explanation.full_rmse == pytest.approx(0.05, abs=0.01)


def test_irrelevant_features_give_no_terms():
    irrelevant = np.random.default_rng(1).normal(size=(30, ROW_COUNT))
    explanation = explain_hardness(
        make_dataset(np.zeros(ROW_COUNT), **{f"x{index}": column for index, column in enumerate(irrelevant)})
    )
    assert min(best.rmse for best in explanation.sizes) < explanation.constant_rmse
    assert explanation.terms == []


def test_a_heavy_tailed_count_enters_as_its_logarithm():
    assert get_term_names(explain_hardness(make_dataset(A, count=np.round(10 ** (A + 4)), b=B))) == ["log(count)"]


def test_missing_value_indicator_can_be_selected():
    assert get_term_names(explain_hardness(make_dataset(1.0 * (A > 0), b=np.where(A > 0, np.nan, B), c=C))) == [
        "missing(b)"
    ]


def test_a_product_needs_the_quadratic_model():
    (name,) = get_term_names(explain_hardness(make_dataset((A + 1) * (B + 1), a=A + 1, b=B + 1, c=C), quadratic=True))
    assert name in ("a * b", "b * a")


def test_censored_runs_are_imputed_above_the_cutoff():
    explanation = explain_hardness(make_dataset(A, cutoff_s=30, a=A, b=B), "slow")
    assert (get_term_names(explanation)[0], explanation.censored) == ("a", np.sum(np.log10(30) < A + 1 + 0.05 * NOISE))
    assert explanation.terms[0].weight > np.polyfit(A / A.std(), np.minimum(A + 1, np.log10(30)), 1)[0] + 0.05


def test_instances_without_a_run_of_the_solver_are_omitted():
    data = make_dataset(A, a=A)
    ran = np.column_stack([B > 0, np.ones(ROW_COUNT, bool)])
    data = replace(data, seconds=np.where(ran, data.seconds, np.nan), solved=ran)
    assert (explain_hardness(data, "slow").instances, explain_hardness(data).instances) == (np.sum(B > 0), ROW_COUNT)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "x"}, "no solver 'x'"),
        ({"families": ["x"]}, "no family 'x'"),
        ({"groups": ["x"]}, "no feature group 'x'"),
        ({"groups": ["flat"]}, "none of the features differs"),
        ({"size": 2}, "only 1 distinct"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        explain_hardness(make_dataset(A, a=A, flat=np.zeros(ROW_COUNT)), **options)


def test_command_forwards_its_options(monkeypatch):
    monkeypatch.setattr(analysis, "_load_dataset", lambda kind, runs: make_dataset(2 * A + B, a=A, b=B, c=C))
    arguments = "sat --solver slow --family odd --group b --group c --size 2"
    explanation = json.loads(CliRunner().invoke(analysis.explain, arguments + " --json").stdout)
    assert (explanation["solver"], explanation["instances"]) == ("slow", ROW_COUNT // 2)
    assert [term["name"] for term in explanation["terms"]] == ["b", "c"]
    assert "(chosen)" in CliRunner().invoke(analysis.explain, arguments).stdout


@pytest.mark.parametrize("arguments", ["", "sat --aslib .", "sat --static --group size"])
def test_incompatible_options_are_usage_errors(arguments):
    assert CliRunner().invoke(analysis.explain, arguments).exit_code == 2
