import numpy as np
import pytest

from predictor.job import Job
from predictor.kinds.registry import KINDS
from problems.game.game import Game


def compute_features(payoffs):
    payoffs = np.asarray(payoffs, float)
    job = Job(KINDS["game"], Game(np.array([t.ravel(order="F") for t in payoffs]), np.array(payoffs.shape[1:])))
    assert {measured.outcome for measured in job.measure_pending_groups()} <= {None, "solved"}
    return job.features


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_interaction_correlation_ignores_nonstrategic_payoffs(rng):
    table = rng.normal(size=(30, 40))
    plain = compute_features([table, -table])
    assert (plain["zero_sum_distance"], plain["payoff_correlation"]) == pytest.approx((0, -1), abs=1e-6)
    shifted = compute_features([table + 5 * rng.normal(size=40), 5 * rng.normal(size=(30, 1)) - table])
    assert shifted["payoff_correlation"] > -0.5
    assert shifted["interaction_correlation"] < -0.99


def test_payoff_correlation_matches_the_sampling_distribution(rng):
    draws = rng.multivariate_normal(np.zeros(3), 1.3 * np.eye(3) - 0.3, (12, 13, 14))
    assert compute_features(np.moveaxis(draws, -1, 0))["payoff_correlation"] == pytest.approx(-0.3, abs=0.07)


def test_symmetry_and_ties(rng):
    table = rng.integers(0, 4, (60, 60))
    symmetric = compute_features([table, table.T])
    assert symmetric["symmetry"] == 1
    assert symmetric["ties"] == pytest.approx(0.25, abs=0.04)
    assert compute_features(rng.random((2, 20, 20)))["symmetry"] == 0


def test_rock_paper_scissors_with_a_dominated_action():
    table = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0], [-2, -2, -2]])
    actual = compute_features([table, -table])
    assert (actual["pure_equilibria"], actual["actions"], actual["core_actions"], actual["core_rounds"]) == (0, 7, 6, 1)
    assert (actual["cycle_length"], actual["cycle_ends"], actual["lemke_howson_support"]) == (3, 1, 6)


def test_coordination_has_an_equilibrium_for_each_action():
    assert compute_features([np.eye(5), np.eye(5)])["pure_equilibria"] == 5


def test_features_are_invariant_under_affine_transformations(rng):
    payoffs = rng.integers(0, 1000, (3, 4, 5, 6))
    transformed = payoffs * np.array([2.0**-40, 1, 2.0**40])[:, None, None, None]
    transformed[1] += 10**6
    assert compute_features(transformed) == pytest.approx(compute_features(payoffs), nan_ok=True)
