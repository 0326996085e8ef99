"""Repeat tables 2 to 4 of Mann and Papp (2013): does compressed size predict runtime better than size does?

Run: python -m benchmarks.compression DATA_DIRECTORY [analyzer] [coloring] [count]

The directory contains coloring/ and sat/. The part `analyzer` times GSA and tests it on planted cliques.
"""

import bz2
import lzma
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import networkx as nx
import numpy as np
from scipy.stats import pearsonr

from benchmarks.compression_cases import InstancePair, generate_formula_pairs, generate_graph_pairs
from features.compression import COMPRESSORS, format_adjacency_text
from features.gsa.search import analyze_graph
from hardcast.output.terminal import print_table
from predictor.job import Job
from predictor.kinds.kind import AnyKind
from predictor.kinds.registry import KINDS
from predictor.workers.warmup import load_kernels
from problems.kernels import BitMatrix, FloatMatrix, Floats
from problems.named_graph import count_graph_edges, from_matrix
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver

CAP_S = 1  # an instance that takes longer is hard
MEMORY_BYTES = 4 << 30
GROUP_SIZE = 7  # a point of the paper's charts is the mean of up to this many instances
RESAMPLES = 200
TEXT_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "none": bytes,
    **COMPRESSORS,
    "bz2": bz2.compress,
    "lzma": lzma.compress,
}
METHODS = (*TEXT_COMPRESSORS, "gsa")


@dataclass(frozen=True)
class Experiment:
    solver: str
    generate_pairs: Callable[[Path, np.random.Generator], Iterable[InstancePair]]
    to_text: Callable[[Any], bytes]
    # The paper's easy/hard error, correlation and prediction ratio. zlib is compared to its ZIP, PPMd to its PAQ.
    published: dict[str, tuple[str, str, str]]


EXPERIMENTS = {
    "coloring": Experiment(
        "dsatur",
        generate_graph_pairs,
        lambda graph: format_adjacency_text(graph.matrix),
        {
            "none": ("20.7%", "0.39", "1"),
            "zlib": ("12.2%", "0.85", "4.07"),
            "ppmd": ("12.6%", "0.92", "6.83"),
            "gsa": ("9.7%", "0.93", "11.30"),
        },
    ),
    "count": Experiment(
        "ganak",
        generate_formula_pairs,
        KINDS["count"].write,
        {
            "none": ("", "0.62", "1"),
            "zlib": ("", "0.86", "9.38"),
            "ppmd": ("", "0.84", "4.03"),
            "gsa": ("", "0.92", "10.49"),
        },
    ),
}


def measure_instance(kind: AnyKind, experiment: Experiment, instance: Any) -> list[float]:
    """The seconds to solve it, infinite if it is hard, and then its bits under each method."""
    assert kind.graph
    limits = RunLimits(MEMORY_BYTES, CAP_S)
    run = run_solver(kind.get_solver(experiment.solver), instance, limits, Job(kind, instance).accept_answer)
    if run.outcome not in (Outcome.SOLVED, Outcome.TIMEOUT):
        raise click.ClickException(f"{experiment.solver} ended with {run.outcome}")
    text, bits = experiment.to_text(instance), analyze_graph(kind.graph(instance).build()).bits
    seconds = run.cpu_s if run.outcome is Outcome.SOLVED else math.inf
    return [seconds, *(8 * len(compress(text)) for compress in TEXT_COMPRESSORS.values()), bits]


def compute_threshold_error(sizes: Floats, seconds: Floats) -> float:
    """The easy/hard misclassification rate of the best threshold on `sizes`."""
    predicted_hard = sizes >= np.append(sizes, math.inf)[:, None]
    return float((predicted_hard != np.isinf(seconds)).mean(axis=1).min())


def compute_curve(sizes: Floats, seconds: Floats) -> FloatMatrix:
    """The easy instances' log runtime against size, as two rows."""
    points = np.array([sizes, np.log10(seconds)])[:, np.isfinite(seconds)]
    groups = np.array_split(points[:, points[0].argsort()], math.ceil(points.shape[1] / GROUP_SIZE), axis=1)
    return np.array([group.mean(axis=1) for group in groups]).T


def compute_curve_distance(results: FloatMatrix, column: int) -> float:
    """The mean squared gap between the structured and the random curve, at the random points that both span."""
    structured, random = (compute_curve(side[:, column], side[:, 0]) for side in results.swapaxes(0, 1))
    gaps = np.interp(random[0], structured[0], structured[1], left=math.nan, right=math.nan) - random[1]
    return float(np.nanmean(gaps**2)) if np.isfinite(gaps).any() else math.nan


