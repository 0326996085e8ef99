"""The path-following equilibrium searches and their polish, checked against plain numpy."""

from itertools import islice

import numpy as np
import pytest

from problems.game.game import MAX_REGRET, Game
from problems.kernels import Floats
from solvers.game import govindan_wilson, logit, simplicial
from solvers.game.core import Search
from solvers.game.polish import EPSILON, polish_mix, solve_support
from solvers.game.sparse import compute_sparse_jacobian, compute_sparse_values, make_profile_list
from solvers.game.tables import Tables, build_tables, compute_jacobian, compute_regret, make_uniform_mix, normalize_mix

SHAPES = [(1,), (4,), (1, 1), (1, 5), (2, 2), (7, 3), (9, 9), (3, 1, 4), (4, 4, 4), (2, 3, 4, 2), (2,) * 6]
ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
ONEILL = np.array([[1.0, -1, -1, -1], [-1, -1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1]])

parametrize_search = pytest.mark.parametrize(
    "search",
    [logit.search_equilibrium, govindan_wilson.search_equilibrium, simplicial.search_equilibrium],
    ids=lambda search: search.__module__,
)


def make_tables(payoffs: Floats) -> Tables:
    """From payoffs indexed [player, first player's action, second player's action, ...]."""
    return build_tables(Game(np.array([table.ravel(order="F") for table in payoffs]), np.array(payoffs.shape[1:])))


def compute_reference_regret(payoffs: Floats, mix: Floats) -> float:
    strategies = np.split(mix, np.cumsum(payoffs.shape[1:])[:-1])
    assert all(strategy.min() >= 0 and abs(strategy.sum() - 1) < 1e-12 for strategy in strategies)
    gains = []
    for player, table in enumerate(payoffs):
        values = np.moveaxis(table, player, 0)
        for strategy in reversed(strategies[:player] + strategies[player + 1 :]):
            values = values @ strategy
        gains.append((values.max() - values @ strategies[player]) / (np.ptp(table) or 1))
    return float(max(gains))


def run_search(search: Search, payoffs: Floats) -> Floats:
    """The first mix within `MAX_REGRET` by the solvers' own measure, or else the 2,000th."""
    tables = make_tables(payoffs)
    for mix in islice(search(tables), 2000):
        if compute_regret(tables, mix) <= MAX_REGRET:
            break
    return mix


def draw_near_zero_sum(shape: tuple[int, ...], seed: int) -> Floats:
    """Payoffs that nearly sum to 0, so that pure equilibria are rare."""
    payoffs = np.random.default_rng(seed).normal(size=(len(shape), *shape))
    return payoffs - 0.9 * payoffs.mean(axis=0)


@parametrize_search
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_generic_games_get_exact_answers(search: Search, shape: tuple[int, ...]) -> None:
    for seed in range(4):
        payoffs = draw_near_zero_sum(shape, seed)
        mix = run_search(search, payoffs)
        assert compute_reference_regret(payoffs, mix) < 1e-12
        assert not ((mix > 0) & (mix < 1e-9)).any()


@parametrize_search
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_ties_duplicates_and_constant_payoffs(search: Search, shape: tuple[int, ...]) -> None:
    for seed in range(3):
        tied = np.sign(draw_near_zero_sum(shape, seed))
        for payoffs in (tied, np.repeat(tied, 2, axis=1), np.array([*tied[1:], 0 * tied[0]]), 0 * tied):
            assert compute_reference_regret(payoffs, run_search(search, payoffs)) <= MAX_REGRET


@parametrize_search
@pytest.mark.parametrize(
    ("table", "strategy"), [(ROCK_PAPER_SCISSORS, [1 / 3] * 3), (ONEILL, [0.4, 0.2, 0.2, 0.2])], ids=["rps", "oneill"]
)
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_unique_equilibria_of_zero_sum_games(
    search: Search, table: Floats, strategy: list[float], scale: float
) -> None:
    assert run_search(search, scale * np.array([table, -table])) == pytest.approx(strategy * 2, abs=1e-12)


