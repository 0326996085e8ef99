"""A solver in a forked process. `supervisor.py` enforces its limits."""

import os
import pickle
import resource
import select
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NoReturn

from problems.errors import WrongAnswerError
from solvers import processes, tree_progress
from solvers.command import CommandError, CommandSolver
from solvers.double_buffer import DoubleBuffer
from solvers.process_tree import ProcessTree
from solvers.solver import AnswerT, InstanceT, Solver
from solvers.tree_progress import TreeProgress

_TREE_PROGRESS_BYTES = 1 << 10


class Outcome(StrEnum):
    SOLVED = "solved"
    TIMEOUT = "timeout"
    MEMORY_LIMIT = "memory_limit"
    CRASHED = "crashed"
    GAVE_UP = "gave_up"
    WRONG_ANSWER = "wrong_answer"


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    cpu_s: float
    was_evicted: bool = False  # killed so that other solvers fit in the memory limit, which it did not exceed alone


class SolverProcess(Generic[InstanceT, AnswerT]):
    """A solver in a forked process, which can be suspended between time slices.

    Its answers go to `accept`, which raises WrongAnswerError or returns whether the instance is now solved.
    """

    def __init__(
        self,
        solver: Solver[InstanceT, AnswerT],
        instance: InstanceT,
        memory_bytes: int,
        accept: Callable[[AnswerT], bool],
        on_tree_progress: Callable[[TreeProgress], None] | None = None,
    ) -> None:
        self._accept, self._on_tree_progress = accept, on_tree_progress
        self._answers, self._tree_buffer = DoubleBuffer[AnswerT](), DoubleBuffer[TreeProgress](_TREE_PROGRESS_BYTES)
        self._result_pipe_fd, result_writer_fd = os.pipe()

        def solve() -> None:
            tree_progress.listener.set(self._tree_buffer.publish if on_tree_progress else None)
            _solve_in_child(solver, instance, memory_bytes, self._answers, result_writer_fd)

        fork_started = time.process_time()
        try:
            self.child = (ProcessTree if isinstance(solver, CommandSolver) else processes.ChildProcess)(solve)
        except BaseException:
            os.close(self._result_pipe_fd)
            raise
        finally:
            os.close(result_writer_fd)
        self._fork_s = time.process_time() - fork_started
        self.usage = processes.ResourceUsage(0, 0)
        self._result: Run | None = None

    def fileno(self) -> int:
        """For `select`: readable once the solver has exited."""
        return self._result_pipe_fd

    def poll(self, has_exited: bool) -> Outcome | None:
        """Update `usage` and check the latest answer. Returns the outcome if the run is over."""
        if has_exited:
            message = os.read(self._result_pipe_fd, select.PIPE_BUF)
            self._result = pickle.loads(message) if message else None
            return self._result.outcome if self._result else Outcome.CRASHED
        self.usage = self.child.get_usage()
        return self._check_answer()

    def stop(self, outcome: Outcome) -> Run:
        """Kill the process. A last answer that is proven or wrong overrides `outcome`."""
        with closing(self._answers), closing(self._tree_buffer):
            os.close(self._result_pipe_fd)
            cpu_s = self.child.stop()
            # A single process reports its own CPU time, which is more precise than the system's accounting.
            cpu_s = self._result.cpu_s if self._result and not isinstance(self.child, ProcessTree) else cpu_s
            return Run(self._check_answer() or outcome, self._fork_s + cpu_s)

    def _check_answer(self) -> Outcome | None:
        if self._on_tree_progress and (latest := self._tree_buffer.poll()):
            self._on_tree_progress(latest)
        try:
            answer = self._answers.poll()
            return Outcome.SOLVED if answer is not None and self._accept(answer) else None
        except WrongAnswerError:
            return Outcome.WRONG_ANSWER


def _solve_in_child(
    solver: Solver[InstanceT, AnswerT], instance: InstanceT, memory_bytes: int, answers: DoubleBuffer[AnswerT], fd: int
) -> None:
    # A library's log output must not mix with results on standard output, and its aborts must leave no core files.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The parent enforces the limit, since a library that cannot allocate aborts without a distinct error.
    # This bounds the growth between two of the parent's polls.
    processes.limit_memory_growth(2 * memory_bytes)

    def exit_with(outcome: Outcome) -> NoReturn:
        os.write(fd, pickle.dumps(Run(outcome, time.process_time())))
        os._exit(0)

    def report(answer: AnswerT) -> None:
        answers.publish(answer)
        if answer.proven:  # the reply need not wait for the solver's clean-up
            exit_with(Outcome.GAVE_UP)  # it becomes SOLVED only when the parent has verified the answer

    try:
        solver.solve(instance, report)
    except MemoryError:
        exit_with(Outcome.MEMORY_LIMIT)
    except WrongAnswerError:
        exit_with(Outcome.WRONG_ANSWER)
    except CommandError:
        exit_with(Outcome.CRASHED)
    exit_with(Outcome.GAVE_UP)
