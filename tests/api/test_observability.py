import json
import math
import time

import pytest

from api.drift import check_forecast
from api.metrics import Metrics
from api.upload import UploadMemory
from predictor.pipeline import Pipeline
from predictor.settings import Settings
from predictor.telemetry.trace import Trace
from solvers.runner import Outcome
from training.data.run_log_import import read_run_log


@pytest.fixture
def wait_for_log_entry(log_directory, wait_until):
    def find_entry(name, request_id):
        lines = map(json.loads, (log_directory / name).read_text().split("\n")[:-1])
        return next((find_entry for find_entry in lines if find_entry.get("request_id") == request_id), None)

    return lambda name, request_id: wait_until(lambda: find_entry(name, request_id))


def test_a_request_is_logged_as_json_under_the_id_in_its_reply(limited_server, wait_for_log_entry):
    response = limited_server.client.post(
        "/solve", content=b"c secret\np cnf 1 1\n1 0\n", headers={"x-request-id": 'a"b c'}
    )
    request_id = response.headers["x-request-id"]
    assert request_id.isalnum()
    line = wait_for_log_entry("stderr", request_id)
    assert (line["route"], line["status"], line["kind"], line["solve_status"]) == ("/solve", 200, "sat", "solved")
    solve = wait_for_log_entry("runs.jsonl", request_id)
    assert (solve["status"], solve["truth"], "secret" in str([line, solve])) == ("solved", True, False)


def test_a_named_solvers_timeout_is_logged_with_all_features_as_censored(
    limited_server, wait_for_log_entry, log_directory, make_random_3sat
):
    target, headers = "/solve?solver=cadical&timeout_s=0.5", {"x-request-id": "named"}
    attempts = limited_server.client.post(target, content=make_random_3sat(901), headers=headers).json()["attempts"]
    solve = wait_for_log_entry("runs.jsonl", "named")
    assert (solve["features_complete"], solve["runs"][0]["head_start_s"]) == (True, 0)
    (record,) = (r for r in read_run_log(log_directory / "runs.jsonl", "sat") if r.features["variables"] == 901)
    assert [(run.outcome, run.cutoff_s) for run in record.runs] == [(Outcome.TIMEOUT, attempts[0]["cpu_s"])]


def test_a_disconnect_is_logged_with_the_solvers_cpu_time(
    limited_server, start_request, wait_for_log_entry, make_random_3sat, wait_until
):
    cpu_before_s = limited_server.get_metric("solver_cpu_seconds_total", kind="sat", solver="kissat")
    connection = start_request(
        "/solve?solver=kissat&timeout_s=3000", make_random_3sat(900), **{"x-request-id": "disconnect"}
    )
    (solver,) = wait_until(limited_server.list_solver_processes)
    wait_until(lambda: solver.cpu_times().user > 0.3)
    connection.close()
    solve = wait_for_log_entry("runs.jsonl", "disconnect")
    assert (solve["status"], solve["runs"][0]["outcome"]) == ("disconnected", "timeout")
    assert 0 < solve["runs"][0]["cpu_s"] < solve["runs"][0]["cutoff_s"]
    cpu_after_s = limited_server.get_metric("solver_cpu_seconds_total", kind="sat", solver="kissat")
    assert cpu_after_s - cpu_before_s == pytest.approx(solve["runs"][0]["cpu_s"], rel=0.01)
    assert wait_for_log_entry("stderr", "disconnect")["status"] == 499


def test_a_solve_is_timed_by_stage_and_its_forecast_checked(limited_server, make_random_3sat):
    def get_stage_counts():
        stages = ("upload", "queue", "read", "features", "solve")
        return [limited_server.get_metric("stage_seconds_count", kind="sat", stage=stage) for stage in stages]

    before, errors = get_stage_counts(), limited_server.get_metric("forecast_error_log10_count", kind="sat")
    checks = limited_server.get_metric("forecast_checks_total", kind="sat")
    result = limited_server.client.post("/solve", content=make_random_3sat(200)).json()
    assert get_stage_counts() == [count + 1 for count in before]
    runtime = result["prediction"]["runtime"]
    assert limited_server.get_metric("forecast_checks_total", kind="sat") == checks + bool(runtime["p90_s"])
    assert limited_server.get_metric("forecast_error_log10_count", kind="sat") == errors + bool(runtime["p50_s"])
    assert limited_server.get_metric("workers", pool="solve") == 1
    assert limited_server.get_metric("machine_slowdown", kind="sat") > 0


@pytest.mark.parametrize(
    ("cutoff_s", "elapsed_s", "solved", "position", "factor"),
    [
        (200, 0.1, True, "below", 100),
        (200, 20, True, "within", 2),
        (200, 150, True, "above", 15),
        (200, 200, False, "above", 20),
        (200, 5, False, "above", None),
        (50, 20, True, None, 2),  # under this timeout a miss could not have been seen, so a hit does not count
        (50, 50, False, None, 5),
        (5, 2, True, None, None),
    ],
)
def test_censoring_does_not_bias_the_forecast_check(cutoff_s, elapsed_s, solved, position, factor):
    check = check_forecast((1, 10, 100), cutoff_s, elapsed_s, solved)
    assert check == (position, factor and pytest.approx(math.log10(factor)))


@pytest.mark.parametrize(
    ("status", "horizon_s", "position", "count"),
    [("solved", 600, "within", 1), ("disconnected", 600, "above", 1), ("solved", 300, "within", None)],
)
def test_a_check_starts_when_the_solve_got_its_worker(status, horizon_s, position, count):
    settings, now = Settings(), time.monotonic()
    metrics = Metrics(Pipeline({}, settings.limits, 1), {}, UploadMemory(settings, float))
    stages = [("queue", now - 1000), ("read", now - 100)]
    metrics.record_solve(Trace("", "sat", stages, now + 1000, (10, 100, 500), horizon_s), status)
    labels = {"kind": "sat", "position": position}
    assert metrics.registry.get_sample_value("hardcast_forecast_checks_total", labels) == count
