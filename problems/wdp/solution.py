"""Reading another program's answer to an auction that `write_cats` wrote, whose bid ids are positions."""

from decimal import Decimal
from fractions import Fraction
from itertools import compress
from math import isclose

import msgspec
import numpy as np

from problems.errors import InputError, WrongAnswerError
from problems.upload import decode_json
from problems.wdp.answer import Allocation
from problems.wdp.auction import Auction

_RELATIVE_TOLERANCE = 1e-12  # for a revenue that was summed in floats


class _Solution(msgspec.Struct):
    winners: list[int]
    revenue: Decimal | None = None
    upper_bound: Decimal | None = None


def read_solution(auction: Auction, data: bytes) -> Allocation:
    solution = decode_json(data, _Solution, strict=False)
    if not all(0 <= winner < len(auction.ids) for winner in solution.winners):
        raise WrongAnswerError("a winner is not a bid of the file")
    # The file has the price 0 for a bid below its reserve, so a solver may include it.
    winners = sorted(winner for winner in solution.winners if auction.eligible[winner])
    revenue = sum(auction.prices[winner] for winner in winners)
    negative_sum = sum(min(auction.prices[winner], 0) for winner in solution.winners)
    if solution.revenue is not None and not isclose(
        _convert_to_units(auction, solution.revenue), revenue + negative_sum, rel_tol=_RELATIVE_TOLERANCE
    ):
        raise WrongAnswerError("the revenue is not the sum of the winners' prices")
    if solution.upper_bound is None:
        bound = sum(compress(auction.prices, auction.eligible))
    elif solution.upper_bound == solution.revenue:
        bound = revenue + negative_sum
    else:
        bound = _convert_to_units(auction, solution.upper_bound)
    return Allocation(np.array(winners, np.int64), revenue, bound, ties_settled=not auction.canonical_ties)


def get_unsupported_reason(auction: Auction) -> str | None:
    if not auction.is_packing or auction.payment_rule:
        return "its input cannot express quantities, supplies, direction=reverse, max_winners or payments"
    return "a CATS file cannot express ties=canonical" if auction.canonical_ties else None


def _convert_to_units(auction: Auction, amount: Decimal) -> int:
    """To the nearest unit, since a solver may compute with floats."""
    if not amount.is_finite():
        raise InputError(f"expected a finite amount, found {amount}")
    return round(Fraction(amount) * Fraction(10**auction.decimals))
