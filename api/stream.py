"""A response as server-sent events."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import msgspec
from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from api.connection import run_while_connected
from api.errors import CLIENT_CLOSED_STATUS, build_problem
from predictor.progress.events import EventCallback
from predictor.settings import Settings
from predictor.workers.pool import BusyError

MEDIA_TYPE = "text/event-stream"

_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]
_QUALITY_VALUE = re.compile(r";\s*q=([01](?:\.\d*)?)")

log = logging.getLogger(__name__)


def accepts_event_stream(request: Request) -> bool:
    """Whether `Accept` names the stream, and does not prefer JSON."""
    weights = {
        entry.partition(";")[0].strip(): float(weight[1]) if (weight := _QUALITY_VALUE.search(entry)) else 1
        for entry in ",".join(request.headers.getlist("accept")).lower().split(",")
    }
    return 0 < weights.get(MEDIA_TYPE, 0) >= weights.get("application/json", 0)


class EventBuffer:
    """Holds only the latest event of each name, so a slow reader uses bounded memory and never blocks the solve."""

    def __init__(self) -> None:
        self._events: dict[str, dict[str, Any]] = {}
        self._changed = asyncio.Event()
        self._is_closed = False

    def put(self, name: str, data: dict[str, Any]) -> None:
        # Merged, since a solution is sent only once.
        self._events[name] = self._events.pop(name, {}) | data
        self._changed.set()

    def close(self) -> None:
        self._is_closed = True
        self._changed.set()

    async def __aiter__(self) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        while self._events or not self._is_closed:
            await self._changed.wait()
            self._changed.clear()
            while self._events:
                name = next(iter(self._events))
                yield name, self._events.pop(name)


class EventStream(Response):
    """Sends the events of `operation`, then its return value as `result` or its exception as `error`."""

    def __init__(self, operation: Callable[[EventCallback], Awaitable[object]], settings: Settings) -> None:
        super().__init__()
        self._operation, self._settings = operation, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The HTTP status is always 200. Metrics and the log get the status of the equivalent non-streaming request.
        try:
            scope["state"]["final_status"] = await run_while_connected(receive, self._send_events(send))
        except ClientDisconnect:
            scope["state"]["final_status"] = CLIENT_CLOSED_STATUS

    async def _send_events(self, send: Send) -> int:
        buffer, status = EventBuffer(), 200
        # This task sends the headers once the operation first awaits. A full queue raises earlier, so it gets a 429.
        forward_task = asyncio.create_task(_forward_events(buffer, send))
        try:
            try:
                event = _encode_event("result", await self._operation(buffer.put))
            except BusyError:
                raise
            except Exception as error:
                problem = build_problem(error)
                event, status = _encode_event("error", problem), problem["status"]
                if status == 500:
                    log.exception("The request failed.")
            buffer.close()
            # The client may still be reading a solution of this size, so allow for that at the minimum upload rate.
            send_timeout_s = self._settings.upload_idle_s + len(event["body"]) / self._settings.min_upload_bytes_per_s
            async with asyncio.timeout(send_timeout_s):
                await forward_task
                await send({**event, "more_body": False})
        except TimeoutError:
            return 408
        finally:
            forward_task.cancel()
        return status


async def _forward_events(buffer: EventBuffer, send: Send) -> None:
    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS.copy()})
    async for name, data in buffer:
        await send(_encode_event(name, data))


def _encode_event(name: str, data: object) -> Message:
    body = b"event: %b\ndata: %b\n\n" % (name.encode(), msgspec.json.encode(data))
    return {"type": "http.response.body", "body": body, "more_body": True}
