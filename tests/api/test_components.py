"""Component tests of failures that are slow to reproduce on a real server."""

import asyncio
import logging
import os
import socket
import time
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import httpx
import pytest
from fastapi import HTTPException

from api.app import create_app
from api.server import Server
from api.service import Service
from api.stream import EventStream
from api.upload import Upload, UploadMemory, receive_upload
from predictor.executor import InterimResult
from predictor.options import PredictOptions, SolveOptions
from predictor.settings import Settings
from predictor.telemetry.logging import log_in_background
from predictor.telemetry.trace import Trace, TracedRun
from predictor.workers import pool
from predictor.workers.fork_server import ForkServer


async def block_forever(*_):
    await asyncio.Event().wait()


def run_with_timeout(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 5))


@pytest.fixture
def make_stuck_service(monkeypatch):
    """A factory of services whose workers report an answer and then block."""

    async def execute_task(self, task, upload, on_message):
        on_message(InterimResult({"solution": "best"}, None))
        await block_forever()

    monkeypatch.setattr(pool._Worker, "send_task", AsyncMock(return_value=True))
    monkeypatch.setattr(pool._Worker, "execute_task", execute_task)
    return lambda **settings: Service(Settings(workers=1, **settings), Mock(forecasters={}), Mock())


def post_to_app(settings, target="/predict", error=None, **headers):
    """Post to an in-process app configured for 0.0.0.0. The response is the `timeout_s` that the service received."""

    async def predict(upload, options, trace):
        if error:
            raise error
        return options.timeout_s

    async def send():
        service = Mock(settings=settings, upload_memory=UploadMemory(settings, float), predict=predict)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app(service, "0.0.0.0"))) as client:
            return await client.post(f"http://hardcast{target}", content=b"1 0", headers=headers)

    return run_with_timeout(send())


@pytest.mark.parametrize(
    ("token", "headers", "is_rejected"),
    [
        (None, {}, False),
        (None, {"host": "hardcast.example"}, True),
        ("sesame", {"host": "hardcast.example", "authorization": "Bearer sesame"}, False),
    ],
)
def test_a_non_loopback_server_checks_the_host_unless_it_has_a_token(token, headers, is_rejected):
    response = post_to_app(Settings(token=token), **headers)
    assert (response.status_code, "HARDCAST_ALLOWED_HOSTS" in response.text) == (
        403 if is_rejected else 200,
        is_rejected,
    )


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        (KeyError("secret"), 500, "internal_error"),
        (pool.WorkerLostError(), 503, "unavailable"),
        (pool.BusyError("", 3), 429, "busy"),
    ],
)
def test_service_errors_have_a_code(error, status, code):
    response = post_to_app(Settings(), error=error)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert "secret" not in response.text


def test_only_a_default_timeout_is_clamped():
    assert post_to_app(Settings(max_timeout_s=10), "/predict?timeout_s=50").status_code == 422
    assert post_to_app(Settings(max_timeout_s=10)).json() == 10
    assert post_to_app(Settings(max_timeout_s=600), prefer="wait=3600").json() == 600
    assert post_to_app(Settings(), prefer="wait=0").json() == 50


def test_an_initial_burst_does_not_extend_a_slow_uploads_deadline():
    async def chunks():
        yield bytes(10**6)
        while True:
            await asyncio.sleep(0.01)
            yield b"c"

    settings = Settings(upload_idle_s=0.1)
    with pytest.raises(HTTPException, match="408"):
        run_with_timeout(receive_upload(Mock(headers={}, stream=chunks), settings, UploadMemory(settings, float)))


def test_a_request_late_in_the_drain_gets_a_response(make_stuck_service):
    service = make_stuck_service()
    upload, service.drain_deadline = Upload(service.upload_memory), time.monotonic() + 0.2
    result = run_with_timeout(service.solve(upload, SolveOptions(), Trace()))
    assert (result["solution"], "stopping" in result["warnings"][0]) == ("best", True)
    with pytest.raises(pool.NoWorkerError, match="stopping"):
        run_with_timeout(service.predict(upload, PredictOptions(), Trace()))


