from contextlib import ExitStack
from http.client import HTTPConnection

import pytest


@pytest.fixture(scope="session")
def log_directory(tmp_path_factory):
    """The directory with `limited_server`'s `runs.jsonl` and `stderr`."""
    return tmp_path_factory.mktemp("logs")


@pytest.fixture(scope="session")
def limited_server(start_server, log_directory):
    """A server with a token, a run log and tight limits."""
    settings = {
        "TOKEN": "sesame\n",
        "ALLOWED_HOSTS": '["solver.example"]',
        "RUN_LOG": log_directory / "runs.jsonl",
        "INSTANCE_LIMITS": '{"max_variables": 5000}',
        "WORKERS": 1,
        "MAX_WAITING": 1,
        "SMALL_BYTES": 100_000,
        "UPLOADS_MEMORY_BYTES": 4_000_000,
        "UPLOAD_IDLE_S": 1,
    }
    environment = {f"HARDCAST_{name}": str(value) for name, value in settings.items()}
    with (log_directory / "stderr").open("wb") as stderr, start_server(stderr=stderr, **environment) as server:
        server.client.headers["authorization"] = "Bearer sesame"
        yield server


@pytest.fixture
def start_request(limited_server, wait_until):
    """Sends a request to `limited_server`, incomplete if `length` exceeds the body, and returns the open connection."""
    with ExitStack() as stack:

        def send(target, body, length=None, **headers):
            connection = HTTPConnection("127.0.0.1", limited_server.client.base_url.port, timeout=30)
            stack.callback(connection.close)
            headers |= {"authorization": "Bearer sesame", "content-length": length or len(body)}
            connection.request("POST", target, body, headers)
            return connection

        yield send
    wait_until(lambda: not limited_server.get_metric("upload_bytes_in_flight"))
