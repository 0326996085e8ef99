import math
import random
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest

from problems.errors import InputError
from problems.game.game import Game
from problems.game.nfg_writer import write_nfg
from problems.game.reader import read_game
from problems.game.tokens import make_syntax, scan_tokens

EXACT = Context(prec=1000)


def read_without_warnings(data):
    return read_game(data, {}, pytest.fail)


def read_one_player_game(numerals):
    # The padding sends every numeral through the scanner's fast path.
    return read_without_warnings(
        f'NFG 1 R "" {{ "Ann" }} {{ {len(numerals)} }}\n{" ".join(numerals)}{" " * 50}'.encode()
    )


def draw_digits(rng, max_length):
    return "".join(rng.choices("0123456789", k=rng.randint(1, max_length)))


def draw_near_midpoint(rng):
    low = rng.uniform(1, 2) * 2.0 ** rng.randint(-80, 80)
    middle = EXACT.divide(EXACT.add(Decimal(low), Decimal(math.nextafter(low, math.inf))), 2)
    return f"{middle:.{rng.choice([16, 17, 18, 25, 35, 150])}e}"


NOTATIONS = {
    "short": lambda rng: f"{draw_digits(rng, 3)}.{draw_digits(rng, 8)}",
    "leading zeros": lambda rng: f"0.{0:0{rng.randint(1, 9)}}{draw_digits(rng, 20)}",
    "whole": lambda rng: draw_digits(rng, 25),
    "long": lambda rng: f"{draw_digits(rng, 20)}.{draw_digits(rng, 30)}",
    "double": lambda rng: repr(rng.random() * 10.0 ** rng.randint(-323, 308)),
    "exponent": lambda rng: f"{draw_digits(rng, 9)}.{draw_digits(rng, 10)}E{rng.randint(-345, 298)}",
    "fraction": lambda rng: f"{draw_digits(rng, 9)}/{draw_digits(rng, 9)}1",
    "long fraction": lambda rng: f"{draw_digits(rng, 50)}/{draw_digits(rng, 50)}7",
    "near midpoint": draw_near_midpoint,
}


@pytest.mark.parametrize("notation", NOTATIONS)
def test_numbers_are_correctly_rounded(notation):
    rng = random.Random(1)
    numerals = [rng.choice(["", "", "-", "-", "+"]) + NOTATIONS[notation](rng) for _ in range(2000)]
    tokens = scan_tokens(" ".join(numerals).encode(), 0, make_syntax(), len(numerals))
    assert tokens.numbers.tolist() == [float(Fraction(numeral)) for numeral in numerals]


@pytest.mark.parametrize(
    "numerals",
    [
        ["0.5", "1/2", "5E-1", ".5", "+50.e-2", "0.5" + "0" * 60, f"{10**40}/{2 * 10**40}"],
        ["0.1", "1/10", "1e-1", "0.10000000000000000000", f"{3 * 10**17}/{3 * 10**18}"],
        ["0", "-0.0", "-0/7", "0e999999999", "-0e-99999999999999999999999"],
    ],
)
def test_equal_values_in_any_notation_parse_identically(numerals):
    game = read_one_player_game(numerals)
    assert game.payoffs.tobytes() == np.full(len(numerals), float(numerals[0])).tobytes()
    assert game.offsets is None


@pytest.mark.parametrize(
    ("numerals", "payoffs", "offset"),
    [
        ([f"{10**20 + 1}", f"{10**20 + 2}", "1e20"], [0, 1, -1], 1e20),
        ([f"{-(10**60) + 1}", f"{-(10**60) + 3}"], [0, 2], -1e60),
        (["1000000000.1", "1000000000.3"], [0, 0.2], 1000000000.1),
        (["1/3", "0.33333333333333333333"], [0, -1 / (3 * 10**20)], 1 / 3),
        (["9007199254740992", "9007199254740993"], [0, 1], 2.0**53),
        (["1000000000001", "1000000000002"], [10**12 + 1, 10**12 + 2], None),
        (["1000000000000.5", "1000000000000.25"], [10**12 + 0.5, 10**12 + 0.25], None),
        (["1e-300", "3e-300"], [1e-300, 3e-300], None),
        (["1.7e308", "-1.7e308"], [1.7e308, -1.7e308], None),
        (["1e-999999999", "1"], [0, 1], None),
    ],
)
def test_differences_are_preserved_at_any_scale(numerals, payoffs, offset):
    game = read_one_player_game(numerals)
    for actual in game, read_without_warnings(write_nfg(game)):
        assert actual.payoffs.tolist() == [payoffs]
        assert actual.offsets == (offset and (offset,))


