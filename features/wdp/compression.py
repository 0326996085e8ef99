"""Compression features of an auction's bids and bid graph."""

from math import comb

import numpy as np

from features.compression import (
    COMPRESSION_NAMES,
    MAX_SAMPLE_NUMBERS,
    MAX_SAMPLE_VERTICES,
    measure_gsa_compression,
    measure_number_compression,
    sample_positions,
    to_dense_ranks,
)
from features.group import FeatureGroup, Measurement
from features.statistics import divide_or_nan
from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from problems.wdp.packing import Packing
from solvers.wdp.state import get_solver_state

_MAX_GRAPH_ITEMS = 40_000
_MIN_BIDS = 4


def _measure_compression(auction: Auction) -> Measurement[AuctionAnswer]:
    packing = get_solver_state(auction).packing
    length = packing.bundles.items.size + packing.bid_count
    text_sample = _sample_bids(packing, MAX_SAMPLE_NUMBERS * packing.bid_count // max(length, 1))
    # Each bid starts with its price's rank, complemented so that the sign distinguishes it from a good.
    offsets, goods = (array.astype(np.int64) for array in text_sample.bundles)
    numbers = np.insert(goods, offsets[:-1], ~to_dense_ranks(text_sample.prices))
    graph_sample = _sample_bids(
        packing, min(MAX_SAMPLE_VERTICES, _MAX_GRAPH_ITEMS * packing.bid_count // max(length, 1))
    )
    scale = divide_or_nan(comb(packing.bid_count, 2), comb(graph_sample.bid_count, 2))
    text_features = measure_number_compression(numbers[sample_positions(numbers.size, MAX_SAMPLE_NUMBERS)], length)
    return Measurement((*text_features, *measure_gsa_compression(graph_sample.conflicts, scale)))


def _sample_bids(packing: Packing, max_bids: int) -> Packing:
    max_bids = max(max_bids, _MIN_BIDS)
    return (
        packing if packing.bid_count <= max_bids else packing.select_bids(sample_positions(packing.bid_count, max_bids))
    )


COMPRESSION = FeatureGroup(
    "compression", COMPRESSION_NAMES, _measure_compression, lambda auction: auction.is_packing, is_optional=True
)
