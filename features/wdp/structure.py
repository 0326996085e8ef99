"""The features of an auction that need no LP (Nudelman 2005, figure 3.2). Dummy goods count as goods."""

import numpy as np

from features.graph import GRAPH_NAMES, SUMMARY_NAMES, compute_graph_statistics, summarize_values
from features.statistics import prefix_names
from problems.kernels import Int64s, UInt32s, kernel
from problems.sparse import get_row_sizes
from problems.wdp.packing import Packing

BID_GOOD_NAMES = (*prefix_names("bundle_size", SUMMARY_NAMES), *prefix_names("good_degree", SUMMARY_NAMES))
PRICE_NAMES = ("price_deviation", "price_per_good_deviation", "price_per_root_size_deviation")
BID_GRAPH_NAMES = prefix_names("bid_graph", GRAPH_NAMES)

# Building the bid graph takes one bitset operation per bundle item.
_MAX_GRAPH_BIDS = 3_072
_MAX_GRAPH_ITEMS = 1_000_000
_MIN_GRAPH_BIDS = 256


def compute_bid_good_features(packing: Packing) -> tuple[float, ...]:
    degrees = np.zeros(packing.good_count, np.int64)
    _count_items(packing.bundles.items, degrees)
    return *summarize_values(get_row_sizes(packing.bundles)), *summarize_values(degrees)


def compute_price_features(packing: Packing) -> tuple[float, ...]:
    """In units of the mean price. Empty bundles have no price per good, and count only in `price_deviation`."""
    prices = packing.weights / (packing.weights.mean() if packing.bid_count else 1)
    sizes = get_row_sizes(packing.bundles)
    has_goods = sizes > 0
    measures = prices, prices[has_goods] / sizes[has_goods], prices[has_goods] / np.sqrt(sizes[has_goods])
    return tuple(summarize_values(values)[SUMMARY_NAMES.index("deviation")] for values in measures)


def compute_bid_graph_features(packing: Packing) -> tuple[float, ...]:
    """Features of the conflict graph. For a large auction they are estimated from a seeded sample of bids."""
    budget_size = _MAX_GRAPH_ITEMS * packing.bid_count // max(packing.bundles.items.size, 1)
    size = min(max(budget_size, _MIN_GRAPH_BIDS), _MAX_GRAPH_BIDS)
    if packing.bid_count <= size:
        return compute_graph_statistics(packing.conflicts)
    sample = np.sort(np.random.default_rng(0).choice(packing.bid_count, size, replace=False))
    return compute_graph_statistics(packing.select_bids(sample).conflicts, packing.bid_count)


@kernel
def _count_items(items: UInt32s, counts: Int64s) -> None:
    """Add each item's occurrences to `counts`. `np.bincount` would first copy `items` to 64 bits."""
    for item in items:
        counts[item] += 1
