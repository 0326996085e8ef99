import csv
import json
import shlex

import pytest

from hardcast.main import main
from hardcast.output.csv_output import print_csv
from hardcast.output.progress import format_status_line
from hardcast.output.solutions import print_solution
from hardcast.output.terminal import print_table

UNSAFE_TEXT = "=1+1\x1b[2J\x9b\u2028\u202e[red]\n"


def parse_csv(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("name", main.commands)
def test_help_has_examples_with_real_options(invoke_cli, name):
    _, found, examples = invoke_cli(name, "--help").stdout.partition(f"Example: hardcast {name}")
    assert found
    known = {flag for parameter in main.commands[name].params for flag in parameter.opts}
    assert {word for word in shlex.split(examples.partition("\n\n")[0]) if word.startswith("--")} <= known


@pytest.mark.parametrize(
    ("kind", "solution", "expected"),
    [
        (
            "coloring",
            {"colors": [1, 2, 1], "color_count": 2, "lower_bound": 2},
            "Colors: 2, the fewest possible\nBy vertex, from vertex 1: 1 2 1\n",
        ),
        (
            "coloring",
            {"colors": [1, 2, 3], "color_count": 3, "lower_bound": 2, "first_vertex": 0},
            "Colors: 3, and at least 2 are needed\nBy vertex, from vertex 0: 1 2 3\n",
        ),
        ("count", {"count": "12988816"}, "Models: 12988816\n"),
        ("unknown", {"count": 2, "tour": [0, 1]}, "count: 2\ntour: [0,1]\n"),
    ],
)
def test_the_kind_selects_the_solution_format(capsys, kind, solution, expected):
    print_solution(kind, solution)
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    ("command", "header"),
    [
        (
            "predict",
            "file,kind,model_version,chosen_solver,settled_by,p10_s,p50_s,p90_s,horizon_s,p_within_deadline,"
            "p_within_deadline_at_least,p_satisfiable,unfamiliar,explanation,warnings,error",
        ),
        (
            "solve",
            "file,kind,status,solver,elapsed_s,satisfiable,revenue,upper_bound,regret,color_count,lower_bound,count,"
            "solution,warnings,error,max_gain,cost",
        ),
    ],
)
def test_existing_csv_columns_keep_their_positions(capsys, command, header):
    print_csv([], command, False)
    assert capsys.readouterr().out.startswith(header)


def test_a_game_shows_its_absolute_gain_beside_the_regret(capsys):
    print_solution("game", {"strategies": [[1], [1]], "payoffs": [0, 0], "regret": 0.01, "max_gain": 0.4})
    regret, gain = capsys.readouterr().out.splitlines()[-2:]
    assert regret.startswith("Regret: 0.01")
    assert gain.startswith("Largest gain from deviating: 0.4")


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "a", "--json", "--csv"],
        ["features", "-", "-"],
        ["solve", "a", "b", "--competition"],
        ["solve", "a", "--competition", "--kind", "wdp"],
    ],
)
def test_conflicting_arguments_are_rejected(invoke_cli, arguments):
    assert invoke_cli(*arguments).exit_code == 2


@pytest.mark.parametrize(
    ("command", "column"), [("predict", "chosen_solver"), ("solve", "status"), ("features", "kind")]
)
def test_csv_has_a_row_for_each_file_even_a_bad_one(invoke_remote, examples, tmp_path, command, column):
    files = [examples / "tiny.cnf", tmp_path / "missing", tmp_path, "-", examples / "penalty.nfg"]
    result = invoke_remote(command, *files, "--csv", stdin="p cnf 1 1\nx\n")
    rows = parse_csv(result.stdout)
    assert (result.exit_code, [row["file"] for row in rows]) == (1, [*map(str, files)])
    assert [bool(row[column]) for row in rows] == [not row["error"] for row in rows] == [True, *[False] * 3, True]
    assert "line 2" in rows[3]["error"]


def test_features_of_different_kinds_share_a_table(invoke_remote, examples):
    formula, auction = parse_csv(
        invoke_remote("features", examples / "tiny.cnf", examples / "auction.txt", "--csv").stdout
    )
    assert (bool(formula["clauses"]), formula["bids"], bool(auction["bids"])) == (True, "", True)


def test_many_forecasts_make_one_table(invoke_remote, examples):
    lines = invoke_remote("predict", examples / "tiny.cnf", examples / "auction.txt").stdout.splitlines()
    assert [line.split()[1].rstrip("*") for line in lines[:3]] == ["kind", "sat", "wdp"]


def test_json_is_the_body_of_the_service(invoke_remote, client, examples):
    body = client.post("/solve", content=(examples / "auction.txt").read_bytes()).json()
    printed = json.loads(invoke_remote("solve", "--json", stdin=(examples / "auction.txt").read_bytes()).stdout)
    assert (printed.keys(), printed["solution"]) == ({"file", *body}, body["solution"])


