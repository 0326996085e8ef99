import json

import pytest


@pytest.mark.parametrize("command", ["predict", "solve"])  # a problem reply, and the stream's error event
def test_json_errors_go_to_standard_error(invoke_remote, tmp_path, command):
    result = invoke_remote(command, "-", tmp_path / "missing", "--json", stdin="p cnf 1 1\n\ny\n")
    invalid, missing = map(json.loads, result.stderr.splitlines())
    assert (result.exit_code, result.stdout) == (1, "")
    assert (invalid["file"], invalid["code"], invalid["line"]) == ("-", "invalid_input", 3)
    assert missing["code"] == "unreadable_file"


@pytest.mark.parametrize("command", ["predict", "solve", "features", "structure"])
def test_an_unknown_kind_gets_a_suggestion(invoke_cli, examples, command):
    result = invoke_cli(command, examples / "tiny.cnf", "--kind", "cnf", "--json")
    error = json.loads(result.stderr)
    assert (result.exit_code, error["code"], error["option"]) == (1, "invalid_option", "kind")
    assert "did you mean sat or count?" in error["detail"]


@pytest.mark.parametrize("command", ["collect", "train", "evaluate", "explain", "harden", "generate"])
def test_an_unknown_kind_argument_gets_a_suggestion(invoke_cli, command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    result = invoke_cli(command, "cnf", *(["--out", "output"] if command in ("train", "harden") else []))
    assert (result.exit_code, "did you mean sat or count?" in result.stderr) == (1, True), result.stderr


def test_a_models_directory_without_a_model_is_refused(invoke_cli, examples, tmp_path):
    result = invoke_cli("predict", examples / "tiny.cnf", "--json", HARDCAST_MODELS_DIR=str(tmp_path))
    assert (result.exit_code, json.loads(result.stderr)["code"]) == (1, "unusable_model")


@pytest.mark.parametrize(
    ("text", "code", "option", "flags"),
    [
        ("p cnf 1 2\n1 0\n", "truncated_file", "ignore_header", ["--ignore-header"]),
        ("price,goods\n5,R1=2\n", "option_required", "literal_names", ["--literal-names"]),
        ("bidder,price,goods\nAcme,5,x\nAcme,4,y\n", "option_required", "bidding", ["--bidding", "or"]),
        ("id;price;goods\na;1,234;x\n", "option_required", "decimal", ["--decimal", "comma"]),
    ],
)
def test_the_option_that_an_error_names_resolves_it(invoke_remote, text, code, option, flags):
    error = json.loads(invoke_remote("solve", "--json", stdin=text).stderr)
    assert (error["code"], error["option"]) == (code, option)
    assert json.loads(invoke_remote("solve", "--json", *flags, stdin=text).stdout)["status"] == "solved"


def test_reading_flags_and_error_codes_work_without_a_server(run_hardcast, tmp_path):
    files = {
        "short.txt": "goods 2\nbids 2\n0 5 0 #\n",
        "names.csv": "price,goods\n5,R1=2\n",
        "bad.csv": "price,goods\nx,y\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = run_hardcast(
        "solve", *files, "--kind", "wdp", "--json", "--ignore-header", "--literal-names", cwd=tmp_path
    )
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == ["solved", "solved"]
    error = json.loads(result.stderr.splitlines()[-1])
    assert (error["file"], error["code"], error["line"]) == ("bad.csv", "invalid_input", 2)


def test_unicode_line_separators_survive_the_event_stream(invoke_remote):
    bid_id = "a\u2028b\x85c\u2029d"
    result = invoke_remote("solve", "--json", stdin=json.dumps({"bids": [{"id": bid_id, "price": 1, "goods": ["x"]}]}))
    assert json.loads(result.stdout)["solution"]["winners"] == [bid_id]
