import itertools
import json
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from training.generators.wdp import GENERATORS
from training.generators.wdp.bids import Bids
from training.generators.wdp.dominance import take_undominated
from training.generators.wdp.road_map import RoadMap

BY_NAME = {generator.name: generator for generator in GENERATORS}
for_each_generator = pytest.mark.parametrize("generator", GENERATORS, ids=BY_NAME)


def build_auction(name, goods=36, bids=400, **parameters):
    return BY_NAME[name].build(np.random.default_rng(0), goods, bids, **parameters)


def list_bundles(bids):
    return [tuple(goods.tolist()) for goods in np.split(bids.bundles.items, bids.bundles.offsets[1:-1])]


def get_sizes(auction):
    return np.diff(auction.bundles.offsets)


def get_prices(auction):
    return np.array([price / 10**auction.decimals for price in auction.prices])


def group_xor_bids(auction, goods):
    """The real goods and the price of each bid, for each dummy good."""
    bidders = defaultdict(list)
    for bundle, price in zip(list_bundles(auction), get_prices(auction), strict=True):
        if bundle[-1] >= goods:
            bidders[bundle[-1]].append((bundle[:-1], price))
    assert bidders
    return list(bidders.values())


def has_dominated_bid(auction):
    bids = zip(map(set, list_bundles(auction)), auction.prices, strict=True)
    return any(a <= b and a_price >= b_price for (a, a_price), (b, b_price) in itertools.permutations(bids, 2))


@for_each_generator
def test_parameters_are_plain_json(generator):
    for seed in range(50):
        parameters = generator.sample_parameters(seed)
        assert {type(value) for value in parameters.values()} <= {int, float, bool}
        assert json.loads(json.dumps(parameters)) == generator.sample_parameters(seed)


@for_each_generator
def test_the_seed_determines_the_auction(generator):
    first, repeated, other = (generator.build_instance(seed, {"goods": 49, "bids": 60}) for seed in (1, 1, 2))
    assert (list_bundles(first), first.prices) == (list_bundles(repeated), repeated.prices)
    assert list_bundles(first) != list_bundles(other)


@for_each_generator
def test_sampled_auctions_are_well_formed(generator):
    for seed in range(5):
        auction = generator.build_instance(seed, generator.sample_parameters(seed) | {"bids": 80})
        assert len(auction.ids) == len(auction.prices) == len(list_bundles(auction)) >= 80
        assert all(list(bundle) == sorted(set(bundle)) for bundle in list_bundles(auction))
        assert set(auction.bundles.items.tolist()) == set(range(auction.good_count))
        assert auction.eligible.tolist() == [price > 0 for price in auction.prices]


def test_prices_have_six_digits_or_are_integer_thousandths():
    decimal, integer = build_auction("L4"), build_auction("L4", integer_prices=True)
    assert max(len(str(price).rstrip("0")) for price in decimal.prices) == 6
    assert integer.decimals == 0
    assert get_prices(integer) == pytest.approx(1000 * get_prices(decimal), rel=1e-5, abs=0.6)


@pytest.mark.parametrize("name", ["L1", "L2", "L3", "L4", "L5", "L6", "L7"])
def test_only_l1_and_l5_keep_dominated_bids(name):
    auction = build_auction(name, bids=200)
    assert len(auction.ids) == 200
    assert has_dominated_bid(auction) == (name in {"L1", "L5"})


def test_dominance_follows_the_order_of_arrival():
    bidders = [
        [((0,), 5.0)],
        [((0,), 5.0)],  # a later duplicate
        [((0, 1), 4.0), ((0, 2), 4.0), ((3, 4), 1.0)],  # only the first is checked on arrival
        [((3,), 1.0)],  # but a later bid may drop any
        [((5,), 1.0)],
    ]
    bids = take_undominated(itertools.chain(bidders, itertools.repeat([((6,), 1.0)])), goods=7, min_count=4)
    assert {(0,), (3,), (5,)} <= set(list_bundles(bids))
    assert not {(0, 1), (3, 4)} & set(list_bundles(bids))
    assert list_bundles(bids).count((0,)) == 1


def test_a_single_bid_has_no_dummy_good():
    bids = Bids.from_bidders([[((7,), 1.0)], [((2,), 1.0), ((7, 4), 2.0)]], min_count=3)
    assert list_bundles(bids.to_auction(integer_prices=False)) == [(2,), (0, 3), (1, 2, 3)]