def print_results(results: FloatMatrix, published: dict[str, tuple[str, str, str]]) -> None:
    """`results` is indexed by pair, by structured or random, and by the values of `measure_instance`."""
    solved = np.isfinite(results[..., 0])
    for side, name in enumerate(("structured", "random")):
        times_ms = 1000 * np.quantile(results[solved[:, side], side, 0], [0.1, 0.5, 0.9])
        print(f"{name}: {solved[:, side].sum()} of {len(results)} easy; their p10, p50, p90 in ms: {times_ms.round(1)}")
    all_results, easy = results.reshape(-1, results.shape[-1]), results[solved]
    samples = [results, *np.random.default_rng(0).choice(results, (RESAMPLES, len(results)))]
    rows = [
        ["method", "size against twin", "error", "paper", "r", "r of log time", "p", "paper", "ratio", "80%", "paper"]
    ]
    for column, method in enumerate(METHODS, 1):
        error, correlation, ratio = published.get(method, ("", "", ""))
        ratios = [compute_curve_distance(sample, 1) / compute_curve_distance(sample, column) for sample in samples]
        log_correlation = pearsonr(easy[:, column], np.log(easy[:, 0]))
        rows.append(
            [
                method,
                f"{(results[:, 0, column] / results[:, 1, column]).mean():.2f}",
                *(f"{compute_threshold_error(all_results[:, column], all_results[:, 0]):.1%}", error),
                f"{pearsonr(easy[:, column], easy[:, 0]).statistic:.2f}",
                *(f"{log_correlation.statistic:.2f}", f"{log_correlation.pvalue:.0e}", correlation),
                *(f"{ratios[0]:.2f}", "{:.2f} to {:.2f}".format(*np.nanquantile(ratios[1:], [0.1, 0.9])), ratio),
            ]
        )
    print_table(rows)


def run_experiment(name: str, data: Path) -> None:
    experiment, results = EXPERIMENTS[name], []
    for pair in experiment.generate_pairs(data, np.random.default_rng(0)):
        results.append(
            [measure_instance(KINDS[name], experiment, instance) for instance in (pair.structured, pair.random)]
        )
        if pair.is_full_size:
            print(pair.name, *(f"{seconds:.3f} s, {sizes[-1]:,} bits;" for seconds, *sizes in results[-1]))
    print_results(np.array(results), experiment.published)


def _shuffle_vertices(graph: nx.Graph) -> BitMatrix:
    return from_matrix(nx.to_numpy_array(graph, np.random.default_rng(0).permutation([*graph]).tolist(), dtype=bool))


def measure_analyzer() -> None:
    cliques = nx.caveman_graph(10, 12)
    planted = {
        f"ten 12-cliques in G({size}, {noise})": nx.compose(nx.gnp_random_graph(size, noise, 0), cliques)
        for size, noise in ((120, 0), (200, 0), (200, 0.01), (200, 0.02), (200, 0.05))
    }
    others = {
        **{f"G(200, {density})": nx.gnp_random_graph(200, density, 0) for density in (0, 0.01, 0.1, 0.5, 0.9, 1)},
        "geometric": nx.random_geometric_graph(200, 0.2, seed=0),
        "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(10, 20)),
        "preferential attachment": nx.barabasi_albert_graph(200, 3, 0),
        "100 cliques that overlap": nx.uniform_random_intersection_graph(200, 100, 0.04, 0),
    }
    rows = [["graph", "edges", "seconds", "bits", "of a random graph's"]]
    for name, graph in (planted | others).items():
        shuffled, started = _shuffle_vertices(graph), time.process_time()
        bits, seconds = analyze_graph(shuffled).bits, time.process_time() - started
        random_bits = analyze_graph(_shuffle_vertices(nx.gnm_random_graph(len(graph), graph.size(), 1))).bits
        rows.append(
            [name, f"{count_graph_edges(shuffled):,}", f"{seconds:.2f}", f"{bits:,}", f"{bits / random_bits:.0%}"]
        )
    print_table(rows)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(["analyzer", *EXPERIMENTS]))
def main(data: Path, parts: tuple[str, ...]) -> None:
    load_kernels()
    for part in parts or ("analyzer", *EXPERIMENTS):
        print(f"\n== {part} ==", flush=True)
        if part in EXPERIMENTS:
            run_experiment(part, data)
        else:
            measure_analyzer()


if __name__ == "__main__":
    main()
