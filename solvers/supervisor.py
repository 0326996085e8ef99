"""The one place that enforces time and memory limits, on solvers that take turns or run side by side."""

import math
import select
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

import psutil

from solvers.runner import Outcome, Run, SolverProcess
from solvers.solver import AnswerT, InstanceT, Solver
from solvers.tree_progress import TreeProgress

_POLL_S = 0.01
_PROGRESS_INTERVAL_S = 0.1


@dataclass(frozen=True)
class RunLimits:
    memory_bytes: int
    cpu_s: float = math.inf  # also limits an external command's idle time, so that a hung one is stopped
    deadline: float = math.inf  # on the clock of `time.monotonic`


class Supervisor:
    """Solver processes by name, which share a deadline and a memory limit. Suspended ones count toward the limit."""

    def __init__(
        self,
        memory_bytes: int,
        deadline: float,
        on_progress: Callable[[Mapping[str, float]], None] = lambda cpu_s: None,
        get_priority: Callable[[str], Any] = lambda name: 0,
    ) -> None:
        """`on_progress` receives CPU seconds several times a second. The lowest priority is evicted first."""
        self._memory_bytes, self._deadline = memory_bytes, deadline
        self._on_progress, self._get_priority = on_progress, get_priority
        self.processes: dict[str, SolverProcess[Any, Any]] = {}
        self._limits_s: dict[str, float] = {}  # of the running ones
        self._last_report = time.monotonic()

    def start(self, name: str, process: SolverProcess[Any, Any], limit_s: float) -> None:
        self.processes[name], self._limits_s[name] = process, limit_s

    def resume(self, name: str, limit_s: float) -> None:
        """`limit_s` is on the process's total CPU time."""
        self.processes[name].child.resume()
        self._limits_s[name] = limit_s

    def wait(self) -> dict[str, Run]:
        """Until some solvers end or reach their limit, which suspends them as a timeout. Empty at the deadline."""
        runs: dict[str, Run] = {}
        while not runs and (remaining_s := self._deadline - time.monotonic()) > 0:
            exited = select.select([self.processes[name] for name in self._limits_s], [], [], min(_POLL_S, remaining_s))
            for name, limit_s in list(self._limits_s.items()):
                process = self.processes[name]
                if outcome := process.poll(has_exited=process in exited[0]):
                    runs[name] = self._stop(name, outcome)
                elif max(process.usage.cpu_s, process.usage.idle_s) >= limit_s:
                    process.child.suspend()
                    del self._limits_s[name]
                    runs[name] = Run(Outcome.TIMEOUT, process.usage.cpu_s)
            runs |= self._enforce_memory_limit()
            if time.monotonic() >= self._last_report + _PROGRESS_INTERVAL_S:
                self._last_report = time.monotonic()
                self._on_progress({name: process.usage.cpu_s for name, process in self.processes.items()})
        return runs

    def stop_all(self) -> dict[str, Run]:
        runs: dict[str, Run] = {}
        with ExitStack() as stack:  # every process is killed, even if checking one's last answer raises
            for name in self.processes:
                stack.callback(lambda name: runs.update({name: self._stop(name, Outcome.TIMEOUT)}), name)
        return runs

    close = stop_all

    def _stop(self, name: str, outcome: Outcome) -> Run:
        self._limits_s.pop(name, None)
        return self.processes.pop(name).stop(outcome)

    def _enforce_memory_limit(self) -> dict[str, Run]:
        runs = {}
        while sum(sizes := [p.usage.memory_bytes for p in self.processes.values()]) > self._memory_bytes:
            if max(sizes) > self._memory_bytes:
                name = list(self.processes)[sizes.index(max(sizes))]
                runs[name] = self._stop(name, Outcome.MEMORY_LIMIT)
                continue
            # Each process's resident memory includes the pages that it shares with this one.
            memory = psutil.Process().memory_info()
            shared_bytes = memory.rss - memory.shared
            if shared_bytes + sum(max(0, size - shared_bytes) for size in sizes) <= self._memory_bytes:
                break
            name = min(self.processes, key=self._get_priority)
            runs[name] = replace(self._stop(name, Outcome.TIMEOUT), was_evicted=True)
        return runs


def run_solver(
    solver: Solver[InstanceT, AnswerT],
    instance: InstanceT,
    limits: RunLimits,
    accept: Callable[[AnswerT], bool],
    on_tree_progress: Callable[[TreeProgress], None] | None = None,
) -> Run:
    """Run one solver until it finishes or reaches one of `limits`. The callbacks are those of `SolverProcess`."""
    with closing(Supervisor(limits.memory_bytes, limits.deadline)) as supervisor:
        process = SolverProcess(solver, instance, limits.memory_bytes, accept, on_tree_progress)
        supervisor.start(solver.name, process, limits.cpu_s)
        return (supervisor.wait() | supervisor.stop_all())[solver.name]
