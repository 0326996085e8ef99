"""Generating bids until enough are undominated, as CATS does."""

from collections.abc import Callable, Iterator

import numpy as np

from problems.bitsets import clear_lowest_bit, find_lowest_bit, to_bitsets
from problems.kernels import BitMatrix, Bools, Floats, Int64s, kernel
from problems.sparse import Rows, take_rows, transpose_rows
from training.generators.generator import ENTRY_LIMIT
from training.generators.wdp.bids import Bidder, Bids

_MAX_ROUNDS = 40
_MAX_PAIRS = 4e10  # of bids compared, over all rounds


def draw_undominated(draw: Callable[[int], Bids], goods: int, min_count: int) -> Bids:
    """The undominated bids when their number first reaches `min_count`. `draw(count)` returns at least `count` bids.

    Some parameters never yield that many. After a bounded number of rounds, unchecked bids fill the remainder.
    """
    rounds = min(_MAX_ROUNDS, int(_MAX_PAIRS / (2 * min_count) ** 2))
    if rounds:
        ENTRY_LIMIT.check(goods * min_count // 32)  # a bitset of bids for each good
    pool = draw(min_count)
    for _ in range(rounds):
        sentinel = int(pool.bidders[-1]) + 1
        removal_times = _find_removal_times(pool, goods, sentinel)
        counts = np.cumsum(np.bincount(pool.bidders) - np.bincount(removal_times, minlength=sentinel + 1)[:sentinel])
        if counts.max() >= min_count:
            last = np.argmax(counts >= min_count)
            return pool.select((pool.bidders <= last) & (removal_times > last))
        pool = pool.select(removal_times == sentinel)
        pool = pool.concatenate(draw(min(min_count, 8 * (min_count - pool.prices.size) + min_count // 8)))
    return pool.select(pool.bidders <= pool.bidders[min_count - 1])


def take_undominated(bidders: Iterator[Bidder], goods: int, min_count: int) -> Bids:
    return draw_undominated(lambda count: Bids.from_bidders(bidders, count), goods, min_count)


def _find_removal_times(bids: Bids, goods: int, sentinel: int) -> Int64s:
    """For each bid, the index of the bidder whose arrival removes it, or `sentinel`."""
    order = np.argsort(bids.prices, kind="stable")
    bundles = take_rows(bids.bundles, order)
    holders = to_bitsets(transpose_rows(bundles, goods), order.size)
    is_first = np.diff(bids.bidders, prepend=-1) > 0
    removal_times = np.full(order.size, sentinel)
    prices, bidders, is_single = bids.prices[order], bids.bidders[order], bids.is_single[order]
    _update_removal_times(bundles, holders, prices, bidders, is_single, is_first[order], removal_times)
    return removal_times[np.argsort(order)]


@kernel
def _update_removal_times(
    bundles: Rows,
    holders: BitMatrix,
    prices: Floats,
    bidders: Int64s,
    is_single: Bools,
    is_first: Bools,
    removal_times: Int64s,
) -> None:
    """Lower each bid's `removal_times` to the index of the first bidder whose arrival makes it dominated.

    Bids ascend by `prices`. `bidders` has each bid's bidder, `is_single` and `is_first` mark a bidder's only and
    first bid, and `holders` has a bitset of bids per good. A bid with a dummy good dominates no other bidder's.
    """
    last = 0  # the last bid whose price is at most this one's
    for bid in range(prices.size):
        while last + 1 < prices.size and prices[last + 1] <= prices[bid]:
            last += 1
        if not is_single[bid]:
            continue
        start, stop = bundles.offsets[bid], bundles.offsets[bid + 1]
        for word in range((last >> 6) + 1):
            supersets = ~np.uint64(0)
            for position in range(start, stop):
                supersets &= holders[bundles.items[position], word]
                if not supersets:
                    break
            while supersets:
                other = 64 * word + find_lowest_bit(supersets)
                if other > last:
                    break
                supersets = clear_lowest_bit(supersets)
                same_size = bundles.offsets[other + 1] - bundles.offsets[other] == stop - start
                is_duplicate = same_size and is_single[other] and prices[other] == prices[bid]
                if bidders[other] > bidders[bid]:
                    if is_first[other]:  # CATS checks only the first of a new bidder's bids
                        removal_times[other] = min(removal_times[other], bidders[other])
                elif not is_duplicate:  # keep the earlier duplicate
                    removal_times[other] = min(removal_times[other], bidders[bid])
