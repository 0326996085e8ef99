"""Check generated instances against other programs: games against pygambit's reader, auctions against CATS's files.

Run: python -m benchmarks.generators games PYTHON        (an interpreter that has pygambit)
     python -m benchmarks.generators auctions DIRECTORY  (of CATS's files, in a subdirectory for each distribution)
"""

import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from features.wdp import FEATURE_GROUPS
from predictor.kinds.registry import KINDS
from predictor.workers.warmup import load_kernels
from problems.kernels import Bools, FloatMatrix
from problems.upload import unpack_upload
from problems.wdp.auction import Auction
from problems.wdp.reader import read_auction
from training.generators.generator import Generator, Parameters
from training.generators.registry import GENERATORS
from training.generators.request import Request

FIRST_SEED = 700_000  # disjoint from the training seeds
SAMPLE_COUNT = 19  # for each file, so that one value in ten from the same continuous distribution falls outside them
GROUPS = [group for group in FEATURE_GROUPS if not group.is_probe or group.name == "lp"]
NAMES = [name for group in GROUPS for name in group.feature_names]
SCALES: tuple[list[str], ...] = ([], ["min_payoff=-1", "max_payoff=1"], ["int_payoffs=true"])

# How the comments of a CATS file state its parameters, and our names for them.
STATEMENT = re.compile(rb"(?:^%|[;(,]) *([A-Za-z][\w ]*?) *(?::? *=|:) *(-?[\d.]+(?:e-?\d+)?)", re.MULTILINE)
LABELS = {
    label: name
    for name, labels in {
        "goods": ["Goods"],
        "bids": ["Bids"],
        "low": ["low_fixed", "low_linearly"],
        "high": ["high_fixed", "high_linearly"],
        "size": ["const_goods", "mu_goods"],
        "size_deviation": ["sigma_goods"],
        "price": ["mu_price"],
        "price_deviation": ["sigma_price"],
        "growth": ["alpha", "Additional Location"],
        "scale": ["q"],
        "share": ["binom_cutoff"],
        "substitutes": ["Max Substitutable Bids"],
        "omission": ["Removing HV Neighbor"],
        "diagonal": ["Adding DIAG Neighbor"],
        "jump": ["Jump Probability"],
        "additivity": ["Additivity", "additivity"],
        "spread": ["Deviation", "deviation"],
        "deviation": ["Standard Deviation"],
        "neighbours": ["Initial connections"],
        "density": ["Edge density"],
        "cost_factor": ["Shipping cost factor"],
        "most_routes": ["Max bid set size"],
        "early_takeoff": ["Early takeoff deviation"],
        "late_takeoff": ["Late takeoff deviation"],
        "late_landing": ["Late landing deviation"],
        "delay_factor": ["Delay coefficient"],
        "lateness_factor": ["Amount late coefficient"],
        "longest": ["max_length"],
        "extension": ["prob_additional_deadline"],
    }.items()
    for label in labels
}

# Run by the other interpreter, since pygambit's license excludes it from this environment.
READ_WITH_GAMBIT = """
import json, sys, pygambit
for path in sys.argv[1:]:
    tables = pygambit.read_nfg(path).to_arrays()
    print(json.dumps([tables[0].shape, [[float(payoff) for payoff in table.ravel("F")] for table in tables]]))
"""


def check_games(python: str) -> None:
    games = {}
    with tempfile.TemporaryDirectory() as directory:
        for generator, (index, scale) in itertools.product(GENERATORS["game"].values(), enumerate(SCALES)):
            # pygambit returns payoffs slowly, so the games are small.
            small = [
                f"{name}={value}"
                for name, value in {"players": 3, "actions": 3, "facilities": 2, "items": 3}.items()
                if (size := generator.signature.get(name)) and size.meta.low < size.meta.high
            ]
            _, game = Request("game", generator.name, (), scale + small).build_instance(FIRST_SEED + index)
            path = Path(directory, f"{generator.name}-{index}.nfg")
            path.write_bytes(KINDS["game"].standard_format.write(game))
            games[path] = game
        lines = subprocess.check_output([python, "-c", READ_WITH_GAMBIT, *games]).splitlines()
    differing = [
        path.stem
        for (path, game), line in zip(games.items(), lines, strict=True)
        if json.loads(line) != [game.action_counts.tolist(), game.payoffs.tolist()]
    ]
    payoffs = sum(game.payoffs.size for game in games.values())
    print(f"{len(games)} games of {len(GENERATORS['game'])} generators, {payoffs:,} payoffs; differing: {differing}")


