"""The worker process's main loop, and the messages that it receives and sends."""

import contextlib
import pickle
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, Literal

from predictor.options import PredictOptions, SolveOptions
from predictor.pipeline import Pipeline
from predictor.telemetry.logging import request_id
from predictor.telemetry.trace import Trace, Tracer
from problems.errors import InputError, TooLargeError
from problems.upload import unpack_upload
from problems.workbook import find_row_number, is_workbook
from solvers import processes

LENGTH_PREFIX = struct.Struct("q")
_DISCARD_CHUNK_BYTES = 1 << 16

Operation = Literal["predict", "solve", "features"]


class SmallLimitExceededError(Exception):
    """An upload decompresses to more than the task's `small_bytes`."""


@dataclass(frozen=True)
class Task:
    """The header that a worker receives before the upload's bytes."""

    operation: Operation
    options: SolveOptions
    body_bytes: int
    trace: Trace
    small_bytes: int | None = None  # a larger instance is rejected before parsing


def encode_message(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH_PREFIX.pack(len(payload)) + payload


def run_worker(connection: socket.socket, pipeline: Pipeline) -> None:
    """Execute tasks until `connection` is closed. Any message but a trace or an interim result ends a task."""

    def send(*messages: object) -> None:
        connection.sendall(b"".join(map(encode_message, messages)))

    processes.raise_oom_score()
    processes.limit_memory_growth(pipeline.limits.memory_bytes)
    stream = connection.makefile("rb")
    with contextlib.suppress(ConnectionError):
        while length := stream.read(LENGTH_PREFIX.size):
            task: Task = pickle.loads(stream.read(*LENGTH_PREFIX.unpack(length)))
            request_id.set(task.trace.request_id)
            send(task.trace)  # the acknowledgment: a later worker exit is attributed to this task
            reply = _execute_task(task, stream, send, pipeline)
            send(task.trace, reply)
            del reply
            processes.reap_killed_children()


def _execute_task(task: Task, stream: BinaryIO, send: Callable[[object], None], pipeline: Pipeline) -> object:
    tracer, body = Tracer(task.trace, send), b""
    try:
        body = _receive_body(stream, task.body_bytes)
        transfer_s = time.monotonic() - task.trace.stages[-1][1]
        if task.small_bytes is not None and not _is_small(body, task.small_bytes):
            return SmallLimitExceededError()
        if task.operation == "solve":
            return pipeline.solve(body, task.options, task.trace.deadline, send, tracer)
        if isinstance(task.options, PredictOptions):
            return pipeline.predict(body, task.options, tracer, transfer_s)
        return pipeline.compute_features(body, task.options, tracer)
    except InputError as error:
        if error.line and is_workbook(body):
            with contextlib.suppress(InputError):  # an error of the conversion has its row number already
                return error.replace_line(
                    find_row_number(unpack_upload(body, pipeline.limits.max_instance_bytes), error.line)
                )
        return error.with_traceback(None)
    except MemoryError:
        return MemoryError()


def _receive_body(stream: BinaryIO, size: int) -> bytes:
    try:
        body = stream.read(size)
    except MemoryError:
        # Discard the rest of the body, or the client's bytes would be unpickled as the next task.
        while size and (skipped := len(stream.read(min(size, _DISCARD_CHUNK_BYTES)))):
            size -= skipped
        raise
    if len(body) < size:
        raise ConnectionError("the connection closed before the body was complete")
    return body


def _is_small(body: bytes, small_bytes: int) -> bool:
    try:
        unpack_upload(body, small_bytes)
    except TooLargeError:
        return False
    return True
