"""The answers to an auction, and their check."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar, Literal

import numpy as np

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError, WrongAnswerError
from problems.kernels import Int64s
from problems.sparse import get_row_sizes, take_rows
from problems.wdp.auction import Auction


@dataclass(frozen=True, eq=False)
class Allocation:
    winners: Int64s  # bid indices in the upload, ascending
    revenue: int  # in the auction's units, as is the bound; minus the cost in a reverse auction
    upper_bound: int
    ties_settled: bool  # false while the winners may not be those that `ties=canonical` asks for
    discounts: Mapping[int, Fraction] | None = None  # by winning bidder: the payment's distance from its bids' prices
    essential_bid: int | None = None  # a winner without whose bidder no allocation is feasible
    # Set by `apply_stopping_rule`.
    is_within_gap: bool = False
    needs_payments: bool = False

    @property
    def proven(self) -> bool:
        """Whether the solve is complete."""
        return (
            (self.revenue == self.upper_bound or self.is_within_gap) and self.ties_settled and not self.needs_payments
        )


@dataclass(frozen=True)
class Infeasibility:
    """The proof that a reverse auction has no feasible allocation."""

    proven: ClassVar[bool] = True


AuctionAnswer = Allocation | Infeasibility


def get_status(answer: AuctionAnswer) -> Literal["solved", "within_gap", "infeasible"]:
    """The status of a proven answer."""
    if isinstance(answer, Infeasibility):
        return "infeasible"
    return "solved" if answer.revenue == answer.upper_bound else "within_gap"


def apply_stopping_rule(auction: Auction, allocation: Allocation) -> Allocation:
    """`allocation`, with a `proven` that accounts for the options `gap` and `payments`."""
    if not (auction.gap or auction.payment_rule):
        return allocation
    return replace(
        allocation,
        is_within_gap=allocation.upper_bound - allocation.revenue <= auction.gap * abs(allocation.revenue),
        needs_payments=auction.payment_rule is not None and allocation.discounts is None,
    )


def accept_answer(auction: Auction, answer: AuctionAnswer, best: AuctionAnswer | None) -> AuctionAnswer:
    """Check an answer against the uploaded bids, and keep the higher revenue and the lower bound."""
    if isinstance(answer, Infeasibility):
        if isinstance(best, Allocation) or not auction.is_reverse or auction.start is not None:
            raise WrongAnswerError("the auction was called infeasible, but has a feasible allocation")
        return answer
    _check_allocation(auction, answer)
    allocation = apply_stopping_rule(auction, answer)
    if not isinstance(best, Allocation):
        return allocation
    if allocation.upper_bound < best.revenue:
        raise WrongAnswerError("the upper bound is below a known revenue")
    if allocation.proven and allocation.revenue == allocation.upper_bound:
        return allocation
    better = allocation if allocation.revenue > best.revenue else best
    # A bound below a feasible revenue is invalid, and must not count as a proof of optimality.
    bound = min(bound for bound in (best.upper_bound, allocation.upper_bound) if bound >= better.revenue)
    return better if bound == better.upper_bound else apply_stopping_rule(auction, replace(better, upper_bound=bound))


def count_units(auction: Auction, bids: Int64s) -> Int64s:
    """By good, the total quantity in `bids`."""
    quantities = auction.quantities
    if quantities is not None:
        is_selected = np.bincount(bids, minlength=len(auction.ids)) > 0
        bids, quantities = (
            np.flatnonzero(is_selected),
            quantities[np.repeat(is_selected, get_row_sizes(auction.bundles))],
        )
    return np.bincount(take_rows(auction.bundles, bids).items, quantities, auction.good_count).astype(np.int64)


def find_violation(auction: Auction, winners: Int64s) -> str | None:
    """Why `winners` is not a feasible allocation, or None."""
    if not auction.eligible[winners].all():
        return "a winner's price is not positive, or is beyond the reserve"
    excess = count_units(auction, winners) - auction.get_good_limits()
    if ((excess > 0) & ~auction.is_demanded).any():
        return "a good is sold twice, or beyond its supply, or an XOR bidder wins twice"
    if auction.unoffered_goods or ((excess < 0) & auction.is_demanded).any():
        return "a good's demand is not covered"
    if auction.max_winners is not None and np.unique(auction.bidder_indices[winners]).size > auction.max_winners:
        return "more than max_winners bidders win"
    return None


def _check_allocation(auction: Auction, allocation: Allocation) -> None:
    winners = allocation.winners
    if (np.diff(winners, prepend=-1, append=len(auction.ids)) <= 0).any():
        raise WrongAnswerError("the winners are not distinct bids of this auction")
    if violation := find_violation(auction, winners):
        raise WrongAnswerError(violation)
    if auction.sign * auction.sum_prices(winners) != allocation.revenue:
        raise WrongAnswerError("the revenue is not the sum of the winners' prices")
    if allocation.upper_bound < allocation.revenue:
        raise WrongAnswerError("the upper bound is below a known revenue")
    if (discounts := allocation.discounts) is not None and (
        discounts.keys() != set(auction.bidder_indices[winners].tolist()) or min(discounts.values(), default=0) < 0
    ):
        raise WrongAnswerError("the payments are not those of the winning bidders, or are worse than their bids")
    if allocation.essential_bid is not None:
        bidder = quote_excerpt(str(auction.bidders[allocation.essential_bid]))
        raise InputError(
            f"no allocation covers the demand without the bidder {bidder}, so its payment is not defined: add a "
            "fallback bid for its goods, or omit the option payments",
            code=ErrorCode.INVALID_OPTION,
            option="payments",
        )
