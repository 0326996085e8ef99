"""CASS (Fujishima, Leyton-Brown and Shoham 1999): branch on which bid gets a good, with a bound for each good.

CASS divides a bid's price evenly among its goods. Here it is divided in proportion to the LP duals, so the root bound
equals the LP bound. A good's bound is its price times the maximum *ratio*, of a bid's weight to its bundle's price,
among the candidate bids.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from problems.bitsets import count_bits, find_lowest_bit, to_bit_mask
from problems.kernels import (
    BitMatrix,
    Floats,
    Int32Matrix,
    Int32s,
    Int64s,
    UInt64s,
    in_place_kernel,
    inline_kernel,
    to_int64,
)
from problems.sparse import sum_row_values
from problems.wdp.packing import Packing
from solvers.search_status import FINISHED, FOUND, PAUSED
from solvers.tree_progress import TreePosition, compute_open_fraction
from solvers.wdp.relaxation import Relaxation
from solvers.wdp.search import Search

DEPTH, WORK = range(2)  # in `CassStack.counters`
_UNEXPANDED = -1
_LOSS_LEVELS = 128
# Bounds are sums of floats with a relative error of 1e-16 each, so this factor keeps them valid.
_ROUNDING_FACTOR = 1 + 1e-11
# Tree size is about this power of the fraction of candidates remaining, since the best are tried first.
_TREE_SIZE_EXPONENT = 40


class CassStack(NamedTuple):
    """Bids are numbered by descending ratio. The arrays from `candidates` on are indexed by depth."""

    conflicts: BitMatrix
    bid_sets: BitMatrix  # by good, as is `prices`
    weights: Int64s
    prices: Floats
    ratios: Floats
    loss_step: float
    bids_by_loss: BitMatrix  # row `n`: the bids whose bundle price minus weight is below n + 1 steps
    counters: Int64s
    candidates: BitMatrix
    open_goods: Int32Matrix
    open_counts: Int32s
    branch_goods: Int32s  # or `_UNEXPANDED`
    path_weights: Int64s  # the weight of the first `depth` winners
    winners: Int32s


def create_cass_search(relaxation: Relaxation, target: int) -> Search[Packing]:
    packing = relaxation.packing
    # Any positive prices give a valid bound. It is tightest without surpluses, so each is added to a good's price.
    prices = relaxation.good_prices + 1e-9 * packing.weights.min()
    np.add.at(prices, packing.bundles.items[packing.bundles.offsets[:-1]], np.maximum(relaxation.surpluses, 0))
    bundle_prices = sum_row_values(packing.bundles, prices)
    ratios = packing.weights / bundle_prices
    order = np.argsort(-ratios, kind="stable")
    max_ratio = ratios.max() * _ROUNDING_FACTOR
    losses = (bundle_prices * max_ratio - packing.weights)[order]
    prices, ratios = prices * max_ratio, ratios[order] / max_ratio
    packing = packing.select_bids(order)
    loss_step = max(1.0, prices.sum() * _ROUNDING_FACTOR - target) / (_LOSS_LEVELS - 1)
    loss_masks = losses < loss_step * np.arange(1, _LOSS_LEVELS + 1)[:, None]
    word_count, depth_count = packing.conflicts.shape[1], min(packing.bid_count, packing.good_count) + 1
    padding = [(0, 0), (0, 64 * word_count - packing.bid_count)]
    loss_masks = np.packbits(np.pad(loss_masks, padding), axis=1, bitorder="little")
    stack = CassStack(
        conflicts=packing.conflicts,
        bid_sets=packing.bid_sets,
        weights=packing.weights,
        prices=prices,
        ratios=ratios,
        loss_step=loss_step,
        bids_by_loss=loss_masks.view(np.uint64),
        counters=np.zeros(2, np.int64),
        candidates=np.zeros((depth_count, word_count), np.uint64),
        open_goods=np.zeros((depth_count, packing.good_count), np.int32),
        open_counts=np.full(depth_count, packing.good_count, np.int32),
        branch_goods=np.full(depth_count, _UNEXPANDED, np.int32),
        path_weights=np.zeros(depth_count, np.int64),
        winners=np.zeros(depth_count, np.int32),
    )
    stack.candidates[0], stack.open_goods[0] = stack.bids_by_loss[-1], np.arange(packing.good_count)
    return Search(
        packing,
        partial(search_allocations, stack),
        stack.winners,
        lambda: int(stack.counters[WORK]),
        lambda _: _get_position(stack),
    )


def _get_position(stack: CassStack) -> TreePosition:
    depth = stack.counters[DEPTH]
    inherited = np.vstack([stack.bids_by_loss[-1], stack.candidates[:depth] & ~stack.conflicts[stack.winners[:depth]]])
    initial, remaining = (np.bitwise_count(sets).sum(axis=1) for sets in (inherited, stack.candidates[: depth + 1]))
    in_progress = np.arange(depth + 1) < depth  # the deepest node is between two branches
    later, with_current = (((remaining + extra) / initial.clip(1)) ** _TREE_SIZE_EXPONENT for extra in (0, in_progress))
    return TreePosition(
        "cass", compute_open_fraction(zip((with_current - later).tolist(), later.tolist(), strict=True))
    )


@in_place_kernel
def search_allocations(stack: CassStack, target: int, max_work: int) -> tuple[int, int]:
    """Resume the search. With FOUND, also returns the length of a prefix of `winners` of weight `target` or more."""
    while stack.counters[WORK] < max_work:
        depth = stack.counters[DEPTH]
        candidates, required_weight = stack.candidates[depth], target - stack.path_weights[depth]
        if stack.branch_goods[depth] == _UNEXPANDED and not _expand_node(stack, depth, required_weight):
            if depth == 0:
                return FINISHED, 0
            stack.counters[DEPTH] -= 1
            continue
        bid = _find_first_common(candidates, stack.bid_sets[stack.branch_goods[depth]])
        if bid < 0:  # the good stays unsold
            stack.branch_goods[depth] = _UNEXPANDED
            continue
        candidates[bid >> 6] &= ~to_bit_mask(bid)
        for word in range(candidates.size):
            stack.candidates[depth + 1, word] = candidates[word] & ~stack.conflicts[bid, word]
        for index in range(stack.open_counts[depth]):
            stack.open_goods[depth + 1, index] = stack.open_goods[depth, index]
        stack.open_counts[depth + 1], stack.branch_goods[depth + 1] = stack.open_counts[depth], _UNEXPANDED
        stack.winners[depth], stack.path_weights[depth + 1] = bid, stack.path_weights[depth] + stack.weights[bid]
        stack.counters[DEPTH] += 1
        if stack.path_weights[depth + 1] >= target:
            return FOUND, depth + 1
    return PAUSED, 0


@inline_kernel
def _expand_node(stack: CassStack, depth: int, required_weight: int) -> bool:
    """Filter the open goods and candidates, and select a branching good. Returns False if the node is pruned."""
    candidates, goods = stack.candidates[depth], stack.open_goods[depth]
    level = _LOSS_LEVELS
    while True:
        bound, price, kept_count = 0.0, 0.0, 0
        stack.counters[WORK] += 30 + stack.open_counts[depth] * (6 + candidates.size)
        for index in range(stack.open_counts[depth]):
            good = goods[kept_count] = goods[index]
            bid = _find_first_common(candidates, stack.bid_sets[good])
            if bid >= 0:
                bound += stack.prices[good] * stack.ratios[bid]
                price += stack.prices[good]
                kept_count += 1
        stack.open_counts[depth] = kept_count
        if kept_count == 0 or bound * _ROUNDING_FACTOR < required_weight:
            return False
        margin = price * _ROUNDING_FACTOR - required_weight
        if margin >= (level - 1) * stack.loss_step:
            break
        level = to_int64(margin / stack.loss_step)
        for word in range(candidates.size):
            candidates[word] &= stack.bids_by_loss[level, word]
    best_score = -1.0
    stack.counters[WORK] += kept_count * (6 + candidates.size)
    for good in goods[:kept_count]:
        bids, count = stack.bid_sets[good], 0
        for word in range(candidates.size):
            count += count_bits(candidates[word] & bids[word])
        score = min(stack.prices[good], margin) / (count + 0.5)
        if score > best_score:
            stack.branch_goods[depth], best_score = good, score
    return True


@inline_kernel
def _find_first_common(first: UInt64s, second: UInt64s) -> int:
    for word in range(first.size):
        common = first[word] & second[word]
        if common:
            return (word << 6) + find_lowest_bit(common)
    return -1
