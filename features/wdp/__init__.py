"""The features of an auction, in groups, cheapest first."""

from collections.abc import Callable, Sequence

import numpy as np

from features.group import FeatureGroup, Measurement
from features.wdp import clique_probe, lp_probe, reduction, structure
from features.wdp.compression import COMPRESSION
from features.wdp.tiny import TINY_PROBE
from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.state import get_solver_state


def _create_static_group(
    name: str, names: tuple[str, ...], compute_features: Callable[[Packing], Sequence[float]]
) -> FeatureGroup[Auction, AuctionAnswer]:
    return FeatureGroup(name, names, lambda auction: Measurement(compute_features(_get_packing(auction))))


def _get_packing(auction: Auction) -> Packing:
    """The static features of any other auction are those of its bundles and positive prices."""
    if auction.is_packing:
        return get_solver_state(auction).packing
    packing = Packing.from_auction(auction)
    return packing.select_bids(np.flatnonzero(packing.prices > 0))


def _create_packing_probe(
    name: str, names: tuple[str, ...], measure: Callable[[Auction], Measurement[AuctionAnswer]]
) -> FeatureGroup[Auction, AuctionAnswer]:
    return FeatureGroup(name, names, measure, is_affordable=lambda auction: auction.is_packing, is_probe=True)


# Presolve runs early because it yields an allocation, so that even a short timeout has one to return.
FEATURE_GROUPS: tuple[FeatureGroup[Auction, AuctionAnswer], ...] = (
    TINY_PROBE,
    _create_packing_probe("presolve", reduction.NAMES, reduction.measure_presolve),
    _create_static_group("size", ("bids", "goods"), lambda packing: (packing.bid_count, packing.good_count)),
    _create_static_group("bid_good_graph", structure.BID_GOOD_NAMES, structure.compute_bid_good_features),
    _create_static_group("prices", structure.PRICE_NAMES, structure.compute_price_features),
    _create_static_group("bid_graph", structure.BID_GRAPH_NAMES, structure.compute_bid_graph_features),
    _create_packing_probe("clique", clique_probe.NAMES, clique_probe.measure_clique_probe),
    _create_packing_probe("lp", lp_probe.NAMES, lp_probe.measure_lp_probe),
    _create_packing_probe("clique_tree", clique_probe.ESTIMATE_NAMES, clique_probe.estimate_tree_work),
    COMPRESSION,
)

BASELINE_FEATURES = (
    *(name for group in FEATURE_GROUPS if not (group.is_probe or group.is_optional) for name in group.feature_names),
    *(name for name in lp_probe.NAMES if name.startswith("lp_slack")),
)
