"""Dispatching tasks to warm workers, and killing those that time out or whose client has disconnected."""

import asyncio
import logging
import math
import pickle
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

from predictor.executor import InterimResult
from predictor.options import PredictOptions, SolveOptions
from predictor.progress.events import EventCallback, ProgressEmitter
from predictor.schemas import Features, Prediction, Result, Status, create_empty_result, round_significant
from predictor.telemetry.trace import Trace
from predictor.workers.fork_server import ForkServer
from predictor.workers.worker import LENGTH_PREFIX, Operation, Task, encode_message
from problems.errors import TooLargeError
from solvers.runner import Outcome

# A worker ends a solve at the deadline itself. One that has not replied this much later is blocked in a kernel.
_GRACE_S = 0.25
_BUFFER_BYTES = 1 << 20
_CONNECTION_ERRORS = (OSError, asyncio.IncompleteReadError)

_MessageHandler = Callable[[Trace | InterimResult], None]
Chunks = Sequence[bytes]
"""A request body as received: joining the chunks would double its memory and block the event loop."""

log = logging.getLogger(__name__)


class BusyError(Exception):
    """The server has no capacity for a request now."""

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class WorkerLostError(Exception):
    """A worker exited during a task."""


class NoWorkerError(WorkerLostError):
    """No worker could be started for a task."""


class _Worker:
    def __init__(self, fork_server: ForkServer, slot: int) -> None:
        self._fork_server, self._slot = fork_server, slot
        self._socket = fork_server.start_worker(slot)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.trace: Trace | None = None  # of the request that holds it

    async def send_task(self, task: Task) -> bool:
        """Send `task`, and return whether the worker acknowledged it."""
        if self._socket is None:
            return False
        try:
            self._streams = self._streams or await asyncio.open_unix_connection(sock=self._socket, limit=_BUFFER_BYTES)
            await self._write(encode_message(task))
            await self._read_message()
        except _CONNECTION_ERRORS:
            return False
        return True

    async def execute_task(self, task: Task, upload: Chunks, on_message: _MessageHandler) -> Any:
        for chunk in upload:
            for start in range(0, len(chunk), _BUFFER_BYTES):
                await self._write(memoryview(chunk)[start : start + _BUFFER_BYTES])
                await asyncio.sleep(0)  # a write does not yield while the worker keeps up
        while True:
            match await self._read_message():
                case Trace() as trace:
                    vars(task.trace).update(vars(trace))
                    on_message(trace)
                case InterimResult() as interim:
                    on_message(interim)
                case reply:
                    return reply

    async def _write(self, data: bytes | memoryview) -> None:
        assert self._streams
        writer = self._streams[1]
        if writer.is_closing():  # uvloop would raise a RuntimeError
            raise ConnectionResetError
        writer.write(data)
        await writer.drain()

    async def _read_message(self) -> object:
        assert self._streams
        reader = self._streams[0]
        (length,) = LENGTH_PREFIX.unpack(await reader.readexactly(LENGTH_PREFIX.size))
        return pickle.loads(await reader.readexactly(length))

    def restart(self) -> None:
        self.close()
        self._socket = self._fork_server.start_worker(self._slot)

    def close(self) -> None:
        if self._streams:
            self._streams[1].transport.abort()
        elif self._socket:
            self._socket.close()
        self._streams = None


