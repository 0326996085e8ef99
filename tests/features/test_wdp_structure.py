import itertools
import math
from statistics import fmean, pstdev

import networkx as nx
import numpy as np
import pytest

from features.graph import compute_graph_statistics
from features.wdp import structure
from problems.sparse import build_sparse_rows
from problems.wdp.packing import Packing

pytestmark = pytest.mark.filterwarnings("error")

NAMES = (*structure.BID_GOOD_NAMES, *structure.PRICE_NAMES, *structure.BID_GRAPH_NAMES)


def build_packing(bundles, prices):
    goods, items = np.unique([good for bundle in bundles for good in bundle], return_inverse=True)
    rows = build_sparse_rows([len(bundle) for bundle in bundles], items)
    return Packing(np.arange(len(bundles)), np.array(prices, object), rows, goods.size)


def measure_features(bundles, prices):
    packing = build_packing(bundles, prices)
    groups = structure.compute_bid_good_features, structure.compute_price_features, structure.compute_bid_graph_features
    return dict(zip(NAMES, (value for group in groups for value in group(packing)), strict=True))


def generate_bids(good_count, bid_count, max_size, min_size=0):
    rng = np.random.default_rng(bid_count)
    bundles = [
        sorted(set(rng.integers(good_count, size=size))) for size in rng.integers(min_size, max_size + 1, bid_count)
    ]
    return bundles, rng.integers(1, 1000, bid_count).tolist()


def test_there_are_25_distinct_names():
    assert len(set(NAMES)) == len(NAMES) == 25


@pytest.mark.parametrize("shape", [(10, 30, 4), (200, 70, 3), (40, 100, 9, 1), (150, 130, 2, 1)], ids=str)
def test_random_auctions_agree_with_networkx(shape):
    bundles, prices = generate_bids(*shape)
    graph = nx.empty_graph(len(bundles))
    graph.add_edges_from((a, b) for a, b in itertools.combinations(graph, 2) if set(bundles[a]) & set(bundles[b]))
    lengths = [list(reached.values()) for _, reached in nx.all_pairs_shortest_path_length(graph)]
    sizes = list(map(len, bundles))
    good_degrees = [sum(good in bundle for bundle in bundles) for good in set().union(*bundles)]
    nonempty = [(price / fmean(prices), size) for price, size in zip(prices, sizes, strict=True) if size]
    expected = {
        "price_deviation": pstdev(prices) / fmean(prices),
        "price_per_good_deviation": pstdev(price / size for price, size in nonempty),
        "price_per_root_size_deviation": pstdev(price / size**0.5 for price, size in nonempty),
        "bid_graph_density": nx.density(graph),
        "bid_graph_degree_deviation": pstdev(degree for _, degree in graph.degree),
        "bid_graph_clustering_mean": nx.average_clustering(graph),
        "bid_graph_path_length_mean": fmean(filter(None, itertools.chain(*lengths))),
        "bid_graph_radius": min(map(max, lengths)),
        "bid_graph_eccentricity_mean": fmean(map(max, lengths)),
    }
    statistics = [statistic(values) for values in (sizes, good_degrees) for statistic in (fmean, pstdev, min, max)]
    expected |= dict(zip(structure.BID_GOOD_NAMES, statistics, strict=True))
    measured = measure_features(bundles, prices)
    assert {name: measured[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("factor", [3, 10**30])
def test_features_do_not_depend_on_the_currency_unit(factor):
    bundles, prices = generate_bids(20, 50, 5)
    assert measure_features(bundles, [price * factor for price in prices]) == measure_features(bundles, prices)


def test_all_features_are_nan_without_bids():
    assert all(map(math.isnan, measure_features([], []).values()))


@pytest.mark.parametrize("bundles", [[[0]], [[]], [[], []], [[], [0]]], ids=str)
def test_tiny_auctions_give_finite_values_or_nan(bundles):
    measured = measure_features(bundles, [7] * len(bundles))
    assert not any(map(math.isinf, measured.values()))
    assert measured["price_deviation"] == measured["bid_graph_degree_max"] == 0


def test_sampled_features_approximate_the_full_graph():
    packing = build_packing(*generate_bids(100, 7000, 8, 1))
    sampled = structure.compute_bid_graph_features(packing)
    assert "conflicts" not in vars(packing)
    assert sampled == structure.compute_bid_graph_features(packing)
    for name, value, full in zip(
        structure.BID_GRAPH_NAMES, sampled, compute_graph_statistics(packing.conflicts), strict=True
    ):
        # A sample lacks some shortest paths, which increases a few distances by 1.
        assert value == pytest.approx(full, rel=0.2, abs=0.2 if "eccentricity" in name else 0), name
