"""Fuzz the readers. Each mutated file must yield an instance or an InputError, within time and memory limits.

Run: NUMBA_BOUNDSCHECK=1 python -m benchmarks.fuzz [READER...]
"""

import bz2
import gzip
import lzma
import mmap
import os
import random
import re
import resource
import signal
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil

from predictor.kinds.kind import AnyKind
from predictor.kinds.registry import KINDS
from problems import kernels
from problems.errors import InputError
from problems.game.tokens import make_syntax, scan_tokens
from problems.upload import unpack_upload
from solvers.runner import Outcome
from solvers.supervisor import RunLimits, run_solver

SAMPLES = Path(__file__).parents[1] / "tests" / "problems" / "samples"
READERS = {
    **dict.fromkeys(["dimacs", "sat-json"], "sat"),
    **dict.fromkeys(["cats", "lau-guo", "auction-csv", "auction-json"], "wdp"),
    **dict.fromkeys(["nfg-payoffs", "nfg-outcomes", "gamut", "gametracer", "game-json"], "game"),
    **dict.fromkeys(["col", "edge-list", "matrix-market", "graph-json"], "coloring"),
    "counting": "count",
    "compressed": "sat",
}

_READ_CPU_S = 2
_SOLVE_CPU_S = 20  # in the fuzzer's own process: features and the checks of answers
_MEMORY_BYTES = 512 << 20
_SOLVER_CPU_S = 0.2
_LONG_BYTES = 100_000  # enough for quadratic work to look like a hang
_COMPRESSORS: list[Callable[[bytes], bytes]] = [
    partial(gzip.compress, mtime=0),
    partial(bz2.compress, compresslevel=1),
    partial(lzma.compress, preset=0),
]
_AUCTION_OPTIONS = [{}, {"bidding": "or"}, {"bidding": "xor"}, {"bidding": "xor", "ties": "canonical"}]
_KIND_OPTIONS: dict[str, list[Any]] = {
    "wdp": _AUCTION_OPTIONS,
    **{kind: [{}, {"ignore_header": True}] for kind in ("sat", "count", "coloring")},
}
_CSV_OPTIONS = [{}, {}, {"decimal": "point"}, {"decimal": "comma"}]
_TOKEN = re.compile(rb"[-+.\w/]+|\s+|.", re.DOTALL)
_NUMBER = re.compile(rb"\d+(?:\.\d+)?")
_NUMBERS = [
    *(b"%d" % (2**bits + delta) for bits in (0, 6, 16, 31, 32, 53, 63, 64) for delta in (-1, 0, 1)),
    *b"-0 -1 00 100000 100001 999999 1e308 -1e308 1e309 5e-324 1e-400 1e39 1e-40 0e99999999999999999999".split(),
    *b"1e99999999999999999999 1e-99999999999999999999 1/3 1/0 0/1 1e 1. . - 1,234 1.234 1_0 0x1 NaN -Infinity".split(),
    *(digit * count for digit in (b"0", b"9") for count in (18, 19, 40, 310, 4400)),
    *(text.encode() for text in ("\u0663", "\u00b2", "\uff11", "\u22121")),  # digits and a minus, but not in ASCII
]
_WORDS = [
    *(bytes([byte]) for byte in b"\0\t\n\v\r\x1a\x1c \"#%'()+,-./:;[\\]ce{|}\x80\xff"),
    *rb'null true [] {} "" \ud800 \u0000 // Total reserve price goods bids dummy sep= $'.split(),
    *(text.encode() for text in ("\r\n", "\ufeff", "\u00a0", "\u2028", "\u0130", "\u20ac", "\U0001f600")),
]
_INDEX, _ACCEPTED, _SOLVED, _FAULTS = range(4)  # indices of the shared counters


