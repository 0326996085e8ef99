"""Statistics of an undirected graph without self-loops, stored as one adjacency bitset per vertex.

Clustering and distances take cubic time, so vertices are visited in a seeded order until a work limit is reached.
On a small graph that is all of them.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from features.statistics import divide_or_nan, prefix_names, summarize_spread
from problems.bitsets import clear_lowest_bit, count_bits, find_lowest_bit, to_bit_mask
from problems.kernels import BitMatrix, Floats, Int64s, kernel

SUMMARY_NAMES = ("mean", "deviation", "min", "max")
DEGREE_NAMES = ("density", *prefix_names("degree", (*SUMMARY_NAMES[1:], "lower_quartile", "median", "upper_quartile")))
CLUSTERING_NAMES = prefix_names("clustering", SUMMARY_NAMES[:2])
DISTANCE_NAMES = ("path_length_mean", "radius", *prefix_names("eccentricity", SUMMARY_NAMES[:2]))
GRAPH_NAMES = (*DEGREE_NAMES, *CLUSTERING_NAMES, *DISTANCE_NAMES, "clustering_per_path_length")

_MAX_WORD_OPERATIONS = 1_500_000  # for clustering, and again for distances
_ROW_OVERHEAD = 8  # the fixed cost of accessing a row, in word operations
_MIN_SAMPLE_SIZE = 32  # vertices, regardless of the work limit


def summarize_values(values: NDArray[Any]) -> tuple[float, ...]:
    """The statistics in `SUMMARY_NAMES`. `deviation` is the population standard deviation."""
    mean, variation, minimum, maximum = summarize_spread(values)
    return mean, mean * variation, minimum, maximum


def compute_graph_statistics(graph: BitMatrix, vertex_count: int | None = None) -> tuple[float, ...]:
    """The statistics in `GRAPH_NAMES`.

    If `graph` is induced by a uniform sample of a larger one, `vertex_count` is the larger one's size. Degrees are
    then extrapolated; distances are measured within the sample, which overestimates them.
    """
    if not len(graph):
        return (math.nan,) * len(GRAPH_NAMES)
    degrees = np.bitwise_count(graph).sum(axis=1, dtype=np.int64)
    order = np.random.default_rng(0).permutation(len(graph))
    clustering = summarize_values(_compute_clustering(graph, degrees, order))[:2]
    distances = _compute_distance_features(graph, degrees, order)
    degree_features = _compute_degree_features(degrees, vertex_count or len(graph))
    return *degree_features, *clustering, *distances, divide_or_nan(clustering[0], distances[0])


def _compute_degree_features(degrees: Int64s, vertex_count: int) -> tuple[float, ...]:
    scaled = degrees if degrees.size == vertex_count else _extrapolate_degrees(degrees, vertex_count)
    mean, *rest = summarize_values(scaled)
    return divide_or_nan(mean, vertex_count - 1), *rest, *np.quantile(scaled, [0.25, 0.5, 0.75]).tolist()


def _extrapolate_degrees(degrees: Int64s, vertex_count: int) -> Floats:
    """Sampling adds hypergeometric noise to `degrees`, so they are shrunk toward their mean to remove its variance."""
    sample_max_degree, max_degree = degrees.size - 1, vertex_count - 1
    fractions = degrees / sample_max_degree
    noise = (fractions * (1 - fractions)).mean() * (1 / sample_max_degree - 1 / max_degree)
    shrinkage = math.sqrt(1 - noise / fractions.var()) if fractions.var() > noise else 0.0
    scaled: Floats = max_degree * (fractions.mean() + shrinkage * (fractions - fractions.mean()))
    return scaled


def _compute_distance_features(graph: BitMatrix, degrees: Int64s, order: Int64s) -> tuple[float, ...]:
    """Pairs with no path between them are excluded, so an isolated vertex has eccentricity 0."""
    eccentricities, total_distance, pair_count = _search_breadth_first(graph, order)
    mean, deviation, radius, _ = summarize_values(eccentricities)
    if eccentricities.size < len(graph):
        # A sample easily misses the center, which usually has the maximum degree or lies in a tiny component.
        extremes = np.array([degrees.argmax(), degrees.argmin()])
        radius = min(radius, float(_search_breadth_first(graph, extremes)[0].min()))
    return divide_or_nan(total_distance, pair_count), radius, mean, deviation


@kernel
def _compute_clustering(graph: BitMatrix, degrees: Int64s, order: Int64s) -> Floats:
    """Local clustering coefficients of a prefix of the vertices in `order`; 0 where `degrees` is below 2."""
    coefficients = np.empty(order.size)
    count = work = 0
    while count < order.size and (count < _MIN_SAMPLE_SIZE or work < _MAX_WORD_OPERATIONS):
        neighbors, degree = graph[order[count]], degrees[order[count]]
        triangles = 0
        for word in range(neighbors.size):
            pending = neighbors[word]
            while pending:
                other = 64 * word + find_lowest_bit(pending)
                pending = clear_lowest_bit(pending)
                # Each edge is counted from its lower endpoint only.
                triangles += count_bits(pending & graph[other, word])
                for later_word in range(word + 1, neighbors.size):
                    triangles += count_bits(neighbors[np.uint32(later_word)] & graph[other, np.uint32(later_word)])
        coefficients[count] = 2 * triangles / max(degree * (degree - 1), 1)
        work += degree * (neighbors.size // 2 + _ROW_OVERHEAD)
        count += 1
    return coefficients[:count]


@kernel
def _search_breadth_first(graph: BitMatrix, order: Int64s) -> tuple[Int64s, int, int]:
    """Search from a prefix of the vertices in `order`. Return their eccentricities, total distance and pair count."""
    vertex_count, word_count = graph.shape
    eccentricities = np.empty(order.size, np.int64)
    queue, depths = np.empty(vertex_count, np.int64), np.empty(vertex_count, np.int64)
    visited = np.empty(word_count, np.uint64)
    count = work = total_distance = pair_count = 0
    while count < order.size and (count < _MIN_SAMPLE_SIZE or work < _MAX_WORD_OPERATIONS):
        for word in range(word_count):
            visited[word] = 0
        queue[0], depths[0] = order[count], 0
        visited[order[count] >> 6] = to_bit_mask(order[count])
        head, tail = 0, 1
        while head < tail < vertex_count:  # in a dense graph, a few rows reach every vertex
            vertex, depth = queue[head], depths[head] + 1
            for word in range(word_count):
                discovered = graph[vertex, word] & ~visited[word]
                while discovered:
                    visited[word] |= discovered
                    queue[tail], depths[tail] = 64 * word + find_lowest_bit(discovered), depth
                    discovered = clear_lowest_bit(discovered)
                    total_distance += depth
                    tail += 1
            head += 1
        eccentricities[count] = depths[tail - 1]
        pair_count += tail - 1
        work += head * word_count + tail * _ROW_OVERHEAD
        count += 1
    return eccentricities[:count], total_distance, pair_count
