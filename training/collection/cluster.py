"""Executing calls on a Dask cluster, each in a single-threaded process, as in a local pool.

A Dask worker cannot execute them itself: it is multithreaded, so it cannot fork solvers safely, and a memory limit
would apply to all its threads. So each thread keeps a child process. Calls and results pass through Dask as bytes,
which keeps numba and the solvers out of the scheduler and the workers.
"""

import contextlib
import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from problems.errors import InputError
from solvers import processes
from solvers.threads import SINGLE_THREAD_ENVIRONMENT

try:
    import distributed
except ImportError:
    raise InputError('a cluster needs Dask: in the checkout, run pip install ".[cluster]"') from None

_POLL_INTERVAL_S = 0.5
_RETRIES = 2
_MAX_PENDING_BYTES = 2 << 30  # the scheduler holds each call until it ends
_SCHEDULER_LOST = "the scheduler was lost; start again, which loses no stored run"

Result = TypeVar("Result")

log = logging.getLogger(__name__)
_thread_state = threading.local()


def execute_calls(
    address: str, calls: Iterable[tuple[str, Callable[[], Result]]]
) -> Generator[tuple[str, Callable[[], Result]], None, None]:
    """Yield each call's name once, on completion, with a function that returns its result or raises its error.

    Dask retries a call whose worker is lost. After `_RETRIES` retries, the function raises ChildProcessError.
    """
    pickled = ((name, pickle.dumps(call)) for name, call in calls)
    pending: dict[Any, tuple[str, int]] = {}  # by future, the call's name and size
    with _connect_client(address) as client:
        thread_count = None
        while True:
            previous_count, thread_count = thread_count, _count_threads(client)
            if thread_count != previous_count:
                suffix = "" if thread_count else " Waiting for a worker."
                log.info("Threads in the cluster: %d.%s", thread_count, suffix)
            # A call may contain a large file, so `calls` is consumed lazily.
            while len(pending) <= thread_count and sum(size for _, size in pending.values()) < _MAX_PENDING_BYTES:
                if (item := next(pickled, None)) is None:
                    break
                name, call = item
                pending[_submit_call(client, call)] = name, len(call)
            if not pending:
                return
            with contextlib.suppress(TimeoutError, CancelledError):
                distributed.wait(list(pending), _POLL_INTERVAL_S, "FIRST_COMPLETED")
            for future in [future for future in pending if future.done()]:
                yield pending.pop(future)[0], partial(_unpack_reply, _fetch_reply(future))
                future.release()


def _connect_client(address: str) -> Any:
    try:
        return distributed.Client(address)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"no Dask scheduler can be reached at {address!r}: {error}") from None


def _count_threads(client: Any) -> int:
    if client.status == "running":
        with contextlib.suppress(OSError):
            return sum(client.nthreads().values())
    raise InputError(_SCHEDULER_LOST)


def _submit_call(client: Any, call: bytes) -> Any:
    # A nested function is pickled by value. One pickled by reference kills a worker that cannot import it.
    def hardcast(call: bytes) -> bytes:
        from training.collection.cluster import _call_in_child

        return _call_in_child(call)

    with warnings.catch_warnings():
        # Dask advises scattering large arguments, but scattered data is lost with the worker that holds it.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(hardcast, call, pure=False, retries=_RETRIES)


def _fetch_reply(future: Any) -> bytes:
    try:
        reply: bytes = future.result()
    except (distributed.KilledWorker, ChildProcessError):
        return pickle.dumps(ChildProcessError("the process that ran it was lost on every try; see the workers' logs"))
    except ImportError as error:
        raise InputError(f"a worker lacks this release of Hardcast: {error}") from None
    except (CancelledError, OSError):
        raise InputError(_SCHEDULER_LOST) from None
    return reply


def _unpack_reply(reply: bytes) -> Any:
    result = pickle.loads(reply)
    if isinstance(result, Exception):
        raise result
    return result


class _ChildProcess:
    """Reused between calls. It is killed when the thread that started it exits, and so is its solver."""

    def __init__(self) -> None:
        environment = os.environ | SINGLE_THREAD_ENVIRONMENT
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask sets it, and it changes what allocating costs
        parent_end, child_end = socket.socketpair()
        with child_end:
            # Without -P, a directory named `training` in the working directory would be imported instead.
            command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(child_end.fileno())]
            self._process = subprocess.Popen(command, env=environment, pass_fds=[child_end.fileno()])
        self._connection = Connection(parent_end.detach())

    def execute_call(self, call: bytes, is_active: Callable[[], bool]) -> bytes:
        self._connection.send_bytes(call)
        while not self._connection.poll(_POLL_INTERVAL_S):
            if not is_active():
                raise ChildProcessError
        return self._connection.recv_bytes()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


def _call_in_child(call: bytes) -> bytes:
    """Runs on a Dask worker's thread."""
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    child: _ChildProcess = vars(_thread_state).pop("child", None) or _ChildProcess()
    try:
        # Dask cannot interrupt a thread, so a run of hours would otherwise outlast the client's Ctrl-C.
        reply = child.execute_call(call, lambda: task.state != "cancelled")
    except (OSError, EOFError):
        child.kill()
        raise ChildProcessError("the call was cancelled, or its process ended") from None
    _thread_state.child = child
    return reply


def _serve_calls(parent_pid: int, connection: Connection) -> None:
    processes.exit_with_parent(parent_pid)
    os.set_inheritable(connection.fileno(), False)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with contextlib.suppress(EOFError):
        while True:
            connection.send_bytes(_execute_call(connection.recv_bytes()))


def _execute_call(call: bytes) -> bytes:
    """An exception is returned as the reply, so that Dask does not retry the call."""
    try:
        return pickle.dumps(pickle.loads(call)())
    except Exception as error:
        error.add_note(f"Raised on {socket.gethostname()}:\n{traceback.format_exc()}")
        return pickle.dumps(error)


if __name__ == "__main__":
    _serve_calls(int(sys.argv[1]), Connection(int(sys.argv[2])))
