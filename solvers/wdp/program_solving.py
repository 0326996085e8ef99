"""Solving an auction that is not set packing: a method on its binary program, then tie-breaking."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from problems.kernels import Int64s
from problems.wdp.answer import Allocation, AuctionAnswer, Infeasibility, count_units
from problems.wdp.auction import Auction
from problems.wdp.program import Program, build_program, find_columns
from solvers.wdp.incumbent import Incumbent


@dataclass(frozen=True)
class ProgramMethod:
    improve: Callable[[Program, Incumbent], object]
    max_link_rows: int  # see `build_program`


def solve_program(
    auction: Auction, method: ProgramMethod, report: Callable[[AuctionAnswer], None], upper_bound: int | None = None
) -> None:
    """Reports nothing until a feasible allocation is known."""
    offered = count_units(auction, np.flatnonzero(auction.eligible))
    if auction.unoffered_goods or (auction.is_demanded & (offered < auction.get_good_limits())).any():
        report(Infeasibility())
        return
    program = build_program(auction, method.max_link_rows)
    prices, ties_settled = program.prices, not auction.canonical_ties
    bound = int(prices[prices > 0].sum()) if upper_bound is None else upper_bound
    incumbent = Incumbent(bound, int(prices[prices < 0].sum()) - 1, gap=auction.gap, is_feasible=False)
    if program.is_feasible(np.zeros(program.bid_count, np.bool_)):
        incumbent.update_solution(program, np.empty(0, np.int64))
    if auction.start is not None:
        incumbent.update_solution(program, find_columns(program, auction, auction.start))

    def report_incumbent() -> None:
        if incumbent.is_feasible:
            winners = np.sort(incumbent.winners[incumbent.winners < program.first_indicator])
            report(Allocation(winners, incumbent.revenue, incumbent.bound, ties_settled))
        elif incumbent.is_optimal:
            report(Infeasibility())

    report_incumbent()
    incumbent.on_change = report_incumbent
    method.improve(program, incumbent)
    if incumbent.is_optimal and incumbent.is_feasible and not ties_settled:
        winners = _find_canonical_winners(program, incumbent, method)
        if winners is not None:
            incumbent.winners, ties_settled = winners, True
            report_incumbent()


def _find_canonical_winners(program: Program, optimum: Incumbent, method: ProgramMethod) -> Int64s | None:
    """Fix the bids in upload order, searching for an optimum with a bid before each next winner. None if that fails."""
    winners, first_open = optimum.winners, 0
    while first_open < program.first_indicator:
        next_winner = int(winners[winners >= first_open].min(initial=program.first_indicator))
        is_skipped = (program.bids >= first_open) & (program.bids < next_winner)
        if is_skipped.any():
            rival = Incumbent(optimum.revenue, optimum.revenue - 1, is_feasible=False)
            method.improve(program.require_columns(np.flatnonzero(is_skipped), 1), rival)
            if not rival.is_optimal:
                return None
            if rival.is_feasible:
                winners = rival.winners
                continue
        first_open = next_winner + 1
        program = program.select_columns(np.flatnonzero(~is_skipped))
        if next_winner < program.first_indicator:
            program = program.require_columns(np.flatnonzero(program.bids == next_winner), 1)
    return winners
