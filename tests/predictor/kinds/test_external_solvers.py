import json
import math
import os
import signal
import socket
import tempfile
import time
from unittest.mock import Mock

import psutil
import pytest

from hardcast.configuration import apply_settings
from predictor.job import read_job
from predictor.kinds.external_solvers import register_external_solvers
from predictor.kinds.registry import KINDS
from predictor.options import SolveOptions
from problems.errors import InputError
from solvers import processes
from solvers.command import CommandError
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver

MEMORY_LIMIT_BYTES = 4 << 30
FORMULA = "p cnf 9 2\n7 0\n-3 -7 0\n"
BIDS = [
    {"id": "2", "price": "10.50", "goods": ["x"], "bidder": "Acme"},
    {"id": "low", "price": "3", "goods": ["z"], "bidder": "Bolt"},
    {"id": "0", "price": "9", "goods": ["y"], "bidder": "Acme"},
    {"id": "free", "price": "0", "goods": ["w"], "bidder": "Core"},
    {"id": "last", "price": "0.10", "goods": ["y"], "bidder": "Dune"},
]
AUCTION = json.dumps({"bids": BIDS, "reserves": {"z": "4"}})
GAME = json.dumps({"payoffs": [[[2, 0, -1], [0, 1, -1]], [[0, 1, -1], [1, 0, -1]]]})
ENTRY = {"name": "mine", "kind": "sat", "version": "1", "command": ["./mine.sh", "{instance}"], "protocol": "json"}
BUSY_LOOP = "sh -c 'while :; do :; done'"


@pytest.fixture
def install_solver(tmp_path, monkeypatch):
    """Adds a shell script as the solver `mine`."""
    for name, kind in KINDS.items():
        monkeypatch.setitem(KINDS, name, kind)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))

    def register_script(script, **keys):
        (tmp_path / "mine.sh").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "mine.sh").chmod(0o755)
        lines = [f"{key} = {json.dumps(value)}" for key, value in (ENTRY | keys).items() if value is not None]
        (tmp_path / "solvers.toml").write_text("\n".join(["[[solver]]", *lines]))
        register_external_solvers(tmp_path / "solvers.toml")

    return register_script


@pytest.fixture
def list_leaked_resources(tmp_path):
    def list_resources():
        running = [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(tmp_path)]
        return [*running, *(tmp_path / "temporary").iterdir()]

    return list_resources


def run_external_solver(upload, memory_bytes=MEMORY_LIMIT_BYTES, cpu_s=20.0, deadline=math.inf, **options):
    job = read_job(upload.encode(), SolveOptions(solver="mine", **options), 1 << 20)
    run = run_solver(
        job.kind.get_solver("mine"), job.instance, RunLimits(memory_bytes, cpu_s, deadline), job.accept_answer
    )
    processes.reap_killed_children()
    return run, job.best and job.kind.describe(job.instance, job.best)


def create_echo_script(*solutions):
    return "\n".join(f"echo '{json.dumps(solution)}'" for solution in solutions)


@pytest.mark.parametrize(
    ("output", "code", "outcome"),
    [
        (r"c hello\ns SATISFIABLE\nv -3\nv 7 0\n", 10, Outcome.SOLVED),
        (r"v 7 12 0\r\ns SATISFIABLE", 0, Outcome.SOLVED),
        (r"s UNSATISFIABLE\n", 20, Outcome.SOLVED),
        (r"s UNKNOWN\n", 0, Outcome.GAVE_UP),
        (r"s SATISFIABLE\nv 3 7 0\n", 10, Outcome.WRONG_ANSWER),
        (r"s SATISFIABLE\nv 7 -7 0\n", 10, Outcome.WRONG_ANSWER),
        (r"s SATISFIABLE\nv seven 0\n", 10, Outcome.CRASHED),
        (r"s SATISFIABLE\n", 10, Outcome.CRASHED),
        (r"s UNSATISFIABLE\n", 1, Outcome.CRASHED),
        (r"s UNSATISFIABLE\n", 10, Outcome.CRASHED),
        (r"s UNSATISFIABLE\ns SATISFIABLE\nv 7 0\n", 0, Outcome.CRASHED),
        (r"\377 usage: mine FILE\n", 0, Outcome.CRASHED),
        ("", 20, Outcome.CRASHED),
    ],
)
def test_the_competition_protocol(install_solver, output, code, outcome):
    install_solver(f"printf '{output}'; exit {code}", protocol="sat-competition")
    assert run_external_solver(FORMULA)[0].outcome is outcome


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("echo Licensed to you; echo '{\"satisfiable\": false}'", Outcome.SOLVED),
        (r"""printf '{\n "satisfiable": true,\n "more": {\n },\n "assignment": [\n  7\n ]\n}'""", Outcome.SOLVED),
        ("echo Searching; echo null", Outcome.GAVE_UP),
        ("sleep 600 &", Outcome.GAVE_UP),
        ("echo nonsense", Outcome.CRASHED),
        ("echo '{\"satisfiable\": tr'", Outcome.CRASHED),
        ("echo '{\"satisfiable\": true}'", Outcome.CRASHED),
        ("kill 0", Outcome.CRASHED),
    ],
)
def test_the_json_protocol(install_solver, script, outcome):
    install_solver(script)
    assert run_external_solver(FORMULA)[0].outcome is outcome


