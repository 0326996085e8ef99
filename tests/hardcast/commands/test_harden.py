import json
import signal
from pathlib import Path

import pytest

from predictor.kinds.registry import KINDS
from training.data.records import Recipe
from training.data.sources import generate_instance
from training.data.store import read_records
from training.generators.registry import list_training_names

SMALL_ARGUMENTS = ("wdp", "L4", "--set", "goods=40", "--set", "bids=60", "--count", 2, "--effort", 1)


@pytest.fixture
def invoke_harden(invoke_cli, tmp_path):
    return lambda *arguments, out="out": invoke_cli("harden", *arguments, "--out", tmp_path / out)


def read_index(directory):
    return [*map(json.loads, (directory / "index.jsonl").read_text().splitlines())]


@pytest.mark.parametrize("kind", KINDS)
def test_recipes_reproduce_the_files_of_every_kind(invoke_harden, tmp_path, kind):
    result = invoke_harden(kind, list_training_names(kind)[0], "--count", 1, "--effort", 1, "--runs", 0, "--json")
    (entry,) = read_index(tmp_path / "out")
    assert json.loads(result.stdout) == entry
    recipe = Recipe(entry["generator"], entry["seed"], entry["parameters"])
    assert (tmp_path / "out" / entry["file"]).read_bytes() == generate_instance(kind, recipe)


def test_the_selection_is_independent_of_slowdown_and_jobs(invoke_harden, tmp_path):
    invoke_harden(*SMALL_ARGUMENTS, "--effort", 2, "--runs", 0, "--slowdown", 1, out="a")
    invoke_harden(*SMALL_ARGUMENTS, "--effort", 2, "--runs", 0, "--slowdown", 3, "--jobs", 2, out="b")
    first, second = ([(entry["seed"], entry["parameters"]) for entry in read_index(tmp_path / out)] for out in "ab")
    assert first == second
    assert {(parameters["goods"], parameters["bids"]) for _, parameters in first} == {(40, 60)}


def test_a_real_run_is_stopped_at_the_cap(invoke_harden, tmp_path):
    sizes = ("--set", "goods=100", "--set", "bids=400", "--slowdown", 0.001)  # so that it looks worth a run
    result = invoke_harden(
        "wdp", "L3", *sizes, "--solver", "highs", "--count", 1, "--effort", 1, "--runs", 1, "--cap", 0.01
    )
    (entry,) = read_index(tmp_path / "out")
    assert entry["capped"]
    assert "over " in result.stdout


def test_an_expression_keeps_only_instances_that_score(invoke_harden, tmp_path):
    invoke_harden("wdp", "L4", "--set", "goods=40", "--count", 2, "--effort", 2, "--score", "(bids < 700) * bids")
    assert [0 < entry["score"] == entry["parameters"]["bids"] < 700 for entry in read_index(tmp_path / "out")] == [
        True
    ] * 2


def test_a_command_scores_the_file_that_is_written(invoke_harden, tmp_path):
    invoke_harden(*SMALL_ARGUMENTS, "--score-command", """sh -c 'echo counting; wc -c < "$0"' {instance}""")
    entries = read_index(tmp_path / "out")
    assert [entry["score"] for entry in entries] == [(tmp_path / "out" / e["file"]).stat().st_size for e in entries]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--runtime", "1e6"], "past the horizon"),
        (["--runtime", "nan"], "not a finite number"),
        (["--runtime", 30, "--count", 1], "only 0 of 1 instances"),
        (["--runtime", 1, "--score", "bids"], "only one of"),
        (["--within", 3], "needs --runtime"),
        (["--set", "colour=red"], "no parameter 'colour'"),
        (["--solver", "kissat"], "no solver 'kissat'"),
        (["--score", "-bids"], "cannot be -60"),
        (["--score", "0 / 0"], "its score is not defined"),
        (["--score-command", "no-such-program"], "not found"),
        (["--score-command", "echo high"], "must print a number, not 'high'"),
        (["--score-command", "false"], "exited with code 1"),
    ],
)
def test_an_infeasible_request_gets_an_error_message(invoke_harden, arguments, message):
    result = invoke_harden(*SMALL_ARGUMENTS, *arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_a_non_empty_output_directory_is_not_modified(invoke_harden, tmp_path):
    (tmp_path / "index.jsonl").write_text("mine")
    assert "already holds files" in invoke_harden(*SMALL_ARGUMENTS, out="").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_the_middle_of_writing_keeps_a_whole_instance(invoke_harden, tmp_path, monkeypatch, number):
    original_open = Path.open

    def open_and_signal(path, mode="r", *arguments, **options):
        if mode == "ab":  # the instance is written, and its line is not
            signal.raise_signal(number)
        return original_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_and_signal)
    assert invoke_harden(*SMALL_ARGUMENTS, "--runs", 0).exit_code == 130
    (entry,) = read_index(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"index.jsonl", entry["file"]}


def test_a_collection_where_the_model_is_unsure_resumes(invoke_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("training.hardening.active_learning._EVALUATIONS_PER_INSTANCE", 1)
    arguments = ["wdp", "--generate", 2, "--where-unsure", "--family", "L6", "--solver", "clique", "--cap", 0.05]
    stored = []
    for _ in range(2):
        invoke_cli("collect", *arguments, "--db", tmp_path / "runs.sqlite")
        stored.append(read_records(tmp_path / "runs.sqlite", "wdp"))
    assert [record.family for record in stored[0] if record.runs] == ["L6"] * 2
    assert stored[0] == stored[1]