class Pool:
    """Workers with a bounded queue. Cancelling a call kills its worker, and so frees the core.

    A call updates its `trace` in place, so that it is available even after an error. With `small_bytes`, a forecast
    whose upload decompresses to more raises SmallLimitExceededError.
    """

    def __init__(
        self,
        fork_server: ForkServer,
        slots: range,
        max_waiting: int,
        read_timeout_s: float,
        small_bytes: int | None = None,
    ) -> None:
        self._workers = [_Worker(fork_server, slot) for slot in slots]
        self._idle = self._workers.copy()  # a stack, since the last one used has the warmest caches
        self._semaphore = asyncio.Semaphore(len(slots))
        # FIFO. One request at a time collects its slots, so two cannot each hold a part and deadlock.
        self._admission_lock = asyncio.Lock()
        self._max_waiting, self._read_timeout_s, self._small_bytes = max_waiting, read_timeout_s, small_bytes
        self.size = len(slots)
        self.waiting_count = 0
        self.lost_count = 0  # unexpected worker exits
        self.queue_timeouts = 0

    @property
    def busy_count(self) -> int:
        return self.size - len(self._idle)

    @property
    def has_free_worker(self) -> bool:
        return self.busy_count + self.waiting_count < self.size

    def check_capacity(self, slot_count: int = 1) -> None:
        must_wait = self.busy_count + min(slot_count, self.size) > self.size
        if self.waiting_count >= self._max_waiting + (0 if must_wait else self.size - self.busy_count):
            raise BusyError("every worker is busy and the queue is full", self.estimate_retry_after_s())

    def estimate_retry_after_s(self) -> float:
        """The time until the first running task is expected to finish, which frees a queue slot."""
        return min((worker.trace.estimate_remaining_s() for worker in self._workers if worker.trace), default=0)

    async def predict(self, upload: Chunks, options: PredictOptions, trace: Trace | None = None) -> Prediction:
        return cast(Prediction, await self._run_measurement("predict", upload, options, trace or Trace()))

    async def compute_features(self, upload: Chunks, options: SolveOptions, trace: Trace | None = None) -> Features:
        return cast(Features, await self._run_measurement("features", upload, options, trace or Trace()))

    async def solve(
        self, upload: Chunks, options: SolveOptions, trace: Trace | None = None, on_event: EventCallback | None = None
    ) -> Result:
        """`on_event` gets one prediction, and progress twice a second. It runs in the event loop, so must not block."""
        start_time, trace = time.monotonic(), trace or Trace()
        trace.deadline = start_time + options.timeout_s
        result, queued = (
            create_empty_result(options.kind),
            self.busy_count + self.waiting_count + options.slot_count > self.size,
        )
        trace.is_streamed, emitter = on_event is not None, ProgressEmitter(trace, on_event) if on_event else None

        def handle_message(message: Trace | InterimResult) -> None:
            if isinstance(message, InterimResult):
                result.update(message.result)
            if emitter:
                emitter.handle_message(message)

        try:
            async with (
                asyncio.timeout(options.timeout_s + _GRACE_S),
                self._acquire_worker(trace, options.slot_count) as worker,
            ):
                task = Task("solve", options, sum(map(len, upload)), trace)
                result = await self._run_task(worker, task, upload, handle_message)
        except TimeoutError:
            _record_interruption(result, trace, "timeout", Outcome.TIMEOUT)
            if queued and trace.start_time == math.inf:
                self.queue_timeouts += 1
                result["warnings"].append("no worker became free")
        except MemoryError:
            _record_interruption(result, trace, "memory_limit", Outcome.MEMORY_LIMIT)
        except NoWorkerError:
            raise
        except WorkerLostError:
            _record_interruption(result, trace, "failed", Outcome.CRASHED)
            result["warnings"].append("the worker process ended unexpectedly")
        finally:
            if emitter:
                emitter.close()
        if emitter:
            emitter.finish(result)
        result["elapsed_s"] = round_significant(time.monotonic() - start_time)
        return result

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    async def _run_measurement(self, operation: Operation, upload: Chunks, options: SolveOptions, trace: Trace) -> Any:
        trace.deadline, worker = time.monotonic() + self._read_timeout_s, None
        try:
            async with asyncio.timeout(self._read_timeout_s) as timeout, self._acquire_worker(trace) as worker:
                # The timeout restarts after queueing, so that a long wait is not reported as an oversized instance.
                timeout.reschedule(asyncio.get_running_loop().time() + self._read_timeout_s)
                trace.deadline = time.monotonic() + self._read_timeout_s
                task = Task(operation, options, sum(map(len, upload)), trace, self._small_bytes)
                return await self._run_task(worker, task, upload, lambda _: None)
        except TimeoutError:
            if worker is None:
                self.queue_timeouts += 1
                raise BusyError("no worker became free in time", self.estimate_retry_after_s()) from None
            raise TooLargeError(f"the instance was not read and measured in {self._read_timeout_s:g} s") from None
        except MemoryError:
            raise TooLargeError("the instance needs more memory than a worker may use") from None

    @asynccontextmanager
    async def _acquire_worker(self, trace: Trace, slot_count: int = 1) -> AsyncIterator[_Worker]:
        """Takes `slot_count` workers out of service, the first of which executes the task."""
        self.check_capacity(slot_count)
        trace.enter_stage("queue")
        workers: list[_Worker] = []
        try:
            self.waiting_count += 1
            try:
                async with self._admission_lock:
                    while len(workers) < min(slot_count, self.size):
                        await self._semaphore.acquire()
                        workers.append(self._idle.pop())
            finally:
                self.waiting_count -= 1
            workers[0].trace = trace
            yield workers[0]
        finally:
            for worker in reversed(workers):
                worker.trace = None
                self._idle.append(worker)
                self._semaphore.release()

    async def _run_task(self, worker: _Worker, task: Task, upload: Chunks, on_message: _MessageHandler) -> Any:
        if time.monotonic() >= task.trace.deadline:
            raise TimeoutError
        task.trace.enter_stage("read")
        reply = None
        try:
            if not await worker.send_task(task):  # it exited while idle, so this task is not the cause
                self._record_lost_worker("idle")
                worker.restart()
                if not await worker.send_task(task):
                    raise NoWorkerError("no worker process can be started")
            reply = await worker.execute_task(task, upload, on_message)
        except _CONNECTION_ERRORS as error:
            self._record_lost_worker("busy")
            raise WorkerLostError("the worker process ended unexpectedly") from error
        finally:
            if reply is None or isinstance(reply, MemoryError):
                worker.restart()
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _record_lost_worker(self, state: str) -> None:
        self.lost_count += 1
        log.warning("A worker exited unexpectedly while %s, and is replaced.", state)


def _record_interruption(result: Result, trace: Trace, status: Status, interrupted_outcome: Outcome) -> None:
    """An interim result lists only the probes' attempts."""
    result["status"], result["attempts"] = status, trace.list_attempts(result["attempts"], interrupted_outcome)
