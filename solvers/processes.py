"""Child processes that cannot outlive their parent or exceed their memory limit."""

import contextlib
import ctypes
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_LIBC = ctypes.CDLL(None)
_killed_pids: list[int] = []
os.register_at_fork(after_in_child=_killed_pids.clear)  # a forked process does not inherit children

log = logging.getLogger(__name__)


class ResourceUsage(NamedTuple):
    cpu_s: float
    memory_bytes: int  # resident
    idle_s: float = 0  # spent waiting rather than computing


class ChildProcess:
    """Runs `target`, which must start no process itself, in a forked process."""

    def __init__(self, target: Callable[[], None]) -> None:
        self._process = psutil.Process(fork_child(target))
        self._usage = ResourceUsage(0, 0)

    def get_usage(self) -> ResourceUsage:
        """On macOS, an exited child's usage cannot be read, so this returns the last reading."""
        with contextlib.suppress(psutil.ZombieProcess):
            times = self._process.cpu_times()
            self._usage = ResourceUsage(times.user + times.system, self._process.memory_info().rss)
        return self._usage

    def suspend(self) -> None:
        self._process.suspend()

    def resume(self) -> None:
        self._process.resume()

    def stop(self) -> float:
        """Kill the process, and return its CPU seconds."""
        cpu_s = self.get_usage().cpu_s
        kill_child(self._process.pid)
        return cpu_s


def fork_child(target: Callable[[], None]) -> int:
    """Run `target` in a forked process, and return its PID."""
    parent_pid = os.getpid()
    if child_pid := os.fork():
        return child_pid
    try:
        exit_with_parent(parent_pid)
        target()
    except BaseException:
        log.exception("A child process failed.")
        os._exit(1)
    os._exit(0)


def exit_with_parent(parent_pid: int) -> None:
    """Have the kernel kill this process when `parent_pid` exits, even by SIGKILL. Only the parent handles Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # drop the handler inherited from the parent
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        os._exit(1)


def become_subreaper() -> None:
    """Adopt orphaned descendants, and get SIGTERM rather than SIGKILL when the parent or its group is killed."""
    os.setsid()
    adopt_orphans()
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def adopt_orphans() -> None:
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_CHILD_SUBREAPER, 1)


def raise_oom_score() -> None:
    """When the machine runs out of memory, have Linux kill this process or its children rather than the server."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")


def kill_child(child_pid: int, signal_number: signal.Signals = signal.SIGKILL) -> None:
    """Kill without waiting: freeing the memory of a large process would delay the reply."""
    os.kill(child_pid, signal_number)
    _killed_pids.append(child_pid)
    _killed_pids[:] = [pid for pid in _killed_pids if not os.waitpid(pid, os.WNOHANG)[0]]


def reap_killed_children() -> None:
    """Wait until every killed child has exited."""
    while _killed_pids:
        os.waitpid(_killed_pids.pop(), 0)


def reap_exited_children() -> list[int]:
    """Reap the children that have exited, without blocking, and return their PIDs."""
    exited_pids = []
    with contextlib.suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            exited_pids.append(pid)
    return exited_pids


def limit_memory_growth(extra_bytes: int) -> None:
    """Make allocations fail once this process has grown by `extra_bytes`. Only Linux enforces it."""
    if sys.platform == "linux":
        _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
        with contextlib.suppress(ValueError):  # the operator's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + extra_bytes, hard_limit))


def count_usable_cores() -> int:
    """The cores that this process may use, by its affinity and by its container's CPU quota, rounded up."""
    from joblib import cpu_count  # slow to import, and most processes never need it

    return int(cpu_count())
