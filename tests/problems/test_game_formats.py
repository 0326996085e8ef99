import contextlib
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from problems.errors import ErrorCode, InputError, TooLargeError
from problems.game.reader import EXAMPLES, is_game, read_game

HEADER = 'NFG 1 R "title" { "Row" "Column" } { 3 2 }\n'
NFG = HEADER + "3 2 0 6 2 1\n1 3 0 0 5 4\n"
OUTCOMES = (
    'NFG 1 D "a { 1 }\ntitle" { "Row" "Column" }\n{ { "a" "b" "c" } { "x" "y" } }\n"comment"\n'
    '{\n{ "" 3, 2 }\n{ "}" 0, 6 }\n{ "\\"" 2, 1 }\n{ "" 1, 3 }\n{ "" 5, 4 }\n}\n1 2 3 4 0 5\n'
)
ROWS = (
    "[1  1] :\t[ 3 2 ]\n[2  1] :\t[ 0 6 ]\n[3  1] :\t[ 2 1 ]\n[1  2] :\t[ 1 3 ]\n[2  2] :\t[ 0 0 ]\n[3  2] :\t[ 5 4 ]\n"
)
SIMPLE = "# Players:\t2\n# Actions:\t3 2\n# actions:\t[3, 2]\n" + ROWS
PAIRS = "// Players:\t2\n// Actions:\t3 2\n(3, 2)\t(1, 3)\t\n(0, 6)\t(0, 0)\t\n(2, 1)\t(5, 4)\t\n"
GAM = "2\n3 2\n\n3 0 2 1 0 5\n2 6 1 3 0 4\n"
JSON = '{"payoffs": [[[3, 1], [0, 0], [2, 5]],\n[[2, 3], [6, 0], [1, 4]]]}'
TEXTS = {"nfg": NFG, "outcomes": OUTCOMES, "simple": SIMPLE, "pairs": PAIRS, "gam": GAM}
PAYOFFS = [[3, 0, 2, 1, 0, 5], [2, 6, 1, 3, 0, 4]]

VARIANTS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "lower case": str.lower,
    "upper case": str.upper,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "narrow no-break spaces": lambda text: text.replace(" ", "\u202f "),
    "commas": lambda text: re.sub(r"(?<=\d) +(?=\d)", ",", text),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "title": lambda text: "2 player game, from the lecture\n\n" + text,
    "comments": lambda text: f"# first\n{text}# last",
    "no last line end": str.rstrip,
    "ctrl-z": lambda text: text + "\x1a",
}


def read_with_warnings(data):
    warnings = []
    return read_game(data.encode() if isinstance(data, str) else data, {}, warnings.append), warnings


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("format_name", TEXTS)
def test_formatting_variants_give_the_same_game(format_name, variant):
    text = VARIANTS[variant](TEXTS[format_name])
    game, warnings = read_with_warnings(text)
    assert game.payoffs.tolist() == PAYOFFS
    assert game.action_counts.tolist() == [3, 2]
    assert len(warnings) == (variant == "title")
    assert is_game(text.encode()) == (format_name != "gam")


@pytest.mark.parametrize("counts", [(3,), (2, 3, 4), (3, 1, 2, 5), (1,) * 30])
def test_formats_agree_on_any_shape(counts):
    rng, players = np.random.default_rng(0), len(counts)
    table = rng.normal(size=(players, *counts))
    payoffs = table.reshape(players, -1, order="F")
    header = "NFG 1 R {{ {} }} {{ {} }} ".format('"" ' * players, " ".join(map(str, counts)))
    profiles = [" ".join(map(str, profile)) for profile in payoffs.T.tolist()]
    actions = [" ".join(str(action + 1) for action in index[::-1]) for index in np.ndindex(counts[::-1])]
    order = rng.permutation(len(profiles))
    for text in (
        header + " ".join(profiles),
        header + "{" + "".join(f'{{"" {profiles[i]}}}' for i in order) + "}" + " ".join(map(str, order.argsort() + 1)),
        "\n".join(f"[{actions[i]}] : [{profiles[i]}]" for i in order),
        " ".join(map(str, [players, *counts, *payoffs.ravel().tolist()])),
        json.dumps({"payoffs": table.tolist()}, indent=1),
    ):
        game, _ = read_with_warnings(text)
        assert game.action_counts.tolist() == list(counts)
        assert np.array_equal(game.payoffs, payoffs)
        assert game.payoffs.flags.c_contiguous
        assert game.payoffs.flags.writeable


def test_json_at_the_limit_of_players():
    table = "[" * 64 + "1, 2" + "]" * 64
    assert read_with_warnings(f'{{"payoffs": [{", ".join([table] * 64)}]}}')[0].payoffs.tolist() == [[1, 2]] * 64


@pytest.mark.parametrize(
    "text", [OUTCOMES, '{"players": ["Row", "Column"], "actions": [["a", "b", "c"], ["x", "y"]], ' + JSON[1:]]
)
def test_names_are_kept(text):
    game, _ = read_with_warnings(text)
    assert game.payoffs.tolist() == PAYOFFS
    assert (game.player_names, game.action_names) == (["Row", "Column"], [["a", "b", "c"], ["x", "y"]])


