"""Features of the presolved auction."""

import math

from features.group import Measurement
from features.statistics import divide_or_nan
from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from solvers.wdp.state import get_solver_state

NAMES = (
    "dominated_share",
    "sure_winner_share",
    "components",
    "open_bids",
    "core_bids",
    "core_goods",
    "core_bundle_size",
    "core_greedy_winners",
    "core_greedy_to_share_bound",
)


def measure_presolve(auction: Auction) -> Measurement[AuctionAnswer]:
    """The *core* is the largest component."""
    state = get_solver_state(auction)
    bid_count, reduction = state.packing.bid_count, state.reduction
    values = [
        divide_or_nan(reduction.dominated_count, bid_count),
        divide_or_nan(reduction.fixed_winners.bid_count, bid_count),
        len(state.components),
        sum(packing.bid_count for packing in reduction.components),
    ]
    if state.components:
        core, greedy = state.components[-1]
        mean_size = core.bundles.items.size / core.bid_count
        values += [core.bid_count, core.good_count, mean_size, greedy.winners.size, greedy.revenue / greedy.bound]
    return Measurement(values + [math.nan] * (len(NAMES) - len(values)), state.build_allocation())
