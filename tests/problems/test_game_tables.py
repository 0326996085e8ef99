"""Games as CSV tables with one row per profile."""

import contextlib
import random
import re

import numpy as np
import pytest

from problems.errors import ErrorCode, InputError
from problems.game.reader import is_game, read_game

HEADER = "row,column,row payoff,column payoff\n"
ROWS = "up,left,3,2.5\nup,right,0,5\ndown,left,-5,0\ndown,right,1,4\n"
TABLE = HEADER + ROWS
SEMICOLONS = TABLE.replace(",", ";")
PAYOFFS = [[3, -5, 0, 1], [2.5, 0, 5, 4]]


def read_text(text, **options):
    return read_game(text.encode(), options, lambda warning: None)


def reorder_columns(text, order):
    return "\n".join(",".join(line.split(",")[index] for index in order) for line in text.splitlines())


VARIANTS = {
    "plain": TABLE,
    "crlf": TABLE.replace("\n", "\r\n"),
    "cr": TABLE.replace("\n", "\r"),
    "tabs": TABLE.replace(",", "\t"),
    "spaces": TABLE.replace(",", " ,\xa0"),
    "decimal comma": SEMICOLONS.replace(".", ","),
    "quoted decimal comma": TABLE.replace("2.5", '"2,5"'),
    "minus sign": TABLE.replace("-", "\u2212"),
    "title": "Payoffs, 2024,,\n,,,\n# note\n" + TABLE,
    "empty rows and columns": "".join(f",{line},,\n,,,\n" for line in TABLE.splitlines()),
    "index column": "".join(f"{index or ''},{line}\n" for index, line in enumerate(TABLE.splitlines())),
    "remarks": TABLE.replace("payoff\n", "payoff,Remarks\n").replace("0,5\n", "0,5,checked\n"),
    "repeated header": TABLE.replace("down,left", HEADER + "down,left"),
    "interleaved": reorder_columns(TABLE, [0, 2, 1, 3]),
    "payoffs first and swapped": reorder_columns(TABLE, [3, 2, 0, 1]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_same_game(variant):
    game = read_text(VARIANTS[variant])
    assert game.payoffs.tolist() == PAYOFFS
    assert (game.player_names, game.action_names) == (["row", "column"], [["up", "down"], ["left", "right"]])
    assert is_game(VARIANTS[variant].encode())


@pytest.mark.parametrize(
    "header",
    [
        "a1,a2,u2,u1",
        "Player 1,Player 2,payoff_p2,payoff_p1",
        "Ann,Bob,Bob,Ann",
        "A,B,UtilityB,UtilityA",
        "Ann's move,Bob's move,Bob's Pay-off,Ann's Pay-off",
        "Row player,Column player,Col payoff,Row payoff",
    ],
)
def test_a_payoff_column_belongs_to_the_player_that_it_names(header):
    assert read_text(f"{header}\n{ROWS}").payoffs.tolist() == PAYOFFS[::-1]


@pytest.mark.parametrize("header", ["", "Zeile,Spalte,x,y\n", "action,action,payoff,payoff\n"])
def test_other_payoff_columns_follow_the_order_of_the_players(header):
    assert read_text(header + ROWS).payoffs.tolist() == PAYOFFS


@pytest.mark.parametrize("counts", [(3,), (2, 3, 4), (3, 1, 2, 5)])
def test_any_player_count_and_row_order(counts):
    rng, players = np.random.default_rng(0), range(len(counts))
    expected = rng.normal(size=(len(counts), *counts))
    rows = [",".join(map(str, [*profile, *expected[:, *profile]])) for profile in np.ndindex(counts)]
    header = ",".join(f"{label} {player}" for label in ("action", "payoff") for player in players)
    game = read_text("\n".join([header, *rng.permutation(rows)]))
    expected = expected[np.ix_(players, *(list(map(int, names)) for names in game.action_names))]
    assert np.array_equal(game.payoffs, expected.reshape(len(counts), -1, order="F"))


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("1,234", {"decimal": "comma"}, 1.234),
        ("1,234", {"decimal": "point"}, 1234),
        ("1.234,5", {}, 1234.5),
        ("1,234.5", {}, 1234.5),
        ("1\xa0234", {}, 1234),
        ("0,125", {}, 0.125),
        ("1/4", {}, 0.25),
    ],
)
def test_number_forms(cell, options, expected):
    assert read_text(SEMICOLONS.replace("2.5", cell), **options).payoffs[1, 0] == expected


@pytest.mark.parametrize(
    ("text", "message", "code", "line"),
    [
        (TABLE.replace("up,right,0,5\n", ""), "('up', 'right') is missing", "invalid_input", None),
        (TABLE + "up,left,1,1", "('up', 'left') is listed twice, first on line 2", "invalid_input", 6),
        (TABLE.replace("up,right", "Up,right"), "letter case", "invalid_input", None),
        (TABLE.replace("up,right", "upp,right"), "'upp' occurs only on line 3", "invalid_input", None),
        (TABLE.replace("up,right", ",right"), "column 1 ('row') is empty", "invalid_input", 3),
        (TABLE.replace("2.5", "2,5"), "decimal comma", "invalid_input", 2),
        (TABLE.replace("-5", "n/a"), "'n/a' is not a number", "invalid_input", 4),
        (TABLE.replace("-5", "1/0"), "divides by zero", "invalid_input", 4),
        (SEMICOLONS.replace("-5", "1,5"), "'1,5' is not a number", "invalid_input", 4),
        (SEMICOLONS.replace("2.5", "1,234"), "decimal=comma", "option_required", 2),
        (SEMICOLONS.replace("2.5", "1.234"), "decimal=comma", "option_required", 2),
        (TABLE.replace("\n", ",year\n"), "not one action and one payoff per player", "invalid_input", 1),
        (TABLE.replace("payoff", "cost"), "negate", "unsupported_problem", 1),
        (HEADER, "no profiles", "truncated_file", 1),
        ("3,0,1,4\n0,2,2,1\n", "payoff matrix", "unsupported_format", None),
        ("1,2\n3,4\n", "payoff matrix", "unsupported_format", None),
        ("x,L,M,R\nup,1,2,3\ndown,1,5,6\n", "payoff matrix", "unsupported_format", 1),
        (',left,right\nup,"3,3","0,5"\ndown,"5,0","1,1"\n', "payoff matrix", "unsupported_format", 2),
    ],
)
def test_errors_name_the_cause(text, message, code, line):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read_text(text)
    assert (caught.value.code, caught.value.line) == (ErrorCode(code), line)


def test_a_mutated_table_gives_a_game_or_an_input_error():
    rng, fragments = random.Random(0), [*',;"#/.-e \n\r019', "", "1e999", "\0"]
    for _ in range(500):
        start = rng.randrange(len(TABLE))
        with contextlib.suppress(InputError):
            game = read_text(TABLE[:start] + rng.choice(fragments) + TABLE[start + rng.choice([0, 1, 5, 500]) :])
            assert game.payoffs.shape == (game.player_count, game.action_counts.prod())
            assert np.isfinite(game.payoffs).all()