def test_non_utf8_names_only_cause_a_warning():
    game, [warning] = read_with_warnings(NFG.replace("Row", "Zoë").encode("latin-1"))
    assert game.payoffs.tolist() == PAYOFFS
    assert "not UTF-8" in warning


def test_no_break_spaces_are_kept_only_in_names():
    game, _ = read_with_warnings(('{"players": ["Row A", "Column"], ' + JSON[1:]).replace(" ", "\xa0"))
    assert (game.payoffs.tolist(), game.player_names) == (PAYOFFS, ["Row\xa0A", "Column"])


@pytest.mark.parametrize("format_name", TEXTS)
def test_truncation_at_a_line_end_is_detected(format_name):
    lines = TEXTS[format_name].splitlines(keepends=True)
    for line_count in range({"outcomes": 2, "simple": 4, "pairs": 3, "gam": 2}.get(format_name, 1), len(lines)):
        text = "".join(lines[:line_count])
        with pytest.raises(InputError) as caught:
            read_with_warnings(text)
        assert (caught.value.code, caught.value.line) == (ErrorCode.TRUNCATED_FILE, len(text.rstrip().splitlines()))


@pytest.mark.parametrize("text", [NFG + "7", PAIRS + "(1, 1) (2, 2)", NFG.replace("6", "x")])
def test_extra_or_unreadable_payoffs_are_invalid_input(text):
    with pytest.raises(InputError) as caught:
        read_with_warnings(text)
    assert caught.value.code == ErrorCode.INVALID_INPUT


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (f'<?xml version="1.0" ?>\n<gambit:document>\n<game>\n<nfgfile>\n{NFG}</nfgfile>', ".gbt"),
        ('EFG 2 R "" { "a" "b" }', ".efg"),
    ],
)
def test_unsupported_gambit_formats_are_named_in_the_error(text, suffix):
    assert is_game(text.encode())
    with pytest.raises(InputError, match=rf"\{suffix}.*\.nfg") as caught:
        read_with_warnings(text)
    assert caught.value.code == ErrorCode.UNSUPPORTED_FORMAT


def test_gamut_rows_without_a_header_get_a_warning():
    game, [warning] = read_with_warnings(ROWS)
    assert game.payoffs.tolist() == PAYOFFS
    assert "could not be checked" in warning
    assert is_game(ROWS.encode())


def test_examples_hold_one_constant_sum_game_with_no_pure_equilibrium():
    files = (Path(__file__).parents[2] / "examples").glob("penalty.*")
    first, *others = (read_with_warnings(text)[0] for text in [*EXAMPLES.values(), *map(Path.read_bytes, files)])
    assert all(np.array_equal(game.payoffs, first.payoffs) for game in others)
    assert np.ptp(first.payoffs.sum(axis=0)) == 0
    table = first.payoffs[0].reshape(first.action_counts, order="F")
    assert table.min(axis=1).max() < table.max(axis=0).min()