@pytest.mark.parametrize(("running_solvers", "last_outcome"), [(["second"], "crashed"), ([], "timeout")])
def test_a_lost_worker_reports_each_attempt_once(make_stuck_service, monkeypatch, running_solvers, last_outcome):
    reported = [("probe:tiny", "memory_limit"), ("first", "gave_up")]

    async def execute_task(self, task, upload, on_message):
        on_message(InterimResult({"attempts": [{"solver": "probe:tiny", "outcome": "memory_limit"}]}, None))
        task.trace.runs = [TracedRun("first", "1", 1, 0, "gave_up"), TracedRun("second", "1", 1, 0)]
        task.trace.running_solvers = running_solvers
        raise ConnectionResetError

    monkeypatch.setattr(pool._Worker, "execute_task", execute_task)
    attempts = run_with_timeout(make_stuck_service().solve_pool.solve([], SolveOptions()))["attempts"]
    assert [(attempt["solver"], attempt["outcome"]) for attempt in attempts] == [*reported, ("second", last_outcome)]


def test_shutdown_sets_the_drain_deadline(make_stuck_service, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.shutdown", AsyncMock())
    service = make_stuck_service(max_timeout_s=600)
    run_with_timeout(Server(service, "127.0.0.1", 0).shutdown())
    assert service.drain_deadline - time.monotonic() == pytest.approx(600, abs=2)


def test_descriptor_exhaustion_keeps_the_interim_result(make_stuck_service, monkeypatch):
    service = make_stuck_service()
    control_socket = Mock()

    async def solve():
        service.fork_server.start_worker = lambda slot: ForkServer.start_worker(
            SimpleNamespace(_control_socket=control_socket), slot
        )
        monkeypatch.setattr(socket, "socketpair", Mock(side_effect=OSError("too many open files")))
        with closing(service.solve_pool):
            return await service.solve_pool.solve([], SolveOptions(timeout_s=0.1))

    assert run_with_timeout(solve())["solution"] == "best"
    control_socket.send.assert_called_once()  # the old worker is still killed


def test_a_forecast_preempts_feature_measurement_for_the_run_log(make_stuck_service, monkeypatch, tmp_path):
    service = make_stuck_service(run_log=tmp_path / "runs.jsonl", max_waiting_forecasts=0)
    monkeypatch.setattr("api.service.build_log_entry", Mock())
    service._run_log = Mock()

    async def predict():
        trace = Trace(kind="sat", runs=[TracedRun("kissat", "1", 1, 0)])
        service._record_solve(Upload(service.upload_memory), SolveOptions(), trace, "solved")
        await asyncio.sleep(0.01)
        assert service._large_pool.busy_count
        monkeypatch.setattr(pool._Worker, "execute_task", AsyncMock(return_value="forecast"))
        reply = await service.predict(Mock(size=10**9, chunks=[]), PredictOptions(), Trace())
        await service.close()
        return reply

    assert run_with_timeout(predict()) == "forecast"
    service._run_log.append.assert_called_once()


def test_a_stream_times_out_on_a_stalled_reader():
    scope = {"state": {}}
    run_with_timeout(
        EventStream(AsyncMock(return_value={}), Settings(upload_idle_s=0.05))(scope, block_forever, block_forever)
    )
    assert scope["state"]["final_status"] == 408


def test_only_a_stalled_closing_connection_is_aborted(make_stuck_service):
    server = Server(make_stuck_service(), "127.0.0.1", 0)
    transports = [
        Mock(is_closing=Mock(return_value=closed), get_write_buffer_size=Mock(side_effect=unsent))
        for closed, unsent in [(True, [9, 9]), (True, [9, 8]), (False, [9, 9])]
    ]
    server.server_state.connections = {Mock(transport=transport) for transport in transports}
    server._drop_stalled_readers()
    server._drop_stalled_readers()
    assert [transport.abort.called for transport in transports] == [True, False, False]


def test_logging_continues_after_a_failed_write(monkeypatch):
    write = Mock(side_effect=[OSError("no space left"), 2, 3])
    monkeypatch.setattr(logging.root, "handlers", [logging.NullHandler()])
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write)
        with log_in_background():
            logging.error("lost")
            logging.error("kept")
    assert [call.args[1] for call in write.mock_calls] == [b"lost\n", b"kept\n", b"pt\n"]
