"""Every listed game solver, on small random and degenerate games, against a brute-force computation of regret."""

from itertools import islice, product

import numpy as np
import pytest

from problems.errors import WrongAnswerError
from problems.game.answer import Profile, accept_answer, describe_answer
from problems.game.game import Game
from solvers.game import SOLVERS, lemke_howson, support_pairs, support_tree, tracing
from solvers.game.core import get_core
from solvers.game.pure import compute_pure_regrets
from solvers.game.tables import build_tables, compute_regret

SOLVERS_BY_NAME = {solver.name: solver for solver in SOLVERS}


def make_game(payoffs):
    payoffs = np.asarray(payoffs, float)
    return Game(np.array([table.ravel(order="F") for table in payoffs]), np.array(payoffs.shape[1:]))


def compute_reference_regret(payoffs, strategies):
    max_regret = 0.0
    for player, table in enumerate(np.asarray(payoffs, float) / 2):
        values = np.zeros(table.shape[player])
        for profile in np.ndindex(table.shape):
            probability = np.prod(
                [strategies[other][action] for other, action in enumerate(profile) if other != player]
            )
            values[profile[player]] += probability * ((table[profile] - table.min()) / (np.ptp(table) or 1))
        max_regret = max(max_regret, values.max() - values @ strategies[player])
    return max_regret


def solve_game(name, payoffs):
    game, reports = make_game(payoffs), []
    SOLVERS_BY_NAME[name].solve(game, reports.append)
    return describe_answer(game, accept_answer(game, reports[-1], None))


def draw_payoffs(rng, name):
    """Half of the games have few different payoffs, so that nearly every vertex is degenerate."""
    needs_two_players = SOLVERS_BY_NAME[name].get_unsupported_reason(make_game(np.zeros((3, 1, 1, 1))))
    players = 2 if needs_two_players else rng.integers(1, 5)
    shape = (players, *rng.integers(1, 8 if players <= 2 else 4, players))
    if name == "symmetric":
        shape = (2, shape[1], shape[1])
    payoffs = rng.integers(0, rng.integers(2, 5), shape) if rng.random() < 0.5 else rng.random(shape)
    payoffs = payoffs - (rng.random() < 0.5 and players > 1) * np.roll(payoffs, 1, axis=0)
    special = {"lp": lambda: [payoffs[0], 5 - 3 * payoffs[0]], "symmetric": lambda: [payoffs[0], payoffs[0].T]}
    special["regret-matching"] = special["lp"]
    return np.array(special.get(name, lambda: payoffs)(), float)


@pytest.mark.parametrize(
    "name", [name for name in SOLVERS_BY_NAME if name not in ("pure", "dominance", "descent", "enumeration")]
)
def test_a_solver_finds_an_equilibrium(name):
    rng = np.random.default_rng(1)
    for _ in range(60):
        payoffs = draw_payoffs(rng, name)
        assert SOLVERS_BY_NAME[name].get_unsupported_reason(make_game(payoffs)) is None
        solution = solve_game(name, payoffs)
        assert solution["regret"] == pytest.approx(compute_reference_regret(payoffs, solution["strategies"]), abs=1e-12)
        assert solution["regret"] <= 1e-6


@pytest.mark.parametrize(
    "search", [lemke_howson.search_equilibrium, tracing.search_equilibrium, support_pairs.search_equilibrium]
)
def test_pivoting_terminates_on_unreduced_degenerate_games(search):
    rng = np.random.default_rng(2)
    for _ in range(150):
        base = rng.integers(0, 3, (2, 6, 7))
        tables = build_tables(make_game((base - base[::-1] * rng.integers(2))[:, rng.integers(6, size=8)]))
        assert any(compute_regret(tables, mix) < 1e-9 for mix in islice(search(tables), 100))


def test_every_lemke_howson_path_ends_in_an_equilibrium_despite_ties():
    rng = np.random.default_rng(3)
    for _ in range(40):
        tables = build_tables(make_game(rng.integers(0, 2, (2, 9, 11))))
        assert (
            max(compute_regret(tables, mix) for mix in islice(lemke_howson.search_equilibrium(tables, 10**9), 20))
            < 1e-9
        )


