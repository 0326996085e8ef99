import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before numpy loads, as the command does

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

HARDCAST = str(Path(sys.executable).with_name("hardcast"))


@pytest.fixture(scope="session", autouse=True)
def _kernels():
    """Fixes each kernel to its one signature, as in the product."""
    import predictor.pipeline

    predictor.pipeline.load_kernels()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def make_pigeonhole_formula():
    """A DIMACS file that puts one pigeon too many into some holes. A probe refutes it."""

    def formula(holes):
        pigeon_clauses = [[pigeon * holes + hole + 1 for hole in range(holes)] for pigeon in range(holes + 1)]
        clauses = pigeon_clauses + [
            [-a, -b] for one, other in combinations(pigeon_clauses, 2) for a, b in zip(one, other, strict=True)
        ]
        lines = [f"p cnf {holes * (holes + 1)} {len(clauses)}", *(" ".join(map(str, [*c, 0])) for c in clauses)]
        return "\n".join(lines).encode()

    return formula


@pytest.fixture(scope="session")
def make_random_3sat():
    """A DIMACS file, unsatisfiable by default. No probe settles it with 300 variables, and no solver ends with 900."""

    def formula(variables, ratio=4.7):
        rng, count = random.Random(variables), round(ratio * variables)
        clauses = [[v * rng.choice((1, -1)) for v in rng.sample(range(1, variables + 1), 3)] for _ in range(count)]
        return "\n".join([f"p cnf {variables} {count}", *(f"{a} {b} {c} 0" for a, b, c in clauses)]).encode()

    return formula


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture(scope="session")
def run_hardcast():
    """Runs the installed command."""

    def run(*arguments, stdin=None, cwd=None, **environment):
        command = [HARDCAST, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, cwd=cwd, env=os.environ | environment
        )

    return run


@dataclass
class Server:
    client: httpx.Client
    process: psutil.Process

    def get_metric(self, name, **labels):
        """The sum of the samples of hardcast_NAME that have these labels."""
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == f"hardcast_{name}")
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def list_workers(self):
        return [worker for fork_server in self.process.children() for worker in fork_server.children()]

    def list_solver_processes(self):
        try:
            return [solver for worker in self.list_workers() for solver in worker.children()]
        except psutil.NoSuchProcess:  # a worker was replaced meanwhile
            return self.list_solver_processes()


@pytest.fixture(scope="session")
def start_server(wait_until):
    """Starts `hardcast serve` on a free loopback port, with settings given as environment variables."""

    @contextmanager
    def start(stderr=None, **environment):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)

        def is_ready():
            assert process.poll() is None, "the server ended"
            try:
                return client.get("/readyz").is_success
            except httpx.TransportError:
                return False

        with (
            subprocess.Popen(
                [HARDCAST, "serve", "--port", str(port)], env=os.environ | environment, stderr=stderr
            ) as process,
            client,
        ):
            try:
                wait_until(is_ready, 120)
                yield Server(client, psutil.Process(process.pid))
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client
