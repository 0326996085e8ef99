"""Files that release 0.1.0 wrote keep loading, serving and training, also after feature groups change."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from features.group import FeatureGroup, Measurement
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.options import PredictOptions, SolveOptions
from predictor.pipeline import Limits, Pipeline
from predictor.telemetry.trace import Tracer
from training.data.dataset import build_dataset
from training.data.loading import load_records
from training.fitting.train import train_model

RELEASED = Path(__file__).parents[2] / "released"
EXAMPLES = {"sat": "random.cnf", "wdp": "auction.txt", "game": "penalty.nfg"}
RUN_COUNTS = {"sat": 200, "wdp": 216, "game": 212}


def load_pipeline(kind_name, models_directory=RELEASED / "models"):
    return Pipeline.load(models_directory, Limits(1 << 30, 4 << 30), {}, [kind_name])


@pytest.fixture
def copy_database(tmp_path):
    return lambda kind_name: Path(shutil.copy(RELEASED / f"{kind_name}.sqlite", tmp_path))


@pytest.fixture
def change_sat_groups(monkeypatch):
    """Imitates a later release: `counts` gives other values, `survey` is removed, and a group is added."""

    def change(value):
        groups = {group.name: group for group in KINDS["sat"].feature_groups if group.name != "survey"}
        values = [value] * len(groups["counts"].feature_names)
        groups["counts"] = replace(groups["counts"], version=1000, measure=lambda formula: Measurement(values))
        groups["added"] = FeatureGroup("added", ("added",), lambda formula: Measurement([value]))
        monkeypatch.setitem(KINDS, "sat", replace(KINDS["sat"], feature_groups=tuple(groups.values())))
        return groups

    return change


@pytest.mark.parametrize("kind_name", EXAMPLES)
def test_a_released_model_serves(kind_name, examples):
    pipeline, body = load_pipeline(kind_name), (examples / EXAMPLES[kind_name]).read_bytes()
    prediction = pipeline.predict(body, PredictOptions(explain=True), Tracer())
    assert (RELEASED / "models" / kind_name / prediction["model_version"]).exists()
    assert prediction["runtime"]["p10_s"] > 0
    if kind_name != "sat":
        assert pipeline.solve(body, SolveOptions(), np.inf, lambda interim: None, Tracer())["status"] == "solved"


@pytest.mark.parametrize("kind_name", EXAMPLES)
def test_a_released_database_and_export_train_on_every_run(kind_name, copy_database):
    export = artifact.find_artifact(kind_name, RELEASED / "models") / "runs.jsonl.gz"
    records = load_records(kind_name, [copy_database(kind_name)])
    assert records == load_records(kind_name, [export])
    data = build_dataset(KINDS[kind_name], records)
    assert (len(data), np.isfinite(data.seconds).sum()) == (24, RUN_COUNTS[kind_name])


def test_a_released_run_log_trains():
    records = load_records("wdp", [RELEASED / "run-log.jsonl"])
    assert train_model(KINDS["wdp"], records, 0, "forest").manifest.instances == 13


def test_a_changed_group_is_missing_to_a_stored_model(change_sat_groups, make_random_3sat):
    def forecast_solvers(value):
        changed = change_sat_groups(value)["counts"].feature_names
        prediction = load_pipeline("sat").predict(make_random_3sat(900), PredictOptions(explain=True), Tracer())
        assert not {reason["feature"] for reason in prediction["explanation"]} & set(changed)
        return prediction["explanation"], prediction["p_satisfiable"]

    assert forecast_solvers(0) == forecast_solvers(1e6)


def test_stored_runs_train_on_their_unchanged_groups(change_sat_groups, copy_database):
    records = load_records("sat", [copy_database("sat")])
    groups = change_sat_groups(0)
    records[0].feature_version = KINDS["sat"].feature_version.removesuffix(",added=1")
    data = build_dataset(KINDS["sat"], records)
    assert (len(data), "added" in data.groups) == (24, False)
    is_known = np.isfinite(data.features[:, data.feature_names.index(groups["counts"].feature_names[0])])
    assert is_known.tolist() == [True] + [False] * 23
