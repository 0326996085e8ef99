"""Count fresh formulas of each generated family through /solve, side by side with Ganak alone.

Run: python -m benchmarks.counting [FORMULAS_PER_FAMILY [TIMEOUT_S]]
"""

import sys
from collections.abc import Callable

import numpy as np

from benchmarks.service import Server, run_server
from predictor.workers.warmup import load_kernels
from problems.count.answer import Count, describe_answer
from problems.count.reader import write_formula
from problems.sat.formula import Formula
from solvers.count import ganak
from solvers.runner import Outcome
from solvers.solver import Solver
from solvers.supervisor import RunLimits, run_solver
from training.generators.registry import GENERATORS

FIRST_SEED = 60_000  # no model was trained on it
MEMORY_BYTES = 8 << 30
FLOOR_S = 0.01

TimedCount = tuple[float, str | None]  # seconds, and the count if there is one


def _count_with_ganak(formula: Formula, report: Callable[[Count], None]) -> None:
    report(ganak.count_models(formula))


def time_ganak(formula: Formula, timeout_s: float) -> TimedCount:
    """Its CPU time on a formula that is already read, which biases the comparison in its favor."""
    counts = []

    def accept_count(count: Count) -> bool:
        counts.append(describe_answer(formula, count)["count"])
        return True

    run = run_solver(Solver("ganak", "", _count_with_ganak), formula, RunLimits(MEMORY_BYTES, timeout_s), accept_count)
    return run.cpu_s, counts[0] if run.outcome is Outcome.SOLVED else None


def time_service(server: Server, formula: Formula, timeout_s: float) -> TimedCount:
    reply = server.send_request(f"/solve?timeout_s={timeout_s}", write_formula(formula))
    solution = reply.json()["solution"]
    return reply.seconds, solution and solution["count"]


def print_comparison(name: str, pairs: list[tuple[TimedCount, TimedCount]], timeout_s: float) -> None:
    """Over the formulas that either solves, with a timeout counted double."""
    solved = np.array([[count is not None for _, count in pair] for pair in pairs])
    seconds = np.where(solved, [[max(spent_s, FLOOR_S) for spent_s, _ in pair] for pair in pairs], 2 * timeout_s)
    ours_s, peer_s = seconds[solved.any(axis=1)].sum(axis=0)
    speedup = f"{peer_s / ours_s:.1f}x" if ours_s else "no speed-up known"
    ours, peer = solved.sum(axis=0)
    print(f"{name}: {ours} of {len(pairs)} in {ours_s:.2f} s, Ganak {peer} in {peer_s:.2f} s, {speedup}", flush=True)


def main(formulas_per_family: int = 4, timeout_s: float = 5) -> None:
    load_kernels()
    all_pairs = []
    with run_server() as server:
        for name, generator in GENERATORS["count"].items():
            pairs = []
            for seed in range(FIRST_SEED, FIRST_SEED + formulas_per_family):
                formula = generator.build_instance(seed, generator.sample_parameters(seed))
                pairs.append((time_service(server, formula, timeout_s), time_ganak(formula, timeout_s)))
                if len({count for _, count in pairs[-1]} - {None}) > 1:
                    raise RuntimeError(f"the counts of {name} with the seed {seed} differ")
            print_comparison(name, pairs, timeout_s)
            all_pairs += pairs
    print_comparison("all", all_pairs, timeout_s)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
