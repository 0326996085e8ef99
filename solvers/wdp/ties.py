"""Canonical tie-breaking: of two optima, prefer the one that has the earliest bid on which they differ."""

from dataclasses import replace

import numpy as np

from problems.kernels import Int64s
from problems.sparse import sum_row_values, take_rows
from problems.wdp.packing import Packing
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.methods import Method


def find_canonical_winners(packing: Packing, winners: Int64s, method: Method) -> Int64s:
    """Given the optimum `winners`, fix the canonical winners one at a time. `packing` is in upload order."""
    fixed = []
    while winners.size:
        first = int(np.searchsorted(packing.bids, winners.min()))
        earlier = _find_earlier_optimum(packing, winners, first, method) if first else None
        if earlier is not None:
            winners = earlier
            continue
        fixed.append(packing.bids[first])
        winners = winners[winners != packing.bids[first]]
        sold = np.zeros(packing.good_count)
        sold[take_rows(packing.bundles, np.array([first])).items] = 1
        compatible = np.flatnonzero(sum_row_values(packing.bundles, sold) == 0)
        packing = packing.select_bids(compatible[compatible > first])
    return np.array(fixed, np.int64)


def _find_earlier_optimum(packing: Packing, winners: Int64s, first: int, method: Method) -> Int64s | None:
    """Solve again with a bonus for the bids before `first`, which is too small to offset any lost revenue."""
    factor = min(first, packing.good_count) + 1
    prices = packing.prices // packing.tick * factor
    revenue = int(prices[np.searchsorted(packing.bids, winners)].sum())
    prices[:first] += 1
    # One bonus suffices, so the search may stop at `revenue + 1`.
    incumbent = Incumbent(bound=revenue + 1, revenue=revenue)
    method(replace(packing, prices=prices), incumbent)
    if not incumbent.is_optimal:
        raise ArithmeticError("the solver did not prove optimality during tie-breaking")
    return incumbent.winners if incumbent.revenue > revenue else None
