"""The solvers that approach an equilibrium gradually, and the regret of an unfinished solve."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from problems.game.answer import Profile, accept_answer
from solvers.game import descent, regret_matching, weighting
from solvers.game.tables import build_tables, compute_regret, make_uniform_mix
from tests.solvers.test_game_solvers import SOLVERS_BY_NAME, compute_reference_regret, make_game


@pytest.mark.parametrize("shape", [(120, 120), (40, 300), (300, 40)])
def test_regret_matching_ends_at_an_exact_equilibrium(shape):
    table = np.random.default_rng(0).normal(size=shape)
    tables = build_tables(make_game([table, -table]))
    mix = next(m for m in islice(regret_matching.search_equilibrium(tables), 100) if compute_regret(tables, m) <= 1e-6)
    first, second = np.split(mix, [shape[0]])
    assert (table @ second).max() - (first @ table).min() < 1e-10


@pytest.mark.parametrize("shape", [(2, 60, 40), (3, 9, 10, 11), (4, 5, 6, 4, 5)])
def test_descent_has_a_far_lower_regret_than_uniform_play(shape):
    payoffs = np.random.default_rng(0).normal(size=shape)
    tables = build_tables(make_game(payoffs))
    *_, mix = islice(descent.search_equilibrium(tables), 30)
    regret = compute_reference_regret(payoffs, np.split(mix, tables.starts[1:-1]))
    assert regret < compute_regret(tables, make_uniform_mix(tables)) / 4


@pytest.mark.parametrize("shape", [(2, 60, 60), (2, 30, 90)])
def test_weighting_solves_a_negatively_correlated_game(shape):
    payoffs = np.random.default_rng(0).normal(size=shape)
    payoffs[1] -= payoffs[0]
    tables = build_tables(make_game(payoffs))
    mix = next(m for m in islice(weighting.search_equilibrium(tables), 500) if compute_regret(tables, m) <= 1e-6)
    assert compute_reference_regret(payoffs, np.split(mix, [shape[1]])) <= 1e-6


def test_an_answer_worse_than_uniform_play_is_replaced():
    table = np.array([[3, -1], [-2, 1]])
    best = accept_answer(make_game([table, -table]), Profile(np.array([1.0, 0, 1, 0]), 1), None)
    assert best.mix.tolist() == [0.5] * 4


def test_a_solver_stops_at_epsilon():
    payoffs, reports = np.random.default_rng(0).normal(size=(2, 50, 50)), []
    game = replace(make_game(payoffs), epsilon=0.02)
    SOLVERS_BY_NAME["descent"].solve(game, reports.append)
    assert accept_answer(game, reports[-1], None).proven
    assert 1e-6 < reports[-1].regret <= 0.02 < reports[-2].regret
