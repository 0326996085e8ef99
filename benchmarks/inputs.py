"""Tiny, usual and ten-times-usual instances of every kind, in every format that is read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from predictor.kinds.registry import KINDS
from training.generators.generator import Parameters
from training.generators.registry import find_generator

SIZES = ("tiny", "usual", "tenfold")


@dataclass(frozen=True)
class Series:
    """Easy instances, so that a solve measures the overhead around the solver."""

    kind: str
    generator: str
    shared: Parameters
    by_size: tuple[Parameters, Parameters, Parameters]

    @property
    def name(self) -> str:
        players = f", {self.shared['players']} players" if "players" in self.shared else ""
        return f"{self.kind} {self.generator}{players}"

    def generate_files(self, size: str, seed: int) -> dict[str, bytes]:
        """One instance by format, the standard one first."""
        generator = find_generator(self.kind, self.generator)
        instance = generator.build_instance(seed, self.shared | self.by_size[SIZES.index(size)])
        files = {name: file_format.write(instance) for name, file_format in KINDS[self.kind].formats.items()}
        return files | {"lau-guo": _convert_to_lau_guo(files["cats"])} if "cats" in files else files


def _vary_parameter(name: str, *values: int) -> tuple[Parameters, Parameters, Parameters]:
    tiny, usual, tenfold = values
    return {name: tiny}, {name: usual}, {name: tenfold}


_AUCTIONS: tuple[Parameters, Parameters, Parameters] = (
    {"goods": 8, "bids": 6},
    {"goods": 256, "bids": 1_000},
    {"goods": 256, "bids": 10_000},
)
_SERIES = (
    Series("sat", "threshold_ksat", {"width": 3, "ratio": 3.0}, _vary_parameter("variables", 10, 10_000, 100_000)),
    Series("wdp", "L4", {}, _AUCTIONS),  # small bundles
    Series("wdp", "L2", {}, _AUCTIONS),  # large ones
    Series("game", "RandomGame", {"players": 2}, _vary_parameter("actions", 3, 100, 316)),
    Series("game", "RandomGame", {"players": 5}, _vary_parameter("actions", 2, 5, 8)),
    Series("coloring", "wireless", {"degree": 8.0, "shielded": 0.1}, _vary_parameter("stations", 12, 2_000, 20_000)),
    Series(
        "count",
        "bounded_treewidth",
        {"treewidth": 6, "ratio": 2.0, "reach": 5},
        _vary_parameter("variables", 10, 1_000, 10_000),
    ),
)


def select_series(kinds: Sequence[str]) -> Iterator[Series]:
    return (series for series in _SERIES if series.kind in kinds)


def _convert_to_lau_guo(cats: bytes) -> bytes:
    """Nothing else writes this format, which is CATS's without ids and terminators."""
    header, _, lines = cats.partition(b"\n\n")
    goods, bids, dummies = map(int, header.split()[1::2])
    return b"%d %d\n%b" % (goods + dummies, bids, re.sub(rb"(?m)^\d+\s|\s#$", b"", lines))
