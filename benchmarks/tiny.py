"""The overhead of a request, measured on tiny instances."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

from benchmarks.inputs import select_series
from benchmarks.service import measure_median_ms, print_row, run_server

_REPEATS = 300
_CLIENTS = 4


def measure_overhead(kinds: Sequence[str], seed: int) -> None:
    """Each client keeps its connection, and shares the cores with the server."""
    with run_server() as server, closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        health_ms = measure_median_ms(_REPEATS, _send_request, connection, "/healthz", None)
        print(f"/healthz takes {health_ms:.2f} ms.\n")
        print_row("Instance", "Request", "ms", "Times /healthz", "Requests a second", header=True)
        for series in select_series(kinds):
            body = next(iter(series.generate_files("tiny", seed).values()))
            for target in ("/predict", "/solve"):
                elapsed_ms = measure_median_ms(_REPEATS, _send_request, connection, target, body)
                rate = _measure_throughput(server.port, target, body)
                print_row(series.name, target, f"{elapsed_ms:.2f}", f"{elapsed_ms / health_ms:.1f}", f"{rate:.0f}")


def _measure_throughput(port: int, target: str, body: bytes) -> float:
    def run_client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for _ in range(_REPEATS):
                _send_request(connection, target, body)

    started = time.perf_counter()
    with ThreadPoolExecutor(_CLIENTS) as clients:
        list(clients.map(run_client, range(_CLIENTS)))
    return _CLIENTS * _REPEATS / (time.perf_counter() - started)


def _send_request(connection: HTTPConnection, target: str, body: bytes | None) -> None:
    connection.request("GET" if body is None else "POST", target, body)
    response = connection.getresponse()
    if response.read() and response.status != 200:
        raise RuntimeError(f"{target} gave {response.status}")
