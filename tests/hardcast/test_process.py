"""What only a real process shows: terminals, signals, pipes and imports."""

import json
import os
import pty
import random
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HARDCAST = Path(sys.executable).with_name("hardcast")


@pytest.fixture
def hard_auction(tmp_path):
    rng = random.Random(0)
    bids = [
        {"id": f"b{bid}", "price": rng.randint(900, 1000), "goods": [f"g{good}" for good in rng.sample(range(300), 5)]}
        for bid in range(1500)
    ]
    (tmp_path / "[red]\x1b]0;x.json").write_text(json.dumps({"bids": bids}))
    return tmp_path / "[red]\x1b]0;x.json"


def test_a_terminal_shows_progress_and_sigint_prints_the_best_answer(hard_auction, wait_until):
    controller_fd, terminal_fd = pty.openpty()
    output = bytearray()

    def has_printed(text):
        while select.select([controller_fd], [], [], 0)[0]:
            output.extend(os.read(controller_fd, 1 << 16))
        return text in output

    with subprocess.Popen(
        [HARDCAST, "solve", hard_auction.name, hard_auction.name],
        cwd=hard_auction.parent,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120"},
        stdout=terminal_fd,
        stderr=terminal_fd,
    ) as process:
        try:
            wait_until(lambda: has_printed(b"upper bound"), 120)
            process.send_signal(signal.SIGINT)
            wait_until(lambda: has_printed(b"Winning bids:") and has_printed(b"goods"))
            assert process.wait(20) == 130
            assert not has_printed(b"Traceback")
        finally:
            process.kill()
            os.close(controller_fd)
            os.close(terminal_fd)
    progress, _, answer = output.decode().partition("interrupted after")
    assert all(text in progress for text in ("file 1 of 2", "━", "[red]\\x1b]0;x.json", "\x1b[?25h"))  # cursor is back
    assert "\x1b]" not in progress
    assert "The best answer so far" in answer


def test_sigterm_ends_a_competition_as_unknown(server, make_random_3sat, tmp_path, wait_until):
    (tmp_path / "hard.cnf").write_bytes(make_random_3sat(900))
    command = [HARDCAST, "solve", "--competition", tmp_path / "hard.cnf", "--server", str(server.client.base_url)]
    wait_until(lambda: not server.list_solver_processes())
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"no_proxy": "127.0.0.1"}) as process:
        try:
            wait_until(server.list_solver_processes)
        finally:
            process.terminate()
        assert (process.communicate()[0].splitlines()[-1], process.returncode) == (b"s UNKNOWN", 0)
    wait_until(lambda: not server.list_solver_processes())


def test_a_remote_client_imports_no_heavy_library_and_ignores_a_closed_pipe(client, examples):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    environment = {"PYTHONPROFILEIMPORTTIME": "1", "HARDCAST_INSTANCE_LIMITS": "{}", "no_proxy": "127.0.0.1"}
    with os.fdopen(write_fd) as closed:
        result = subprocess.run(
            [HARDCAST, "solve", examples / "tiny.cnf", "--server", str(client.base_url)],
            env=os.environ | environment,
            stdout=closed,
            stderr=subprocess.PIPE,
            text=True,
        )
    lines = result.stderr.splitlines()
    assert (result.returncode, [line for line in lines if not line.startswith("import time:")]) == (1, [])
    assert {line.split()[-1] for line in lines} & {"httpx", "numpy", "numba", "pydantic"} == {"httpx"}


def test_a_kind_loads_only_the_kernels_that_it_imports():
    """The load time of a lazily loaded kernel would be counted in a forecast."""
    script = (
        "from predictor.workers.warmup import load_kernels; from problems.kernels import KERNELS;"
        "load_kernels(['count']);"
        "print(*{kernel.__module__ for kernel in KERNELS if kernel.signatures})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"solvers.count.branching", "features.sat.counts", "problems.wdp.scanner"} <= set(loaded)
    unused = "solvers.wdp", "solvers.game", "solvers.sat.weighting"
    assert not [module for module in loaded if module.startswith(unused)]


def test_a_warning_at_import_time_is_in_the_server_log_format():
    script = (
        "import logging, sys; sys.modules['pyganak'] = None; logging.basicConfig();"
        "from hardcast.configuration import apply_settings; apply_settings(is_serving=True)"
    )
    (line,) = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()
    assert "pyganak" in json.loads(line)["message"]
