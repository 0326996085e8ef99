"""Connection limits and timeouts, on an in-process loopback server without workers."""

import asyncio
import socket
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse
from threading import Thread
from unittest.mock import Mock

import pytest

from api.connection_limit import ConnectionLimiter, compute_max_connections
from api.server import Server
from api.service import Service
from predictor.settings import Settings

PROBE = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
PARTIAL_UPLOAD = b"POST /solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\np"


@pytest.fixture
def serve(wait_until):
    """Yields a function that opens a connection and sends bytes. `keep_alive_s` may be a fraction."""

    @contextmanager
    def run_server(**overrides):
        settings = Settings(workers=1).model_copy(update=overrides)
        server = Server(Service(settings, Mock(forecasters={}), Mock()), "127.0.0.1", 0)
        thread = Thread(target=lambda: asyncio.run(server.serve()))
        thread.start()
        try:
            wait_until(lambda: server.started)
            with ExitStack() as stack:

                def connect(data):
                    address = server.servers[0].sockets[0].getsockname()
                    connection = stack.enter_context(socket.create_connection(address, timeout=5))
                    connection.sendall(data)
                    return connection

                yield connect
        finally:
            server.should_exit = True
            thread.join()

    return run_server


def read_status(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        response.read()
        return response.status


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_incomplete_headers_time_out_but_keep_alive_and_uploads_do_not(serve):
    with serve(header_timeout_s=0.2) as connect:
        upload, reused = connect(PARTIAL_UPLOAD), connect(PROBE)
        assert read_status(reused) == 200
        assert all(map(is_closed, [connect(b""), connect(PROBE[:-2])]))
        reused.sendall(PROBE)
        assert read_status(reused) == 200
        reused.sendall(PROBE[:-2])
        assert is_closed(reused)
        upload.setblocking(False)
        with pytest.raises(BlockingIOError):
            upload.recv(1)


def test_keep_alive_expires_even_after_the_rest_of_a_rejected_body(serve):
    with serve(keep_alive_s=0.3, max_upload_bytes=1) as connect:
        connection = connect(PARTIAL_UPLOAD)
        assert read_status(connection) == 413
        connection.sendall(b" cnf")
        assert is_closed(connection)


def test_oversized_headers_are_rejected(serve):
    with serve() as connect:
        assert read_status(connect(b"GET / HTTP/1.1\r\nX: ".ljust((1 << 20) + 1, b"x"))) == 400


def test_a_probe_succeeds_at_the_connection_limit(serve):
    with serve(max_connections=8) as connect:
        for _ in range(7):
            connect(PARTIAL_UPLOAD)
        idle = connect(PROBE)
        assert read_status(idle) == 200
        assert read_status(connect(PARTIAL_UPLOAD)) == 429
        assert is_closed(idle)
        assert read_status(connect(PROBE)) == 200


def test_a_connection_with_an_unsent_response_is_not_evicted():
    limiter, transports = ConnectionLimiter(2), [Mock(get_write_buffer_size=Mock(return_value=n)) for n in (9, 0, 0)]
    for transport in transports:
        limiter.add_connection(transport)
    assert [transport.abort.called for transport in transports] == [False, True, False]


@pytest.mark.parametrize(("descriptor_limit", "expected"), [(256, 202), (1 << 20, 10_000), (48, 6)])
def test_the_connection_limit_fits_the_descriptor_limit(monkeypatch, descriptor_limit, expected):
    monkeypatch.setattr("resource.getrlimit", lambda _: (descriptor_limit, descriptor_limit))
    assert compute_max_connections(Settings(workers=2)) == expected
