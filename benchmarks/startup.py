"""The first start, which compiles, later starts, and the idle service."""

import tempfile
import time
from pathlib import Path

from benchmarks.service import print_row, run_command, run_server

_TINY = Path(__file__).parents[1] / "examples" / "tiny.cnf"


def measure_startup() -> None:
    print_row("", "Seconds to the first answer", "Idle MB", header=True)
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first start", "second start", "third start"):
            with run_server(HARDCAST_CACHE_DIR=cache) as server:
                started = time.perf_counter()
                server.post("/solve", _TINY.read_bytes())
                print_row(
                    name, f"{server.start_s + time.perf_counter() - started:.1f}", f"{server.measure_memory_mb():.0f}"
                )
    with run_server() as server:
        remote_s, _ = run_command("predict", str(_TINY), "--server", f"127.0.0.1:{server.port}")
    print(f"\n`hardcast --help` takes {run_command('--help')[0]:.2f} s, and `predict --server` {remote_s:.2f} s.")
