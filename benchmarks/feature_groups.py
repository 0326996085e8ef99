"""What each feature group costs, and how the error on held-out families changes without it.

Run: python -m benchmarks.feature_groups KIND [--runs FILE] [GROUP ...]
"""

from pathlib import Path

import click
import numpy as np

from predictor.kinds.registry import KINDS
from training.data.dataset import build_dataset
from training.data.loading import load_records
from training.fitting.optional_groups import compute_held_out_errors


@click.command(help=__doc__)
@click.argument("kind")
@click.argument("groups", nargs=-1)
@click.option("--runs", type=click.Path(exists=True, path_type=Path), multiple=True)
def main(kind: str, groups: tuple[str, ...], runs: tuple[Path, ...]) -> None:
    data = build_dataset(KINDS[kind], load_records(kind, runs))
    names, costs_s = [*(groups or data.groups)], dict(zip(data.groups, data.group_seconds.mean(axis=0), strict=True))
    full_error, *errors = compute_held_out_errors([data, *map(data.drop_group, names)], seed=0)
    print(f"with all groups: {full_error:.3f}")
    for name, error in zip(names, errors, strict=True):
        solved_count = np.count_nonzero(data.settled_at == list(data.groups).index(name))
        print(
            f"{name}: {1000 * costs_s[name]:.1f} ms, settles {solved_count}, error without it {error - full_error:+.3f}"
        )


if __name__ == "__main__":
    main()
