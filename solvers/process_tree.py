"""A process and its descendants, which are measured and killed together."""

import contextlib
import os
import secrets
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from solvers import processes

_SUBREAPER_SIGNALS = {signal.SIGTERM, signal.SIGCHLD}
_MAX_SCAN_FRACTION = 0.05  # of the time, since finding descendants reads the whole process table
_IDLE_WINDOW_S = 1
_IDLE_CPU_FRACTION = 0.05  # of a core; a running process gets more, even under load
_STOP_WAIT_S = 0.1


class ProcessTree:
    """Runs `target` below a subreaper, a process that adopts orphans and finally kills all its descendants.

    A process group is not enough: `timeout` and shells with job control start their own. The subreaper also
    removes the tree's temporary directory, since a killed wrapper script cannot.
    """

    def __init__(self, target: Callable[[], None]) -> None:
        self._directory = Path(tempfile.gettempdir(), f"hardcast-{secrets.token_hex(8)}")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SUBREAPER_SIGNALS)  # so that the subreaper misses none
        try:
            self._subreaper = psutil.Process(processes.fork_child(lambda: _run_subreaper(target, self._directory)))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._descendants: list[psutil.Process] = []
        self._suspended: list[psutil.Process] = []  # parents first, so that no shell sees a child stop
        self._next_scan = self._window_start = time.monotonic()
        self._cpu_s = self._window_cpu_s = self._idle_s = 0.0

    def get_usage(self) -> processes.ResourceUsage:
        now = time.monotonic()
        if now >= self._next_scan:
            started = time.process_time()
            self._descendants = self._subreaper.children(recursive=True)
            self._next_scan = now + (time.process_time() - started) / _MAX_SCAN_FRACTION
        cpu_s, rss_bytes = 0.0, []
        # Parents come first, so a child that is reaped meanwhile is missed once rather than counted twice.
        for process in (self._subreaper, *self._descendants):
            with contextlib.suppress(psutil.Error):
                cpu_s += sum(process.cpu_times()[:4])  # its own, and that of the children it has reaped
                rss_bytes.append(process.memory_info().rss)
        self._cpu_s = max(self._cpu_s, cpu_s)
        if (window_s := now - self._window_start) >= _IDLE_WINDOW_S:
            if self._cpu_s - self._window_cpu_s < _IDLE_CPU_FRACTION * window_s:
                self._idle_s += window_s
            self._window_start, self._window_cpu_s = now, self._cpu_s
        # The first two are copies of this process, whose pages they mostly share.
        return processes.ResourceUsage(self._cpu_s, max([*rss_bytes[:2], sum(rss_bytes[2:])]), self._idle_s)

    def suspend(self) -> None:
        """The subreaper keeps running, so that it still kills the tree if this process dies."""
        self._suspended = []
        # A process may fork between a scan and its signal, so scan until there is no new one.
        while found := [child for child in self._subreaper.children(recursive=True) if child not in self._suspended]:
            _signal_processes(found, signal.SIGSTOP)
            self._suspended += found

    def resume(self) -> None:
        _signal_processes(reversed(self._suspended), signal.SIGCONT)
        self._window_start, self._window_cpu_s = time.monotonic(), self._cpu_s  # being suspended is not being idle

    def stop(self) -> float:
        """Kill the tree, and return its CPU seconds."""
        os.kill(self._subreaper.pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_WAIT_S
        while time.monotonic() < deadline:
            exited_pid, status, rusage = os.wait4(self._subreaper.pid, os.WNOHANG)
            if exited_pid:
                if status:
                    self._clean_up_orphans()
                return max(self._cpu_s, rusage.ru_utime + rusage.ru_stime)
            time.sleep(0.001)
        cpu_s = self.get_usage().cpu_s
        processes.kill_child(self._subreaper.pid, signal.SIGTERM)
        return cpu_s

    def _clean_up_orphans(self) -> None:
        """Clean up after a killed subreaper. Its orphans are identified by their TMPDIR variable."""
        candidates, directory = psutil.process_iter(["environ"], ad_value={}), str(self._directory)
        _signal_processes([process for process in candidates if process.info["environ"].get("TMPDIR") == directory])
        shutil.rmtree(self._directory, ignore_errors=True)


def _run_subreaper(target: Callable[[], None], directory: Path) -> None:
    def run_in_directory() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SUBREAPER_SIGNALS)
        tempfile.tempdir = os.environ["TMPDIR"] = str(directory)
        target()

    processes.become_subreaper()
    directory.mkdir(0o700)
    try:
        child = processes.fork_child(run_in_directory)
        while signal.sigwait(_SUBREAPER_SIGNALS) == signal.SIGCHLD and child not in processes.reap_exited_children():
            pass
    finally:
        with contextlib.suppress(ChildProcessError):  # no child remains
            while True:
                processes.reap_exited_children()
                _signal_processes(psutil.Process().children(recursive=True))
                os.wait()
        shutil.rmtree(directory, ignore_errors=True)


def _signal_processes(targets: Iterable[psutil.Process], signal_number: int = signal.SIGKILL) -> None:
    for process in targets:
        with contextlib.suppress(psutil.Error):
            process.send_signal(signal_number)
