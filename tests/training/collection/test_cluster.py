"""A real Dask scheduler and two workers on loopback. The tests share them, so the destructive tests run last."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import distributed
import psutil
import pytest

from predictor.kinds.registry import KINDS
from predictor.pipeline import Limits
from problems.errors import InputError
from training.collection.cluster import execute_calls
from training.collection.collector import CollectionTask, collect_locally, collect_on_cluster, plan_missing_runs
from training.data.sources import find_file_sources, generate_sources
from training.data.store import read_records

LIMITS = Limits(1 << 30, 2 << 30)
BIN_DIRECTORY = Path(sys.executable).parent
KISSAT = KINDS["sat"].get_solver("kissat")


@dataclass
class Cluster:
    address: str
    scheduler: psutil.Process
    workers: list[psutil.Process]

    def list_running_solvers(self):
        """Each running solver, as (Dask worker, its child, solver)."""
        try:
            return [(w, child, solver) for w in self.workers for child in w.children() for solver in child.children()]
        except psutil.NoSuchProcess:
            return []


@contextmanager
def start_process(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start_dask(*arguments):
            loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
            command = (BIN_DIRECTORY / "dask", *arguments, *loopback, "--scheduler-file", "scheduler.json")
            return psutil.Process(stack.enter_context(start_process(*command, cwd=directory)).pid)

        scheduler = start_dask("scheduler", "--port", 0)
        workers = [
            start_dask("worker", "--nthreads", 1, "--no-nanny", "--local-directory", directory) for _ in range(2)
        ]
        with distributed.Client(scheduler_file=str(directory / "scheduler.json")) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield Cluster(address, scheduler, workers)


@pytest.fixture
def write_formulas(tmp_path, monkeypatch, make_random_3sat):
    """Writes files at a relative path, which does not exist in the workers' working directory."""
    monkeypatch.chdir(tmp_path)

    def write_files(*sizes):
        Path("mine").mkdir()
        for variables in sizes:
            Path(f"mine/{variables}.cnf").write_bytes(make_random_3sat(variables))
        return Path("mine")

    return write_files


def strip_times(records):
    return sorted(
        (r.key, r.name, r.family, r.features, r.truth, r.settled_by, [(run.solver, run.outcome) for run in r.runs])
        for r in records
    )


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cluster_records_match_local_collection(cluster, write_formulas, caplog):
    directory = write_formulas(40, 60, 80)
    (directory / "damaged.cnf").write_text("p cnf 1 1\nx 0\n")
    (directory / "removed.cnf").write_text("p cnf 1 1\n1 0\n")
    tasks = plan_missing_runs(find_file_sources("sat", directory), [KISSAT], cap_s=5)
    tasks += plan_missing_runs(generate_sources("wdp", ["L3"], 2, 0), [], cap_s=5)
    (directory / "removed.cnf").unlink()
    remote_records, local_records = [], []
    assert collect_on_cluster(tasks, remote_records.append, LIMITS, cluster.address) == 2
    assert "Skipped 'damaged.cnf': line 2" in caplog.text
    assert collect_locally(tasks, local_records.append, LIMITS, jobs=1) == 2
    assert len(remote_records) == 5
    assert strip_times(remote_records) == strip_times(local_records)
    assert all(run.workload_s > 0 for record in remote_records for run in record.runs)


def test_a_worker_with_another_solver_version_stops_the_collection(cluster, write_formulas, monkeypatch):
    monkeypatch.setitem(KINDS, "sat", replace(KINDS["sat"], solvers=(replace(KISSAT, version="next"),)))
    tasks = [CollectionTask(source, ["kissat"], 1) for source in find_file_sources("sat", write_formulas(40))]
    with pytest.raises(InputError, match=f"version {re.escape(KISSAT.version)} of the solver kissat.* version next"):
        collect_on_cluster(tasks, pytest.fail, LIMITS, cluster.address)


def test_each_run_is_stored_once_after_a_worker_is_killed(cluster, write_formulas, wait_until):
    tasks = plan_missing_runs(find_file_sources("sat", write_formulas(*range(900, 905))), [KISSAT], cap_s=0.3)
    records, killed = [], []

    def save_and_kill_worker(record):
        records.append(record)
        if not killed:
            killed.extend(wait_until(cluster.list_running_solvers)[0])
            killed[0].kill()
            cluster.workers.remove(killed[0])

    assert collect_on_cluster(tasks, save_and_kill_worker, LIMITS, cluster.address) == 0
    assert sorted(record.key for record in records) == sorted(task.source.record.key for task in tasks)
    assert all([(run.outcome, run.cpu_s >= 0.3) for run in record.runs] == [("timeout", True)] for record in records)
    assert all(map(has_exited, killed))


def test_a_stopped_client_leaves_no_solver_running(cluster, write_formulas, wait_until):
    command = (BIN_DIRECTORY / "hardcast", "collect", "sat", write_formulas(900), "--solver", "kissat", "--cap", 600)
    with start_process(*command, "--cluster", cluster.address) as client:
        [(_, _, solver)] = wait_until(cluster.list_running_solvers, 60)
        client.send_signal(signal.SIGINT)
        wait_until(lambda: has_exited(solver), 10)


@pytest.mark.heavy
def test_a_call_that_always_kills_its_process_fails_alone(cluster):
    results = dict(execute_calls(cluster.address, [("fatal", partial(os._exit, 1)), ("harmless", partial(abs, -1))]))
    assert results["harmless"]() == 1
    with pytest.raises(ChildProcessError, match="lost on every try"):
        results["fatal"]()


@pytest.mark.heavy
def test_a_lost_scheduler_ends_the_command_and_keeps_what_was_stored(cluster, write_formulas, wait_until):
    command = (
        BIN_DIRECTORY / "hardcast",
        "collect",
        "sat",
        write_formulas(*range(900, 920)),
        "--solver",
        "kissat",
        "--cap",
        0.1,
    )
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    database = Path("runs.sqlite")
    with start_process(
        *command, "--cluster", cluster.address, env=environment, stderr=subprocess.PIPE, text=True
    ) as client:
        wait_until(lambda: cluster.list_running_solvers() and read_records(database, "sat"), 60)
        cluster.scheduler.kill()
        stderr = client.communicate(timeout=30)[1]
    assert client.returncode == 1
    assert "Error: the scheduler was lost; start again" in stderr
    assert 0 < len(read_records(database, "sat")) < 20


@pytest.mark.parametrize("options", [("--cluster", ""), ("--cluster", "unused://", "--jobs", "2")])
def test_options_that_would_be_ignored_are_refused(run_hardcast, options, tmp_path):
    assert run_hardcast("collect", "sat", "--generate", 1, *options, cwd=tmp_path).returncode == 2