@pytest.mark.parametrize("command", [["./mine.sh", "{instance}"], ["sh", "mine.sh"]], ids=["path", "standard input"])
def test_variables_keep_the_numbers_of_the_upload(install_solver, tmp_path, command):
    install_solver('cat "$@" > seen; ' + create_echo_script({"satisfiable": True, "assignment": [5]}), command=command)
    _, solution = run_external_solver('{"clauses": [[5], [-2, -5], [3, -3]]}')
    assert (tmp_path / "seen").read_text() == "p cnf 5 3\n5 0\n-2 -5 0\n3 -3 0\n"
    assert solution["assignment"] == [-1, -2, -3, -4, 5]


@pytest.mark.parametrize("more", [{}, {"winning_bids": [{"id": 4, "price": "99", "goods": [7]}]}])
def test_winners_get_the_ids_of_the_upload(install_solver, tmp_path, more):
    answer = {"winners": [4, "0", 1, 3], "revenue": 10.599999999999998, "upper_bound": "10.6"}
    install_solver('cat "$1" > seen; ' + create_echo_script(answer | more), kind="wdp")
    run, solution = run_external_solver(AUCTION, bidding="xor")
    bids = [line.split() for line in (tmp_path / "seen").read_text().splitlines()[4:]]
    assert [" ".join(bid[:2]) for bid in bids] == ["0 10.50", "1 0.00", "2 9.00", "3 0.00", "4 0.10"]
    assert set(bids[0][2:-1]) & set(bids[2][2:-1])  # the XOR bidder's dummy good
    assert run.outcome is Outcome.SOLVED
    bids = [(bid.id, bid.price, bid.goods) for bid in solution.pop("winning_bids")]
    assert bids == [("2", "10.50", ("x",)), ("last", "0.10", ("y",))]
    assert solution == {
        "winners": ["2", "last"],
        "revenue": "10.60",
        "upper_bound": "10.60",
        "direction": "forward",
        "bidding": "xor",
    }


@pytest.mark.parametrize(
    "answer",
    [
        {"winners": [0, 2]},
        {"winners": [0, 0]},
        {"winners": [5]},
        {"winners": [-1]},
        {"winners": [0], "revenue": "11"},
        {"winners": [0], "upper_bound": "10"},
    ],
)
def test_invalid_allocations_are_wrong_answers(install_solver, answer):
    install_solver(create_echo_script(answer), kind="wdp")
    assert run_external_solver(AUCTION, bidding="xor")[0].outcome is Outcome.WRONG_ANSWER


def test_an_external_solver_rejects_canonical_ties(install_solver):
    install_solver("", kind="wdp")
    with pytest.raises(InputError, match="ties=canonical"):
        run_external_solver(AUCTION, bidding="xor", ties="canonical")


def test_the_best_solution_is_kept_after_a_timeout(install_solver):
    install_solver(create_echo_script({"winners": [4]}, {"winners": [0]}, {"winners": [2]}) + "; sleep 600", kind="wdp")
    run, solution = run_external_solver(AUCTION, cpu_s=0.5, bidding="xor")
    assert (run.outcome, solution["winners"]) == (Outcome.TIMEOUT, ["2"])


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"strategies": [[0.5, 0.5], [0.3333333, 0.6666666, 0]], "regret": 0}, Outcome.SOLVED),
        ({"strategies": [[1, 0], [1, 0, 0]]}, Outcome.GAVE_UP),
        ({"strategies": [[1, 0], [1, 0, 0]], "regret": 0}, Outcome.WRONG_ANSWER),
        ({"strategies": [[1, 0, 0], [1, 0]]}, Outcome.WRONG_ANSWER),
        ({"strategies": [[1, 1], [1, 0, 0]]}, Outcome.WRONG_ANSWER),
    ],
)
def test_strategies_keep_the_order_of_the_upload(install_solver, answer, outcome):
    install_solver(create_echo_script(answer), kind="game")
    assert run_external_solver(GAME)[0].outcome is outcome


@pytest.mark.parametrize(
    "script",
    [
        f"timeout 600 {BUSY_LOOP}",
        f"(setsid {BUSY_LOOP} &); sleep 600",
        "while :; do head -c 9000000 /dev/zero | cksum; done",
    ],
    ids=["another group", "an orphan", "short-lived children"],
)
def test_the_cpu_limit_covers_all_that_a_command_starts(install_solver, list_leaked_resources, script):
    install_solver(f"mktemp; {script}")
    run, _ = run_external_solver(FORMULA, cpu_s=0.3)
    assert run.outcome is Outcome.TIMEOUT
    assert 0.3 <= run.cpu_s < 1
    assert not list_leaked_resources()


