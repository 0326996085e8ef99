"""How --server handles responses that the shared server cannot be made to send."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

FEATURES_RESPONSE = (200, {}, json.dumps({"kind": "sat", "features": {"clauses": 1}, "warnings": []}))
BUSY_RESPONSE = (429, {"Retry-After": "7"}, '{"detail": "the queue is full"}')
BEST_SOLUTION = {
    "winners": ["a"],
    "revenue": "90",
    "upper_bound": "100",
    "winning_bids": [{"id": "a", "price": "90", "goods": ["x"]}],
}


@pytest.fixture
def invoke_with_responses(invoke_cli, examples, monkeypatch):
    """Runs a command against a server that sends these responses in order."""

    def run_against(replies, command, *arguments, **environment):
        recorded = SimpleNamespace(requests=[], pauses=[], preferences=[])
        monkeypatch.setattr("hardcast.backends.remote.time.sleep", recorded.pauses.append)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, headers, body = replies[len(recorded.requests)]
                self.rfile.read(int(self.headers["Content-Length"]))
                recorded.requests.append((self.path, self.headers["Authorization"]))
                recorded.preferences.append(self.headers["Prefer"])
                self.send_response_only(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body.encode())

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            thread = threading.Thread(target=server.serve_forever, args=[0.01])
            thread.start()
            try:
                url = f"127.0.0.1:{server.server_port}/behind/proxy"
                return invoke_cli(command, examples / "tiny.cnf", *arguments, "--server", url, **environment), recorded
            finally:
                server.shutdown()
                thread.join()

    return run_against


def test_a_429_is_retried_after_the_retry_after_delay(invoke_with_responses):
    past_date_response = (429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, "")
    result, recorded = invoke_with_responses(
        [BUSY_RESPONSE, past_date_response, FEATURES_RESPONSE], "features", HARDCAST_TOKEN="secret\n"
    )
    assert (result.exit_code, recorded.pauses) == (0, [7, 1])
    assert recorded.requests == [("/behind/proxy/predict?features=true", "Bearer secret")] * 3


@pytest.mark.parametrize(
    ("flags", "query", "preference"), [([], "", "wait=3600"), (["--timeout", 9], "timeout_s=9.0", None)]
)
def test_the_default_competition_timeout_is_sent_as_a_preference(invoke_with_responses, flags, query, preference):
    _, recorded = invoke_with_responses([BUSY_RESPONSE], "solve", "--competition", "--wait", 0, *flags)
    sent = set(recorded.requests[0][0].partition("?")[2].split("&")) - {"kind=sat"}
    assert ("".join(sent), recorded.preferences) == (query, [preference])


def test_retries_stop_at_the_wait_limit_and_the_next_file_is_sent(invoke_with_responses, examples):
    result, recorded = invoke_with_responses(
        [BUSY_RESPONSE, BUSY_RESPONSE, FEATURES_RESPONSE], "features", examples / "random.cnf", "--wait", 10
    )
    assert (result.exit_code, recorded.pauses) == (1, [7])
    assert "the queue is full" in result.stderr
    assert "random.cnf: sat" in result.stdout


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}, ""), "HARDCAST_TOKEN"),
        ((404, {}, "<html>"), "HTTP 404"),
        ((200, {}, "<html>"), "does not answer like a Hardcast server"),
        ((308, {"Location": "/moved"}, ""), "redirects to /moved"),
    ],
)
def test_an_unusable_server_gets_one_request(invoke_with_responses, examples, reply, message):
    result, recorded = invoke_with_responses([reply], "predict", examples / "random.cnf")
    assert (result.exit_code, len(recorded.requests)) == (1, 1)
    assert message in result.stderr


@pytest.mark.parametrize("ending", ["", 'event: result\ndata: {"sta', 'event: error\ndata: {"detail": "lost"}\n\n'])
def test_an_interrupted_stream_keeps_the_best_answer(invoke_with_responses, ending):
    progress = json.dumps({"kind": "wdp", "solution": BEST_SOLUTION})
    stream = f": hello\r\n\r\nevent: progress\r\ndata: {progress}\r\n\r\n{ending}"
    result, _ = invoke_with_responses([(200, {"Content-Type": "text/event-stream"}, stream)], "solve")
    assert result.exit_code == 3
    assert "Revenue: 90, within 11.1% of the upper bound 100" in result.stdout
    assert result.stdout.splitlines()[-1].split() == ["a", "90", "x"]


def test_a_closed_port_gets_a_message_without_the_password(invoke_cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        result = invoke_cli("solve", "--competition", "--server", f"http://me:secret@{address}", stdin="1 0")
    assert (result.exit_code, result.stdout) == (1, "s UNKNOWN\n")
    assert result.stderr.startswith(f"Error: cannot connect to {address}:")


@pytest.mark.parametrize("url", ["", "ftp://127.0.0.1", "127.0.0.1:port"])
def test_a_bad_url_gets_a_message(invoke_cli, url):
    assert "--server needs a URL" in invoke_cli("predict", "-", "--server", url).stderr
