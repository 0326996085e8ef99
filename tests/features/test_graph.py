import math

import networkx as nx
import numpy as np
import pytest

from features.graph import DEGREE_NAMES, GRAPH_NAMES, compute_graph_statistics

pytestmark = pytest.mark.filterwarnings("error")


def to_bitsets(adjacency):
    padded = np.pad(adjacency.astype(bool), ((0, 0), (0, -len(adjacency) % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(np.uint64)


def measure_graph(adjacency, vertex_count=None):
    return dict(zip(GRAPH_NAMES, compute_graph_statistics(to_bitsets(adjacency), vertex_count), strict=True))


def compute_degree_features(degrees):
    values = degrees.mean() / (degrees.size - 1), degrees.std(), *np.quantile(degrees, [0, 1, 0.25, 0.5, 0.75])
    return dict(zip(DEGREE_NAMES, values, strict=True))


def compute_expected_features(degrees, clustering, lengths):
    """`lengths` is 0 for a pair with no path."""
    eccentricities = lengths.max(axis=1)
    return compute_degree_features(degrees) | {
        "clustering_mean": np.mean(clustering),
        "clustering_deviation": np.std(clustering),
        "path_length_mean": lengths[lengths > 0].mean(),
        "radius": eccentricities.min(),
        "eccentricity_mean": eccentricities.mean(),
        "eccentricity_deviation": eccentricities.std(),
        "clustering_per_path_length": np.mean(clustering) / lengths[lengths > 0].mean(),
    }


def generate_geometric_graph(count, radius):
    points = np.random.default_rng(1).random((count, 2)) @ [1, 1j]
    return (np.abs(points[:, None] - points) < radius) & ~np.eye(count, dtype=bool)


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(2),
        nx.path_graph(130),
        nx.star_graph(64),
        nx.complete_graph(64),
        nx.disjoint_union(nx.complete_graph(5), nx.cycle_graph(70)),
        *(nx.gnp_random_graph(size, density, seed=size) for size in (63, 129) for density in (0.015, 0.1, 0.6)),
    ],
    ids=str,
)
def test_small_graphs_agree_with_networkx(graph):
    adjacency = nx.to_numpy_array(graph)
    lengths = np.nan_to_num(nx.floyd_warshall_numpy(graph), posinf=0)
    expected = compute_expected_features(adjacency.sum(axis=1), list(nx.clustering(graph).values()), lengths)
    assert measure_graph(adjacency) == pytest.approx(expected)


def test_features_of_the_empty_graph_are_nan():
    assert all(map(math.isnan, compute_graph_statistics(np.zeros((0, 0), np.uint64))))


@pytest.mark.parametrize("size", [1, 3])
def test_path_length_is_nan_without_edges(size):
    undefined = {"path_length_mean", "clustering_per_path_length", *["density"] * (size == 1)}
    expected = {name: math.nan if name in undefined else 0 for name in GRAPH_NAMES}
    assert measure_graph(np.zeros((size, size))) == pytest.approx(expected, nan_ok=True)


def test_sampled_features_approximate_the_exact_values():
    adjacency = generate_geometric_graph(900, 0.3)
    matrix, degrees = adjacency.astype(np.float32), adjacency.sum(axis=1)
    clustering = (matrix @ matrix * matrix).sum(axis=1) / (degrees * (degrees - 1))
    reached, lengths = np.eye(900, dtype=bool), np.zeros((900, 900))
    while not reached.all():
        lengths += ~reached
        reached |= reached @ matrix > 0
    measured, expected = measure_graph(adjacency), compute_expected_features(degrees, clustering, lengths)
    assert measured != pytest.approx(expected)
    assert measured == pytest.approx(expected, rel=0.1)
    assert measured == measure_graph(adjacency)


def test_the_radius_does_not_depend_on_sampling_the_hub():
    assert measure_graph(nx.to_numpy_array(nx.wheel_graph(2000), dtype=bool))["radius"] == 1


def test_degrees_of_an_induced_sample_are_extrapolated():
    adjacency = generate_geometric_graph(2400, 0.3)
    measured = measure_graph(adjacency[:600, :600], 2400)
    assert {name: measured[name] for name in DEGREE_NAMES} == pytest.approx(
        compute_degree_features(adjacency.sum(axis=1)), rel=0.2
    )


def test_sampling_noise_does_not_inflate_the_degree_deviation():
    groups = np.random.default_rng(0).permutation(20_000)[:1000] % 100  # cliques of 200, so every degree is 199
    measured = measure_graph((groups[:, None] == groups) & ~np.eye(1000, dtype=bool), 20_000)
    assert measured["degree_median"] == pytest.approx(199, rel=0.1)
    assert measured["degree_deviation"] < 30  # plain scaling gives about 60
