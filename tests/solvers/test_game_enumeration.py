"""The extreme equilibria of small games, against a brute force over all bases in rational arithmetic."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from problems.errors import WrongAnswerError
from problems.game.answer import Profile, accept_answer, describe_answer
from solvers.game import enumeration
from tests.solvers.test_game_solvers import make_game


def solve_exactly(rows):
    """The solution of the augmented matrix `rows`, or None if it is singular."""
    rows = [np.array([Fraction(int(entry)) for entry in row]) for row in rows]
    for column in range(len(rows)):
        rows[column:] = sorted(rows[column:], key=lambda row: row[column] == 0)
        if rows[column][column] == 0:
            return None
        pivot = rows[column] / rows[column][column]
        rows = [pivot if index == column else row - row[column] * pivot for index, row in enumerate(rows)]
    return np.array(rows)[:, -1]


def list_vertices(table):
    size = table.shape[1]
    constraints = np.vstack([np.c_[table + 1, np.ones(len(table), int)], -np.eye(size, size + 1, dtype=int)])
    points = (point for rows in combinations(constraints, size) if (point := solve_exactly(rows)) is not None)
    return {tuple(p / p.sum()) for p in points if p.any() and (constraints[:, :-1] @ p <= constraints[:, -1]).all()}


def list_extreme_equilibria(first, second):
    pairs = product(map(np.array, list_vertices(second.T)), map(np.array, list_vertices(first)))
    return [(x, y) for x, y in pairs if x @ first @ y == max(first @ y) and x @ second @ y == max(x @ second)]


def enumerate_game(payoffs, equilibria):
    game, reports, best = replace(make_game(payoffs), equilibria=equilibria), [], None
    enumeration.enumerate_equilibria(game, reports.append)
    for report in reports:
        best = accept_answer(game, report, best)
    assert not any(report.proven for report in reports[:-1])
    return describe_answer(game, best)


@pytest.mark.parametrize("seed", range(24))
def test_enumeration_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.integers(0, (2, 3, 100)[seed % 3], (2, *rng.integers(1 + 2 * (seed > 3), 5, 2)))
    divisor = (1, 10, 3, 7)[seed % 4]
    expected = list_extreme_equilibria(*payoffs)
    solution = enumerate_game(payoffs / divisor, "all")
    assert solution["complete"]
    actual = sorted(equilibrium["strategies"] for equilibrium in solution["equilibria"])
    assert actual == sorted([[*map(float, x)], [*map(float, y)]] for x, y in expected)
    max_welfare = float(max(x @ payoffs.sum(axis=0) @ y for x, y in expected)) / divisor
    assert sum(solution["payoffs"]) == pytest.approx(max_welfare)
    assert sum(enumerate_game(payoffs / divisor, "max_welfare")["payoffs"]) == pytest.approx(max_welfare)


@pytest.mark.parametrize(("limit", "is_complete"), [(7, True), (6, False)])
def test_a_list_above_the_limit_is_incomplete(monkeypatch, limit, is_complete):
    monkeypatch.setattr(enumeration, "MAX_EQUILIBRIA", limit)
    solution = enumerate_game([np.eye(3), np.eye(3)], "all")
    assert (len(solution["equilibria"]), solution["complete"]) == (limit, is_complete)


def test_a_list_with_a_false_equilibrium_is_rejected():
    extremes = tuple(Profile(np.array(mix, float), np.inf) for mix in ([1, 0, 1, 0], [1, 0, 0, 1]))
    game = replace(make_game([np.eye(2), np.eye(2)]), equilibria="all")
    with pytest.raises(WrongAnswerError):
        accept_answer(game, replace(extremes[0], extremes=extremes), None)
