import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from predictor.kinds.registry import KINDS
from training.data.store import read_records
from training.generators.registry import GENERATORS


def test_help_loads_no_heavy_library():
    libraries = {"numpy", "numba", "fastapi", "pydantic", "rich", "httpx"}
    script = f"import sys, hardcast.main; print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_predict_continues_after_an_invalid_file(run_hardcast, examples, tmp_path):
    (tmp_path / "bad.cnf").write_text("p cnf 1 1\nx\n")
    result = run_hardcast("predict", tmp_path / "bad.cnf", examples / "random.cnf", "--json", "--deadline", 1)
    assert result.returncode == 1
    error = json.loads(result.stderr.splitlines()[-1])
    assert (error["file"], error["line"]) == (str(tmp_path / "bad.cnf"), 2)
    assert "p_within_deadline" in json.loads(result.stdout)


def test_predict_prints_a_table(run_hardcast, examples):
    lines = run_hardcast("predict", examples / "random.cnf", "--deadline", 1e6).stdout.splitlines()
    assert lines[1].split() == ["p10", "p50", "p90", "in", "time"]
    assert {"solve", "kissat"} <= {line.split()[0] for line in lines[2:]}


def test_solve_reads_standard_input_beside_modules_of_the_same_names(run_hardcast, tmp_path):
    for name in ("api.py", "models.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    result = run_hardcast("solve", "-", stdin="p cnf 2 2\n1 2 0\n-1 0\n", cwd=tmp_path)
    assert (result.returncode, result.stdout.splitlines()[1:]) == (0, ["Satisfiable.", "Assignment: -1 2"])


def test_solve_reports_a_timeout_in_its_exit_code(run_hardcast, make_random_3sat):
    result = run_hardcast("solve", "-", "--timeout", 0.2, "--json", stdin=make_random_3sat(900).decode())
    assert (result.returncode, json.loads(result.stdout)["status"]) == (3, "timeout")


def test_features_are_those_of_the_service(run_hardcast, examples, client):
    served = client.post("/predict?features=true", content=(examples / "random.cnf").read_bytes()).json()
    assert (
        json.loads(run_hardcast("features", examples / "random.cnf", "--json").stdout)["features"] == served["features"]
    )


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["generate", "sat", "nothing"], {}, "no generator 'nothing'"),
        (["serve"], {"HARDCAST_WORKERS": "none"}, "HARDCAST_WORKERS"),
    ],
)
def test_invalid_arguments_get_an_error_message(run_hardcast, arguments, environment, message):
    result = run_hardcast(*arguments, **environment)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_generators_are_listed_by_kind(run_hardcast):
    listed = json.loads(run_hardcast("generate", "--list", "--json").stdout)
    assert listed == {kind: list(generators) for kind, generators in GENERATORS.items()}


def test_from_a_directory_to_a_served_model(run_hardcast, make_pigeonhole_formula, make_random_3sat, tmp_path):
    directory, database = tmp_path / "mine", tmp_path / "runs.sqlite"
    directory.mkdir()
    for holes in range(1, 7):
        (directory / f"{holes}.cnf.gz").write_bytes(gzip.compress(make_pigeonhole_formula(holes)))
    (directory / "hard.cnf").write_bytes(make_random_3sat(900))
    (directory / "1.cnf.gz").rename(directory / os.fsdecode(b"caf\xe9.cnf.gz"))
    (directory / "notes.txt").write_text("not a formula")
    collect = ["collect", "sat", directory, "--db", database, "--cap", 0.05]
    assert "Skipped 'notes.txt'" in run_hardcast(*collect).stderr
    first = read_records(database, "sat")
    general_solvers = {solver.name for solver in KINDS["sat"].solvers} - {"symmetry", "cardinality", "simulation"}
    assert [{run.solver for run in record.runs} >= general_solvers for record in first] == [True] * 7

    run_hardcast(*collect, "--generate", 4, "--family", "pigeonhole", "--jobs", 2)
    resumed = read_records(database, "sat")
    assert len(resumed) == 11
    assert all(record in resumed for record in first)

    run_hardcast(*collect[:-1], 0.2, "--long", 1)
    assert sum(run.cutoff_s == 0.2 for record in read_records(database, "sat") for run in record.runs) == 1

    manifest = json.loads(run_hardcast("train", "sat", "--runs", database, "--out", tmp_path, "--json").stdout)
    export = tmp_path / "sat" / manifest["model_version"] / "runs.jsonl.gz"
    assert read_records(export, "sat") == read_records(database, "sat")
    assert str(tmp_path).encode() not in gzip.decompress(export.read_bytes())
    result = run_hardcast("predict", directory / "hard.cnf", "--json", HARDCAST_MODELS_DIR=str(tmp_path))
    prediction = json.loads(result.stdout)
    assert (prediction["model_version"], prediction["runtime"]["p90_s"]) == (manifest["model_version"], None)


@pytest.mark.parametrize("cap", ["nan", "inf"])
def test_a_collection_needs_a_finite_cap(run_hardcast, tmp_path, cap):
    result = run_hardcast("collect", "sat", "--generate", 1, "--db", tmp_path / "runs.sqlite", "--cap", cap)
    assert (result.returncode, "--cap" in result.stderr) == (2, True)


def test_ctrl_c_stops_a_collection_in_mid_run(make_random_3sat, tmp_path, wait_until):
    (tmp_path / "hard.cnf").write_bytes(make_random_3sat(900))
    command = [Path(sys.executable).with_name("hardcast"), "collect", "sat", tmp_path, "--cap", "3000"]
    with psutil.Popen([*command, "--db", tmp_path / ".runs"]) as process:
        try:
            wait_until(lambda: len(process.children(recursive=True)) == 2, 120)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 1
        finally:
            if process.is_running():
                process.kill()
