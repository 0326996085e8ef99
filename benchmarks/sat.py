"""Time reading, features and /predict on formulas of growing size, side by side with gbdc.

Run: pip install gbdc; python -m benchmarks.sat [FILE.cnf ...]
"""

import sys
import tempfile
from pathlib import Path

import gbdc
import numpy as np

from benchmarks.service import measure_median_ms, run_command, run_server
from features.sat import FEATURE_GROUPS
from predictor.workers.warmup import load_kernels
from problems.sat.dimacs import read_dimacs, write_dimacs
from problems.sat.formula import build_formula

RATIO = 4.26


def generate_formula(clauses: int, seed: int) -> bytes:
    rng, variables = np.random.default_rng(seed), round(clauses / RATIO)
    literals = np.zeros((clauses, 4), np.int32)
    literals[:, :3] = rng.integers(1, variables + 1, (clauses, 3), np.int32) * rng.choice([-1, 1], (clauses, 3))
    return write_dimacs(build_formula(literals.ravel(), variables))


def read_and_measure(path: Path) -> None:
    formula = read_dimacs(path.read_bytes(), print)
    for group in FEATURE_GROUPS:
        if not group.is_probe and group.is_affordable(formula):
            group.measure(formula)


def time_file(path: Path) -> None:
    body = path.read_bytes()
    repeats = 5 if len(body) < 50e6 else 1
    peer_ms = measure_median_ms(repeats, gbdc.extract_base_features, str(path))
    ours_ms = measure_median_ms(repeats, read_and_measure, path)
    with run_server() as server:
        predict_ms = measure_median_ms(max(3, repeats), server.post, "/predict", body)
        with server.sample_memory() as samples:
            server.post("/predict", body)
    command_ms = measure_median_ms(1, run_command, "predict", str(path))
    print(
        f"{path.name}: gbdc {peer_ms:.0f} ms, read and static features {ours_ms:.1f} ms ({peer_ms / ours_ms:.1f}x), "
        f"/predict {predict_ms:.0f} ms, server peak {max(samples, default=np.nan):.0f} MB, command {command_ms:.0f} ms",
        flush=True,
    )


def main() -> None:
    load_kernels()
    with run_server() as server:
        times = [measure_median_ms(3, server.post, "/predict", generate_formula(1065, seed)) for seed in range(20)]
    print(f"/predict at 250 variables: median {np.median(times):.1f} ms, slowest of 20 {max(times):.1f} ms")
    with tempfile.TemporaryDirectory() as directory:
        for clauses in (100_000, 1_000_000, 10_000_000):
            path = Path(directory, f"{clauses}-clauses.cnf")
            path.write_bytes(generate_formula(clauses, 0))
            time_file(path)
    for name in sys.argv[1:]:
        time_file(Path(name))


if __name__ == "__main__":
    main()
