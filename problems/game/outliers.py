"""Detecting payoffs that make a player's payoff range far larger than the differences that decide the game.

A payoff's difference is its distance from the best response's payoff against the same opponent profile, or
from the maximin action's if that is smaller and nonzero. The first ignores large penalties, and the second large
rewards. Differences are invariant under a shift of the payoffs, and scale with them.
"""

import math
import sys

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int64s, in_place_kernel, inline_kernel, kernel

_MAX_RANGE_RATIO = 128  # of the payoff range to the typical difference, in a game without outliers
_GAP_BINS = 10  # differences above this many empty bins, a factor of 1,024, are outliers even if they are the majority
_TIE_TOLERANCE = 8 * sys.float_info.epsilon  # relative; absorbs rounding, as in 0.1 + 0.2 against 0.3
_BIN_COUNT = 1024  # one for each binary exponent up to that of 1
_BIN_OFFSET = math.sqrt(2)  # irrational, so that no ratio of simple payoffs lies on the edge of a bin


def find_outlier_scale(by_action: FloatMatrix) -> float | None:
    """One player's typical difference, to a factor of 2, or None if the payoffs have no outliers.

    `by_action` is indexed as `Game.view_by_action` returns it.
    """
    by_action = np.ascontiguousarray(by_action, float)
    best, worst = by_action.max(axis=1).ravel(), by_action.min(axis=(0, 2))
    half_range = float(best.max()) / 2 - float(worst.min()) / 2
    if half_range < sys.float_info.min:
        return None
    histogram, maximin = np.zeros(_BIN_COUNT, np.int64), by_action[:, worst.argmax()].flatten()
    _count_differences(by_action.ravel(), best, maximin, by_action.shape[2], _BIN_OFFSET / half_range, histogram)
    ratio = _find_typical_ratio(histogram)
    return max(ratio * half_range * 2, sys.float_info.min) if ratio * _MAX_RANGE_RATIO < 1 else None


@kernel
def _count_differences(
    payoffs: Floats, best: Floats, maximin: Floats, stride: int, factor: float, histogram: Int64s
) -> None:
    """Add half of each difference of `payoffs`, times `factor`, to `histogram` by binary exponent; ties to bin 0.

    `best` and `maximin` hold a payoff per opponent profile. The player's actions are `stride` apart in `payoffs`.
    """
    action_count = payoffs.size // best.size
    ratios = np.empty(action_count * stride)
    bits = ratios.view(np.int64)
    for block in range(best.size // stride):
        own = payoffs[block * ratios.size :]
        for action in range(action_count if stride > 1 else 0):
            row, target = own[action * stride :], ratios[action * stride :]
            bests, maximins = best[block * stride :], maximin[block * stride :]
            for index in range(stride):
                target[index] = _compute_difference(row[index], bests[index], maximins[index]) * factor
        # With the longer loop innermost, the compiler vectorizes it.
        for action in range(action_count if stride == 1 else 0):
            ratios[action] = _compute_difference(own[action], best[block], maximin[block]) * factor
        for index in range(bits.size):
            histogram[np.uint64(bits[index] >> 52)] += 1


@inline_kernel
def _compute_difference(payoff: float, best: float, maximin: float) -> float:
    """Halved, to prevent overflow."""
    to_maximin, tie = abs(maximin / 2 - payoff / 2), _TIE_TOLERANCE * abs(payoff / 2)
    difference = min(best / 2 - payoff / 2, to_maximin if to_maximin > tie else math.inf)
    return difference if difference > tie else 0.0


@in_place_kernel
def _find_typical_ratio(histogram: Int64s) -> float:
    """The median below the first gap of `histogram` (counts by exponent), relative to the range; 1 if it is empty."""
    total, empty_count = 0, 0
    for index in range(1, histogram.size):
        total += histogram[index]
        empty_count = 0 if histogram[index] else empty_count + 1
        if total and empty_count == _GAP_BINS:
            break
    cumulative = 0
    for index in range(1, histogram.size):
        cumulative += histogram[index]
        if total and 2 * cumulative >= total:
            return 2.0 ** (index - (_BIN_COUNT - 1))
    return 1.0
