import gzip
import json
import random
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from predictor.executor import Executor
from predictor.job import read_job
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.options import SolveOptions
from predictor.planning.plan import Step
from predictor.telemetry.run_log import LoggedSolve, RunLog
from predictor.telemetry.trace import TracedRun, Tracer
from solvers.runner import Outcome
from training.data.dataset import build_dataset
from training.data.loading import load_records
from training.data.store import write_export
from training.evaluation.comparison import compare_models


def make_solve(index, *runs, **changes):
    features = dict.fromkeys(KINDS["sat"].feature_names, 1.0) | {"clauses": 100.0 + index}
    version, now = KINDS["sat"].feature_version, datetime.now(UTC)
    solve = LoggedSolve(1, now, "id", "sat", "solved", "1", 0.01, list(runs), None, None, version, True, features, {})
    return replace(solve, **changes)


def make_run(outcome, cpu_s, cutoff_s=3600, head_start_s=0, solver="kissat"):
    return TracedRun(solver, KINDS["sat"].get_solver(solver).version, cutoff_s, head_start_s, outcome, cpu_s)


@pytest.fixture
def write_log(tmp_path):
    def write_log(solves, max_bytes=1 << 30):
        for solve in solves:
            RunLog(tmp_path / "log", max_bytes).append(solve)
        return tmp_path / "log"

    return write_log


@pytest.fixture
def slow_run_log(write_log):
    """Far slower than any training run of the shipped model."""
    rng = random.Random(0)
    return write_log(make_solve(index, make_run(Outcome.SOLVED, rng.uniform(2000, 3000))) for index in range(15))


@pytest.mark.parametrize("is_compressed", [False, True])
def test_imported_cutoffs_are_limited_to_observed_time(write_log, is_compressed):
    path = write_log(
        [
            make_solve(0, make_run(Outcome.SOLVED, 7, head_start_s=1, solver="cadical")),
            make_solve(1, make_run(Outcome.TIMEOUT, 1)),
            make_solve(1, make_run(Outcome.TIMEOUT, 2)),
            make_solve(2, make_run(Outcome.CRASHED, 1)),
            make_solve(3, make_run(Outcome.SOLVED, 1), features_complete=False),
            make_solve(6, make_run(Outcome.SOLVED, 1), variant=True),
            make_solve(4, make_run(Outcome.SOLVED, 1), kind="wdp"),
            make_solve(5, make_run(Outcome.TIMEOUT, 0)),
        ]
    )
    content = path.read_bytes() + b'{"run_log_format":1,"ti'
    path = path.with_suffix(".gz" * is_compressed)
    path.write_bytes(gzip.compress(content) if is_compressed else content)
    times = [(run.cpu_s, run.cutoff_s) for record in load_records("sat", [path]) for run in record.runs]
    assert times == [(8, 8), (2, 2), (1, 8)]


def test_full_log_is_rotated(write_log):
    path = write_log([make_solve(0), make_solve(1), make_solve(2)], max_bytes=1)
    clauses = [json.loads(file.read_text())["features"]["clauses"] for file in sorted(path.parent.iterdir())]
    assert clauses == [102, 101]


def test_a_resumed_run_is_charged_for_its_probes(make_random_3sat):
    tracer = Tracer()
    job = read_job(make_random_3sat(900), SolveOptions(), 1 << 20)
    executor = Executor(job, time.monotonic() + 60, 4 << 30, lambda result: None, tracer)
    for name in job.pending_groups:
        executor.measure_group(name)
    for solver in ("cadical", "kissat"):
        executor.start_step(Step(solver, 0.01))
    executor.close()
    seconds = tracer.trace.measurements.group_seconds
    assert [run.head_start_s for run in tracer.trace.runs] == [seconds["cdcl"] + seconds["cdcl_later"], 0]


def test_train_if_better_accepts_a_log_only_once(run_hardcast, slow_run_log, tmp_path):
    command = ["train", "sat", "--runs", slow_run_log, "--out", tmp_path / "models", "--if-better", "--json"]
    trained = run_hardcast(*command, "--log-only")
    assert trained.returncode == 0, trained.stderr
    manifest = json.loads(trained.stdout)
    comparison = manifest["comparison"]
    assert (comparison["serving_version"], comparison["runs"]) == (artifact.find_artifact("sat", None).name, 15)
    assert (comparison["verdict"], comparison["new_rmse"] < 0.2) == ("better", True)
    assert run_hardcast(*command).returncode == 3
    assert artifact.find_artifact("sat", tmp_path / "models").name == manifest["model_version"]

    # A model trained on misleading new runs is worse than this one on the held-out instances.
    records = load_records("sat", [slow_run_log])
    fast = [replace(r, key=f"{r.key}+{copy}", runs=[replace(r.runs[0], cpu_s=1)]) for r in records for copy in "abc"]
    serving = artifact.load_artifact(artifact.find_artifact("sat", tmp_path / "models"))
    data = build_dataset(KINDS["sat"], records + fast)
    assert compare_models(data, serving, {record.key for record in fast}, 0, None).verdict == "worse"


def test_an_instance_has_one_key_with_and_without_its_optional_features(write_log, tmp_path):
    optional = {name for group in KINDS["sat"].feature_groups if group.is_optional for name in group.feature_names}
    by_name = make_solve(0, make_run(Outcome.SOLVED, 1, solver="minisat"))
    features = {name: value for name, value in by_name.features.items() if name not in optional}
    path = write_log([by_name, make_solve(0, make_run(Outcome.SOLVED, 2), features=features)])
    (record,) = load_records("sat", [path])
    assert [run.solver for run in record.runs] == ["minisat", "kissat"]
    write_export([replace(record, key="stored", name="stored")], tmp_path / "runs.jsonl.gz")
    assert len(load_records("sat", [tmp_path / "runs.jsonl.gz", path])) == 1