@parametrize_search
def test_a_unique_irrational_equilibrium(search: Search) -> None:
    """Nau, Gomez Canovas and Hansen 2004, section 4."""
    outcomes = [[[(3, 0, 2), (1, 0, 0)], [(0, 2, 0), (0, 1, 0)]], [[(0, 1, 0), (0, 3, 0)], [(1, 0, 0), (2, 0, 3)]]]
    root = 601**0.5
    mix = run_search(search, np.moveaxis(np.array(outcomes, float), -1, 0))
    assert mix[::2] == pytest.approx([(53 - root) / 46, (root - 13) / 24, (root - 23) / 4], abs=1e-12)


@parametrize_search
@pytest.mark.parametrize("players", [2, 3, 4])
def test_symmetric_games_where_the_logit_branch_bifurcates(search: Search, players: int) -> None:
    actions = np.indices((3,) * players)
    match_counts = np.array([(actions == own).sum(axis=0) for own in actions], float)
    for payoffs in (match_counts, -match_counts):
        assert compute_reference_regret(payoffs, run_search(search, payoffs)) <= MAX_REGRET


@parametrize_search
def test_a_search_is_deterministic_and_unbounded(search: Search) -> None:
    payoffs = draw_near_zero_sum((3, 4, 3), 0)
    tables = make_tables(payoffs)
    mixes = list(islice(search(tables), 60))
    assert len(mixes) == 60
    for mix, repeated in zip(mixes, search(tables), strict=False):
        assert np.array_equal(mix, repeated)
        assert 0 <= compute_reference_regret(payoffs, mix) + EPSILON <= 1


@parametrize_search
@pytest.mark.parametrize("shape", [(5, 4), (3, 4, 3), (2, 2, 3, 2)], ids=str)
def test_paths_end_in_equilibrium_without_polish(
    search: Search, shape: tuple[int, ...], monkeypatch: pytest.MonkeyPatch
) -> None:
    for module in ("polish", "simplicial"):
        monkeypatch.setattr(f"solvers.game.{module}.polish_mix", lambda _, mix: mix.copy())
    for seed in range(4):
        payoffs = draw_near_zero_sum(shape, seed)
        assert compute_reference_regret(payoffs, run_search(search, payoffs)) <= MAX_REGRET


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_polish_restores_a_perturbed_equilibrium_and_never_increases_regret(shape: tuple[int, ...]) -> None:
    payoffs = draw_near_zero_sum(shape, 7)
    tables, exact = make_tables(payoffs), run_search(logit.search_equilibrium, payoffs)
    restored = polish_mix(tables, 0.99999 * exact + 0.00001 * make_uniform_mix(tables))
    assert restored == pytest.approx(exact, abs=1e-10)
    assert np.array_equal(restored == 0, exact == 0)
    assert (
        compute_reference_regret(payoffs, polish_mix(tables, make_uniform_mix(tables)))
        <= compute_reference_regret(payoffs, make_uniform_mix(tables)) + EPSILON
    )


def test_a_singular_support_is_solved_and_an_empty_one_rejected() -> None:
    payoffs = np.repeat(np.array([ROCK_PAPER_SCISSORS, -ROCK_PAPER_SCISSORS]), 2, axis=1)
    tables, mix = make_tables(payoffs), np.array([0.2, 0.2, 0.1, 0.2, 0.2, 0.1, 0.5, 0.3, 0.2])
    assert solve_support(tables, np.ones(9, np.bool_), mix) <= EPSILON
    assert compute_reference_regret(payoffs, mix) < 1e-12
    assert solve_support(tables, np.arange(9) < 6, mix) == np.inf


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sparse_evaluation_agrees_with_dense(shape: tuple[int, ...]) -> None:
    tables, size = make_tables(draw_near_zero_sum(shape, 0)), sum(shape)
    mix = np.random.default_rng(0).normal(size=size)
    normalize_mix(tables, mix)
    values, slopes = np.zeros((2, size)), np.zeros((2, size, size))
    compute_jacobian(tables, mix, values[0], slopes[0])
    compute_sparse_values(tables, mix, make_profile_list(tables), values[1])
    compute_sparse_jacobian(tables, mix, np.ones(size, np.bool_), make_profile_list(tables), slopes[1])
    assert values[1] == pytest.approx(values[0])
    assert slopes[1] == pytest.approx(slopes[0])
