"""The learners against known results, and the thesis's comparison of them.

Run: python -m benchmarks.learning [RUNS]  (for each pairing in each game; the thesis has 10)
"""

import sys
import time
from pathlib import Path

import numpy as np

from training.generators.request import Request
from training.multiagent.experiment import DISTRIBUTIONS, run_experiment
from training.multiagent.learners import METHODS, make_learner
from training.multiagent.matches import normalize_bimatrix, play_match
from training.multiagent.plots import plot_comparisons

ROUNDS, GAMES, SEEDS = 100_000, 100, 50
PLOT = Path(__file__).parents[1] / "docs/plots/learning.png"


def check_self_play(name: str) -> None:
    """In a zero-sum game whose value is 0 and whose equilibrium is uniform."""
    rows, columns = normalize_bimatrix(Request("game", name).build_instance(0)[1])
    for learner, method in METHODS.items():
        gaps, security_levels = [], []
        for seed in range(SEEDS):
            first = make_learner(method, rows)
            play_match(first, make_learner(method, columns.T), ROUNDS, seed)
            gaps.append(abs(first.policy - 1 / len(rows)).max())
            security_levels.append((first.policy @ rows).min())
        print(
            f"{name}, {learner}: a probability is off by {np.mean(gaps):.3f} on average and {max(gaps):.3f} at most; "
            f"the policy guarantees {np.mean(security_levels):.3f}"
        )


def compare_learners(runs: int) -> None:
    started = time.process_time()
    results = run_experiment([Request("game", name, ["2x2"]) for name in DISTRIBUTIONS], range(GAMES), ROUNDS, runs)
    seconds = time.process_time() - started
    for result in results:
        duels = (f"{d.learner} v {d.opponent} {d.wins}-{d.ties}-{d.losses} {d.share:.0%}" for d in result.duels)
        medians = (f"{quartiles.p50:.2f}" for quartiles in result.first_player_payoffs.values())
        print(f"{result.name}: {'; '.join(duels)}; medians {' '.join(medians)}")
    rounds = len(results) * GAMES * len(METHODS) ** 2 * runs * ROUNDS
    print(f"{seconds:.0f} CPU seconds, {rounds / seconds / 1e6:.0f} million rounds a second")
    plot_comparisons(results, PLOT)


def main() -> None:
    check_self_play("MatchingPennies")
    check_self_play("RockPaperScissors")
    compare_learners(int(sys.argv[1]) if sys.argv[1:] else 10)


if __name__ == "__main__":
    main()