def test_the_memory_limit_covers_a_command_s_children_together(install_solver):
    limit = psutil.Process().memory_info().rss + (20 << 20)
    install_solver(f"for _ in 1 2 3; do dd if=/dev/zero bs={limit // 2} count=1 | sleep 600 & done; wait")
    assert run_external_solver(FORMULA, limit)[0].outcome is Outcome.MEMORY_LIMIT


def test_the_deadline_stops_a_command(install_solver, list_leaked_resources):
    install_solver("sleep 600")
    assert run_external_solver(FORMULA, deadline=time.monotonic() + 0.2)[0].outcome is Outcome.TIMEOUT
    assert not list_leaked_resources()


@pytest.mark.parametrize("depth", [0, 1, 2], ids=["the worker's group", "the keeper", "the solver process"])
def test_no_process_or_file_remains_after_sigkill(install_solver, list_leaked_resources, tmp_path, wait_until, depth):
    install_solver("(setsid sleep 600 &); mktemp; sleep 1; touch started; sleep 600")
    target_pid = worker = processes.fork_child(lambda: (os.setpgid(0, 0), run_external_solver(FORMULA)))
    try:
        wait_until((tmp_path / "started").exists)
        for _ in range(depth):
            target_pid = min(psutil.Process(target_pid).children(), key=psutil.Process.create_time).pid
        os.kill(target_pid if depth else -worker, signal.SIGKILL)
        wait_until(lambda: not list_leaked_resources())
    finally:
        processes.kill_child(worker)
        processes.reap_killed_children()


def test_a_command_inherits_no_socket_and_no_setting(install_solver, tmp_path, monkeypatch):
    monkeypatch.setenv("HARDCAST_WORKERS", "1")
    install_solver("ls -l /proc/$$/fd > seen; env >> seen; grep SigBlk /proc/self/status >> seen")
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.set_inheritable(True)
        run_external_solver(FORMULA)
    seen = (tmp_path / "seen").read_text()
    assert "socket:" not in seen
    assert "HARDCAST_" not in seen
    assert "SigBlk:\t0000000000000000" in seen


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"comand": "x"}, "the key 'comand': not known"),
        ({"version": None}, "the key 'version': Field required"),
        ({"version": 1.10}, "the key 'version': Input should be a valid string"),
        ({"kind": "tsp"}, "no kind 'tsp'"),
        ({"name": "kissat"}, "already has a solver 'kissat'"),
        ({"name": "mine\n"}, "the name 'mine"),
        ({"protocol": "dimacs"}, "there are sat-competition, json"),
        ({"protocol": "sat-competition", "kind": "wdp"}, "cannot answer wdp"),
        ({"command": "./mine.sh {instance}"}, "write the command as a list"),
        ({"command": ["./mine.sh", 3]}, "the key 'command'"),
        ({"command": ["./mine.sh", "{file}"]}, "no placeholder '{file}'"),
        ({"command": ["mine.sh"]}, "write './mine.sh'"),
        ({"command": ["./other"]}, "other' is not found"),
        ({"command": ["./solvers.toml"]}, "is not executable"),
    ],
)
def test_a_bad_entry_is_explained(install_solver, keys, message):
    with pytest.raises(InputError, match=r"solvers\.toml, solver 1: ") as caught:
        install_solver("", **keys)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [("[solver]\nname = 'a'", r"\[\[solver"), ("[[solvers]]", "'solvers'"), ("\nname = mine", "line 2")],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "solvers.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        register_external_solvers(tmp_path / "solvers.toml")


@pytest.mark.parametrize("is_serving", [True, False])
def test_a_servers_log_lacks_a_solvers_standard_error(install_solver, tmp_path, monkeypatch, caplog, is_serving):
    plain = KINDS["sat"]
    install_solver("")
    KINDS["sat"] = plain
    monkeypatch.setenv("HARDCAST_SOLVERS_FILE", str(tmp_path / "solvers.toml"))
    monkeypatch.setenv("HARDCAST_LOG_FORMAT", "text")
    apply_settings(is_serving)
    job = read_job(FORMULA.encode(), SolveOptions(), 1 << 20)
    failed_command = Mock(stderr_tail=b"secret", read_lines=Mock(side_effect=CommandError("it exited with code 1")))
    monkeypatch.setattr("predictor.kinds.external_solvers.Command", Mock(return_value=failed_command))
    with pytest.raises(CommandError):
        job.kind.get_solver("mine").solve(job.instance, job.accept_answer)
    assert ("crashed" in caplog.text, "secret" in caplog.text) == (True, not is_serving)
