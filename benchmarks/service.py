"""The benchmarks' server process, HTTP client and timing functions."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import Any

import psutil

HARDCAST = str(Path(sys.executable).with_name("hardcast"))
_UNSOLVED_EXIT_CODE = 3
# A child's peak memory starts at its parent's, so a small launcher process starts it.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(code, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Reply:
    status: int
    content: bytes
    retry_after: str | None
    sent: float  # the end of the upload, on the clock of `time.monotonic`
    seconds: float  # from `sent` to the end of the response

    def json(self) -> dict[str, Any]:
        body: dict[str, Any] = json.loads(self.content)
        return body


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    start_s: float

    def send_request(
        self, target: str, body: bytes | Iterable[bytes] | None = None, timeout_s: float | None = None, length: int = 0
    ) -> Reply:
        """A GET, or with a body a POST. A nonzero `length` overrides Content-Length."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=timeout_s)) as connection:
            headers = {"Content-Length": str(length)} if length else {}
            connection.request("GET" if body is None else "POST", target, body, headers)
            sent, response = time.monotonic(), connection.getresponse()
            content = response.read()
        return Reply(response.status, content, response.getheader("Retry-After"), sent, time.monotonic() - sent)

    def post(self, target: str, body: bytes) -> dict[str, Any]:
        reply = self.send_request(target, body)
        if reply.status != 200:
            raise RuntimeError(f"{target} gave {reply.status}: {reply.json()}")
        return reply.json()

    def read_metric(self, sample: str) -> float:
        """The value of a sample, named as /metrics prints it."""
        lines = self.send_request("/metrics").content.decode().splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"{sample} "))

    def measure_memory_mb(self) -> float:
        """Of all the server's processes, counting shared pages once."""
        processes = [self.process, *self.process.children(recursive=True)]
        return float(sum(process.memory_full_info().pss for process in processes) / 1e6)

    @contextmanager
    def sample_memory(self, interval_s: float = 0.02) -> Iterator[list[float]]:
        """Samples `measure_memory_mb`."""
        samples, done = [self.measure_memory_mb()], Event()

        def sample() -> None:
            while not done.wait(interval_s):
                with suppress(psutil.Error):  # a process has just ended
                    samples.append(self.measure_memory_mb())

        sampler = Thread(target=sample)
        sampler.start()
        try:
            yield samples
        finally:
            done.set()
            sampler.join()


@contextmanager
def run_server(**environment: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    command = [HARDCAST, "serve", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_ready(port):
                if process.poll() is not None:
                    raise RuntimeError("the server did not start; run `hardcast serve` to see why")
                time.sleep(0.02)
            yield Server(port, psutil.Process(process.pid), time.perf_counter() - started)
        finally:
            process.terminate()


def _is_ready(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except ConnectionError:
        return False
    finally:
        connection.close()


def measure_median_ms(repeats: int, function: Callable[..., object], *arguments: object) -> float:
    """The median wall time of a call, after one call that is not timed."""
    seconds = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        function(*arguments)
        seconds.append(time.perf_counter() - started)
    return 1000 * median(seconds[1:])


def run_command(*arguments: str) -> tuple[float, float]:
    """Run `hardcast`. Return its seconds and the peak memory of its largest process in MB. A solve may end unsolved."""
    output = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, HARDCAST, *arguments])
    code, seconds, peak_kb = map(float, output.split())
    if code not in (0, _UNSOLVED_EXIT_CODE):
        raise RuntimeError(f"hardcast {' '.join(arguments)} failed")
    return seconds, peak_kb / 1000


def print_row(*cells: str, header: bool = False) -> None:
    """Print a row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)
    if header:
        print(f"|{'---|' * len(cells)}")
