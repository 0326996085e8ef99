"""The auction as uploaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from problems.kernels import Bools, Int64s
from problems.sparse import Rows
from problems.wdp.names import Name, normalize_name
from problems.wdp.options import Bidding, PaymentRule


@dataclass(frozen=True, eq=False)
class Auction:
    """Bids, in the order of the upload. The winners' quantities stay within each supply, or cover each demand."""

    ids: Sequence[Name]  # as in the reply
    prices: Sequence[int]  # exact Python integers of any size, in units of 10 ** -decimals
    decimals: int  # never negative
    bundles: Rows  # each bid's goods, ascending and distinct; an XOR bidder's bids share a dummy good
    good_count: int  # with the dummy goods, all numbered from 0 without gaps
    eligible: Bools  # whether a bid may win, given its price, its goods' reserve prices and their supplies
    canonical_ties: bool = False
    good_names: Sequence[Name] | None = None  # of the real goods; None if all are real and named by index
    first_real_good: int = 0  # the goods before and after the named ones are dummies, with a supply of 1
    bidders: Sequence[str | None] = ()  # one per bid, or empty
    bidding: Bidding | None = None
    quantities: Int64s | None = None  # parallel to `bundles.items`; None if all are 1
    good_limits: Int64s | None = None  # each good's supply or demand; None if all are 1
    is_reverse: bool = False
    unoffered_goods: Sequence[Name] = ()  # those that have a demand but are in no bid
    max_winners: int | None = None
    gap: Fraction = Fraction(0)  # the relative gap at which a solve stops
    start: Int64s | None = None  # the winners of a feasible allocation, ascending
    payment_rule: PaymentRule | None = None
    reserve_totals: Sequence[Fraction | None] = ()  # by bid, in the units of `prices`; only for payments
    bidder_charges: Mapping[int, int] = field(default_factory=dict)  # deducted from the objective if the bidder wins

    @property
    def is_packing(self) -> bool:
        """Whether two bids can both win exactly if their bundles share no good, and nothing else restricts winners."""
        is_single_unit = self.quantities is None and self.good_limits is None
        return is_single_unit and not self.is_reverse and self.max_winners is None and not self.bidder_charges

    @property
    def sign(self) -> int:
        """The factor of a price in the objective, which is always maximized."""
        return -1 if self.is_reverse else 1

    @property
    def real_good_names(self) -> Sequence[Name]:
        return range(self.good_count) if self.good_names is None else self.good_names

    @cached_property
    def is_demanded(self) -> Bools:
        """By good: whether its limit is a demand."""
        is_demanded = np.zeros(self.good_count, np.bool_)
        is_demanded[self.first_real_good :][: len(self.real_good_names)] = self.is_reverse
        return is_demanded

    @cached_property
    def bidder_indices(self) -> Int64s:
        """By bid, numbered in order of appearance. Every bid must name its bidder."""
        indices: dict[str, int] = {}
        by_name = {
            name: indices.setdefault(normalize_name(name or ""), len(indices)) for name in dict.fromkeys(self.bidders)
        }
        return np.array([by_name[name] for name in self.bidders], np.int64)

    def get_quantities(self) -> Int64s:
        return np.ones(self.bundles.items.size, np.int64) if self.quantities is None else self.quantities

    def get_good_limits(self) -> Int64s:
        return np.ones(self.good_count, np.int64) if self.good_limits is None else self.good_limits

    def sum_prices(self, bids: Int64s) -> int:
        return sum(self.prices[bid] for bid in bids.tolist())

    def format_amount(self, units: int, extra_decimals: int = 0) -> str:
        """`units` of 10 ** -(decimals + extra_decimals) as an exact decimal."""
        if units < 0:
            return f"-{self.format_amount(-units, extra_decimals)}"
        decimals = self.decimals + extra_decimals
        digits = str(units).zfill(decimals + 1)
        return f"{digits[:-decimals]}.{digits[-decimals:]}" if decimals else digits
