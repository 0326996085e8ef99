"""Choosing the precision of a weighted count, so that no digit of the result is wrong."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from problems.count.answer import Count
from problems.count.arithmetic import to_weight
from solvers.count.limbs import LIMB_BITS
from solvers.count.variant import PROJECTED, Variant

MAX_EXACT_PRECISION = 128  # a longer count is rounded in the reply
_INITIAL_PRECISION = 5
_MAX_LOG_ERROR = -88  # base 2
_MAX_EXACT_COST = 100_000_000  # work times precision, for the repetition that makes a rounded count exact
_MAX_EXPONENT = 1 << 29  # in limbs


class FloatCount(NamedTuple):
    mantissa: int
    exponent: int  # base 2
    work: int  # more than the number of truncations


def count_weighted(variant: Variant, count_at_precision: Callable[[int], FloatCount | None]) -> Count | None:
    """Repeat the count at a higher precision until its error is negligible, or if an exact count is cheap."""
    pairs = variant.weights.values()
    log_bound = sum(math.log2(abs(a) + abs(b)) for a, b in pairs) + int(np.count_nonzero(variant.roles == PROJECTED))
    exact_precision = int(log_bound + 1) // LIMB_BITS + 1  # all intermediate values are integers of at most this size
    if exact_precision > _MAX_EXPONENT:
        raise MemoryError(f"the weights need an exponent of {exact_precision:,} limbs, over {_MAX_EXPONENT:,}")
    precision = min(_INITIAL_PRECISION, exact_precision)
    while result := count_at_precision(precision):
        mantissa, exponent, work = result
        if precision == exact_precision:
            return Count(1, to_weight(mantissa << max(exponent, 0) >> max(-exponent, 0)))
        if exact_precision <= MAX_EXACT_PRECISION and work * exact_precision <= _MAX_EXACT_COST:
            precision = exact_precision
            continue
        log_error = math.log2(work + 1) - LIMB_BITS * (precision - 1)
        if variant.has_negative_weight:  # the error is relative to the sum of the terms' absolute values
            log_error += log_bound - math.log2(abs(mantissa)) - exponent if mantissa else math.inf
        if log_error <= _MAX_LOG_ERROR:
            return Count(1, to_weight(mantissa, exponent, 2.0**_MAX_LOG_ERROR))
        precision = min(4 * precision, exact_precision)
    return None
