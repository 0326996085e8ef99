"""Primal heuristics: greedy allocation and simulated annealing."""

import numpy as np

from problems.kernels import Floats, Int32s, Int64s, UInt64s, inline_kernel, kernel, to_int64
from problems.sparse import Rows, get_row_sizes, sum_row_values
from problems.wdp.packing import Packing
from solvers.randomness import create_rng_state, draw_below, draw_fraction
from solvers.wdp.bounds import compute_max_shares
from solvers.wdp.incumbent import Incumbent

_UNSOLD = -1
_DISCOUNT = 0.75
_TEMPERATURES = np.geomspace(0.18, 0.02, 16)  # relative to the mean weight of a greedy winner


def allocate_greedily(packing: Packing, priorities: Floats | None = None) -> Int64s:
    """Accept each non-conflicting bid by descending priority, by default price / sqrt(size) (Lehmann et al. 2002)."""
    if priorities is None:
        priorities = packing.weights / np.sqrt(np.maximum(1, get_row_sizes(packing.bundles)))
    return _accept_in_order(packing.bundles, packing.good_count, np.argsort(-priorities, kind="stable"))


def run_annealing(packing: Packing, incumbent: Incumbent, work: int, good_prices: Int64s | None = None) -> None:
    """Run one cooling schedule with the budget `work`, which is also the seed. No bundle may be empty.

    A bid's score is its weight minus `_DISCOUNT` times its `good_prices`, ideally the LP duals. With plain weights,
    a large bid could never replace the many small ones that conflict with it.
    """
    weights = packing.weights.astype(np.float64)
    greedy_weights = weights[allocate_greedily(packing)]
    if good_prices is None:
        shares = compute_max_shares(packing.bundles, packing.good_count, packing.weights).astype(np.float64)
        prices = shares * (greedy_weights.sum() / shares.sum())
    else:
        prices = good_prices.astype(np.float64)
    scores = weights - _DISCOUNT * sum_row_values(packing.bundles, prices)
    owners, best_owners = np.full((2, packing.good_count), _UNSOLD, np.int32)
    generator, best_weight, stage_work = create_rng_state(work), 0.0, work // _TEMPERATURES.size
    for temperature in greedy_weights.mean() * _TEMPERATURES:
        best_weight = _run_metropolis(
            packing.bundles, weights, scores, temperature, stage_work, owners, best_owners, best_weight, generator
        )
    incumbent.update_solution(packing, np.unique(best_owners[best_owners != _UNSOLD]).astype(np.int64))


@kernel
def _accept_in_order(bundles: Rows, good_count: int, order: Int64s) -> Int64s:
    """The bids in `order` whose bundles are disjoint from those accepted before them."""
    sold, winners, count = np.zeros(good_count, np.bool_), np.empty(order.size, np.int64), 0
    for bid in order:
        goods = bundles.items[bundles.offsets[bid] : bundles.offsets[bid + 1]]
        for good in goods:
            if sold[good]:
                break
        else:
            for good in goods:
                sold[good] = True
            winners[count] = bid
            count += 1
    return winners[:count]


@kernel
def _run_metropolis(
    bundles: Rows,
    weights: Floats,
    scores: Floats,
    temperature: float,
    max_work: int,
    owners: Int32s,
    best_owners: Int32s,
    best_weight: float,
    generator: UInt64s,
) -> float:
    """Insert random bids and evict conflicting ones, at one temperature. Returns the weight of `best_owners`.

    `weights` and `scores` are by bid. `owners` and `best_owners` have each good's winning bid, or `_UNSOLD`.
    """
    visit_stamps, work, weight = np.zeros(weights.size, np.int64), 0, 0.0
    for owner in owners:
        if owner != _UNSOLD and visit_stamps[owner] == 0:
            visit_stamps[owner] = -1
            weight += weights[owner]
    while work < max_work:
        threshold = -temperature * np.log(1 - draw_fraction(generator))
        for _ in range(8):  # the logarithm costs as much as one move
            bid = draw_below(generator, weights.size)
            work += 30
            margin, start, end = scores[bid] + threshold, bundles.offsets[bid], bundles.offsets[bid + 1]
            if owners[bundles.items[start]] == bid:
                continue
            for entry in range(start, end):
                owner = owners[bundles.items[entry]]
                if owner != _UNSOLD and visit_stamps[owner] != work:
                    visit_stamps[owner] = work
                    margin -= scores[owner]
                    if margin < 0:
                        break
            if margin >= 0:
                weight += _insert_bid(bundles, weights, owners, to_int64(bid))
                work += 50 + 10 * to_int64(end - start)
                if weight > best_weight * (1 + 1e-12):
                    best_weight = weight
                    for good in range(owners.size):
                        best_owners[good] = owners[good]
                    work += owners.size // 4
    return best_weight


@inline_kernel
def _insert_bid(bundles: Rows, weights: Floats, owners: Int32s, bid: int) -> float:
    """Returns the change in weight."""
    change = float(weights[bid])
    for good in bundles.items[bundles.offsets[bid] : bundles.offsets[bid + 1]]:
        owner = owners[good]
        if owner != _UNSOLD:
            change -= weights[owner]
            for freed in bundles.items[bundles.offsets[owner] : bundles.offsets[owner + 1]]:
                owners[freed] = _UNSOLD
        owners[good] = bid
    return change
