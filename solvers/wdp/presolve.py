"""Presolve: reductions that preserve the optimal revenue and the canonical optimum."""

from dataclasses import dataclass, replace

import numpy as np

from problems.bitsets import to_bit_mask
from problems.kernels import Bools, Int64s, inline_kernel, kernel, to_int64
from problems.sparse import Rows, build_sparse_rows, filter_items, get_row_sizes
from problems.wdp.packing import Packing
from solvers.wdp.tiny_components import solve_tiny_components

_MAX_ROUNDS = 4
_BATCH_THRESHOLD = 64
# Dominance elimination is optional, so its comparisons are limited.
_MAX_COMPARISONS = 40_000_000
_MAX_UNSUCCESSFUL_COMPARISONS = 10_000_000  # most large auctions have no dominated bids


@dataclass(frozen=True)
class Reduction:
    fixed_winners: Packing
    dominated_count: int
    components: list[Packing]  # smallest first; no two share a good


def reduce_packing(original: Packing) -> Reduction:
    packing, fixed, dominated_count = original, np.empty(0, np.int64), 0
    for _ in range(_MAX_ROUNDS):
        packing = drop_redundant_goods(packing)
        ranks = np.argsort(np.argsort(-packing.prices, kind="stable"))
        dominated = _mark_dominated(packing.bundles, packing.bids_by_good, ranks, True)
        is_winner, is_decided = _find_fixed_winners(packing.bundles, packing.bids_by_good, packing.weights)
        dominated_count += int(dominated.sum())
        fixed = np.concatenate([fixed, packing.bids[is_winner]])
        kept = np.flatnonzero(~(dominated | is_decided))
        removed_count, packing = packing.bid_count - kept.size, packing.select_bids(kept)
        if removed_count <= 0.02 * kept.size:
            break
    labels = _label_components(packing.bundles, packing.bids_by_good)
    sizes = np.unique(labels, return_counts=True)[1]
    members = build_sparse_rows(sizes, np.argsort(labels, kind="stable"))
    unsolved = np.argsort(sizes, kind="stable")
    if sizes.size > _BATCH_THRESHOLD:
        is_winner, is_solved = solve_tiny_components(packing, members)
        fixed, unsolved = np.concatenate([fixed, packing.bids[is_winner]]), unsolved[~is_solved[unsolved]]
    indices = (members.items[members.offsets[row] : members.offsets[row + 1]].astype(np.int64) for row in unsolved)
    components = [packing] if sizes.size == 1 else list(map(packing.select_bids, indices))
    return Reduction(original.select_bids(np.searchsorted(original.bids, np.sort(fixed))), dominated_count, components)


def drop_redundant_goods(packing: Packing) -> Packing:
    """Drop each good whose bids all contain one other good, since that good's constraint implies its own."""
    ranks = np.argsort(np.argsort(get_row_sizes(packing.bids_by_good), kind="stable"))
    redundant = _mark_dominated(packing.bids_by_good, packing.bundles, ranks, False)
    if not redundant.any():
        return packing
    return replace(packing, bundles=filter_items(packing.bundles, ~redundant), good_count=int((~redundant).sum()))


