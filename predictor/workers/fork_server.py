"""The single-threaded process that forks warm workers, and kills them."""

import contextlib
import gc
import logging
import mmap
import os
import select
import signal
import socket
import struct
import time
from functools import partial

from predictor.pipeline import Pipeline
from predictor.workers.worker import run_worker
from solvers import processes

_SLOT_MESSAGE = struct.Struct("q")
_HEARTBEAT_INTERVAL_S = 0.5
_HEARTBEAT_TIMEOUT_S = 10

log = logging.getLogger(__name__)


class ForkServer:
    """Create it before any thread starts: forking a multithreaded process can deadlock."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._control_socket, child_socket = socket.socketpair()
        self._control_socket.setblocking(False)  # a stalled fork server must not block the HTTP server
        self._heartbeat_deadline = memoryview(mmap.mmap(-1, 8)).cast("d")  # shared; the fork server extends it
        self._heartbeat_deadline[0] = time.monotonic() + _HEARTBEAT_TIMEOUT_S
        self._worker_pids: dict[int, int] = {}  # by slot; filled only in the fork server process
        gc.freeze()  # or each child's first collection would copy every page of Python objects
        with child_socket:
            self._pid = processes.fork_child(partial(self._serve_requests, child_socket, pipeline))

    def start_worker(self, slot: int) -> socket.socket | None:
        """Kill the slot's worker, if it has one, and connect to a new one, unless file descriptors are exhausted."""
        try:
            parent_socket, child_socket = socket.socketpair()
        except OSError:
            with contextlib.suppress(OSError):
                self._control_socket.send(_SLOT_MESSAGE.pack(slot))  # the old worker must still free its core
            return None
        with child_socket, contextlib.suppress(OSError):  # if the fork server has exited, the caller reads EOF
            socket.send_fds(self._control_socket, [_SLOT_MESSAGE.pack(slot)], [child_socket.fileno()])
        return parent_socket

    def is_alive(self) -> bool:
        try:
            return self._control_socket.recv(1, socket.MSG_PEEK) != b""
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def can_start_workers(self) -> bool:
        return self.is_alive() and time.monotonic() < self._heartbeat_deadline[0]

    def close(self) -> None:
        self._control_socket.close()
        os.waitpid(self._pid, 0)

    def _serve_requests(self, control: socket.socket, pipeline: Pipeline) -> None:
        self._control_socket.close()
        os.setpgid(0, 0)  # so that a signal to the server's process group does not interrupt the drain
        processes.adopt_orphans()  # in a container, no init would reap a killed worker's solver
        is_healthy = True
        while True:
            try:
                if select.select([control], [], [], _HEARTBEAT_INTERVAL_S)[0]:
                    message, descriptors, *_ = socket.recv_fds(control, _SLOT_MESSAGE.size, 1)
                    if not message:
                        break
                    self._replace_worker(_SLOT_MESSAGE.unpack(message)[0], descriptors, control, pipeline)
                elif not is_healthy:  # test for recovery, since a server that is not ready gets no requests
                    with socket.socket(socket.AF_UNIX):
                        processes.fork_child(lambda: None)
                is_healthy, self._heartbeat_deadline[0] = True, time.monotonic() + _HEARTBEAT_TIMEOUT_S
            except OSError as error:
                if is_healthy:
                    log.error("A worker cannot be started: %s", error)
                is_healthy, self._heartbeat_deadline[0] = False, 0
            exited_pids = processes.reap_exited_children()
            self._worker_pids = {slot: pid for slot, pid in self._worker_pids.items() if pid not in exited_pids}
        for pid in self._worker_pids.values():
            _kill_process_group(pid)
        with contextlib.suppress(ChildProcessError):  # no children remain
            while True:
                os.wait()

    def _replace_worker(self, slot: int, descriptors: list[int], control: socket.socket, pipeline: Pipeline) -> None:
        def enter_worker() -> None:
            control.close()
            os.setpgid(0, 0)
            run_worker(connection, pipeline)

        if slot in self._worker_pids:
            _kill_process_group(self._worker_pids.pop(slot))
        if not descriptors:
            raise OSError("too many open files")
        with socket.socket(fileno=descriptors[0]) as connection:
            self._worker_pids[slot] = processes.fork_child(enter_worker)


def _kill_process_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):  # it has no process group yet, or has exited
        os.killpg(pid, signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)
