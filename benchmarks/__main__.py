"""Time every kind through every interface, and the training commands.

Run: python -m benchmarks [--kind KIND] [--seed N] [tiny] [requests] [training] [startup]
"""

import secrets
import sys

import click

from benchmarks import interfaces, startup, tiny, training_commands
from predictor.kinds.registry import KINDS


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["tiny", "requests", "training", "startup"]))
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(KINDS)), default=list(KINDS))
@click.option("--seed", type=click.IntRange(0), default=lambda: 1_000_000 + secrets.randbelow(1_000_000))
def main(parts: tuple[str, ...], kinds: tuple[str, ...], seed: int) -> None:
    print(f"Seed {seed}.")
    if sys.dont_write_bytecode:
        print("PYTHONDONTWRITEBYTECODE is set, so each command may have to compile its Python again.")
    for name, run_benchmark in {
        "tiny": lambda: tiny.measure_overhead(kinds, seed),
        "requests": lambda: interfaces.measure_interfaces(kinds, seed),
        "training": lambda: training_commands.measure_commands(kinds, seed),
        "startup": startup.measure_startup,
    }.items():
        if name in parts or not parts:
            print(f"\n## {name}\n", flush=True)
            run_benchmark()


if __name__ == "__main__":
    main()