@kernel
def _mark_dominated(sets: Rows, sets_by_item: Rows, ranks: Int64s, mark_larger: bool) -> Bools:
    """If a row of `sets` contains a row of lower rank, mark the superset if `mark_larger`, or else the subset.

    `sets_by_item` is the transpose of `sets`, and `ranks` is by row.
    """
    marked = np.zeros(ranks.size, np.bool_)
    signatures = np.zeros(ranks.size, np.uint64)
    for index in range(ranks.size):
        for entry in range(sets.offsets[index], sets.offsets[index + 1]):
            signatures[index] |= to_bit_mask(sets.items[entry])
    comparisons, limit = 0, _MAX_UNSUCCESSFUL_COMPARISONS
    for small in range(ranks.size):
        if marked[small]:  # then so are its supersets, by the set that marked it
            continue
        start, end = 0, 0  # the sets that contain its rarest item
        for entry in range(sets.offsets[small], sets.offsets[small + 1]):
            item = sets.items[entry]
            first, last = to_int64(sets_by_item.offsets[item]), to_int64(sets_by_item.offsets[item + 1])
            if end == 0 or last - first < end - start:
                start, end = first, last
        comparisons += end - start
        for large in sets_by_item.items[start:end]:
            dominated = to_int64(large if mark_larger else small)
            if signatures[small] & ~signatures[large] == 0 and ranks[small] < ranks[large] and not marked[dominated]:
                marked[dominated], steps = _is_subset(sets, small, large)
                comparisons, limit = comparisons + steps, _MAX_COMPARISONS if marked[dominated] else limit
        if comparisons > limit:
            break
    return marked


@inline_kernel
def _is_subset(sets: Rows, small: int, large: int) -> tuple[bool, int]:
    """Also returns the number of comparisons. Both sets are ascending."""
    cursor, cursor_end = sets.offsets[small], sets.offsets[small + 1]
    first, end = sets.offsets[large], sets.offsets[large + 1]
    entry = first
    while cursor < cursor_end and cursor_end - cursor <= end - entry and sets.items[entry] <= sets.items[cursor]:
        cursor += np.uint32(sets.items[entry] == sets.items[cursor])
        entry += np.uint32(1)
    return bool(cursor == cursor_end), 1 + to_int64(entry - first)


@kernel
def _find_fixed_winners(bundles: Rows, bids_by_good: Rows, weights: Int64s) -> tuple[Bools, Bools]:
    """Masks of the bids that outweigh the sum of their goods' best other bids; and of those plus their neighbors."""
    good_count = bids_by_good.offsets.size - 1
    highest, second = np.zeros(good_count, np.int64), np.zeros(good_count, np.int64)
    for good in range(good_count):
        for entry in range(bids_by_good.offsets[good], bids_by_good.offsets[good + 1]):
            weight = weights[bids_by_good.items[entry]]
            highest[good], second[good] = max(highest[good], weight), max(second[good], min(highest[good], weight))
    is_winner, is_decided = np.zeros(weights.size, np.bool_), np.zeros(weights.size, np.bool_)
    for bid, weight in enumerate(weights):
        goods, conflict_weight = bundles.items[bundles.offsets[bid] : bundles.offsets[bid + 1]], 0
        for good in goods:
            best_other = second[good] if weight == highest[good] else highest[good]
            conflict_weight = min(weight, conflict_weight + best_other)
        if conflict_weight < weight:
            is_winner[bid] = is_decided[bid] = True
            for good in goods:
                for entry in range(bids_by_good.offsets[good], bids_by_good.offsets[good + 1]):
                    is_decided[bids_by_good.items[entry]] = True
    return is_winner, is_decided


@kernel
def _label_components(bundles: Rows, bids_by_good: Rows) -> Int64s:
    """For each bid, the lowest bid index in its connected component. `bids_by_good` is the transpose of `bundles`."""
    labels, stack = np.full(bundles.offsets.size - 1, -1), np.empty(bundles.offsets.size, np.int64)
    seen_goods = np.zeros(bids_by_good.offsets.size, np.bool_)
    for root in range(labels.size):
        if labels[root] >= 0:
            continue
        labels[root], stack[0], height = root, root, 1
        while height:
            height -= 1
            for good in bundles.items[bundles.offsets[stack[height]] : bundles.offsets[stack[height] + 1]]:
                if not seen_goods[good]:
                    seen_goods[good] = True
                    for bid in bids_by_good.items[bids_by_good.offsets[good] : bids_by_good.offsets[good + 1]]:
                        if labels[bid] < 0:
                            labels[bid], stack[height] = root, bid
                            height += 1
    return labels
