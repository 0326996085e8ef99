"""Clique cuts: at most one of a set of pairwise conflicting bids wins, even if they have no common good."""

from dataclasses import replace

import numpy as np

from problems.bitsets import has_bit, to_bit_mask
from problems.kernels import BitMatrix, Floats, Int64s, kernel
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, transpose_rows
from problems.wdp.packing import Packing

_MIN_VIOLATION = 0.05


def find_violated_cliques(packing: Packing, lp_values: Floats, surpluses: Int64s, max_count: int) -> Rows:
    """Maximal cliques of the bid graph whose `lp_values` sum to more than 1, the most violated first."""
    # Bids with the LP value 0 extend a clique in order of descending reduced cost.
    order = np.lexsort((-surpluses, -lp_values.round(6)))
    members, totals = _grow_cliques(packing.conflicts, lp_values, order, int((lp_values > 1e-6).sum()))
    distinct = {
        members[seed].tobytes(): seed
        for seed in np.argsort(-totals, kind="stable")
        if totals[seed] > 1 + _MIN_VIOLATION
    }
    selected = members[list(distinct.values())[:max_count]]
    incidence = np.unpackbits(selected.view(np.uint8), axis=1, bitorder="little")
    return build_sparse_rows(incidence.sum(axis=1), np.nonzero(incidence)[1])


def add_goods(packing: Packing, bids_by_good: Rows) -> Packing:
    """`packing` with one more good for each row of `bids_by_good`."""
    sizes = np.concatenate([get_row_sizes(packing.bids_by_good), get_row_sizes(bids_by_good)])
    goods = build_sparse_rows(sizes, np.concatenate([packing.bids_by_good.items, bids_by_good.items]))
    return replace(packing, bundles=transpose_rows(goods, packing.bid_count), good_count=sizes.size)


@kernel
def _grow_cliques(conflicts: BitMatrix, lp_values: Floats, order: Int64s, seed_count: int) -> tuple[BitMatrix, Floats]:
    """Grow a clique greedily in `order` from each of its first `seed_count` bids. Returns bitsets and LP sums."""
    members, totals = np.zeros((seed_count, conflicts.shape[1]), np.uint64), np.zeros(seed_count)
    common = np.empty(conflicts.shape[1], np.uint64)
    for seed in range(seed_count):
        common[:] = ~np.uint64(0)
        for index in range(-1, order.size):
            if index == seed_count and totals[seed] <= 1 + _MIN_VIOLATION:
                break
            bid = order[seed if index < 0 else index]
            if has_bit(common, bid):
                members[seed, bid >> 6] |= to_bit_mask(bid)
                totals[seed] += lp_values[bid]
                for word in range(common.size):
                    common[word] &= conflicts[bid, word]
    return members, totals