def test_solutions_use_the_names_from_the_instance(invoke_remote, examples):
    auction = json.dumps({"bids": [{"id": "north lot", "price": "10.50", "goods": ["x"]}]})
    lines = invoke_remote("solve", "-", examples / "penalty.nfg", stdin=auction).stdout.splitlines()
    assert lines[1:3] == ["Revenue: 10.50, the most possible", "Winning bids:"]
    assert lines[3:5] == ["id         price  goods", "north lot  10.50  x"]
    assert "Keeper 20.4167 Dive left 0.416667" in [" ".join(line.split()) for line in lines]
    assert not any("Middle" in line for line in lines)


@pytest.mark.parametrize("flags", [[], ["--csv"], ["--json"]])
def test_names_stay_text(invoke_remote, tmp_path, flags):
    bid = {"id": UNSAFE_TEXT, "price": "1", "goods": [UNSAFE_TEXT, "a;=1"], "bidder": UNSAFE_TEXT}
    (tmp_path / UNSAFE_TEXT).write_text(json.dumps({"bids": [bid]}))
    result = invoke_remote(
        "solve", tmp_path / UNSAFE_TEXT, tmp_path / f"{UNSAFE_TEXT}.missing", "--literal-names", *flags
    )
    assert result.stdout.count("[2J") >= 4
    assert result.stderr.count("\n") == 1
    assert result.output.replace("\n", "").isprintable()
    if flags == ["--json"]:
        assert json.loads(result.stdout)["solution"]["winning_bids"] == [bid]
    if flags == ["--csv"]:
        assert ";=" not in result.stdout


@pytest.mark.parametrize(("terminal", "shown"), [(True, 200), (False, 201)])
def test_only_a_terminal_gets_fewer_bids(capsys, monkeypatch, terminal, shown):
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    bids = [{"id": number, "price": "1", "goods": ["lot", number]} for number in range(201)]
    bids[0]["bidder"] = "Acme"
    print_solution("wdp", {"winners": [*range(201)], "revenue": "201", "upper_bound": "201", "winning_bids": bids})
    text = capsys.readouterr().out
    assert (text.count("lot, "), text.count("Acme"), "201 in all" in text) == (shown, 1, terminal)


def test_a_terminal_table_does_not_parse_markup(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_table([["[/bold]"], ["[red]:smile:\x07"]])
    drawn = capsys.readouterr().out
    assert all(text in drawn for text in ("─", "[/bold]", "[red]:smile:\\x07"))


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=A1", "'=A1"), ("+1", "'+1"), ("-1", "'-1"), (" @x", "' @x"), ("\t=1", "\\t=1"), ("a;=1", "a;'=1"), ("-", "-")],
)
def test_no_cell_is_a_formula(capsys, name, cell):
    print_csv([{"file": name, "features": {"skew": -1.5}}], "features", True)
    (row,) = parse_csv(capsys.readouterr().out)
    assert (row["file"], row["skew"]) == (cell, "-1.5")


@pytest.mark.parametrize(
    ("quantiles", "expected"),
    [
        ((1, 30, 600), "about 30 s left (1 s to 10 min), "),
        ((1, 30, None), "about 30 s left (1 s or more), "),
        ((1, None, None), "over 1 s left, "),
        ((None, None, None), ""),
    ],
)
def test_the_remaining_time_omits_null_quantiles(quantiles, expected):
    remaining = dict(zip(("p10_s", "p50_s", "p90_s"), quantiles, strict=True))
    progress = {"stage": "solve", "solver": "clique", "remaining": remaining, "summary": {"upper_bound": "9.50"}}
    assert format_status_line(progress) == f"clique, {expected}upper bound 9.50"


def test_competition_lists_every_variable(invoke_remote):
    literals = [variable * (-1) ** variable for variable in range(1, 26)]
    result = invoke_remote("solve", "--competition", stdin="".join(f"{literal} 0\n" for literal in literals))
    verdict, *values = (line.split() for line in result.stdout.splitlines() if not line.startswith("c "))
    assert (result.exit_code, verdict, {line[0] for line in values}) == (10, ["s", "SATISFIABLE"], {"v"})
    assert [int(word) for line in values for word in line[1:]] == [*literals, 0]


def test_competition_distinguishes_unsatisfiable_timeout_and_error(
    invoke_remote, make_pigeonhole_formula, make_random_3sat
):
    runs = [
        invoke_remote("solve", "--competition", stdin=make_pigeonhole_formula(3)),
        invoke_remote("solve", "--competition", "--timeout", 0.1, stdin=make_random_3sat(900)),
        invoke_remote("solve", "--competition", stdin="p cnf 1 1\nx\n"),
    ]
    endings = [(result.exit_code, result.stdout.splitlines()[-1]) for result in runs]
    assert endings == [(20, "s UNSATISFIABLE"), (0, "s UNKNOWN"), (1, "s UNKNOWN")]
