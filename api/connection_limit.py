"""A bound on open connections, which leaves file descriptors for the workers and connections for the probes."""

import asyncio
import resource

from predictor.settings import Settings

_RESERVED_DESCRIPTORS = 48  # for the event loop, log files, static files and connections that are being closed
_DESCRIPTORS_PER_SLOT = 3  # a socket to the worker of each pool
_RESERVED_FRACTION = 1 / 8  # of the connections, which forecasts and solves may not use


def compute_max_connections(settings: Settings) -> int:
    """`settings.max_connections`, lowered to fit the process's limit on file descriptors."""
    descriptor_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if descriptor_limit == resource.RLIM_INFINITY:
        return settings.max_connections
    available = descriptor_limit - _RESERVED_DESCRIPTORS - _DESCRIPTORS_PER_SLOT * settings.workers
    return min(settings.max_connections, max(available, descriptor_limit // 8))


class ConnectionLimiter:
    """Evicts idle connections, which are those without a request in progress, rather than refusing new ones."""

    def __init__(self, max_connections: int) -> None:
        self._max_connections = max_connections
        self._active: set[asyncio.Transport] = set()
        self._idle: dict[asyncio.Transport, None] = {}  # in the order in which they became idle

    @property
    def has_request_capacity(self) -> bool:
        return len(self._active) < int(self._max_connections * (1 - _RESERVED_FRACTION))

    def add_connection(self, transport: asyncio.Transport) -> None:
        self.mark_idle(transport)
        if len(self._active) + len(self._idle) > self._max_connections:
            # A response that is still being sent must not be truncated. At the latest, `transport` itself matches.
            evicted = next(idle for idle in self._idle if not idle.get_write_buffer_size())
            self.remove_connection(evicted)
            evicted.abort()

    def mark_idle(self, transport: asyncio.Transport) -> None:
        self._active.discard(transport)
        self._idle[transport] = None

    def mark_active(self, transport: asyncio.Transport) -> None:
        self._idle.pop(transport, None)
        self._active.add(transport)

    def remove_connection(self, transport: asyncio.Transport) -> None:
        self._idle.pop(transport, None)
        self._active.discard(transport)
