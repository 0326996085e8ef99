"""Solving many tiny components in one kernel, since setting up a solver costs far more than solving one."""

import numpy as np

from problems.kernels import Bools, Int64s, inline_kernel, kernel
from problems.sparse import Rows
from problems.wdp.packing import Packing

MAX_BIDS = 20


def solve_tiny_components(packing: Packing, components: Rows) -> tuple[Bools, Bools]:
    """Masks of the canonical winners and of the solved components. Each row of `components` has ascending bids."""
    tolerance = MAX_BIDS if (packing.scale * packing.tick).denominator > 1 else 0  # nonzero if weights are rounded
    return _solve_components(packing.bundles, packing.good_count, packing.weights, components, tolerance)


@kernel
def _solve_components(
    bundles: Rows, good_count: int, weights: Int64s, components: Rows, tolerance: int
) -> tuple[Bools, Bools]:
    """Skips a component whose best two allocations differ by less than `tolerance`, the rounding error of `weights`."""
    is_winner, is_solved = np.zeros(weights.size, np.bool_), np.zeros(components.offsets.size - 1, np.bool_)
    bid_masks = np.zeros(good_count, np.int64)  # by good: a bitmask of its bids, indexed within their component
    conflicts, local_weights = np.empty(MAX_BIDS, np.int64), np.empty(MAX_BIDS, np.int64)
    stack = np.empty(3 * (MAX_BIDS + 2), np.int64)
    for component in range(is_solved.size):
        bids = components.items[components.offsets[component] : components.offsets[component + 1]]
        if bids.size > MAX_BIDS:
            continue
        for index in range(bids.size - 1, -1, -1):  # in reverse, so that `conflicts` has the later bids
            conflicts[index], local_weights[index] = 1 << index, weights[bids[index]]
            for good in bundles.items[bundles.offsets[bids[index]] : bundles.offsets[bids[index] + 1]]:
                conflicts[index] |= bid_masks[good]
                bid_masks[good] |= 1 << index
        winners, margin = _find_best_allocation(conflicts, local_weights[: bids.size], tolerance, stack)
        is_solved[component] = margin >= tolerance
        for index, bid in enumerate(bids):
            is_winner[bid] = is_solved[component] and winners >> index & 1 == 1
    return is_winner, is_solved


@inline_kernel
def _find_best_allocation(conflicts: Int64s, weights: Int64s, tolerance: int, stack: Int64s) -> tuple[int, int]:
    """The canonical optimum as a bitmask, and its margin over the second best. `conflicts` has a bitmask per bid."""
    best, best_weight, second_weight, height = 0, 0, -tolerance, 3
    stack[0], stack[1], stack[2] = (1 << weights.size) - 1, 0, 0
    while height:
        height -= 3
        candidates, winners, weight = stack[height], stack[height + 1], stack[height + 2]
        bound, first = weight, -1
        for index in range(weights.size - 1, -1, -1):
            if candidates >> index & 1:
                bound, first = bound + weights[index], index
        if bound <= best_weight - tolerance:
            continue
        if first < 0:
            second_weight = max(second_weight, min(weight, best_weight))
            if weight > best_weight:
                best, best_weight = winners, weight
            continue
        stack[height] = candidates & ~(1 << first)
        stack[height + 3], stack[height + 4] = candidates & ~conflicts[first], winners | 1 << first
        stack[height + 5] = weight + weights[first]
        height += 6
    return best, best_weight - second_weight
