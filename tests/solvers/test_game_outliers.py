"""Games with outlying payoffs, against gains computed in exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

from predictor.job import Job
from predictor.kinds.registry import KINDS
from problems.errors import WrongAnswerError
from problems.game.answer import Profile, accept_answer, describe_answer, evaluate_mix
from problems.game.game import Game
from solvers.game import SOLVERS

SOLVERS_BY_NAME = {solver.name: solver for solver in SOLVERS}
PATTERNS = ["action", "most_actions", "cell", "cells", "magnitudes", "unplayed_bonus", "offset", "ties"]
PENNIES = np.array([[1.0, -1], [-1, 1]])


def make_game(payoffs):
    payoffs = np.asarray(payoffs, float)
    return Game(np.array([table.ravel(order="F") for table in payoffs]), np.array(payoffs.shape[1:]))


def make_penalty_payoffs(rng, shape, pattern, penalty):
    """Nearly zero-sum payoffs of about 1, so that pure equilibria are rare, with outliers for every player."""
    payoffs = rng.random((len(shape), *shape))
    payoffs -= 0.9 * payoffs.mean(axis=0)
    if pattern == "ties":
        payoffs = np.rint(3 * payoffs)
    for player, table in enumerate(payoffs):
        own, other = np.moveaxis(table, player, 0), np.moveaxis(table, (player + 1) % len(shape), 0)
        if pattern == "action":
            own[-1] = -penalty
        elif pattern == "most_actions":
            own[2:] = -penalty * rng.uniform(1, 2, own[2:].shape)
        elif pattern == "unplayed_bonus":
            other[-1] = penalty * rng.random(other[-1].shape)
            own[-1] = -penalty
        elif pattern == "offset":
            other[0] -= penalty
        else:
            cells = rng.integers(table.size, size=1 if pattern == "cell" else shape[player] - 1)
            table.flat[cells] = -(penalty ** (rng.uniform(0.3, 1, cells.size) if pattern == "magnitudes" else 1))
    return payoffs


def compute_exact_gain(payoffs, strategies):
    strategies = [[Fraction(weight) / sum(map(Fraction, own)) for weight in own] for own in strategies]
    gains = []
    for player, table in enumerate(np.asarray(payoffs, float)):
        values = [Fraction(0)] * table.shape[player]
        for profile in np.ndindex(table.shape):
            weights = (strategies[other][action] for other, action in enumerate(profile) if other != player)
            values[profile[player]] += math.prod(weights) * Fraction(table[profile])
        gains.append(
            max(values) - sum(value * weight for value, weight in zip(values, strategies[player], strict=True))
        )
    return float(max(gains))


def solve_game(name, payoffs):
    game, reports = make_game(payoffs), []
    SOLVERS_BY_NAME[name].solve(game, reports.append)
    return describe_answer(game, accept_answer(game, reports[-1], None))


@pytest.mark.parametrize("penalty", [1e6, 1e12])
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize(("name", "shape"), [("lemke-howson", (7, 6)), ("logit", (4, 3, 4)), ("newton", (3,) * 4)])
def test_outliers_do_not_loosen_the_tolerance(name, shape, pattern, penalty):
    for seed in range(2):
        payoffs = make_penalty_payoffs(np.random.default_rng(seed), shape, pattern, penalty)
        solution = solve_game(name, payoffs)
        gain = compute_exact_gain(payoffs, solution["strategies"])
        assert solution["regret"] <= 1e-6
        assert gain <= 1e-6
        assert solution["max_gain"] == pytest.approx(gain, abs=1e-12)


@pytest.mark.parametrize("penalty", [1e6, 1e12, 1e100])
@pytest.mark.parametrize(
    "name", [name for name in SOLVERS_BY_NAME if name not in ("pure", "dominance", "symmetric", "enumeration")]
)
def test_a_penalty_cell_is_played_with_a_tiny_probability(name, penalty):
    table = np.array([[1, -penalty], [0, 1]])
    probability = 1 / (penalty + 2)
    expected = [[probability, 1 - probability], [1 - probability, probability]]
    strategies = solve_game(name, [table, -table])["strategies"]
    np.testing.assert_allclose(strategies, expected, rtol=1e-3)
    assert compute_exact_gain([table, -table], strategies) <= 1e-6


@pytest.mark.parametrize("penalty", [1e3, 1e7, 1e12, 1e300])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-12, 0), (3e5, 0), (7, 1e6)])
def test_regret_is_invariant_to_penalty_scale_and_shift(penalty, factor, shift):
    payoffs = np.array([[*PENNIES, [-penalty] * 2], [*-PENNIES, [0, 0]]])
    game, mix = make_game(payoffs * factor + shift), np.array([0.5, 0.5, 0, 0.7, 0.3])
    profile = evaluate_mix(game, mix)
    assert profile.max_gain == pytest.approx(0.4 * factor)
    assert 0.1 <= profile.regret <= 0.4
    assert profile.regret == pytest.approx(evaluate_mix(make_game(payoffs), mix).regret)
    with pytest.raises(WrongAnswerError):
        accept_answer(game, Profile(mix, 1e-6), None)


def test_large_played_payoffs_do_not_hide_a_small_gain():
    payoffs = [[*(1e6 * PENNIES), [0.4, 0.4], [0, 0]], [*-PENNIES, [0, 1], [0, 1]]]
    assert not evaluate_mix(make_game(payoffs), np.array([0.5, 0.5, 0, 0, 0.5, 0.5])).proven


@pytest.mark.parametrize("reward", [1e6, 1e12])
def test_unplayed_rewards_in_every_column_do_not_hide_a_small_gain(reward):
    risky_rows = reward * np.array([[1, -10], [-10, 1]])
    payoffs = [[*PENNIES, *risky_rows], [*-PENNIES, *-PENNIES]]
    assert not evaluate_mix(make_game(payoffs), np.array([0.5, 0.5, 0, 0, 0.7, 0.3])).proven
    # An equilibrium may play a risky action. Rounding its probabilities then leaves a gain of about 1e-15 * reward.
    assert compute_exact_gain(payoffs, solve_game("lemke-howson", payoffs)["strategies"]) <= max(1e-6, 1e-14 * reward)


def test_the_pure_scan_resolves_payoffs_that_scaling_rounds_to_ties():
    payoffs = [[[0, 0], [1, 1], [-1e30, -1e30]], [[0, 1], [0, 1], [0, 0]]]
    assert solve_game("pure", payoffs)["strategies"] == [[0, 1, 0], [0, 1]]


@pytest.mark.parametrize("shape", [(4, 4), (30, 30), (4, 4, 4)], ids=str)
def test_probes_solve_a_game_with_a_forbidden_action(shape):
    payoffs = make_penalty_payoffs(np.random.default_rng(0), shape, "action", 1e12)
    job = Job(KINDS["game"], make_game(payoffs))
    assert {measured.outcome for measured in job.measure_pending_groups()} == {None, "solved"}
    assert compute_exact_gain(payoffs, describe_answer(job.instance, job.best)["strategies"]) <= 1e-9


def test_ordinary_payoffs_have_no_outliers():
    rng = np.random.default_rng(0)
    for payoffs in (rng.normal(size=(2, 50, 50)), rng.integers(0, 3, (3, 4, 4, 4)), [[0.1 + 0.2, 0.3, 0]], [[5, 5]]):
        assert not make_game(payoffs).has_outliers
