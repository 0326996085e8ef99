"""The probe that solves a tiny auction before any feature is computed."""

from functools import partial

import numpy as np

from features.tiny import create_tiny_probe
from problems.sparse import Rows
from problems.wdp.answer import Allocation, AuctionAnswer, apply_stopping_rule
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp import tiny_components
from solvers.wdp.clique import create_clique_search
from solvers.wdp.program_search import search_program
from solvers.wdp.program_solving import ProgramMethod, solve_program
from solvers.wdp.state import SolverState

_MAX_BIDS, _MAX_ITEMS = 64, 1_000
_WORK, _PROGRAM_WORK = 500_000, 5_000_000


def _solve_tiny_auction(auction: Auction) -> AuctionAnswer | None:
    answer = _search_packing(auction) if auction.is_packing else _search_program(auction)
    return apply_stopping_rule(auction, answer) if isinstance(answer, Allocation) else answer


def _search_program(auction: Auction) -> AuctionAnswer | None:
    answers: list[AuctionAnswer] = []
    solve_program(auction, ProgramMethod(partial(search_program, max_work=_PROGRAM_WORK), 0), answers.append)
    return answers[-1] if answers else None


def _search_packing(auction: Auction) -> Allocation | None:
    if len(auction.ids) <= tiny_components.MAX_BIDS:
        return _enumerate_allocations(Packing.from_auction(auction))
    state = SolverState(auction)
    for packing, incumbent in state.get_open_components():
        create_clique_search(packing).advance(incumbent, _WORK)
    return state.build_allocation()


def _enumerate_allocations(packing: Packing) -> Allocation | None:
    component = Rows(np.array([0, packing.bid_count], np.uint32), np.arange(packing.bid_count, dtype=np.uint32))
    is_winner, is_solved = tiny_components.solve_tiny_components(packing, component)
    revenue = int(packing.prices[is_winner].sum())
    return Allocation(packing.bids[is_winner], revenue, revenue, ties_settled=True) if is_solved[0] else None


TINY_PROBE = create_tiny_probe(
    lambda auction: len(auction.ids) <= _MAX_BIDS and auction.bundles.items.size <= _MAX_ITEMS, _solve_tiny_auction
)
