"""Time the graph readers, and forecast and solve each file in a directory. All times are CPU time.

Run: python -m benchmarks.coloring [DIRECTORY] [--timeout 5] [--readers]
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import msgspec
import numpy as np

from predictor.options import PredictOptions, SolveOptions
from predictor.pipeline import Pipeline
from predictor.settings import read_settings
from predictor.telemetry.trace import Tracer
from problems.coloring.dimacs import write_col
from problems.coloring.reader import read_graph
from training.generators.coloring.random_graphs import build_sparse

FLOOR_S = 0.01  # shorter times are clipped to this in the error


def measure_min_cpu_s(function: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        seconds.append(time.process_time() - started)
    return min(seconds)


def time_readers() -> None:
    for edges in (100_000, 1_000_000, 10_000_000):
        graph = build_sparse(np.random.default_rng(0), edges // 5, 10)
        # Sorted edges would make the readers look faster.
        lines = np.array(write_col(graph).splitlines(keepends=True))
        np.random.default_rng(0).shuffle(lines[1:])
        col = lines.tobytes().replace(b"\0", b"")
        pairs = col.partition(b"\ne ")[2].rstrip().replace(b" ", b",").replace(b"\ne,", b"],[")
        for name, data in ((".col", col), ("JSON", b'{"edges":[[' + pairs + b"]]}")):
            read = partial(read_graph, data, {}, print)
            seconds = measure_min_cpu_s(read, 3)
            tracemalloc.start()
            read()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{edges:,} edges, {name}: {len(data) / 1e6:.0f} MB in {1e3 * seconds:.1f} ms, {peak / 1e6:.0f} MB")


def solve_directory(pipeline: Pipeline, directory: Path, timeout_s: float) -> None:
    rows = []
    for path in sorted(directory.iterdir()):
        body, started = path.read_bytes(), time.process_time()
        forecast = pipeline.predict(body, PredictOptions(timeout_s=timeout_s), Tracer())["runtime"]
        predict_s, started, deadline = time.process_time() - started, time.process_time(), time.monotonic() + timeout_s
        result = pipeline.solve(body, SolveOptions(timeout_s=timeout_s), deadline, lambda interim: None, Tracer())
        runs = [run for run in result["attempts"] if not run["solver"].startswith("probe:")]
        solve_s = time.process_time() - started + sum(run["cpu_s"] for run in runs)
        solution = msgspec.json.decode(msgspec.json.encode(result["solution"]))
        rows.append((predict_s, forecast["p50_s"] or np.inf, solve_s if result["status"] == "solved" else np.inf))
        print(
            f"{path.name}: {solution['lower_bound']} to {solution['color_count']} colors, {result['status']} after "
            f"{solve_s:.3f} s by {result['solver']}; forecast {' / '.join(map(str, forecast.values()))}",
            flush=True,
        )
    predicts_s, forecasts_s, solves_s = np.transpose(rows)
    solved = np.isfinite(solves_s)
    errors = np.diff(np.log10(np.clip([solves_s, forecasts_s], FLOOR_S, timeout_s)), axis=0)
    print(
        f"{solved.sum()} of {solved.size} solved, in {solves_s[solved].sum():.2f} s in total; "
        f"error {np.sqrt(np.mean(errors**2)):.2f}; a forecast takes {1e3 * np.median(predicts_s):.0f} ms in the median "
        f"and {1e3 * np.quantile(predicts_s, 0.9):.0f} ms at the 90th percentile"
    )


@click.command(help=__doc__)
@click.argument("directory", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--timeout", "timeout_s", default=5.0, show_default=True, help="Seconds for each solve.")
@click.option("--readers", is_flag=True, help="Time the readers on up to 10 million edges.")
def main(directory: Path | None, timeout_s: float, readers: bool) -> None:
    pipeline = Pipeline.load(None, read_settings().limits, {}, ["coloring"])
    if readers:
        time_readers()
    if directory:
        solve_directory(pipeline, directory, timeout_s)


if __name__ == "__main__":
    main()
