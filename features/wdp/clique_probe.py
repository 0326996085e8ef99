"""Short runs of the clique search, which solves small components and auctions with a dense bid graph."""

import math

import numpy as np

from features.group import Measurement
from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.clique import create_clique_search, estimate_work
from solvers.wdp.state import get_solver_state

NAMES = ("core_density", "clique_settles_core")
ESTIMATE_NAMES = ("clique_log_work",)

_MAX_SPARSE_BIDS, _MAX_BIDS = 300, 4_000
_MAX_COMPONENTS = 500
_WORK, _DENSE_WORK, _ESTIMATE_WORK = 1_500_000, 45_000_000, 2_000_000
_MIN_DENSITY, _HIGH_DENSITY = 0.25, 0.85


def measure_clique_probe(auction: Auction) -> Measurement[AuctionAnswer]:
    state = get_solver_state(auction)
    if not state.components:
        return Measurement([math.nan] * len(NAMES))
    core, core_incumbent = state.components[-1]
    density = _compute_density(core) if core.bid_count <= _MAX_BIDS else math.nan
    for packing, incumbent in state.get_open_components()[:_MAX_COMPONENTS]:
        if _is_tractable(packing):
            work = _DENSE_WORK if packing is core and density > _HIGH_DENSITY else _WORK
            create_clique_search(packing).advance(incumbent, work)
    return Measurement([density, core_incumbent.is_optimal], state.build_allocation())


def estimate_tree_work(auction: Auction) -> Measurement[AuctionAnswer]:
    """Runs after the other probes, since the tree size depends on the incumbent."""
    components = get_solver_state(auction).get_open_components()
    if not components or not _is_tractable(components[-1][0]):
        return Measurement([math.nan])
    core, core_incumbent = components[-1]
    return Measurement([math.log10(estimate_work(core, core_incumbent.get_target(core), _ESTIMATE_WORK))])


def _is_tractable(packing: Packing) -> bool:
    """The search depth is the number of winners, which is too high in a large, sparse bid graph."""
    bid_count = packing.bid_count
    return bid_count <= _MAX_SPARSE_BIDS or (bid_count <= _MAX_BIDS and _compute_density(packing) > _MIN_DENSITY)


def _compute_density(packing: Packing) -> float:
    return int(np.bitwise_count(packing.conflicts).sum()) / max(1, packing.bid_count * (packing.bid_count - 1))
