"""Checks that return why a solver does not support an auction. Each tests the upload first, as presolve is slower."""

from collections.abc import Callable

from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.libraries import is_in_range
from solvers.wdp.relaxation import MAX_ROWS
from solvers.wdp.state import get_solver_state

MAX_GRAPH_BIDS = 30_000  # the bid graph's size in bits is the square of this

Check = Callable[[Auction], str | None]


def check_packing(auction: Auction) -> str | None:
    return None if auction.is_packing else "it has quantities, supplies, direction=reverse or max_winners"


def check_no_payments(auction: Auction) -> str | None:
    return "payments need proven optima" if auction.payment_rule else None


def check_good_count(auction: Auction) -> str | None:
    if not auction.is_packing:
        is_too_large = _count_program_rows(auction) > MAX_ROWS
        return f"it has over {MAX_ROWS:,} goods, dummy goods and capped bidders" if is_too_large else None
    if auction.good_count > MAX_ROWS and _has_component(auction, lambda packing: packing.good_count > MAX_ROWS):
        return f"it has a connected component of over {MAX_ROWS:,} goods, dummy goods included"
    return None


def check_bid_count(auction: Auction) -> str | None:
    if len(auction.ids) > MAX_GRAPH_BIDS and _has_component(auction, lambda bids: bids.bid_count > MAX_GRAPH_BIDS):
        return f"it has a connected component of over {MAX_GRAPH_BIDS:,} bids"
    return None


def create_range_check(limit: int) -> Check:
    def check_range(auction: Auction) -> str | None:
        if sum(map(abs, auction.prices)) > limit and _has_component(auction, lambda bids: not is_in_range(bids, limit)):
            return f"its revenue may exceed {limit:.0e} times its price increment, which this solver cannot resolve"
        return None

    return check_range


def _count_program_rows(auction: Auction) -> int:
    """An upper bound, with one row for each bidder's indicator."""
    has_indicators = auction.max_winners is not None or auction.bidder_charges
    return auction.good_count + (int(auction.bidder_indices.max(initial=0)) + 2 if has_indicators else 0)


def _has_component(auction: Auction, predicate: Callable[[Packing], bool]) -> bool:
    return auction.is_packing and any(map(predicate, get_solver_state(auction).reduction.components))
