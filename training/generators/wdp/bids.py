"""Generated bids, and their conversion to an auction."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from problems.errors import InputError
from problems.kernels import Bools, Floats, Int64s
from problems.sparse import Rows, build_sparse_rows, filter_items, get_row_sizes, take_rows, transpose_rows
from problems.wdp.auction import Auction
from problems.wdp.prices import read_prices

_INTEGER_PRICE_FACTOR = 1000

Bidder = Sequence[tuple[Sequence[int], float]]
"""The bundles and prices of one bidder, who may win only one of them."""


class Bids(NamedTuple):
    bundles: Rows  # without dummy goods, in any order
    prices: Floats
    bidders: Int64s  # ascending

    @classmethod
    def from_bidders(cls, bidders: Iterable[Bidder], min_count: int) -> "Bids":
        """Consume `bidders` until there are at least `min_count` bids."""
        offers: list[tuple[Sequence[int], float, int]] = []
        for index, bidder in enumerate(bidders):
            offers.extend((bundle, price, index) for bundle, price in bidder)
            if len(offers) >= min_count:
                break
        bundles, prices, indices = zip(*offers, strict=True)
        rows = build_sparse_rows(list(map(len, bundles)), list(chain.from_iterable(bundles)))
        return cls(rows, np.array(prices), np.array(indices))

    def concatenate(self, other: "Bids") -> "Bids":
        sizes = np.concatenate([get_row_sizes(self.bundles), get_row_sizes(other.bundles)])
        return Bids(
            build_sparse_rows(sizes, np.concatenate([self.bundles.items, other.bundles.items])),
            np.concatenate([self.prices, other.prices]),
            np.concatenate([self.bidders, other.bidders + self.bidders[-1] + 1]),
        )

    def select(self, mask: Bools) -> "Bids":
        return Bids(take_rows(self.bundles, np.flatnonzero(mask)), self.prices[mask], self.bidders[mask])

    @property
    def is_single(self) -> Bools:
        """Whether each bid is its bidder's only one, and so needs no dummy good."""
        is_single: Bools = np.bincount(self.bidders)[self.bidders] == 1
        return is_single

    def to_auction(self, integer_prices: bool) -> Auction:
        """The auction that results from writing these bids in CATS format and reading them back."""
        has_dummy = ~self.is_single
        dummies = int(self.bundles.items.max(initial=0)) + 1 + self.bidders[has_dummy]
        items = np.insert(self.bundles.items, self.bundles.offsets[1:][has_dummy].astype(np.int64), dummies)
        used = np.bincount(items) > 0
        bundles = filter_items(build_sparse_rows(get_row_sizes(self.bundles) + has_dummy, items), used)
        good_count, bid_count = int(used.sum()), self.prices.size
        price_texts = [
            str(round(price * _INTEGER_PRICE_FACTOR)) if integer_prices else f"{price:.6g}"
            for price in self.prices.tolist()
        ]
        prices, decimals = read_prices(price_texts, lambda bid, cause, **_: InputError(f"generated bid {bid}: {cause}"))
        sorted_bundles = transpose_rows(transpose_rows(bundles, good_count), bid_count)
        eligible = np.array([price > 0 for price in prices])
        real_goods = range(good_count - np.unique(dummies).size)
        return Auction(range(bid_count), prices, decimals, sorted_bundles, good_count, eligible, good_names=real_goods)
