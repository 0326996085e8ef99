import math
from contextvars import copy_context
from itertools import pairwise

import numpy as np
import pytest

from predictor.kinds.registry import KINDS
from predictor.model.distribution import Distribution
from predictor.progress.remaining_time import RemainingTimeEstimator
from predictor.progress.tree_size import TreeEstimate, TreeHistory
from solvers import tree_progress
from solvers.tree_progress import TreePosition, TreeProgress, compute_binary_open_fraction
from solvers.wdp import search
from training.generators.registry import GENERATORS

TREE = TreeEstimate(age_s=10, remaining_s=30, half_width=0.3, early_probability=0)


def make_forecast(*seconds):
    samples = np.repeat(np.array(seconds, float), 100)
    return Distribution.from_samples(samples, np.full(samples.size, 1 / samples.size))


def make_history(shape, open_shares, tree=0):
    readings = TreeHistory()
    for age_s, share in enumerate(open_shares, 1):
        readings.add(TreeProgress(tree, age_s, TreePosition(shape, share)))
    return readings


def test_the_estimate_is_conditioned_on_the_elapsed_time():
    estimator = RemainingTimeEstimator(make_forecast(1, 1, 1, 100), horizon_s=600)
    assert estimator.estimate(0).remaining["p50_s"] == pytest.approx(1, rel=0.2)
    assert estimator.estimate(10).remaining["p50_s"] == pytest.approx(90, rel=0.1)


def test_past_all_samples_the_median_equals_the_elapsed_time():
    assert RemainingTimeEstimator(make_forecast(1), horizon_s=6000).estimate(100).remaining["p50_s"] == pytest.approx(
        100, rel=0.1
    )


def test_only_a_tree_estimate_extends_past_the_horizon():
    estimator = RemainingTimeEstimator(make_forecast(1, 5), horizon_s=5)
    assert set(estimator.estimate(10).remaining.values()) == {None}
    estimate = estimator.estimate(10, TREE)
    assert list(estimate.remaining.values()) == pytest.approx([15, 30, 60], rel=0.03)
    assert estimate.share_done == pytest.approx(0.25, abs=0.01)


def test_a_forecast_within_its_horizon_shifts_the_tree_estimate():
    short, long = (
        RemainingTimeEstimator(make_forecast(total_s), 600).estimate(10, TREE).remaining["p50_s"]
        for total_s in (25, 70)
    )
    assert short < 25 < 40 < long


def test_the_probability_of_an_early_answer_lowers_p10():
    baseline, early = (
        RemainingTimeEstimator(None, 1).estimate(10, TREE._replace(early_probability=p)).remaining for p in (0, 0.3)
    )
    assert early["p10_s"] < 0.7 * baseline["p10_s"]


def test_the_open_share_of_a_binary_tree():
    assert compute_binary_open_fraction([False, True, False], 0.5) == 3 / 8


def test_a_constant_rate_gives_equal_mean_and_recent_estimates():
    signs = make_history("clique", 1 - np.arange(1, 201) / 1000).compute_features()
    assert (signs.mean_rate_estimate, signs.recent_rate_estimate) == pytest.approx((math.log10(4), math.log10(4)))


def test_a_new_tree_starts_a_new_history():
    readings = make_history("lp", [0.9, 0.5, 0.1])
    assert readings.estimate_size()
    readings.add(TreeProgress(5, 0.1, TreePosition("lp", 1)))
    assert readings.estimate_size() is None


@pytest.mark.parametrize("shape", ["lookahead", "lp", "clique", "cass"])
@pytest.mark.parametrize("shares", [[1, 1, 1], [0, 0, 0], [0.2, 0.5, 0.9]], ids=["stuck", "closed", "rising"])
def test_degenerate_positions_give_an_interval(shape, shares):
    low, median, high = (
        RemainingTimeEstimator(make_forecast(1), 9)
        .estimate(3, make_history(shape, shares).estimate_size())
        .remaining.values()
    )
    assert 0 < low < median < high < math.inf


@pytest.mark.parametrize("solver", ["clique", "cass", "lp-branch", "branch-cut"])
def test_a_listener_does_not_change_the_search(solver, monkeypatch):
    monkeypatch.setattr(search, "_WORK_PER_REPORT", 50_000)
    advance = search.Search.advance

    def record_search(listener):
        """Each answer, and the work after each call of `advance`."""
        events = []
        monkeypatch.setattr(search.Search, "advance", lambda *args: (advance(*args), events.append(args[0].get_work())))
        auction = GENERATORS["wdp"]["L3"].build_instance(1, {"goods": 40, "bids": 170})
        tree_progress.listener.set(listener)
        KINDS["wdp"].get_solver(solver).solve(auction, lambda a: events.append((a.winners.tolist(), a.upper_bound)))
        return events

    readings = []
    assert copy_context().run(record_search, readings.append) == copy_context().run(record_search, None)
    shares = [reading.position.open_fraction for reading in readings if reading[0] == readings[0].tree_started_s]
    assert 0 <= shares[-1] < shares[0] <= 1 + 1e-9
    assert readings[0].position.search_type == "lp" or all(
        later <= earlier + 1e-9 for earlier, later in pairwise(shares)
    )
