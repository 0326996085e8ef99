"""The bid graph, which joins two bids that cannot both win."""

from problems.errors import ErrorCode, InputError
from problems.named_graph import NamedGraph, build_clique_union
from problems.sparse import transpose_rows
from problems.wdp.auction import Auction


def build_bid_graph(auction: Auction) -> NamedGraph:
    """Includes ineligible bids."""
    if not auction.is_packing:
        cause = "an auction with quantities, supplies, direction=reverse or max_winners has no bid graph"
        raise InputError(cause, code=ErrorCode.UNSUPPORTED_PROBLEM)
    return NamedGraph(
        "bids",
        auction.ids,
        lambda: build_clique_union(transpose_rows(auction.bundles, auction.good_count), len(auction.ids)),
    )
