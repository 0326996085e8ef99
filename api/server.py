"""The uvicorn server, extended for what ASGI does not expose: the start of the drain, and stalled readers."""

import asyncio
import socket
import time
from functools import partial
from typing import cast

import uvicorn

from api.app import create_app
from api.connection_limit import ConnectionLimiter, compute_max_connections
from api.protocol import HttpProtocol
from api.service import Service

_DRAIN_MARGIN_S = 5  # for the last replies to be sent


class Server(uvicorn.Server):
    def __init__(self, service: Service, host: str, port: int) -> None:
        settings = service.settings
        limiter = ConnectionLimiter(compute_max_connections(settings))
        super().__init__(
            uvicorn.Config(
                create_app(service, host),
                host,
                port,
                http=cast(type[asyncio.Protocol], partial(HttpProtocol, limiter, settings.header_timeout_s)),
                ws="none",  # an upgraded connection would leave `limiter` without notice
                log_config=None,
                access_log=False,
                timeout_keep_alive=settings.keep_alive_s,
                timeout_graceful_shutdown=int(settings.drain_timeout_s) + _DRAIN_MARGIN_S,
            )
        )
        self._service = service
        self._buffered_bytes: dict[asyncio.Transport, int] = {}  # of closing connections, at the last check
        self._next_check_time = 0.0

    async def on_tick(self, counter: int) -> bool:
        if time.monotonic() >= self._next_check_time:
            self._next_check_time = time.monotonic() + self._service.settings.upload_idle_s
            self._drop_stalled_readers()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.drain_deadline = time.monotonic() + self._service.settings.drain_timeout_s
        await super().shutdown(sockets)

    def _drop_stalled_readers(self) -> None:
        """A connection that uvicorn has closed stays open, with its response in memory, until the buffer is flushed."""
        transports = (connection.transport for connection in self.server_state.connections)
        buffered = {transport: transport.get_write_buffer_size() for transport in transports if transport.is_closing()}
        for transport, _ in buffered.items() & self._buffered_bytes.items():
            transport.abort()
        self._buffered_bytes = buffered
