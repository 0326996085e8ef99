"""Run the instances from `hardcast harden`: how much harder are they, and how often do they meet the target runtime?

Run: python -m benchmarks.hardening matching|scheduling|wdp|sat|game [OPTIONS FOR HARDEN]

Every instance is run again, in CPU time. A run that is stopped at the cap counts as the cap.
"""

import json
import resource
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np

from hardcast.commands.harden import harden, load_pipeline
from predictor.options import SolveOptions
from problems.kernels import Floats
from training.data.records import Recipe
from training.generators.registry import find_generator
from training.hardening.evaluator import Evaluator, start_workers
from training.hardening.output import INDEX_NAME

SIZE = {"goods": 256, "bids": 1_000}  # the thesis's
SOLVER = "highs"
CAP_S = 30
BASELINE_COUNT = 60
TOLERANCE_FACTOR = 3
HARDENED_DISTRIBUTIONS = ("matching", "scheduling")
TARGET_RUNTIMES_S = {"wdp": 2.0, "sat": 0.5, "game": 0.3}


def get_cpu_s() -> float:
    """Of this process, and of the workers and solvers that have ended."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def run_harden(arguments: list[str]) -> list[Recipe]:
    print(f"\nhardcast harden {' '.join(arguments)}", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        started_s = get_cpu_s()
        harden.main([*arguments, "--out", directory], standalone_mode=False)
        print(f"took {get_cpu_s() - started_s:.0f} CPU seconds")
        entries = map(json.loads, Path(directory, INDEX_NAME).read_bytes().splitlines())
        return [Recipe(entry["generator"], entry["seed"], entry["parameters"]) for entry in entries]


def time_recipes(options: SolveOptions, recipes: list[Recipe], cap_s: float) -> Floats:
    """The runtimes of `recipes`, excluding those that the solver does not support."""
    examiner = Evaluator(load_pipeline(options.kind or ""), options, slowdown=1)
    with start_workers(examiner, 1) as workers:
        examinations = workers.map(Evaluator.evaluate_recipe, recipes)
        usable = [
            recipe
            for recipe, examination in zip(recipes, examinations, strict=True)
            if not isinstance(examination, str)
        ]
        timings = workers.map(Evaluator.time_solve, usable, cap_s)
    return np.array([min(timing.seconds, cap_s) if timing else cap_s for timing in timings])


def describe_runtimes(seconds: Floats) -> str:
    return (
        f"{seconds.size} auctions, mean {seconds.mean():.3g} s, median {np.median(seconds):.3g} s, "
        f"longest {seconds.max():.3g} s, {(seconds >= CAP_S).sum()} capped"
    )


def compare_with_baselines(name: str, harden_options: list[str], baselines: bool) -> None:
    options, generator = SolveOptions(kind="wdp", solver=SOLVER), find_generator("wdp", name)
    sizes = [f"--set={parameter}={value}" for parameter, value in SIZE.items()]
    seconds = time_recipes(options, run_harden(["wdp", name, *sizes, "--solver", SOLVER, *harden_options]), CAP_S)
    print(f"hardened: {describe_runtimes(seconds)}")
    draws: dict[str, Any] = {"CATS's defaults": lambda seed, given: given, "sampled": generator.sample_parameters}
    for title, draw in draws.items() if baselines else ():
        baseline = time_recipes(
            options, [Recipe(name, seed, draw(seed, SIZE)) for seed in range(BASELINE_COUNT)], CAP_S
        )
        slowdown = seconds.mean() / baseline.mean()
        print(f"{title}: {describe_runtimes(baseline)}; hardened take {slowdown:.1f} times as long")


def check_target_runtime(kind: str, harden_options: list[str]) -> None:
    target_s = TARGET_RUNTIMES_S[kind]
    recipes = run_harden([kind, "--runtime", str(target_s), *harden_options])
    seconds = time_recipes(SolveOptions(kind=kind), recipes, 1.01 * TOLERANCE_FACTOR * target_s)
    hits = ((target_s / TOLERANCE_FACTOR <= seconds) & (seconds <= target_s * TOLERANCE_FACTOR)).sum()
    print(f"{hits} of {len(recipes)} within a factor of {TOLERANCE_FACTOR}: {np.sort(seconds).round(2).tolist()}")
    print(f"from {len({recipe.generator for recipe in recipes})} generators")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("case", type=click.Choice([*HARDENED_DISTRIBUTIONS, *TARGET_RUNTIMES_S]))
@click.argument("harden_options", nargs=-1, type=click.UNPROCESSED)
@click.option("--baselines/--no-baselines", default=True, help="Also run unhardened auctions.")
def main(case: str, harden_options: tuple[str, ...], baselines: bool) -> None:
    """HARDEN_OPTIONS are passed to `hardcast harden`."""
    if case in HARDENED_DISTRIBUTIONS:
        compare_with_baselines(case, [*harden_options], baselines)
    else:
        check_target_runtime(case, [*harden_options])


if __name__ == "__main__":
    main()
