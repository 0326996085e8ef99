import json

import pytest

from problems.game.reader import read_game
from training.generators.registry import GENERATORS


def test_the_list_has_every_generator_with_its_parameters(invoke_cli):
    blocks = {block.partition(":")[0]: block for block in invoke_cli("generate").stdout.split("\n\n")}
    assert blocks.keys() >= {f"{kind} {name}" for kind in GENERATORS for name in GENERATORS[kind]}
    rows = [" ".join(line.split()) for line in blocks["wdp L3"].splitlines()]
    assert "size integer from 1 sampled; default 3 goods in a bundle" in rows


def test_one_generator_is_described_in_full(invoke_cli):
    assert (
        "SmallWorldGraph" in invoke_cli("generate", "GAME", "uniformleg", "--list").stdout.partition("after commas")[2]
    )
    entry = json.loads(invoke_cli("generate", "game", "UniformLEG", "--list", "--json").stdout)
    assert entry["classes"]["potential"] == {"graph": "CompleteGraph"}
    assert {name: entry["parameters"][name]["sampled"] for name in ("players", "graph", "min_payoff")} == {
        "players": True,
        "graph": True,
        "min_payoff": False,
    }


def test_the_list_can_be_filtered_by_class(invoke_cli):
    listed = json.loads(
        invoke_cli("generate", "--list", "--json", "--class", "zero-sum", "--class", "symmetric").stdout
    )
    assert listed == {"game": ["SymmetricContest", "RockPaperScissors"]}


@pytest.mark.parametrize(
    ("arguments", "start"),
    [(["SAT", "Factoring"], "p cnf "), (["wdp", "l3"], "goods "), (["game", "--class", "2x2"], "NFG 1 R ")],
)
def test_the_seed_determines_the_instance(invoke_cli, arguments, start):
    first, again, other = (invoke_cli("generate", *arguments, "--seed", seed).stdout for seed in (1, 1, 2))
    assert first.startswith(start)
    assert first == again != other


def test_files_are_the_instances_of_their_seeds(invoke_cli, tmp_path):
    arguments = "generate", "game", "RandomGame", "--set", "action_counts=2x3", "--format", "GAM"
    lines = invoke_cli(*arguments, "--seed", 5, "--count", 2, "--out", tmp_path / "new", "--json").stdout.splitlines()
    paths = sorted((tmp_path / "new").iterdir())
    assert [json.loads(line)["file"] for line in lines] == list(map(str, paths))
    assert [path.name for path in paths] == ["RandomGame-5.gam", "RandomGame-6.gam"]
    assert paths[1].read_text() == invoke_cli(*arguments, "--seed", 6).stdout
    assert read_game(paths[0].read_bytes(), {}, print).action_counts.tolist() == [2, 3]


def test_defaults_samples_only_parameters_without_a_default(invoke_cli):
    result = invoke_cli("generate", "wdp", "L4", "--defaults", "--set", "bids=20", "--set", "growth=0.7")
    assert json.loads(result.stderr.removeprefix("L4: ")).keys() == {"goods", "bids", "growth"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chess"], "no kind 'chess'"),
        (["wdp", "L3", "--format", "nfg"], "no format 'nfg' for wdp; there are cats, json, csv"),
        (["wdp", "L3", "--count", 2], "--count needs --out"),
        (["wdp", "L3", "--set", "bids=-1"], "bids must be at least 1"),
        (["wdp", "--set", "bids=1"], "give KIND, and NAME or --class"),
        (["wdp", "L3", "--list", "--set", "bids=1"], "--list takes only"),
        (["sat", "--class", "zero-sum"], "no class 'zero-sum' for sat; there are none"),
        (["game", "Chicken", "--out", f"{__file__}/games"], "cannot write"),
    ],
)
def test_invalid_arguments_get_an_error_message(invoke_cli, arguments, message):
    result = invoke_cli("generate", *arguments)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_another_instance_of_the_same_name_is_not_replaced(invoke_cli, tmp_path):
    command = ("generate", "game", "RandomZeroSum", "--out", tmp_path, "--set")
    assert [invoke_cli(*command, f"actions={count}").exit_code for count in (3, 3, 4)] == [0, 0, 1]
    assert "{ 3 3 }" in (tmp_path / "RandomZeroSum-0.nfg").read_text()
