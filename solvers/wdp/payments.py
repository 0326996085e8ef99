"""VCG and core payments, as each winning bidder's discount: it pays that much less than its bids, or is paid more."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from problems.kernels import Int64s
from problems.wdp.answer import Allocation, AuctionAnswer, Infeasibility, find_violation
from problems.wdp.auction import Auction
from solvers.wdp.projection import Projection

Solve = Callable[[Auction, int | None], AuctionAnswer]
"""Proves the optimum of an auction, given an upper bound on it if one is known."""


def add_payments(auction: Auction, optimum: Allocation, solve: Solve) -> Allocation:
    rule, auction = auction.payment_rule, replace(auction, payment_rule=None, canonical_ties=False)
    bidders, winners = auction.bidder_indices, optimum.winners
    discounts: dict[int, Fraction] = {}
    rivals = []
    for bidder in dict.fromkeys(bidders[winners].tolist()):
        own_bids, other_bids = winners[bidders[winners] == bidder], winners[bidders[winners] != bidder]
        remainder = replace(auction, eligible=auction.eligible & (bidders != bidder))
        rival = solve(_set_start(remainder, other_bids), optimum.revenue)
        if isinstance(rival, Infeasibility):
            return replace(optimum, essential_bid=int(own_bids[0]))
        rivals.append(rival.winners)
        discounts[bidder] = _limit_to_reserves(auction, own_bids, Fraction(optimum.revenue - rival.revenue))
    if rule == "core" and any(discounts.values()):
        discounts = _find_core_discounts(auction, optimum, discounts, rivals, solve)
    return replace(optimum, discounts=discounts)


def _set_start(auction: Auction, bids: Int64s) -> Auction:
    bids = bids[auction.eligible[bids]]
    return replace(auction, start=None if find_violation(auction, bids) else bids)


def _limit_to_reserves(auction: Auction, bids: Int64s, discount: Fraction) -> Fraction:
    """No payment is beyond the reserve prices of the goods won."""
    totals = [auction.reserve_totals[bid] for bid in bids.tolist()] if auction.reserve_totals else [None]
    if None in totals:
        return discount
    return min(discount, auction.sign * (auction.sum_prices(bids) - sum(filter(None, totals), Fraction(0))))


def _find_core_discounts(
    auction: Auction, optimum: Allocation, vcg: dict[int, Fraction], rivals: list[Int64s], solve: Solve
) -> dict[int, Fraction]:
    """Maximize the total discount in the core, then minimize the distance to `vcg` (Day and Cramton 2012).

    An allocation's constraint is that the discounts of the winners outside it sum to at most its loss of revenue.
    Constraints are generated, the most violated first (Day and Raghavan 2007).
    """
    bidders = [bidder for bidder, discount in vcg.items() if discount]
    count = len(bidders)

    def create_constraint(winners: Int64s) -> tuple[list[int], Fraction]:
        coalition = set(auction.bidder_indices[winners].tolist())
        loss = optimum.revenue - auction.sign * auction.sum_prices(winners)
        return [int(bidder not in coalition) for bidder in bidders], Fraction(loss)

    # One projection has both objectives if the shift exceeds the multiplier of the total in the second problem
    # (Mangasarian and Meyer 1979), which Cramer's rule bounds for constraints of 0s and 1s.
    shift = math.factorial(count + 1) * math.ceil(max(vcg.values()))
    projection = Projection([vcg[bidder] + shift for bidder in bidders])
    axes = np.eye(count, dtype=np.int64)
    projection.add_constraints(
        [
            *zip(axes.tolist(), map(vcg.__getitem__, bidders), strict=True),
            *((normal, Fraction(0)) for normal in (-axes).tolist()),
            *map(create_constraint, rivals),
        ]
    )
    while True:
        discounts = vcg | dict(zip(bidders, projection.point.tolist(), strict=True))
        rival = solve(_set_start(_charge_discounts(auction, discounts), optimum.winners), None)
        assert isinstance(rival, Allocation)
        normal, loss = create_constraint(rival.winners)
        if projection.point @ np.array(normal, object) <= loss:
            return discounts
        projection.add_constraints([(normal, loss)])


def _charge_discounts(auction: Auction, discounts: dict[int, Fraction]) -> Auction:
    """The auction in which a bidder's discount is deducted once if it wins. Prices are scaled to stay integers."""
    factor = math.lcm(*(discount.denominator for discount in discounts.values()))
    charges = {bidder: int(discount * factor) for bidder, discount in discounts.items() if discount}
    bid_counts = np.bincount(auction.bidder_indices[auction.eligible])
    # A bidder that can win only one bid needs no indicator, so set packing stays set packing.
    per_bidder = {
        bidder: each for bidder, each in charges.items() if auction.bidding == "or" and bid_counts[bidder] > 1
    }
    prices = [
        price * factor - auction.sign * charges.get(bidder, 0) * (bidder not in per_bidder)
        for price, bidder in zip(auction.prices, auction.bidder_indices.tolist(), strict=True)
    ]
    eligible = auction.eligible & np.array([price > 0 or auction.is_reverse for price in prices])
    return replace(auction, prices=prices, eligible=eligible, bidder_charges=per_bidder)