@dataclass(frozen=True)
class Campaign:
    reader: str
    seed: int
    file_count: int
    solve_every: int
    fault_directory: Path  # for the files that cause a fault

    def generate_mutant(self, index: int) -> tuple[bytes, dict[str, Any]]:
        """A file and its options. They depend only on `index`, so a campaign can resume after a crash."""
        rng = random.Random(f"{self.seed} {self.reader} {index}")
        data = rng.choice(_load_samples(self.reader))
        for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 6))):
            data = _mutate_file(data, rng.choice(_load_samples(self.reader)), rng)
        options = rng.choice(_KIND_OPTIONS.get(READERS[self.reader], [{}]))
        return data, options | (rng.choice(_CSV_OPTIONS) if self.reader == "auction-csv" else {})

    def report_fault(self, index: int, fault: str) -> None:
        data, options = self.generate_mutant(index)
        self.fault_directory.mkdir(parents=True, exist_ok=True)
        path = self.fault_directory / f"{self.reader}-{self.seed}-{index}"
        path.write_bytes(data)
        print(f"FAULT {path} {options}: {fault}", flush=True)


@cache
def _load_samples(reader: str) -> list[bytes]:
    if reader == "compressed":
        texts = _load_samples("dimacs")
        joined = [compress(texts[0][:20]) + compress(texts[0][20:]) for compress in _COMPRESSORS]
        return joined + [compress(text) for text in texts for compress in _COMPRESSORS]
    return [path.read_bytes() for path in sorted((SAMPLES / reader).iterdir())]


def _mutate_file(data: bytes, other: bytes, rng: random.Random) -> bytes:
    """Replace one piece of a file: a number, a token, a line or any few bytes."""
    pattern = rng.choice((_NUMBER, _NUMBER, _TOKEN, _TOKEN, re.compile(rb".*\n"), None))
    start = rng.randint(0, len(data))
    end = start + rng.choice((0, 1, 1, 2, 8, len(data)))
    if pattern and (spans := [found.span() for found in pattern.finditer(data[:1000])]):
        start, end = rng.choice(spans)
    piece, offset = data[start:end], rng.randrange(len(other))
    if rng.random() < 0.003:
        unit = rng.choice((piece[:100] or b" ", rng.choice(_WORDS)))
        new = unit * (_LONG_BYTES // len(unit)) + rng.choice(_WORDS)
    elif pattern is _NUMBER:
        new = rng.choice((rng.choice(_NUMBERS), b"%d" % rng.randint(-2, 9), piece + b"e%d" % rng.randint(-340, 340)))
    else:
        word, spliced = rng.choice(_WORDS), other[offset : offset + rng.randint(1, 30)]
        flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in piece[:1]) + piece[1:]
        new = rng.choice((b"", word, piece + word, spliced, flipped, piece * rng.choice((2, 3, 70)), rng.randbytes(1)))
    return data[:start] + new + data[end:]


def _read_instance(kind: AnyKind, body: bytes, options: dict[str, Any]) -> Any:
    """The instance, or None if it is rejected."""
    try:
        data = unpack_upload(body, 1 << 30)
        for other in KINDS.values():  # as for a request that names no kind
            other.has_header(data)
        return kind.read(data, options, _check_message)
    except InputError as error:
        _check_message(str(error))
        return None


def _check_message(message: str) -> None:
    assert 0 < len(message.encode()) < 2000, "a message must be short, and fit in a UTF-8 reply"


def _solve_instance(kind: AnyKind, instance: Any) -> None:
    """Run every feature group and every solver that supports the instance, and check their answers."""
    best = None

    def accept(answer: Any) -> bool:
        nonlocal best
        best = kind.accept(instance, answer, best)
        kind.describe(instance, best)
        return bool(best.proven)

    for group in kind.feature_groups:
        if group.is_affordable(instance) and (answer := group.measure(instance).answer) is not None:
            accept(answer)
    for solver in kind.solvers:
        if solver.get_unsupported_reason(instance) is None:
            best = None
            outcome = run_solver(solver, instance, RunLimits(4 * _MEMORY_BYTES, _SOLVER_CPU_S), accept).outcome
            assert outcome in (Outcome.SOLVED, Outcome.TIMEOUT, Outcome.GAVE_UP), f"{solver.name}: {outcome}"


