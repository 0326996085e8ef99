import itertools
import math
import os
import signal
import subprocess
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from solvers import processes
from solvers.command import CommandSolver
from solvers.runner import Outcome, SolverProcess
from solvers.solver import Solver
from solvers.supervisor import Supervisor

SPINNING = Solver("spinning", "1", lambda *_: sum(itertools.count()))
COMMAND = CommandSolver("command", "1", lambda *_: subprocess.run(["sh", "-c", "while :; do :; done & wait"]))


def start_solver(supervisor, name, solver, limit_s):
    supervisor.start(name, SolverProcess(solver, None, 4 << 30, lambda answer: False), limit_s)


def list_stopped(process):
    return [child for child in process.children(recursive=True) if child.status() == psutil.STATUS_STOPPED]


@pytest.mark.parametrize("solver", [SPINNING, COMMAND], ids=lambda solver: solver.name)
def test_a_suspended_solver_uses_no_time_and_resumes(solver, wait_until):
    with closing(Supervisor(4 << 30, math.inf)) as supervisor:
        start_solver(supervisor, "name", solver, 0.1)
        assert supervisor.wait()["name"].outcome is Outcome.TIMEOUT
        wait_until(lambda: list_stopped(psutil.Process()))
        child = supervisor.processes["name"].child
        suspended_s = child.get_usage().cpu_s
        time.sleep(0.1)
        assert child.get_usage().cpu_s < suspended_s + 0.03
        supervisor.resume("name", suspended_s + 0.1)
        assert supervisor.wait()["name"].cpu_s >= suspended_s + 0.1


@pytest.mark.parametrize("solver", [SPINNING, COMMAND], ids=lambda solver: solver.name)
def test_a_suspended_solver_dies_with_its_worker(solver, wait_until):
    def suspend_solver():
        supervisor = Supervisor(4 << 30, math.inf)
        start_solver(supervisor, "name", solver, 0.1)
        supervisor.wait()
        time.sleep(600)

    worker = psutil.Process(processes.fork_child(suspend_solver))
    stopped = wait_until(lambda: list_stopped(worker))
    os.kill(worker.pid, signal.SIGKILL)
    worker.wait()

    def is_dead(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_dead, stopped)))


def test_suspended_solvers_count_toward_the_memory_limit_and_the_lowest_priority_is_evicted():
    def allocate(instance, report):
        array = np.ones(150 << 20, np.uint8)
        SPINNING.solve(array, report)

    solver, memory_bytes = Solver("allocating", "1", allocate), psutil.Process().memory_info().rss + (160 << 20)
    with closing(Supervisor(memory_bytes, time.monotonic() + 30, get_priority=int)) as supervisor:
        start_solver(supervisor, "1", solver, 0.3)
        assert supervisor.wait()["1"].outcome is Outcome.TIMEOUT
        start_solver(supervisor, "2", solver, math.inf)
        start_solver(supervisor, "3", solver, math.inf)
        assert supervisor.wait()["1"].was_evicted