@pytest.mark.parametrize("scale", [1e-300, 1e-12, 1e12, 4e307])
@pytest.mark.parametrize("name", ["lemke-howson", "tracing", "lp", "newton", "support-pairs"])
def test_solution_is_scale_invariant(name, scale):
    table = np.array([[3, -1], [-2, 1]]) * scale
    solution = solve_game(name, [table, -table])
    np.testing.assert_allclose(solution["strategies"], [[3 / 7, 4 / 7], [2 / 7, 5 / 7]])
    np.testing.assert_allclose(solution["payoffs"], [scale / 7, -scale / 7])


@pytest.mark.parametrize("search", [support_pairs.search_equilibrium, support_tree.search_equilibrium])
def test_support_search_finds_the_smallest_support_first(search):
    # Rock, paper, scissors in one block, and matching pennies in another.
    table = np.full((5, 5), -5.0)
    other = table.copy()
    table[:3, :3], table[3:, 3:] = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], [[1, -1], [-1, 1]]
    other[:3, :3], other[3:, 3:] = -table[:3, :3], -table[3:, 3:]
    tables = build_tables(make_game([table, other]))
    actual = next(mix for mix in search(tables) if compute_regret(tables, mix) < 1e-9)
    np.testing.assert_allclose(actual, [0, 0, 0, 0.5, 0.5] * 2)


def test_the_pure_scan_gives_every_profile_its_regret():
    payoffs = np.random.default_rng(4).integers(0, 9, (4, 2, 3, 1, 4))
    profiles = [profile[::-1] for profile in product(*map(range, payoffs.shape[:0:-1]))]
    one_hot = [[np.eye(n)[action] for n, action in zip(payoffs.shape[1:], p, strict=True)] for p in profiles]
    expected = [compute_reference_regret(payoffs, strategies) for strategies in one_hot]
    np.testing.assert_allclose(compute_pure_regrets(build_tables(make_game(payoffs))), expected, atol=1e-15)


def test_the_pure_scan_finds_an_equilibrium_in_weakly_dominated_actions():
    payoffs = [[[1, -1, 0], [-1, 1, 0], [-1, -1, 0]], [[-1, 1, -1], [1, -1, -1], [0, 0, 0]]]
    assert get_core(make_game(payoffs)).tables.action_counts.tolist() == [2, 2]
    assert solve_game("pure", payoffs)["strategies"] == [[0, 0, 1], [0, 0, 1]]


def test_dominance_solves_a_dominance_solvable_game():
    claims = np.arange(8)
    table = np.minimum.outer(claims, claims) + 2 * np.sign(claims - claims[:, None])
    assert solve_game("dominance", [table, table.T])["strategies"] == [[1] + [0] * 7] * 2


@pytest.mark.parametrize(
    ("name", "payoffs", "reason"),
    [
        ("lemke-howson", np.zeros((3, 2, 2, 2)), "two players"),
        ("lp", [np.eye(2), np.eye(2)], "constant-sum"),
        ("symmetric", [np.eye(2), -np.eye(2)], "symmetric"),
    ],
)
def test_an_inapplicable_solver_reports_the_reason(name, payoffs, reason):
    assert reason in SOLVERS_BY_NAME[name].get_unsupported_reason(make_game(payoffs))


@pytest.mark.parametrize(
    "mix", [[1, 0, 1, 0], [0.5, 0.5, 0.5], [0.6, 0.6, 0.5, 0.5], [1.5, -0.5, 0.5, 0.5], [np.nan] * 4]
)
def test_a_false_equilibrium_is_rejected(mix):
    with pytest.raises(WrongAnswerError):
        accept_answer(make_game([np.eye(2), -np.eye(2)]), Profile(np.array(mix, float), 0.0), None)


def test_the_profile_of_lower_regret_is_kept():
    game = make_game([np.eye(2), -np.eye(2)])
    better = accept_answer(game, Profile(np.array([0.6, 0.4, 0.5, 0.5]), 1), None)
    assert better.regret == pytest.approx(0.1)
    assert accept_answer(game, Profile(np.array([1.0, 0, 1, 0]), 1), better) is better
