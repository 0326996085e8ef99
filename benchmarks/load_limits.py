"""How quickly a server with capped memory rejects compression bombs and other input that exceeds a limit."""

import bz2
import gzip
import json
import lzma
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

from benchmarks.service import Server, run_server

_MB = 1_000_000
_CAP_MB = 1_000  # for all of the server's processes together
_SETTINGS = {
    "HARDCAST_WORKERS": "1",
    "HARDCAST_MEMORY_BYTES": str(400 * _MB),
    "HARDCAST_MAX_UPLOAD_BYTES": str(100 * _MB),
    "HARDCAST_UPLOADS_MEMORY_BYTES": str(120 * _MB),
    "HARDCAST_MAX_INSTANCE_BYTES": str(150 * _MB),
    "HARDCAST_UPLOAD_IDLE_S": "1",
    "HARDCAST_INSTANCE_LIMITS": json.dumps({"max_clauses": 10_000_000, "max_bids": 1000, "max_goods": 1000}),
}


def check_rejections() -> Iterator[tuple[bool, str]]:
    yield from _check_bombs()
    yield from _check_limits()


def _check_bombs() -> Iterator[tuple[bool, str]]:
    """With the default limits, which bound how much of a bomb is decompressed."""
    with run_server() as server, server.sample_memory(interval_s=0.1) as memory_mb:
        for name, compress in (("gzip", gzip.compress), ("bzip2", bz2.compress), ("xz", lzma.compress)):
            yield _check_rejection(server, f"{name} bomb of 10 GB", 413, compress(b" " * (10 * _MB)) * 1000)
    yield _check_memory_cap(memory_mb)


def _check_limits() -> Iterator[tuple[bool, str]]:
    blanks, numbers = b" " * (10 * _MB), " ".join(map(str, range(1, 10_000))).encode()
    bids = [{"id": str(bid), "price": 1, "goods": ["x"]} for bid in range(1001)]
    goods = [{"id": "a", "price": 1, "goods": [*map(str, range(1001))]}]
    too_large: dict[str, bytes | Iterable[bytes]] = {
        "decompressed size": gzip.compress(numbers + blanks[:_MB]) * 200,
        "upload size, in chunks": repeat(blanks, 11),
        "JSON depth": b'{"clauses":' + b"[" * _MB,
        "variables": b"p cnf 2000000000 1\n1 0\n",
        "clauses": b"p cnf 1 10000001\n" + b"1 0\n" * 10_000_001,
        "bids": json.dumps({"bids": bids}).encode(),
        "goods": json.dumps({"bids": goods}).encode(),
        "players": b'NFG 1 R "" {' + b' ""' * 100 + b"} {" + b" 1" * 100 + b"}" + b" 0" * 100,
        "actions": b'NFG 1 R "" {"" ""} {1000000 1} 0 0',
        "payoffs": b'NFG 1 R "" {"" ""} {90000 90000} 0 0',
        "a worker's memory": gzip.compress(b"p cnf 9 1\n") + gzip.compress(b"1 2 3 4 5 6 7 8 9 0\n" * 100_000) * 65,
    }
    with run_server(**_SETTINGS) as server, server.sample_memory(interval_s=0.1) as memory_mb:
        for name, body in too_large.items():
            yield _check_rejection(server, name, 413, body)
        yield _check_rejection(server, "upload size, as announced", 413, b"", length=101 * _MB)
        yield _check_rejection(server, "timeout", 422, b"p cnf 0 0\n", query="?timeout_s=3601")
        yield _check_rejection(server, "stalled upload", 408, b"p cnf", length=_MB)
        yield _check_rejection(server, "trickling upload", 408, _generate_slow_upload(), length=_MB)
        with ThreadPoolExecutor() as background:
            background.submit(server.send_request, "/predict", repeat(blanks, 9), length=100 * _MB)
            while server.read_metric("hardcast_upload_bytes_in_flight") < 50 * _MB:
                time.sleep(0.02)
            yield _check_rejection(server, "memory for uploads", 429, b"", length=90 * _MB)
        yield server.post("/solve", b"p cnf 1 1\n1 0\n")["status"] == "solved", "a solve works afterwards"
    yield _check_memory_cap(memory_mb)


def _check_memory_cap(memory_mb: list[float]) -> tuple[bool, str]:
    return max(memory_mb) < _CAP_MB, f"the server's processes took at most {max(memory_mb):.0f} MB"


def _generate_slow_upload() -> Iterator[bytes]:
    for _ in range(4):
        time.sleep(0.22)
        yield b" "


def _check_rejection(
    server: Server, name: str, status: int, body: bytes | Iterable[bytes], query: str = "", length: int = 0
) -> tuple[bool, str]:
    started = time.monotonic()
    reply = server.send_request(f"/predict{query}", body, timeout_s=60, length=length)
    seconds = time.monotonic() - started
    return (
        reply.status == status and seconds < 2,
        f"{name}: {reply.status} in {seconds:.2f} s ({reply.json().get('detail')})",
    )
