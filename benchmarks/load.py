"""Test a new server under overload, with every slot busy, and against each limit. Exits with 1 on failure.

Run: python -m benchmarks.load [--minutes 10] [traffic] [latency] [limits]
"""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import chain, repeat

import click
import numpy as np

from benchmarks.load_cases import create_formula_case, create_timeout_case
from benchmarks.load_limits import check_rejections
from benchmarks.load_traffic import check_overload
from benchmarks.service import Server, run_server

_PARTS = ("traffic", "latency", "limits")
_LARGE_MB = 500
_SAMPLING_S = 10


def check_latency(seed: int) -> Iterator[tuple[bool, str]]:
    rng = np.random.default_rng(seed)
    small, unsolvable = create_formula_case(rng, 50).body, create_timeout_case(rng, 0).body
    clauses = unsolvable.partition(b"\n")[2] + b"\n"
    with run_server() as server, ExitStack() as solves:
        slots = int(server.read_metric('hardcast_workers{pool="solve"}'))
        for _ in range(slots):
            connection = solves.enter_context(closing(HTTPConnection("127.0.0.1", server.port)))
            connection.request("POST", "/solve?solver=kissat&timeout_s=600", unsolvable)
        while server.read_metric('hardcast_busy_workers{pool="solve"}') < slots:
            time.sleep(0.05)
        end = time.monotonic() + _SAMPLING_S
        yield from _check_percentiles(server, small, lambda: time.monotonic() > end, "all slots busy")
        with ThreadPoolExecutor() as background:
            pieces = chain([b"p cnf 900 1\n"], repeat(clauses, _LARGE_MB * 10**6 // len(clauses)))
            large = background.submit(server.send_request, "/predict", pieces)
            yield from _check_percentiles(server, small, large.done, f"and a forecast of {_LARGE_MB} MB")
        reply = large.result()
        yield reply.status == 200, f"that forecast gave {reply.status}, {reply.seconds:.0f} s after its upload"


def _check_percentiles(
    server: Server, small: bytes, is_done: Callable[[], bool], scenario: str
) -> Iterator[tuple[bool, str]]:
    requests = {"/healthz": None, "/predict": small}
    times_ms: dict[str, list[float]] = {target: [] for target in requests}
    while not is_done():
        for target, body in requests.items():
            started = time.monotonic()
            served = server.send_request(target, body).status == 200
            times_ms[target].append(1000 * (time.monotonic() - started) if served else np.inf)
        time.sleep(0.01)
    for target, times in times_ms.items():
        p50, p99 = np.percentile(times, [50, 99])
        yield (
            p99 < 100,
            f"{scenario}: {target} p50 {p50:.1f} ms, p99 {p99:.1f} ms, worst {max(times):.0f} ms of {len(times)}",
        )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(_PARTS))
@click.option("--minutes", type=click.FloatRange(0.1, 60), default=1, show_default=True, help="Of mixed traffic.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(parts: tuple[str, ...], minutes: float, seed: int) -> None:
    checks = {"traffic": check_overload(minutes, seed), "latency": check_latency(seed), "limits": check_rejections()}
    failure_count = 0
    for part in parts or _PARTS:
        for passed, message in checks[part]:
            print(f"{'ok  ' if passed else 'MISS'} {part}: {message}", flush=True)
            failure_count += not passed
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