def _fuzz_reader(campaign: Campaign, counters: kernels.Int64s) -> None:
    kind = KINDS[READERS[campaign.reader]]
    # Address space, since an allocation that is never written to would not show in resident memory.
    original_limit = resource.getrlimit(resource.RLIMIT_AS)
    read_limit = psutil.Process().memory_info().vms + _MEMORY_BYTES, original_limit[1]
    for index in range(counters[_INDEX], campaign.file_count):
        counters[_INDEX] = index
        try:
            resource.setrlimit(resource.RLIMIT_AS, read_limit)
            signal.setitimer(signal.ITIMER_PROF, _READ_CPU_S)  # it kills the process, even inside a kernel
            instance = _read_instance(kind, *campaign.generate_mutant(index))
            counters[_ACCEPTED] += instance is not None
            if instance is not None and campaign.solve_every and counters[_ACCEPTED] % campaign.solve_every == 0:
                resource.setrlimit(resource.RLIMIT_AS, original_limit)
                signal.setitimer(signal.ITIMER_PROF, _SOLVE_CPU_S)
                counters[_SOLVED] += 1
                _solve_instance(kind, instance)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            campaign.report_fault(index, f"{error!r:.200} at {frame.filename}:{frame.lineno}")
            counters[_FAULTS] += 1


def run_campaign(campaign: Campaign) -> int:
    """Fuzz in a forked process, which is restarted after each crash or hang. Returns the number of faults."""
    counters, started = np.frombuffer(mmap.mmap(-1, 32), np.int64), time.monotonic()
    while True:
        if (child := os.fork()) == 0:
            with suppress(BaseException):
                _fuzz_reader(campaign, counters)
                os._exit(0)
            os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == 0:
            break
        campaign.report_fault(
            int(counters[_INDEX]), "hang" if code == -signal.SIGPROF else f"crash with the exit code {code}"
        )
        counters[[_INDEX, _FAULTS]] += 1
    counts = (
        f"{counters[_ACCEPTED]:,} accepted, {counters[_SOLVED]:,} sent to the solvers, {counters[_FAULTS]:,} faults"
    )
    print(f"{campaign.reader}: {campaign.file_count:,} files, {counts}, {time.monotonic() - started:.0f} s", flush=True)
    return int(counters[_FAULTS])


def is_bounds_check_enabled() -> bool:
    """Make an inlined kernel read past the end of an array view, but within the underlying array."""
    try:
        scan_tokens(b"1 " * 50, 0, make_syntax()[: ord("1")], 50)
    except IndexError:
        return True
    return False


@click.command(help=__doc__)
@click.argument("readers", nargs=-1, type=click.Choice(list(READERS)))
@click.option("--files", default=100_000, show_default=True, help="For each reader.")
@click.option("--seed", default=0, show_default=True)
@click.option("--solve-every", default=500, show_default=True, help="Of the accepted files. 0 solves none.")
@click.option("--faults", type=Path, default=Path(tempfile.gettempdir()) / "hardcast-faults", show_default=True)
def main(readers: tuple[str, ...], files: int, seed: int, solve_every: int, faults: Path) -> None:
    if not is_bounds_check_enabled():
        raise click.ClickException("an out-of-bounds read was not detected: set NUMBA_BOUNDSCHECK=1")
    for kernel in kernels.KERNELS:
        if solve_every or kernel.__module__.startswith("problems."):
            kernels.load_kernel(kernel)
    count = sum(run_campaign(Campaign(reader, seed, files, solve_every, faults)) for reader in readers or READERS)
    raise SystemExit(count > 0)


if __name__ == "__main__":
    main()
