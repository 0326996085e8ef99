"""Lagrangian upper bounds in exact integers.

For any nonnegative prices of goods, an allocation's weight is at most the sum of the prices plus each bid's positive
surplus over its bundle's price. The LP duals make this bound tight, but it is valid even if they are inaccurate.
"""

import numpy as np

from problems.kernels import Int64s, in_place_kernel, inline_kernel, kernel
from problems.sparse import Rows
from problems.wdp.packing import Packing
from solvers.wdp.simplex import FREE, FREE_VARIABLES, Simplex

NO_BOUND = 1 << 61


@kernel
def compute_max_shares(bundles: Rows, good_count: int, weights: Int64s) -> Int64s:
    """Prices of goods with no positive surplus: each good's maximum of a bid's weight divided by its bundle size."""
    prices = np.zeros(good_count, np.int64)
    for bid, weight in enumerate(weights):
        goods = bundles.items[bundles.offsets[bid] : bundles.offsets[bid + 1]]
        share = -(-weight // max(1, goods.size))
        for good in goods:
            prices[good] = max(prices[good], share)
    return prices


def compute_share_bound(packing: Packing) -> int:
    """A bound that needs no LP. No bundle may be empty."""
    prices = compute_max_shares(packing.bundles, packing.good_count, packing.weights)
    return min(sum(prices.tolist()), int(packing.weights.sum()))


@in_place_kernel
def compute_dual_bound(lp: Simplex, weights: Int64s, surpluses: Int64s) -> int:
    """Bound the allocations that agree with `lp.fixed`, and fill `surpluses` by free variable. `weights` is by bid.

    A slack's surplus is minus its row's price. The slacks in the rows of a bid fixed to 1 must be fixed.
    """
    bound, bid_count = 0, weights.size
    for slack in range(bid_count, lp.costs.size):
        price = -lp.reduced_costs[slack]
        surpluses[slack] = -np.int64(price) if lp.fixed[slack] == FREE and 0 < price < NO_BOUND else 0
        bound -= surpluses[slack]
        if bound >= NO_BOUND:
            return NO_BOUND
    for bid in range(bid_count):
        bound += weights[bid] * (lp.fixed[bid] == 1)
    for bid in lp.free[: lp.counters[FREE_VARIABLES]]:
        if bid < bid_count and lp.fixed[bid] == FREE:
            surpluses[bid] = _compute_surplus(lp, weights, surpluses, bid)
            bound += max(0, surpluses[bid])
    lp.work[0] += lp.costs.size + lp.counters[FREE_VARIABLES] * (8 + lp.columns.items.size // lp.costs.size)
    return bound


@inline_kernel
def _compute_surplus(lp: Simplex, weights: Int64s, surpluses: Int64s, bid: int) -> int:
    surplus, first_slack = int(weights[bid]), np.uint32(weights.size)
    for entry in range(lp.columns.offsets[bid], lp.columns.offsets[bid + 1]):
        surplus += surpluses[first_slack + lp.columns.items[entry]]
    return surplus
