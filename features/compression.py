"""How well an instance compresses (Mann and Papp 2013): as text under zlib and PPMd, and as a graph under GSA.

A large instance is sampled. Each `ratio` feature is the sample's, and each `bits` feature is scaled to the whole.
"""

import zlib
from collections import Counter
from collections.abc import Callable
from math import comb
from typing import Any

import numpy as np
import pyppmd
from numpy.typing import NDArray

from features.gsa.description import ObjectType
from features.gsa.search import analyze_graph
from features.statistics import divide_or_nan, prefix_names
from problems.kernels import BitMatrix, Int32s, Int64s
from problems.named_graph import count_graph_edges, to_matrix

MAX_SAMPLE_NUMBERS = 3_072  # in the sample of a text
MAX_SAMPLE_VERTICES = 128  # in the sample of a graph
_SAMPLE_BLOCKS = 4
_GSA_EFFORT = 0.04

COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "zlib": lambda text: zlib.compress(text, wbits=-15),  # with no header or checksum
    "ppmd": lambda text: pyppmd.compress(text, max_order=6, mem_size=max(1 << 20, 16 * len(text))),
}

TEXT_NAMES = tuple(name for compressor in COMPRESSORS for name in prefix_names(compressor, ("ratio", "bits")))
GSA_NAMES = prefix_names(
    "gsa", ("ratio", "bits", "bits_per_edge", *ObjectType, "overlaps", "further_edge_share", "largest_complete")
)
COMPRESSION_NAMES = (*TEXT_NAMES, *GSA_NAMES)


def sample_positions(count: int, max_count: int) -> Int64s:
    """At most `max_count` positions below `count`, in a few contiguous blocks, which preserve local patterns."""
    if count <= max_count:
        return np.arange(count)
    block_count = min(_SAMPLE_BLOCKS, max_count)
    length = max_count // block_count
    blocks = np.arange(block_count)
    starts = (2 * blocks + 1) * (count - block_count * length) // (2 * block_count) + blocks * length
    positions: Int64s = (starts[:, None] + np.arange(length)).ravel()
    return positions


def to_dense_ranks(values: NDArray[Any]) -> Int64s:
    """Dense ranks, which preserve the patterns in `values` and are independent of their unit."""
    return np.unique(values, return_inverse=True)[1]


def measure_number_compression(sample: NDArray[Any], total: int) -> tuple[float, ...]:
    """The features in `TEXT_NAMES`, from a `sample` of the `total` integers that encode an instance."""
    return _measure_text_compression(" ".join(map(str, sample.tolist())).encode(), divide_or_nan(total, sample.size))


def _measure_text_compression(text: bytes, scale: float) -> tuple[float, ...]:
    sizes = (len(compress(text)) for compress in COMPRESSORS.values())
    return tuple(value for size in sizes for value in (divide_or_nan(size, len(text)), 8 * size * scale))


def measure_gsa_compression(sample: BitMatrix, scale: float) -> tuple[float, ...]:
    """The features in `GSA_NAMES`, from a `sample` of a graph whose encoding is `scale` times as long."""
    description = analyze_graph(sample, effort=_GSA_EFFORT)
    bits, edges = description.bits, count_graph_edges(sample)
    counts = Counter(obj.object_type for obj in description.objects)
    return (
        divide_or_nan(bits, comb(len(sample), 2)),
        bits * scale,
        divide_or_nan(bits, edges),
        *(counts[object_type] for object_type in ObjectType),
        description.overlap_count,
        divide_or_nan(description.further_edge_count, edges),
        max((len(obj.vertices) for obj in description.objects if obj.object_type is ObjectType.COMPLETE), default=0),
    )


def measure_graph_compression(vertex_count: int, build_subgraph: Callable[[Int32s], BitMatrix]) -> tuple[float, ...]:
    """The features in `COMPRESSION_NAMES`, for a graph. `build_subgraph` receives ascending vertices."""
    sample = build_subgraph(sample_positions(vertex_count, MAX_SAMPLE_VERTICES).astype(np.int32))
    scale = divide_or_nan(comb(vertex_count, 2), comb(len(sample), 2))
    return *_measure_text_compression(format_adjacency_text(sample), scale), *measure_gsa_compression(sample, scale)


def format_adjacency_text(graph: BitMatrix) -> bytes:
    """The upper triangle of the adjacency matrix, with one digit per vertex pair."""
    return (to_matrix(graph)[~np.tri(len(graph), dtype=np.bool_)].view(np.uint8) + ord("0")).tobytes()
