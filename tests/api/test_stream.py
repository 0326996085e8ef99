import asyncio
import json
import random

import pytest

from api.stream import EventBuffer

STREAM = {"accept": "text/event-stream"}
UNKNOWN = {"p10_s": None, "p50_s": None, "p90_s": None}


def read_events(lines):
    for line in lines:
        if line.startswith("event: "):
            yield line.removeprefix("event: ").strip(), json.loads(next(lines).removeprefix("data: "))


def read_response_events(connection):
    return read_events(map(bytes.decode, connection.getresponse()))


def post_streaming(server, body, **options):
    response = server.client.post("/solve", content=body, params=options, headers=STREAM)
    assert response.headers["content-type"].startswith("text/event-stream")
    return list(read_events(response.iter_lines()))


def filter_events(events, event_name):
    return [data for name, data in events if name == event_name]


@pytest.fixture(scope="module")
def hard_auction():
    rng = random.Random(1)
    bids = [{"price": rng.randint(900, 1000), "goods": rng.sample(range(300), 5)} for _ in range(1500)]
    return json.dumps({"bids": bids})


def test_a_settled_instance_has_every_event_and_the_plain_result(limited_server, examples):
    body = (examples / "tiny.cnf").read_bytes()
    events, plain = post_streaming(limited_server, body), limited_server.client.post("/solve", content=body).json()
    (prediction,), (name, result) = filter_events(events, "prediction"), events[-1]
    assert (prediction["chosen_solver"], prediction["plan"]) == (plain["solver"], [])
    assert filter_events(events, "progress")
    assert (name, result.keys(), result["solution"]) == ("result", plain.keys(), plain["solution"])


def test_the_prediction_event_precedes_the_first_solver(limited_server, start_request, make_random_3sat):
    events = read_response_events(start_request("/solve", make_random_3sat(900), **STREAM))
    name, prediction = next(event for event in events if event[0] == "prediction" or event[1]["solver"])
    assert (name, prediction.keys()) == ("prediction", {"chosen_solver", "runtime", "plan", "horizon_s"})
    progress = next(events)[1]
    assert (progress["stage"], progress["solver"]) == ("solve", prediction["plan"][0]["solver"])


def test_each_improvement_is_sent_once(limited_server, hard_auction):
    gap_sum_before = limited_server.get_metric("timeout_gap_ratio_sum", kind="wdp")
    events = post_streaming(limited_server, hard_auction, solver="annealing", timeout_s=1.2)
    (prediction,) = filter_events(events, "prediction")
    assert (prediction["runtime"], prediction["plan"]) == (UNKNOWN, [{"solver": "annealing", "limit_s": None}])
    solutions = [data["solution"] for data in filter_events(events, "progress") if "solution" in data]
    revenues = [int(solution["revenue"]) for solution in solutions]
    assert revenues == sorted(revenues)
    assert len(set(map(json.dumps, solutions))) == len(solutions)
    assert filter_events(events, "progress")[-1]["summary"] == {
        key: solutions[-1][key] for key in ("revenue", "upper_bound")
    }
    revenue, bound = (int(events[-1][1]["solution"][key]) for key in ("revenue", "upper_bound"))
    assert revenues[-1] <= revenue
    gap_sum_after = limited_server.get_metric("timeout_gap_ratio_sum", kind="wdp")
    assert gap_sum_after - gap_sum_before == pytest.approx(1 - revenue / bound)


def test_a_queued_solve_has_progress_and_a_full_queue_has_its_status(
    limited_server, start_request, make_random_3sat, wait_until
):
    start_request("/solve?solver=kissat", make_random_3sat(900))
    wait_until(limited_server.list_solver_processes)
    queued = read_response_events(start_request("/solve?timeout_s=0.7", make_random_3sat(900), **STREAM))
    rejected = limited_server.client.post("/solve", content=b"p cnf 1 1\n1 0\n", headers=STREAM)
    assert (rejected.status_code, rejected.json()["status"]) == (429, 429)
    events = list(queued)
    assert {(data["stage"], data["solver"]) for data in filter_events(events, "progress")} == {("queue", None)}
    assert [data["chosen_solver"] for data in filter_events(events, "prediction")] == [None]
    assert events[-1][1]["status"] == "timeout"


def test_a_queue_that_fills_during_the_upload_gives_a_429(limited_server, start_request, make_random_3sat, wait_until):
    late = start_request("/solve", b"p cnf 1 1\n", length=14, **STREAM)
    wait_until(lambda: limited_server.get_metric("upload_bytes_in_flight"))
    start_request("/solve?solver=kissat", make_random_3sat(900))
    start_request("/solve?solver=kissat", make_random_3sat(900))
    wait_until(lambda: limited_server.get_metric("waiting_requests"))
    late.send(b"1 0\n")
    response = late.getresponse()
    assert (response.status, "retry-after" in response.headers) == (429, True)


