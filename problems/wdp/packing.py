"""An auction's weighted set packing problem, which is the input of solvers and features."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from problems.bitsets import build_intersection_graph, to_bitsets
from problems.kernels import BitMatrix, Int64s
from problems.sparse import Rows, filter_items, take_rows, transpose_rows
from problems.wdp.auction import Auction


@dataclass(frozen=True, eq=False)
class PricedBids:
    """A subset of an auction's bids, and their prices as the weights that kernels use."""

    # The weights' magnitudes sum to less than 2 ** this, so that kernels can add bounds without 64-bit overflow.
    weight_bits: ClassVar[int] = 58

    bids: Int64s  # their indices in the upload
    prices: NDArray[np.object_]  # exact Python integers

    @property
    def bid_count(self) -> int:
        return self.bids.size

    @cached_property
    def tick(self) -> int:
        """Every revenue is a multiple of this."""
        return math.gcd(*self.prices.tolist()) or 1

    @cached_property
    def scale(self) -> Fraction:
        """Weight per price unit. A tick's weight is a power of two, regardless of the currency unit."""
        tick_count = sum(map(abs, self.prices.tolist())) // self.tick
        return Fraction(2) ** (self.weight_bits - int(tick_count).bit_length()) / self.tick

    @cached_property
    def weights(self) -> Int64s:
        """Prices as 64-bit integers, rounded up if they have too many digits, so that upper bounds stay valid."""
        return np.array(-(-self.prices * self.scale.numerator // self.scale.denominator), np.int64)


@dataclass(frozen=True, eq=False)
class Packing(PricedBids):
    """Bids with positive prices, and the goods in their bundles."""

    bundles: Rows
    good_count: int

    @classmethod
    def from_auction(cls, auction: Auction) -> "Packing":
        """The eligible bids."""
        all_bids = cls(
            np.arange(len(auction.ids)), np.array(auction.prices, object), auction.bundles, auction.good_count
        )
        return all_bids.select_bids(np.flatnonzero(auction.eligible))

    def select_bids(self, indices: Int64s) -> "Packing":
        """The bids at `indices` of this packing, in that order, with the goods renumbered."""
        bundles = take_rows(self.bundles, indices)
        if bundles.items.size < self.good_count:  # sorting avoids O(good_count) work for each small subset
            goods, items = np.unique(bundles.items, return_inverse=True)
            bundles, good_count = Rows(bundles.offsets, items.astype(np.uint32)), goods.size
        else:
            is_used = np.bincount(bundles.items, minlength=self.good_count) > 0
            bundles, good_count = filter_items(bundles, is_used), int(is_used.sum())
        return Packing(self.bids[indices], self.prices[indices], bundles, good_count)

    @cached_property
    def bids_by_good(self) -> Rows:
        return transpose_rows(self.bundles, self.good_count)

    @cached_property
    def bid_sets(self) -> BitMatrix:
        return to_bitsets(self.bids_by_good, self.bid_count)

    @cached_property
    def conflicts(self) -> BitMatrix:
        """The bid graph's adjacency matrix, of `bid_count ** 2 / 8` bytes."""
        return build_intersection_graph(self.bundles, self.bid_sets)
