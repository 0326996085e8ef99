"""Forecasts and solves in every format, with every upload method, with their peak memory."""

import gzip
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

import httpx

from benchmarks.inputs import SIZES, Series, select_series
from benchmarks.service import Server, print_row, run_command, run_server

_TIMEOUT_S = 3
_MIN_REPEATS, _MIN_TOTAL_S = 3, 0.15


def measure_interfaces(kinds: Sequence[str], seed: int) -> None:
    print(f"Times are in ms. A solve marked > reached its timeout of {_TIMEOUT_S} s. Memory is in MB.\n")
    columns = ("Instance", "Size", "Format", "kB", "Request", "Raw", "Multipart", "gzip", "Memory")
    print_row(*columns, "Command", "Its memory", header=True)
    worst: dict[str, tuple[float, str]] = {}
    for series in select_series(kinds):
        with run_server() as server:  # a new one, since workers retain their peak memory
            measurements = {size: _measure_size(server, series, size, seed) for size in SIZES}
        for (operation, format_name), (elapsed_ms, peak_mb) in measurements["tenfold"].items():
            usual_ms, usual_mb = measurements["usual"][operation, format_name]
            ratios = {
                "time, tenfold over usual": elapsed_ms / usual_ms,
                "memory, tenfold over usual": peak_mb / usual_mb,
            }
            for size in SIZES:
                native_ms = next(
                    measurement[0] for key, measurement in measurements[size].items() if key[0] == operation
                )
                ratios[f"time over the standard format's, {size}"] = (
                    measurements[size][operation, format_name][0] / native_ms
                )
            for name, ratio in ratios.items():
                key = f"{operation}: {name}"
                worst[key] = max(worst.get(key, (0, "")), (ratio, f"{series.name}, {format_name}"))
    print()
    print_row("Worst ratio", "", "At", header=True)
    for name, (ratio, case) in sorted(worst.items()):
        print_row(name, f"{ratio:.1f}", case)


def _measure_size(server: Server, series: Series, size: str, seed: int) -> dict[tuple[str, str], tuple[float, float]]:
    """The time of a raw upload and the server's peak memory, by operation and format."""
    measurements = {}
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=60, trust_env=False) as client:
        for format_name, body in series.generate_files(size, seed).items():
            media_type = {"Content-Type": "application/json"} if format_name == "json" else {}
            for operation in ("predict", "solve"):
                build = partial(
                    client.build_request, "POST", operation, params={"kind": series.kind, "timeout_s": _TIMEOUT_S}
                )
                raw = build(content=body, headers=media_type)
                with server.sample_memory() as samples:  # a separate request, since sampling slows the server
                    solved = client.send(raw).raise_for_status().json().get("status", "solved") == "solved"
                requests = raw, build(files={"file": body}), build(content=gzip.compress(body, 6))
                times_ms = [
                    _time_request_ms(client, request) if solved else 1000.0 * _TIMEOUT_S for request in requests
                ]
                command_s, command_mb = _time_command(operation, series.kind, body)
                measurements[operation, format_name] = times_ms[0], max(samples)
                cells = [f"{'' if solved else '>'}{ms:.1f}" for ms in times_ms]
                head = series.name, size, format_name, f"{len(body) / 1000:.1f}", operation
                print_row(*head, *cells, f"{max(samples):.0f}", f"{1000 * command_s:.0f}", f"{command_mb:.0f}")
    return measurements


def _time_request_ms(client: httpx.Client, request: httpx.Request) -> float:
    request.read()
    seconds: list[float] = []
    while len(seconds) < _MIN_REPEATS or sum(seconds) < _MIN_TOTAL_S:
        started = time.perf_counter()
        client.send(request).raise_for_status()
        seconds.append(time.perf_counter() - started)
    return 1000 * median(seconds)


def _time_command(operation: str, kind: str, body: bytes) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(body)
        return run_command(operation, file.name, "--kind", kind, "--timeout", str(_TIMEOUT_S), "--json")