def test_progress_continues_while_the_worker_is_suspended(limited_server, start_request, make_random_3sat, wait_until):
    connection = start_request("/solve?solver=kissat", make_random_3sat(900), **STREAM)
    events = read_response_events(connection)
    next(events)
    worker = wait_until(limited_server.list_solver_processes)[0].parent()
    worker.suspend()
    assert [next(events)[0] for _ in range(2)] == ["progress"] * 2
    worker.kill()
    assert list(events)[-1][1]["status"] == "failed"


def test_closing_the_stream_cancels_and_is_recorded(limited_server, log_directory, make_random_3sat, wait_until):
    before = (
        limited_server.get_metric("solves_total", status="disconnected"),
        limited_server.get_metric("requests_total", status="499"),
    )
    headers = STREAM | {"x-request-id": "closed-stream"}
    with limited_server.client.stream(
        "POST", "/solve?solver=kissat", content=make_random_3sat(900), headers=headers
    ) as response:
        assert (response.headers["x-accel-buffering"], response.headers["x-request-id"]) == ("no", "closed-stream")
        wait_until(limited_server.list_solver_processes)
    wait_until(lambda: not limited_server.list_solver_processes())
    runs = log_directory / "runs.jsonl"
    (line,) = wait_until(lambda: runs.exists() and [x for x in runs.read_text().splitlines() if "closed-stream" in x])
    assert json.loads(line)["status"] == "disconnected"
    after = (
        limited_server.get_metric("solves_total", status="disconnected"),
        limited_server.get_metric("requests_total", status="499"),
    )
    assert after == (before[0] + 1, before[1] + 1)


def test_a_bad_file_ends_the_stream_with_the_usual_problem(limited_server):
    body = b"p cnf 1 1\nx 0\n"
    assert post_streaming(limited_server, body)[-1] == (
        "error",
        limited_server.client.post("/solve", content=body).json(),
    )


@pytest.mark.parametrize(
    ("target", "headers", "status"),
    [
        ("/solve?timeout_s=0", {}, 422),
        ("/solve", {"authorization": ""}, 401),
        ("/solve", {"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_a_rejected_request_gets_problem_json(limited_server, target, headers, status):
    response = limited_server.client.post(target, content=b"p cnf 1 1\n1 0\n", headers=STREAM | headers)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")


@pytest.mark.parametrize(
    ("accept", "is_stream"),
    [
        ("*/*", False),
        ("application/json, Text/Event-Stream", True),
        ("text/event-stream;q=0", False),
        ("text/event-stream; q=0.5, application/json", False),
    ],
)
def test_the_accept_header_selects_streaming(limited_server, accept, is_stream):
    response = limited_server.client.post("/solve", content=b"p cnf 1 1\n1 0\n", headers={"accept": accept})
    assert response.text.startswith("event: ") == is_stream


def test_the_openapi_schema_lists_the_stream(limited_server):
    reply = limited_server.client.get("/openapi.json").json()["paths"]["/solve"]["post"]["responses"]["200"]
    assert reply["content"].keys() == {"application/json", "text/event-stream"}


def test_a_slow_reader_gets_the_latest_progress_and_loses_no_solution():
    async def read_after_close():
        buffer = EventBuffer()
        buffer.put("progress", {"elapsed_s": 0, "solution": "first"})
        buffer.put("prediction", {"plan": []})
        buffer.put("progress", {"elapsed_s": 1, "solution": "better"})
        buffer.put("progress", {"elapsed_s": 2})
        buffer.close()
        return [event async for event in buffer]

    assert asyncio.run(read_after_close()) == [
        ("prediction", {"plan": []}),
        ("progress", {"elapsed_s": 2, "solution": "better"}),
    ]


@pytest.mark.parametrize("solver", ["lookahead", "clique"])
def test_a_tree_search_has_an_estimate_without_a_forecast(start_request, make_random_3sat, hard_auction, solver):
    body = make_random_3sat(600) if solver == "lookahead" else hard_auction
    events = read_response_events(start_request(f"/solve?solver={solver}&timeout_s=20", body, **STREAM))
    progress = next(data for _, data in events if data.get("share_done") is not None)
    low, median, high = progress["remaining"].values()
    assert 0 < low < median < high
    assert 0 <= progress["share_done"] < 0.5