def test_generation_ends_when_too_few_bids_can_be_undominated():
    assert len(build_auction("L3", goods=4, bids=50).ids) == 50


@pytest.mark.parametrize(
    ("name", "mean", "deviation"),
    [("L1", 200, 115), ("L2", 200, 115), ("L3", 3, 0), ("L4", 2.3, 1.7), ("L5", 4, 1), ("L6", 5.6, 5), ("L7", 80, 8)],
)
def test_legacy_bundle_sizes(name, mean, deviation):
    drawn = get_sizes(build_auction(name, goods=400))
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), rel=0.2)


@pytest.mark.parametrize("name", ["L1", "L2", "L3", "L4", "L6", "L7"])
def test_legacy_prices_are_flat_or_linear(name):
    auction = build_auction(name, low=0.9, high=1.1)
    assert get_prices(auction) == pytest.approx(1 if name in {"L1", "L3"} else get_sizes(auction), rel=0.1)


def test_l5_has_empty_bundles_and_negative_prices():
    auction = build_auction("L5", size=2, size_deviation=2, price=10, price_deviation=15)
    assert get_sizes(auction).min() == 0
    assert min(auction.prices) < 0


def test_regions_without_jumps_are_connected_on_the_grid():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6), ordering="sorted")
    for bidder in group_xor_bids(build_auction("regions", jump=0, diagonal=0), 36):
        assert all(nx.is_connected(grid.subgraph(bundle)) for bundle, _ in bidder)


@pytest.mark.parametrize("name", ["regions", "arbitrary"])
def test_substitutes_overlap_the_original_and_stay_in_budget(name):
    for bidder in group_xor_bids(build_auction(name, goods=100, bids=200, substitutes=3), 100):
        (original, price), *substitutes = bidder
        assert 1 <= len(substitutes) <= 3
        assert len(dict(bidder)) == len(bidder)
        for bundle, other_price in substitutes:
            assert len(bundle) == len(original)
            assert set(bundle) & set(original)
            assert other_price <= 1.5001 * price


def test_an_airline_flies_one_route_at_several_times():
    for bidder in group_xor_bids(build_auction("matching", goods=100, bids=5000), 100):
        (route,) = {(takeoff % 4, landing % 4) for (takeoff, landing), _ in bidder}
        assert route[0] != route[1]
        assert set(route) != {2, 3}


def test_a_job_bids_on_successive_intervals_at_decreasing_prices():
    for bidder in group_xor_bids(build_auction("scheduling"), 36):
        intervals, offers = zip(*bidder, strict=True)
        assert list(intervals) == [tuple(range(start, start + len(intervals[0]))) for start in range(len(intervals))]
        assert list(offers) == sorted(offers, reverse=True)


def test_a_shipper_offers_one_price_for_all_routes():
    for bidder in group_xor_bids(build_auction("paths", goods=60, most_routes=4), 70):
        assert 2 <= len(bidder) <= 4
        assert len({price for _, price in bidder}) == 1


def test_routes_are_the_shortest_loop_free_ones():
    road_map = RoadMap.draw_random(np.random.default_rng(0), cities=15, neighbors=2, density=2)
    graph = nx.Graph([(*road, {"weight": road_map.distances[road]}) for road in road_map.roads])
    for goal in range(1, 15):
        shortest = itertools.islice(nx.shortest_simple_paths(graph, 0, goal, "weight"), 5)
        lengths = [length for path in shortest if (length := nx.path_weight(graph, path, "weight")) < 1.2]
        assert [length for _, length in road_map.find_routes(0, goal, 1.2, 5)] == pytest.approx(lengths)


@pytest.mark.parametrize(("truncate", "expected"), [(False, 0.226), (True, 0.15)])
def test_normal_sizes_are_empty_below_the_draws_that_round_to_zero(truncate, expected):
    """With z the normal distribution function, the share is z(low) / (1 - z(0.5) + z(low)), for low -0.5 or -1.5."""
    auction = build_auction("L5", bids=10_000, size=2, size_deviation=3, truncate=truncate)
    assert np.mean(get_sizes(auction) == 0) == pytest.approx(expected, abs=0.015)
