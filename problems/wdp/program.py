"""Any auction as a binary program: maximize `prices @ x` subject to rows `coefficients @ x <= limit`.

A reverse auction's prices and demand rows are negated. `packing.py` has the case where all numbers in rows are 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from problems.kernels import Bools, Int64s
from problems.sparse import get_row_sizes
from problems.wdp.auction import Auction
from problems.wdp.packing import PricedBids


@dataclass(frozen=True, eq=False)
class Program(PricedBids):
    """A column is a bid, or an indicator that a bidder wins. An indicator's value in `bids` is past the last bid."""

    weight_bits: ClassVar[int] = 52  # leaves room for the products of dual values and coefficients

    # The nonzero entries, in any order.
    rows: Int64s
    columns: Int64s
    coefficients: Int64s
    limits: Int64s  # by row
    first_indicator: int  # the number of bids in the upload

    def select_columns(self, indices: Int64s) -> "Program":
        """The program with all other columns at 0, and without the rows that no solution can violate."""
        new_columns = np.full(self.bid_count, -1)
        new_columns[indices] = np.arange(indices.size)
        is_kept = new_columns[self.columns] >= 0
        is_binding = self.sum_by_row(self.coefficients.clip(0) * is_kept) > self.limits
        is_kept &= is_binding[self.rows]
        return replace(
            self,
            bids=self.bids[indices],
            prices=self.prices[indices],
            rows=(np.cumsum(is_binding) - 1)[self.rows[is_kept]],
            columns=new_columns[self.columns[is_kept]],
            coefficients=self.coefficients[is_kept],
            limits=self.limits[is_binding],
        )

    def add_rows(self, rows: ArrayLike, columns: Int64s, coefficients: ArrayLike, limits: ArrayLike) -> "Program":
        """The new `rows` are numbered from 0. `rows` and `coefficients` may be scalars."""
        return replace(
            self,
            rows=np.append(self.rows, np.broadcast_to(rows, columns.shape) + self.limits.size),
            columns=np.append(self.columns, columns),
            coefficients=np.append(self.coefficients, np.broadcast_to(coefficients, columns.shape)),
            limits=np.append(self.limits, limits),
        )

    def require_columns(self, columns: Int64s, min_count: int) -> "Program":
        """The program in which at least `min_count` of `columns` are 1."""
        return self.add_rows(0, columns, -1, -min_count)

    def sum_by_row(self, entry_values: Int64s) -> Int64s:
        """Exact, since the limits on bids and quantities keep every sum below 2 ** 53."""
        return np.bincount(self.rows, entry_values, self.limits.size).astype(np.int64)

    def is_feasible(self, is_selected: Bools) -> bool:
        return bool((self.sum_by_row(self.coefficients * is_selected[self.columns]) <= self.limits).all())

    @cached_property
    def max_slacks(self) -> Int64s:
        """By row. Negative if no solution satisfies the row."""
        return self.limits - self.sum_by_row(self.coefficients.clip(max=0))


def build_program(auction: Auction, max_link_rows: int) -> Program:
    """The program of the eligible bids.

    An OR bidder's indicator has a row for each bid, or one weaker row for all if there are over `max_link_rows` bids.
    """
    bid_count, goods = len(auction.ids), auction.bundles.items.astype(np.int64)
    signs = np.where(auction.is_demanded, -1, 1)
    limits, quantities = auction.get_good_limits(), auction.get_quantities()
    # Units beyond the demand cover nothing, and omitting them tightens the LP.
    quantities = np.where(auction.is_demanded[goods], np.minimum(quantities, limits[goods]), quantities)
    program = Program(
        bids=np.arange(bid_count),
        prices=np.array(auction.prices, object) * auction.sign,
        rows=goods,
        columns=np.repeat(np.arange(bid_count), get_row_sizes(auction.bundles)),
        coefficients=signs[goods] * quantities,
        limits=signs * limits,
        first_indicator=bid_count,
    )
    if auction.max_winners is not None or auction.bidder_charges:
        program = _add_indicators(program, auction, max_link_rows)
    is_eligible = np.append(auction.eligible, np.ones(program.bid_count - bid_count, np.bool_))
    return program.select_columns(np.flatnonzero(is_eligible))


def find_columns(program: Program, auction: Auction, winners: Int64s) -> Int64s:
    """The columns of `winners` and of their bidders' indicators."""
    if program.bids.max(initial=-1) >= program.first_indicator:
        winners = np.append(winners, program.first_indicator + auction.bidder_indices[winners])
    return np.flatnonzero(np.isin(program.bids, winners))


def _add_indicators(program: Program, auction: Auction, max_link_rows: int) -> Program:
    bids, bidder_count = np.flatnonzero(auction.eligible), int(auction.bidder_indices.max(initial=-1)) + 1
    charges = np.array([-auction.bidder_charges.get(bidder, 0) for bidder in range(bidder_count)], object)
    program = replace(
        program, bids=np.arange(program.bid_count + bidder_count), prices=np.append(program.prices, charges)
    )
    bidders, indicators = auction.bidder_indices[bids], program.bids[program.first_indicator :]
    if auction.bidding != "or" or bids.size > max_link_rows:
        rows, links = bidders, indicators
        max_counts = np.bincount(bidders, minlength=bidder_count).clip(1, None if auction.bidding == "or" else 1)
    else:
        rows, links, max_counts = np.arange(bids.size), indicators[bidders], np.ones(bids.size, np.int64)
    program = program.add_rows(
        np.append(rows, np.arange(links.size)),
        np.append(bids, links),
        np.append(np.ones_like(bids), -max_counts),
        np.zeros_like(links),
    )
    return program if auction.max_winners is None else program.add_rows(0, indicators, 1, auction.max_winners)