def compute_features(auction: Auction) -> list[float]:
    return [float(value) for group in GROUPS for value in group.measure(auction).values]


def parse_cats_parameters(text: bytes, generator: Generator[Auction]) -> Parameters:
    """The parameters in a CATS file's comments, which omit the jump probability of `arbitrary`."""
    stated = {LABELS.get(label.decode()): value.decode() for label, value in STATEMENT.findall(text)}
    stated["truncate"] = "true"
    if b"Private Value" in text:
        stated["normal_chance"] = str(int(b"Normal Private" in text))
    return generator.parse_assignments(
        [f"{name}={value}" for name, value in stated.items() if name in generator.signature]
    )


def measure_file(path: Path, first_seed: int) -> list[FloatMatrix]:
    """Features as [auction, feature]: of the file, of ours at its size, and of ours with all its parameters."""
    generator, text = GENERATORS["wdp"][path.parent.name], unpack_upload(path.read_bytes(), 2**30)
    auction = read_auction(text, {}, lambda warning: None)
    stated = parse_cats_parameters(text, generator) | {"integer_prices": auction.decimals == 0}
    seeds = range(first_seed, first_seed + SAMPLE_COUNT)
    generated = (
        [generator.build_instance(seed, generator.sample_parameters(seed, given)) for seed in seeds]
        for given in ({size: stated[size] for size in ("goods", "bids")}, stated)
    )
    return [np.array(list(map(compute_features, auctions))) for auctions in ([auction], *generated)]


def is_within_range(values: FloatMatrix, samples: FloatMatrix) -> Bools:
    """Whether each value is within the range of `samples` along axis -2. NaN matches only a NaN sample."""
    tolerance = 1e-9 * (1 + abs(values))
    within = (np.fmin.reduce(samples, -2) <= values + tolerance) & (values - tolerance <= np.fmax.reduce(samples, -2))
    return np.where(np.isnan(values), np.isnan(samples).any(axis=-2), within)


def describe_coverage(reference: FloatMatrix, generated: FloatMatrix) -> str:
    """From the files' features as [file, feature], and ours as [file, sample, feature]."""
    covered = is_within_range(reference, generated)
    # Leave-one-out coverage of our own samples: the expected value for equal distributions.
    expected = np.mean(
        [
            is_within_range(generated[:, held_out], np.delete(generated, held_out, axis=1))
            for held_out in range(SAMPLE_COUNT)
        ]
    )
    missed = [feature for feature, fraction in zip(NAMES, covered.mean(axis=0), strict=True) if fraction <= 0.5]
    return f"{covered.mean():.1%} (our own {expected:.1%}; outside in half the files: {', '.join(missed) or 'none'})"


def check_auctions(directory: str) -> None:
    print(f"The fraction of the files' {len(NAMES)} features within the range of {SAMPLE_COUNT} of our auctions")
    for name in GENERATORS["wdp"]:
        paths = sorted(Path(directory, name).iterdir())
        measured = [measure_file(path, FIRST_SEED + SAMPLE_COUNT * index) for index, path in enumerate(paths)]
        reference, same_size, same_parameters = map(np.array, zip(*measured, strict=True))
        overall = is_within_range(reference[:, 0], same_size.reshape(-1, len(NAMES))).mean()
        by_size, by_parameters = (
            describe_coverage(reference[:, 0], samples) for samples in (same_size, same_parameters)
        )
        print(
            f"{name}, {len(paths)} files: at all their sizes {overall:.1%}; at the same size {by_size}; "
            f"with the same parameters {by_parameters}",
            flush=True,
        )


def main() -> None:
    load_kernels()
    {"games": check_games, "auctions": check_auctions}[sys.argv[1]](sys.argv[2])


if __name__ == "__main__":
    main()
