import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from training.data.store import read_records

GUIDE = Path(__file__).parents[3] / "docs" / "own-data.md"
UNTIL_READY = 'until curl --silent --fail --output /dev/null "127.0.0.1:$PORT/readyz"; do kill -0 $!; sleep 0.1; done\n'


def test_the_commands_in_the_guide_train_and_serve_a_model(tmp_path):
    *steps, request = re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        ["bash", "-ec", "".join([*steps, UNTIL_READY, request])],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PORT": str(port), "no_proxy": "127.0.0.1"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            output, _ = shell.communicate(timeout=300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0
    runs = [record.get_run("my-solver", "1") for record in read_records(tmp_path / "runs.sqlite", "sat")]
    assert {run.outcome for run in runs} <= {"solved", "timeout"}
    prediction = json.loads(output.splitlines()[-1])
    assert (tmp_path / "my-models" / "sat" / prediction["model_version"]).is_dir()
    assert "my-solver" in [solver["name"] for solver in prediction["solvers"]]


def test_a_solver_known_only_from_a_table_is_forecast_but_not_chosen(run_hardcast, make_pigeonhole_formula, tmp_path):
    rows = ["instance,solver,seconds,status,cutoff"]
    for holes in range(2, 13):
        (tmp_path / f"{holes}.cnf").write_bytes(make_pigeonhole_formula(holes))
        rows += [f"{holes}.cnf,kissat,{holes},unsat,60", f"{holes}.cnf,elsewhere,{holes / 100},unsat,60"]
    (tmp_path / "runs.csv").write_text("\n".join(rows))
    trained = run_hardcast("train", "sat", "--runs", tmp_path / "runs.csv", "--out", tmp_path, "--jobs", 1)
    assert trained.returncode == 0, trained.stderr
    prediction = json.loads(
        run_hardcast("predict", tmp_path / "12.cnf", "--json", HARDCAST_MODELS_DIR=str(tmp_path)).stdout
    )
    fastest = prediction["solvers"][0]
    assert (fastest["name"], fastest["installed"], prediction["chosen_solver"]) == ("elsewhere", False, "kissat")


def test_a_table_without_an_installed_solver_still_gives_forecasts(run_hardcast, make_random_3sat, tmp_path):
    rows = ["instance,solver,seconds,status,cutoff"]
    for variables in range(300, 310):
        (tmp_path / f"{variables}.cnf").write_bytes(make_random_3sat(variables))
        rows.append(f"{variables}.cnf,elsewhere,{variables - 290},unsat,60")
    (tmp_path / "runs.csv").write_text("\n".join(rows))
    trained = run_hardcast("train", "sat", "--runs", tmp_path / "runs.csv", "--out", tmp_path, "--jobs", 1)
    assert trained.returncode == 0, trained.stderr
    result = run_hardcast("predict", tmp_path / "302.cnf", "--json", "--deadline", 1, HARDCAST_MODELS_DIR=str(tmp_path))
    prediction = json.loads(result.stdout)
    assert (prediction["runtime"]["p50_s"], prediction["p_within_deadline"]) == (None, None)
    assert "no installed solver" in prediction["warnings"][0]
    assert prediction["solvers"][0]["p10_s"] > 5


def test_a_solvers_file_is_read_only_if_named_and_never_for_help(run_hardcast, tmp_path):
    (tmp_path / "solvers.toml").write_text("[[solver]]")
    named = {"cwd": tmp_path, "HARDCAST_SOLVERS_FILE": "solvers.toml"}
    assert run_hardcast("generate", "--list", cwd=tmp_path).returncode == 0
    assert run_hardcast("generate", "--help", **named).returncode == 0
    assert run_hardcast("generate", "--list", **named).stderr.startswith(
        "Error: solvers.toml, solver 1: the key 'name'"
    )