@pytest.mark.parametrize(
    "data",
    [b"c NFG 1 R\np cnf 1 1\n1 0\n", b"2 3\n10 0 1\n", b"id,price,goods\n1,2,[1 2]\n", b"[[1, 2]]", b"goods 3\n"],
)
def test_other_kinds_are_not_detected_as_games(data):
    assert not is_game(data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NFG[:-3], "line 3: the payoff of player 2 ('Column') at profile [3 2] is missing"),
        (NFG + "7", "line 4: '7' is extra: a game of 3 x 2 actions has only 12 payoffs"),
        (NFG.replace("3 2 0", "3,5 2 0"), "'3,5' was read as two numbers: write a decimal point"),
        (NFG.replace("{ 3 2 }", "{ 3 }"), "line 1: expected the number of player 2's actions"),
        (NFG.replace("{ 3 2 }", "{ 3 2 2 }"), "expected '}' after the actions of all 2 players"),
        (NFG.replace("{ 3 2 }", "{ 3 0 }"), "player 2 ('Column') has no actions"),
        (NFG.replace('"Column"', '"Column'), "whose quote is never closed"),
        (NFG.replace("NFG 1", "NFG 2"), "expected '1 R' or '1 D'"),
        ('NFG 1 R "" { } { }', "no players"),
        ('EFG 2 R "" { "a" "b" }', "extensive form"),
        (OUTCOMES.replace("0, 6", "0"), "line 7: the payoff of player 2 ('Column') in outcome 2 is missing"),
        (OUTCOMES.replace("0, 6", "0,5, 6"), "line 7: '6' is extra: outcome 2"),
        (OUTCOMES.replace("0, 6", "inf, 6"), "in outcome 2 is 'inf', which is not finite"),
        (OUTCOMES.replace("4 0 5", "4 6 5"), "line 12: the outcome of profile [2 2] is '6'"),
        (OUTCOMES.replace("4 0 5", "4 0.5 5"), "not an integer from 0 to 5"),
        (OUTCOMES[:-2], "the outcome of profile [3 2] is missing"),
        (OUTCOMES + "1", "has only 6 profiles"),
        (SIMPLE[: SIMPLE.index("[1  2]")], "line 6: profile [1 2] is missing: the file lists 3 of the 6"),
        (SIMPLE[:-3], "line 9: expected the ']'"),
        (ROWS.replace("[2  1]", "[1  1]"), "line 2: profile [1 1] is listed twice"),
        (ROWS.replace("[2  1]", "[2  0]"), "line 2: the action of player 2 is '0'"),
        (ROWS.replace("[2  1]", "[2]"), "line 2: expected a profile of 2 actions"),
        (ROWS.replace("0 6", "0 NaN"), "line 2: the payoff of player 2 at profile [2 1] is 'NaN'"),
        (ROWS.replace("0 6", "0,5 6,5"), "decimal comma"),
        (SIMPLE.replace("[2  1]", "[4  1]"), "from 1 to the header's 3"),
        (SIMPLE.replace("Players:\t2", "Players:\t3"), "line 1: this line does not match"),
        ("# Generated by GAMUT v1.0.1\n", "no payoffs follow"),
        (PAIRS[: PAIRS.index("(2, 1)")], "the file holds 2 rows"),
        (PAIRS.replace("(0, 0)", ""), "line 4: expected 2 pairs"),
        (PAIRS.replace("(0, 0)", "(0, NaN)"), "line 4: the payoff of player 2 at profile [2 2]"),
        (GAM.replace("6", "Infinity"), "line 5: the payoff of player 2 at profile [2 1]"),
        ("hello", "expected a Gambit header"),
        *(
            (JSON.replace("[6, 0]", row), message)
            for row, message in [
                ("[6]", "shorter than the first of its depth - at `$.payoffs[1][1][1]`"),
                ("[6, 0, 7]", "'7' is extra: the first array of this depth has only 2 items - at `$.payoffs[1][1][2]`"),
                ("[6, null]", "'null', which is not a number such as 3, -0.25, 1e-4 or 2/3 - at `$.payoffs[1][1][1]`"),
                ("[true, 0]", "line 2: the payoff is 'true'"),
                ("[NaN, 0]", "not finite - at `$.payoffs[1][1][0]`"),
                ("[1e999, 0]", "too large"),
                ('["6,0"]', "not a number"),
                ("[6, [0]]", "expected a payoff, found '[' - at `$.payoffs[1][1][1]`"),
                ("6", "expected an array, found '6' - at `$.payoffs[1][1]`"),
                ("[6 0]", "line 2: JSON is malformed"),
            ]
        ),
        ('{"payoffs": [[[]], [[]]]}', "this array is empty - at `$.payoffs[0][0][0]`"),
        ('{"payoffs": [[1, 2], [3, 4]]}', "must be nested 2 deep, not 1"),
        ('{"payoffs": 3}', "expected an array with a table for each player"),
        ('{"payoffs": [[1]], "payoffs": [[2]]}', "'payoffs' occurs twice"),
        ('{"payoffs": [[1]], "costs": true}', "unknown field `costs`"),
        ('{"payoffs": [[1]], "players": ["a", "b"]}', "at `$.players`"),
        ('{"payoffs": [[1]], "actions": [["a", "b"]]}', "at `$.actions[0]`"),
    ],
)
def test_errors_report_cause_and_location(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_with_warnings(text)


@pytest.mark.parametrize(
    "text",
    [
        'NFG 1 R "" { "" "" "" } { 10000 10000 10000 } { } 0',
        'NFG 1 R "" { "" } { ' + "9" * 5000 + " } 1",
        'NFG 1 R "" { ' + '"" ' * 65,
        "1000000\n2 2",
        "[100000 100000] : [1 2]",
        "[1 1000000000000] : [1 2]",
        "[" + "1 " * 65 + "] : [1]",
        "# Actions: 100000 100000\n[1 1] : [1 2]",
        '{"payoffs": ' + "[" * 70 + "1" + "]" * 70 + "}",
    ],
    ids=lambda text: text[:30],
)
def test_oversized_games_are_rejected(text):
    with pytest.raises(TooLargeError):
        read_with_warnings(text)


@pytest.mark.parametrize("text", [*TEXTS.values(), JSON], ids=[*TEXTS, "json"])
def test_mutated_files_give_a_game_or_an_input_error(text):
    rng = random.Random(0)
    fragments = [*'{}[](),:"\\#/.-e \n019', "", "1e999", "1e-999", "NaN", "9" * 30]
    for _ in range(500):
        start = rng.randrange(len(text))
        with contextlib.suppress(InputError):
            game, _ = read_with_warnings(
                text[:start] + rng.choice(fragments) + text[start + rng.choice([0, 1, 5, 500]) :]
            )
            assert game.payoffs.shape == (game.player_count, game.action_counts.prod())
            assert np.isfinite(game.payoffs).all()
