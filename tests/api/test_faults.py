import gzip
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest


@pytest.fixture(scope="module")
def single_worker_server(start_server):
    limits = {"MAX_UPLOAD_BYTES": "200000", "MAX_INSTANCE_BYTES": "150000000", "WORKERS": "1", "MAX_WAITING": "0"}
    with start_server(**{f"HARDCAST_{name}": value for name, value in limits.items()}) as server:
        yield server


@pytest.fixture
def submit():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_timeout_leaves_no_solver_running(single_worker_server, make_random_3sat, wait_until):
    result = single_worker_server.client.post("/solve?timeout_s=0.6", content=make_random_3sat(900)).json()
    assert (result["status"], result["solution"]) == ("timeout", None)
    assert result["attempts"][-1]["outcome"] == "timeout"
    wait_until(lambda: not single_worker_server.list_solver_processes())


def test_the_timeout_covers_reading(single_worker_server):
    body = gzip.compress(b"1 -2 3 0\n" * 100_000) * 100
    result = single_worker_server.client.post("/solve?kind=sat&timeout_s=0.01", content=body).json()
    assert (result["status"], result["attempts"]) == ("timeout", [])
    assert single_worker_server.client.post("/solve", content=b"p cnf 1 1\n1 0\n").json()["status"] == "solved"


def test_a_disconnect_kills_the_solver(
    single_worker_server, make_pigeonhole_formula, make_random_3sat, wait_until, submit
):
    disconnecting = submit(
        single_worker_server.client.post,
        "/solve?timeout_s=3000&solver=kissat",
        content=make_random_3sat(900),
        timeout=1,
    )
    (solver,) = wait_until(single_worker_server.list_solver_processes)
    assert isinstance(disconnecting.exception(), httpx.ReadTimeout)
    wait_until(lambda: has_exited(solver))
    assert single_worker_server.client.post("/solve", content=make_pigeonhole_formula(2)).json()["status"] == "solved"


def encode_post(target, body):
    return f"POST {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


@pytest.mark.parametrize("pipelined_bytes", [0, 10_000_000])  # the larger exceeds the socket buffers
def test_a_disconnect_after_a_pipelined_request_stops_the_solve(
    single_worker_server, make_random_3sat, wait_until, pipelined_bytes
):
    with socket.create_connection(("127.0.0.1", single_worker_server.client.base_url.port), timeout=20) as connection:
        connection.sendall(encode_post("/solve?timeout_s=3000&solver=kissat", make_random_3sat(900)))
        (solver,) = wait_until(single_worker_server.list_solver_processes)
        connection.sendall(encode_post("/predict", bytes(pipelined_bytes)))
    wait_until(lambda: has_exited(solver))


def test_a_post_before_a_pipelined_request_is_answered_and_closes_the_connection(
    single_worker_server, make_pigeonhole_formula
):
    with socket.create_connection(("127.0.0.1", single_worker_server.client.base_url.port), timeout=20) as connection:
        connection.sendall(2 * encode_post("/solve", make_pigeonhole_formula(2)))
        response = connection.makefile("rb").read()
    assert response.count(b'"status":"solved"') == response.count(b"connection: close") == 1


def test_a_killed_worker_fails_only_its_own_request(
    single_worker_server, make_pigeonhole_formula, make_random_3sat, wait_until, submit
):
    solving = submit(single_worker_server.client.post, "/solve?solver=kissat", content=make_random_3sat(900))
    (solver,) = wait_until(single_worker_server.list_solver_processes)
    rejected = single_worker_server.client.post("/solve", content=make_pigeonhole_formula(2))
    assert (rejected.status_code, rejected.headers["retry-after"]) == (429, "1")
    assert single_worker_server.client.post("/predict", content=make_pigeonhole_formula(2)).status_code == 200
    solver.parent().kill()
    result = solving.result().json()
    assert result["status"] == "failed"
    assert [(attempt["solver"], attempt["outcome"]) for attempt in result["attempts"]] == [("kissat", "crashed")]
    wait_until(lambda: has_exited(solver))
    assert single_worker_server.client.post("/solve", content=make_pigeonhole_formula(2)).json()["status"] == "solved"


def test_killed_idle_workers_are_replaced(single_worker_server, make_pigeonhole_formula, wait_until):
    single_worker_server.client.post("/solve", content=make_pigeonhole_formula(2))
    for worker in single_worker_server.list_workers():
        worker.kill()
        wait_until(lambda worker=worker: has_exited(worker))
    assert single_worker_server.client.post("/solve", content=make_pigeonhole_formula(2)).json()["status"] == "solved"


@pytest.mark.parametrize(
    "content",
    [b" " * 200_001, iter([b" " * 150_000] * 2), gzip.compress(b" " * 10**6) * 151],
    ids=["plain", "chunked", "bomb"],
)
def test_input_past_a_limit_is_rejected(single_worker_server, content):
    response = single_worker_server.client.post("/predict", content=content)
    assert response.status_code == 413
    assert "over the limit" in response.json()["detail"]


def test_no_process_outlives_a_killed_server(start_server, make_random_3sat, wait_until, submit):
    with start_server() as server:
        submit(server.client.post, "/solve?solver=kissat", content=make_random_3sat(900))
        wait_until(server.list_solver_processes)
        descendants = server.process.children(recursive=True)
        server.process.kill()
        wait_until(lambda: all(map(has_exited, descendants)))
