import json

import pytest

import training.multiagent.experiment  # noqa: F401  (so that its kernel is loaded with the others)

SHORT_RUN_OPTIONS = "--rounds", 2_000, "--runs", 1


def test_a_file_gets_every_pairing_in_its_own_units(invoke_cli, examples):
    result = json.loads(invoke_cli("learn", examples / "penalty.nfg", "--runs", 1, "--json").stdout)
    assert len(result["pairings"]) == 9
    assert result["pairings"][0]["learners"] == ["Minimax-Q", "Minimax-Q"]
    # Shooting left and right in the ratio 23 to 37 scores 79.6%.
    assert result["pairings"][0]["payoffs"] == pytest.approx([79.6, 20.4], abs=0.6)
    assert result["pairings"][0]["strategies"][0] == pytest.approx([23 / 60, 0, 37 / 60], abs=0.02)


def test_the_table_uses_the_names_in_the_file(invoke_cli, examples):
    header, first, *_ = invoke_cli(
        "learn", "-", *SHORT_RUN_OPTIONS, stdin=(examples / "penalty.nfg").read_text()
    ).stdout.splitlines()
    assert "Kicker gets" in header
    assert "Dive left: " in first


def test_distributions_are_compared_repeatably_and_drawn(invoke_cli, tmp_path):
    arguments = (
        "learn",
        "--generator",
        "chicken",
        "--generator",
        "RandomGame",
        "--games",
        3,
        *SHORT_RUN_OPTIONS,
        "--json",
    )
    printed = invoke_cli(*arguments, "--plot", tmp_path / "plot.svg").stdout
    assert printed == invoke_cli(*arguments).stdout != invoke_cli(*arguments, "--seed", 9).stdout
    results = json.loads(printed)["distributions"]
    assert [each["name"] for each in results] == ["Chicken", "RandomGame"]
    assert {duel["wins"] + duel["ties"] + duel["losses"] for each in results for duel in each["duels"]} == {3}
    assert "RandomGame" in (tmp_path / "plot.svg").read_text()


def test_a_class_gives_a_row_for_each_generator(invoke_cli):
    rows = invoke_cli(
        "learn", "--class", "zero-sum", "--set", "actions=3", "--games", 1, *SHORT_RUN_OPTIONS
    ).stdout.splitlines()[2:5]
    assert [row.split()[0] for row in rows] == ["RandomZeroSum", "SymmetricContest", "RockPaperScissors"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-"], "two players, not 3"),
        (["-", "--games", 5], "FILE cannot be combined"),
        (["--generator", "RandomGame", "--set", "players=3"], "only with players=2"),
        (["--generator", "Chess"], "no generator 'Chess'"),
        (["--plot", "plot.doc"], "end its name in .png"),
    ],
)
def test_invalid_arguments_get_an_error_message(invoke_cli, arguments, message):
    result = invoke_cli("learn", *arguments, stdin='{"payoffs": [[[[1]]], [[[2]]], [[[3]]]]}')
    assert result.exit_code > 0
    assert message in result.stderr
