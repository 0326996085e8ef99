"""The service's log: one JSON object per line, with the id of the current request."""

import json
import logging
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import QueueHandler

_MAX_QUEUED_LINES = 10_000
_FLUSH_TIMEOUT_S = 2

request_id = ContextVar("request_id", default="")


class JsonFormatter(logging.Formatter):
    """Adds the fields that are given as `extra={"fields": ...}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "request_id": request_id.get() or None,
            "exception": record.exc_info and self.formatException(record.exc_info),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def enable_json_logging() -> None:
    logging.captureWarnings(True)
    for handler in logging.root.handlers:
        handler.setFormatter(JsonFormatter())


class _DroppingHandler(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


@contextmanager
def log_in_background() -> Iterator[None]:
    """Write from a thread, so that a stalled reader of stderr drops log lines instead of blocking the event loop."""
    (stream_handler,) = logging.root.handlers
    lines = queue.Queue[logging.LogRecord | None](_MAX_QUEUED_LINES)
    queue_handler = _DroppingHandler(lines)
    queue_handler.setFormatter(stream_handler.formatter)

    def write_lines() -> None:
        # Not through a handler or sys.stderr, whose locks the interpreter would wait for at its exit.
        for record in iter(lines.get, None):
            line = f"{record.getMessage()}\n".encode(errors="replace")
            with suppress(OSError):  # a full disk or pipe may have space for the next line
                while line:
                    line = line[os.write(2, line) :]

    writer = threading.Thread(target=write_lines, daemon=True)
    writer.start()
    logging.root.handlers = [queue_handler]
    try:
        yield
    finally:
        logging.root.handlers = [stream_handler]
        with suppress(queue.Full):
            lines.put_nowait(None)
        writer.join(_FLUSH_TIMEOUT_S)
