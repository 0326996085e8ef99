import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from predictor.telemetry.trace import Trace

FORMULA = b"p cnf 1 1\n1 0\n"
PADDING = b"c " + b"-" * 97 + b"\n"


def test_a_full_queue_rejects_before_the_upload_and_a_queued_solve_runs(
    limited_server, start_request, make_random_3sat, wait_until
):
    running = start_request("/solve?solver=kissat", make_random_3sat(900))
    wait_until(limited_server.list_solver_processes)
    waiting = start_request("/solve", FORMULA)
    wait_until(lambda: limited_server.get_metric("waiting_requests", pool="solve"))
    rejected = start_request("/solve", b"", length=1000).getresponse()
    assert rejected.status == 429
    assert 1 <= int(rejected.headers["retry-after"]) <= 50
    assert limited_server.client.post("/predict", content=FORMULA).status_code == 200
    running.close()
    assert json.load(waiting.getresponse())["status"] == "solved"


def test_the_timeout_covers_the_queue(limited_server, start_request, make_random_3sat, wait_until):
    start_request("/solve?solver=kissat", make_random_3sat(900))
    wait_until(limited_server.list_solver_processes)
    before = limited_server.get_metric("queue_timeouts_total", pool="solve")
    result = limited_server.client.post("/solve?timeout_s=0.01", content=FORMULA).json()
    assert (result["status"], result["attempts"], result["warnings"]) == ("timeout", [], ["no worker became free"])
    assert limited_server.get_metric("queue_timeouts_total", pool="solve") == before + 1


@pytest.mark.parametrize(
    ("forecast_s", "timeout_s", "expected_s"),
    [((50, 400, 900), 2000, 300), ((20, 50, 900), 2000, 800), ((50, 400, 900), 60, 60), ((), 2000, 100)],
)
def test_the_retry_delay_is_estimated_from_the_forecast(forecast_s, timeout_s, expected_s):
    now = time.monotonic()
    trace = Trace(stages=[("read", now - 100)], deadline=now + timeout_s, forecast_s=forecast_s)
    assert trace.estimate_remaining_s() == pytest.approx(expected_s, rel=0.2)


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_a_large_forecast_does_not_block_small_ones(limited_server, start_request, wait_until, encode):
    # A forecast replaces the large worker if that is measuring for the run log, so list the workers after one.
    limited_server.client.post("/predict", content=PADDING * 2000 + FORMULA)
    workers = limited_server.list_workers()
    body = encode(PADDING * 2000 + FORMULA)
    switches = {worker: worker.num_ctx_switches().voluntary for worker in workers}
    limited_server.client.post("/predict", content=PADDING * 2000 + FORMULA)
    large = max(workers, key=lambda worker: worker.num_ctx_switches().voluntary - switches[worker])
    large.suspend()  # keeps it busy until it is resumed
    try:
        pending = start_request("/predict", body)
        wait_until(lambda: limited_server.get_metric("busy_workers", pool="predict_large"))
        assert limited_server.client.post("/predict", content=FORMULA).status_code == 200
    finally:
        large.resume()
    assert pending.getresponse().status == 200


def test_upload_memory_has_a_reserve_for_small_uploads(limited_server, start_request, make_random_3sat, wait_until):
    holder = start_request("/solve?solver=kissat", PADDING * 36_500 + make_random_3sat(900))
    wait_until(limited_server.list_solver_processes)
    large = PADDING * 1500 + FORMULA
    for content in (large, iter([large])):
        rejected = limited_server.client.post("/predict", content=content)
        assert (rejected.status_code, rejected.json()["detail"]) == (429, "the memory for uploads is full")
    assert limited_server.client.post("/predict", content=PADDING * 900 + FORMULA).status_code == 200
    holder.close()
    wait_until(lambda: not limited_server.get_metric("upload_bytes_in_flight"))
    assert limited_server.client.post("/predict", content=large).status_code == 200


def test_an_upload_over_the_total_memory_is_too_large(start_request):
    assert start_request("/predict", b"", length=4_000_001).getresponse().status == 413


def test_a_stalled_upload_times_out(start_request):
    assert start_request("/solve", FORMULA, length=1000).getresponse().status == 408


def test_an_unknown_kind_is_rejected_before_the_upload(start_request):
    assert start_request("/solve?kind=chess", b"", length=1000).getresponse().status == 422


def test_an_instances_dimensions_can_be_limited(limited_server):
    response = limited_server.client.post("/predict", content=b"p cnf 5001 1\n1 0\n")
    assert (response.status_code, "limit of 5,000 variables" in response.json()["detail"]) == (413, True)


@pytest.mark.parametrize(("copies", "end", "status"), [(1, b"--b--\r\n", 200), (2, b"--b--\r\n", 422), (1, b"", 422)])
def test_a_chunked_form_needs_exactly_one_complete_field(limited_server, copies, end, status):
    form = (b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + FORMULA + b"\r\n") * copies + end
    chunks = (form[start : start + 3] for start in range(0, len(form), 3))
    response = limited_server.client.post(
        "/solve", content=chunks, headers={"content-type": "multipart/form-data; boundary=b"}
    )
    assert response.status_code == status


def test_a_solve_takes_a_slot_for_each_thread(start_server, make_random_3sat, wait_until):
    with start_server(HARDCAST_WORKERS="2") as server, ThreadPoolExecutor(1) as pool:
        refused = server.client.post("/solve?threads=3", content=FORMULA)
        assert (refused.status_code, refused.json()["option"]) == (422, "threads")
        solving = pool.submit(server.client.post, "/solve?threads=2&timeout_s=2", content=make_random_3sat(900))
        wait_until(lambda: server.get_metric("busy_workers", pool="solve") == 2)
        assert server.client.post("/solve?timeout_s=0.01", content=FORMULA).json()["warnings"] == [
            "no worker became free"
        ]
        assert solving.result().json()["status"] == "timeout"
        assert server.get_metric("busy_workers", pool="solve") == 0
