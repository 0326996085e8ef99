"""The `start` of an auction: a known allocation, such as the last round's."""

from collections.abc import Sequence

import numpy as np

from problems.diagnostics import Warn, quote_excerpt
from problems.kernels import Int64s
from problems.wdp.answer import find_violation
from problems.wdp.auction import Auction
from problems.wdp.names import Name, normalize_name


def read_start(auction: Auction, ids: Sequence[Name], warn: Warn) -> Int64s | None:
    """The bids with `ids`, without those that cannot win together. None if they do not cover the demand."""
    indices = {normalize_name(str(name)): bid for bid, name in enumerate(auction.ids)}
    keys = [normalize_name(str(name)) for name in ids]
    if unknown := [key for key in keys if key not in indices]:
        warn(f"ids in start that no bid has: {len(unknown):,}, the first {quote_excerpt(unknown[0])}")
    bids = np.unique(np.array([indices[key] for key in keys if key in indices], np.int64))
    if (violation := find_violation(auction, bids)) is None:
        return bids
    kept = _drop_conflicting_bids(auction, bids[auction.eligible[bids]])
    if find_violation(auction, kept):
        warn(f"start was ignored, as it is infeasible: {violation}")
        return None
    warn(f"{bids.size - kept.size:,} of the {bids.size:,} bids in start were dropped, as it is infeasible: {violation}")
    return kept


def _drop_conflicting_bids(auction: Auction, bids: Int64s) -> Int64s:
    """Keep each bid that the supplies and `max_winners` still allow, the highest price first."""
    quantities, kept, bidders = auction.get_quantities(), [], set[int]()
    remaining = np.where(auction.is_demanded, np.iinfo(np.int64).max, auction.get_good_limits())
    for bid in sorted(bids.tolist(), key=lambda bid: -auction.prices[bid]):
        entries = slice(*auction.bundles.offsets[bid : bid + 2])
        goods = auction.bundles.items[entries]
        if (quantities[entries] > remaining[goods]).any():
            continue
        if auction.max_winners is not None:
            if len(bidders) >= auction.max_winners and auction.bidder_indices[bid] not in bidders:
                continue
            bidders.add(int(auction.bidder_indices[bid]))
        remaining[goods] -= quantities[entries]
        kept.append(bid)
    return np.array(sorted(kept), np.int64)
