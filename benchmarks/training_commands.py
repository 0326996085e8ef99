"""The time and memory of the `generate`, `collect` and `train` commands."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.service import print_row, run_command
from training.generators.registry import list_training_names

_INSTANCES, _CAP_S = 12, 0.1


def measure_commands(kinds: Sequence[str], seed: int) -> None:
    print(
        f"`collect` runs every solver on {_INSTANCES} instances for up to {_CAP_S} s. `train` uses the shipped runs.\n"
    )
    print_row("Kind", "generate", "collect", "train", header=True)
    for kind in kinds:
        with tempfile.TemporaryDirectory() as directory:
            database = str(Path(directory, "runs.sqlite"))
            commands = (
                ("generate", kind, list_training_names(kind)[0], "--seed", str(seed)),
                ("collect", kind, f"--generate={_INSTANCES}", f"--seed={seed}", f"--cap={_CAP_S}", f"--db={database}"),
                ("train", kind, "--out", directory),
            )
            print_row(kind, *("{:.1f} s, {:.0f} MB".format(*run_command(*command)) for command in commands))
