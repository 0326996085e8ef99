"""uvicorn's HTTP protocol, with limits on headers and connections, and disconnect detection despite pipelining."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from api.connection_limit import ConnectionLimiter

_MAX_HEADER_BYTES = 1 << 20


class HttpProtocol(HttpToolsProtocol):
    """Discards requests that are pipelined behind a POST, and closes the connection after its response.

    uvicorn would queue them, stop reading the socket, and report a disconnect only to the last request, so the POST's
    solve would keep running. RFC 9112, section 9.3.2, has clients retry pipelined requests that got no response.
    """

    def __init__(self, limiter: ConnectionLimiter, header_timeout_s: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limiter, self._header_timeout_s = limiter, header_timeout_s
        self._header_timer: asyncio.TimerHandle | None = None  # set until a request's headers are complete
        self._header_bytes = 0
        self._is_discarding = False

    @property
    def _is_idle(self) -> bool:
        return not self.cycle or self.cycle.response_complete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_header_timer()
        self._limiter.add_connection(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_header_timer()
        self._limiter.remove_connection(self.transport)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_discarding:
            return
        super().data_received(data)
        if self._header_timer:
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES:
                self.send_400_response(f"The request headers are over the limit of {_MAX_HEADER_BYTES:,} bytes.")
        elif self._is_idle:
            # uvicorn cancels the keep-alive timer on any data, even the rest of a rejected request's body.
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._start_header_timer()

    def on_headers_complete(self) -> None:
        self._cancel_header_timer()
        if not self._is_idle and self.cycle.scope["method"] == "POST":
            self._is_discarding, self.cycle.keep_alive = True, False
        else:
            self.scope["state"]["is_over_connection_limit"] = not self._limiter.has_request_capacity
            self._limiter.mark_active(self.transport)
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if not self._is_discarding:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._is_discarding:
            super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self._is_idle and self in self.connections:
            self._limiter.mark_idle(self.transport)

    def _start_header_timer(self) -> None:
        self._header_timer = self._header_timer or self.loop.call_later(self._header_timeout_s, self._close_when_idle)

    def _cancel_header_timer(self) -> None:
        if self._header_timer:
            self._header_timer.cancel()
        self._header_timer, self._header_bytes = None, 0

    def _close_when_idle(self) -> None:
        if self._is_idle:
            self.transport.close()
        else:  # the incomplete request is pipelined behind one in progress
            self.cycle.keep_alive = False
