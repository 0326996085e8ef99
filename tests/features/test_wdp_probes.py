from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from predictor.job import Job
from predictor.kinds.registry import KINDS
from solvers.wdp.state import get_solver_state
from training.generators.registry import GENERATORS


def generate_auction(name, goods=40, bids=120):
    return GENERATORS["wdp"][name].build_instance(1, {"goods": goods, "bids": bids})


def measure_features(auction):
    job = Job(KINDS["wdp"], auction)
    job.measure_pending_groups()
    return job.features


def list_bundles(packing):
    return [set(goods.tolist()) for goods in np.split(packing.bundles.items, packing.bundles.offsets[1:-1])]


@pytest.mark.parametrize("name", ["L3", "L7", "regions", "paths"])
def test_features_do_not_depend_on_the_currency_unit(name):
    auction = generate_auction(name)
    rescaled = replace(auction, prices=[price * 7_000_003 for price in auction.prices], decimals=30)
    np.testing.assert_equal(measure_features(auction), measure_features(rescaled))


def test_the_slack_norms_agree_with_scipy():
    auction = generate_auction("L3", 80, 300)
    features, core = measure_features(auction), get_solver_state(auction).components[-1][0]
    matrix = [[good in bundle for bundle in list_bundles(core)] for good in range(core.good_count)]
    lp_values = linprog(-core.prices.astype(float), matrix, np.ones(core.good_count), bounds=(0, 1)).x
    slacks = np.minimum(lp_values, 1 - lp_values)
    expected = [slacks.mean(), np.sqrt((slacks**2).mean()), slacks.max()]
    assert [features[f"lp_slack_{norm}"] for norm in ("l1", "l2", "max")] == pytest.approx(expected)
    assert slacks.max() > 0


@pytest.mark.parametrize(("name", "goods", "bids"), [("L1", 30, 150), ("L5", 60, 200), ("L3", 600, 130)])
def test_presolve_returns_connected_components_without_dominated_bids(name, goods, bids):
    auction = generate_auction(name, goods, bids)
    reduction, original = get_solver_state(auction).reduction, list_bundles(auction)
    graph = nx.Graph()
    graph.add_nodes_from(bid for component in reduction.components for bid in component.bids.tolist())
    pairs = [(first, second) for first in graph for second in graph if first != second]
    graph.add_edges_from((first, second) for first, second in pairs if original[first] & original[second])
    assert 0 < len(graph) < bids
    assert sorted(map(sorted, nx.connected_components(graph))) == sorted(p.bids.tolist() for p in reduction.components)
    assert not any(original[a] <= original[b] and auction.prices[a] > auction.prices[b] for a, b in pairs)
