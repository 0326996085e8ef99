import json
import os
import zlib
from itertools import combinations

import networkx as nx
import numpy as np
import psutil
import pyppmd
import pytest

import features.game.compression
import features.sat.compression
import features.wdp.compression
from features.compression import COMPRESSION_NAMES, COMPRESSORS, measure_graph_compression, sample_positions
from predictor.job import read_job
from predictor.options import SolveOptions
from problems.named_graph import from_matrix

GROUPS = {name: getattr(features, name).compression.COMPRESSION for name in ("sat", "wdp", "game")}


def measure_upload(upload):
    text = upload if isinstance(upload, str) else json.dumps(upload)
    job = read_job(text.encode(), SolveOptions(), 1 << 26)
    group = GROUPS[job.kind.name]
    return dict(zip(group.feature_names, group.measure(job.instance).values, strict=True))


def measure_graph(matrix):
    values = measure_graph_compression(len(matrix), lambda vertices: from_matrix(matrix[np.ix_(vertices, vertices)]))
    return dict(zip(COMPRESSION_NAMES, values, strict=True))


def generate_clauses(variables, count):
    rng = np.random.default_rng(0)
    return (rng.integers(1, variables + 1, (count, 3)) * rng.choice([-1, 1], (count, 3))).tolist()


def build_auction(bundles, prices):
    bids = enumerate(zip(bundles, prices, strict=True))
    return {"bids": [{"id": bid, "price": str(price), "goods": goods} for bid, (goods, price) in bids]}


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 100, 10**9])
@pytest.mark.parametrize("max_count", [1, 3, 8])
def test_sampled_positions_are_distinct_and_ascending(count, max_count):
    positions = sample_positions(count, max_count)
    assert positions.size == min(count, max_count)
    assert (np.diff([-1, *positions, count]) > 0).all()


def test_a_small_formula_is_compressed_whole():
    values, text = measure_upload("p cnf 4 3\n1 -2 3 0\n-1 2 0\n4 0\n"), b"1 -2 3 0 -1 2 0 4 0"
    assert values["zlib_bits"] == 8 * (len(zlib.compress(text)) - 6)  # without the header and the checksum
    assert values["ppmd_ratio"] == len(pyppmd.compress(text)) / len(text)
    assert (values["gsa_largest_complete"], values["gsa_further_vertex"]) == (3, 1)


def test_features_ignore_comments_and_formatting():
    clean = measure_upload("p cnf 3 2\n1 -2 3 0\n-1 2 0\n")
    assert measure_upload("c a long comment\r\np  cnf 3 2\r\n 1\t-2\r\n3 0 -1 2 0\r\n%\r\n0") == clean
    assert measure_upload({"clauses": [[1, -2, 3], [-1, 2]]}) == clean


@pytest.mark.parametrize("count", [30, 3000])
def test_features_ignore_the_price_unit(count):
    rng = np.random.default_rng(0)
    bundles, prices = [rng.choice(50, 3, replace=False).tolist() for _ in range(count)], rng.integers(1, 99, count)
    assert measure_upload(build_auction(bundles, prices)) == measure_upload(
        build_auction(bundles, [f"{7 * price}e-5" for price in prices])
    )


@pytest.mark.parametrize("actions", [4, 80])
def test_features_ignore_the_payoff_scale(actions):
    payoffs = np.random.default_rng(0).integers(0, 9, (2, actions, actions))
    rescaled = [(payoffs[0] * 1e-9).tolist(), (payoffs[1] * 3.7 - 100).tolist()]
    assert measure_upload({"payoffs": payoffs.tolist()}) == measure_upload({"payoffs": rescaled})


def test_structured_instances_compress_better_than_random_ones():
    rng = np.random.default_rng(0)
    groups = [[-a, -b] for first in range(1, 121, 12) for a, b in combinations(range(first, first + 12), 2)]
    pairs = [
        ({"clauses": groups}, {"clauses": [clause[:2] for clause in generate_clauses(120, len(groups))]}),
        (
            build_auction([[bid // 10] for bid in range(100)], [5] * 100),
            build_auction([rng.choice(40, 2, replace=False).tolist() for _ in range(100)], rng.integers(1, 999, 100)),
        ),
        ({"payoffs": [np.eye(60).tolist()] * 2}, {"payoffs": rng.random((2, 60, 60)).tolist()}),
    ]
    for structured, unstructured in ((measure_upload(one), measure_upload(other)) for one, other in pairs):
        assert all(structured[name] < 0.8 * unstructured[name] for name in structured if name.endswith("_bits"))
        assert structured.get("gsa_pseudo_complete", 10) == 10  # a game has no GSA features


def test_a_sample_estimates_the_size_of_the_whole():
    clauses = generate_clauses(500, 20_000)
    text = " ".join(str(number) for clause in clauses for number in (*clause, 0)).encode()
    values = measure_upload({"clauses": clauses})
    for name, compress in COMPRESSORS.items():
        assert values[f"{name}_bits"] == pytest.approx(8 * len(compress(text)), rel=0.2)


def test_a_large_random_graph_takes_about_a_bit_for_each_pair():
    upper = np.triu(np.random.default_rng(0).random((600, 600)) < 0.5, 1)
    values = measure_graph(upper | upper.T)
    assert values["gsa_chaos"] == 1
    for name in ("gsa_bits", "ppmd_bits"):
        assert values[name] == pytest.approx(600 * 599 / 2, rel=0.15)


def test_a_graphs_objects_are_counted():
    graph = nx.disjoint_union(nx.caveman_graph(3, 10), nx.path_graph(30))
    values = measure_graph(nx.to_numpy_array(graph, dtype=bool))
    assert [values[f"gsa_{name}"] for name in ("pseudo_complete", "path", "chaos", "overlaps")] == [3, 1, 0, 0]


@pytest.mark.parametrize(
    "upload",
    [
        "p cnf 0 0\n",
        "p cnf 1 2\n0\n0\n",
        {"clauses": [[*range(1, 50_000)]]},
        {"bids": []},
        build_auction([["a"]], [0]),
        build_auction([[], [*range(50_000)], [], [1], [2], []], [1] * 6),
        {"payoffs": [[[1]], [[1]]]},
    ],
    ids=range(7),
)
def test_degenerate_instances_give_no_infinite_or_negative_value(upload):
    values = np.array([*measure_upload(upload).values()], float)
    assert (np.isnan(values) | (np.isfinite(values) & (values >= 0))).all()


def test_ppmd_keeps_no_memory_or_state_and_works_after_a_fork():
    compress, text = COMPRESSORS["ppmd"], str(generate_clauses(99, 50)).encode()
    first, before = compress(text), psutil.Process().memory_info().vms
    assert {compress(text) for _ in range(300)} == {first}
    assert psutil.Process().memory_info().vms - before < 30 << 20  # each call allocates 1 MiB
    if not (child := os.fork()):
        os._exit(compress(text) != first)
    assert os.waitpid(child, 0)[1] == 0
