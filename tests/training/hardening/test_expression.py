import math

import pytest
from numpy.testing import assert_equal

from problems.errors import InputError
from training.hardening.expression import parse_expression


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a and 5", 1),
        ("0 or a", 1),
        ("-(a > 1) - (a > 2)", -2),
        ("1 / 0", math.inf),
        ("0 / 0", math.nan),
        ("(-8) ** 0.5", math.nan),
        ("max(a, 0 / 0)", math.nan),
        ("5e6 ** 2", 2.5e13),
    ],
)
def test_every_intermediate_value_is_an_ieee_float(text, expected):
    assert_equal(parse_expression(text, ["a"])({"a": 3}), expected)


@pytest.mark.parametrize("text", ["a.real", "a[0]", "f'{a}'", "1 if a else 2", "a % 2", "rand()", "abs(a, a)", "abs"])
def test_undocumented_syntax_is_refused_in_a_branch_that_is_never_evaluated(text):
    with pytest.raises(InputError, match=r"cannot hold|no feature"):
        parse_expression(f"1 or ({text})", ["a"])


def test_the_maximum_depth_can_be_evaluated():
    assert parse_expression("abs(" * 100 + "a" + ")" * 100, ["a"])({"a": -3}) == 3


@pytest.mark.parametrize(
    "text",
    ["a + b * 2 - 1", "-a ** 2 / +b", "1 < a <= 3", "1 < b < a", "max(a, b, 1) / min(a, b)", "abs(a - b) != 1e0"],
)
def test_expression_matches_python_evaluation(text):
    values = {"a": 3.0, "b": 4.5}
    assert parse_expression(text, values)(values) == eval(text, dict(values))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(a > 1) + (a > 2)", 2),
        ("a and not 0", 1),
        ("0 or\n a < 0", 0),
        ("exp(0) + log10(100)", 3),
        ("9**9**9", math.inf),
    ],
)
def test_booleans_are_numbers_and_large_powers_overflow(text, value):
    assert parse_expression(text, ["a"])({"a": 3}) == value


def test_comparison_with_a_missing_feature_is_nan():
    assert math.isnan(parse_expression("b < 1", ["a", "b"])({"a": 1}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bid", "did you mean bids"),
        ("bids +", "cannot be read"),
        ("", "cannot be read"),
        ("9" * 400, "cannot be read"),
        ("bids ^ 2", "cannot hold"),
        ("bids.real", "cannot hold"),
        ("print(1)", "cannot hold"),
        ("max(bids)", "cannot hold"),
        ("'text'", "cannot hold"),
        ("-" * 500 + "1", "nested"),
        ("1+" * 2000 + "1", "characters"),
    ],
    ids=lambda text: text[:12],
)
def test_invalid_expression_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text, ["bids"])