@pytest.mark.parametrize(
    "text",
    [
        'NFG 1 R "" { "" "" } { 1 3 } 5 A 6 B 5 A',
        'NFG 1 R "" { "" "" } { 1 3 } { { "" 6, B } { "unused" 0, 0 } { "" 5, A } } 3 1 3',
        "# Actions: 1 3\n[1 2] : [6 B]\n[1 1] : [5 A]\n[1 3] : [5 A]",
        "// Actions: 1 3\n(5, A) (6, B) (5, A)",
        "2 1 3 5 6 5 A B A",
        '{"payoffs": [[[5, 6, 5]], [[A, "B/1", A]]]}',
    ],
)
def test_every_format_subtracts_offsets(text):
    game = read_without_warnings(
        text.replace("Ac", "ac").replace("A", str(10**20 + 1)).replace("B", str(10**20 + 3)).encode()
    )
    assert game.payoffs.tolist() == [[5, 6, 5], [0, 2, 0]]
    assert game.offsets == (0, 1e20)


@pytest.mark.parametrize(
    ("numeral", "cause"),
    [
        ("1e999999999", "too large"),
        ("1.8e308", "too large"),
        ("9" * 400 + "/7", "too large"),
        ("1/0", "divides by zero"),
        ("NaN", "not finite"),
        ("-Infinity", "not finite"),
        pytest.param("1" * 10**6, "limit of 4,000 characters", id="a million digits"),
        *(
            (word, "not a number")
            for word in ["1-2", "1e", "1/", "/2", "1.5/2", "1/-2", "1.2.3", ".", "-", "0x1", "5%"]
        ),
    ],
)
def test_invalid_numbers_are_rejected(numeral, cause):
    with pytest.raises(InputError, match=rf"line 2: the payoff of player 1 \('Ann'\) at profile \[2\] is .*{cause}"):
        read_one_player_game(["1", numeral, "3"])


@pytest.mark.parametrize("numerals", [["1e-999999999", "0"], ["1e-322", "1.01e-322"], ["1", "1." + "0" * 400 + "1"]])
def test_underflow_that_changes_the_game_is_rejected(numerals):
    with pytest.raises(InputError, match=r"line 2: the payoffs of player 1 .* scale them up"):
        read_one_player_game(numerals)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e300, 0), (1e-300, 0), (1e-320, 0), (1, 1e12), (0, 0.1)])
def test_floats_round_trip_exactly(scale, shift):
    game = Game(np.random.default_rng(0).normal(size=(3, 24)) * scale + shift, np.array([2, 3, 4]))
    actual = read_without_warnings(write_nfg(game))
    assert np.array_equal(actual.payoffs, game.payoffs)
    assert actual.action_counts.tolist() == [2, 3, 4]
    assert (actual.player_names, actual.action_names, actual.offsets) == (None, None, None)


@pytest.mark.parametrize("name", ['a "b"', "a\\b", "a\\", 'a\\"b', "\\\\", "{ 1, 2 }", "#", "Zoë\r\n", ""])
def test_names_round_trip_exactly(name):
    game = Game(np.ones((2, 2)), np.array([1, 2]), [name, "b"], [["x"], [name, name]])
    actual = read_without_warnings(write_nfg(game))
    assert (actual.player_names, actual.action_names) == (game.player_names, game.action_names)


def test_a_long_exponent_may_end_the_file():
    assert read_without_warnings(b"1 2 5 0e" + b"9" * 60).payoffs.tolist() == [[5, 0]]
