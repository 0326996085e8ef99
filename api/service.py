"""The routes' shared state: the worker pools, the metrics and the run log."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import Any, cast

from fastapi import Request

from api.metrics import Metrics
from api.upload import Upload, UploadMemory
from predictor.options import PredictOptions, SolveOptions
from predictor.pipeline import Pipeline
from predictor.progress.events import EventCallback
from predictor.schemas import Prediction, Result
from predictor.settings import Settings
from predictor.telemetry.run_log import RunLog, build_log_entry
from predictor.telemetry.trace import Trace
from predictor.workers.fork_server import ForkServer
from predictor.workers.pool import BusyError, NoWorkerError, Pool, WorkerLostError
from predictor.workers.worker import SmallLimitExceededError
from problems.errors import InputError

_LOG_FLUSH_TIMEOUT_S = 2
_MIN_TIMEOUT_S = 0.001

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, pipeline: Pipeline, fork_server: ForkServer) -> None:
        self.settings, self.pipeline, self.fork_server = settings, pipeline, fork_server
        self._run_log = RunLog(settings.run_log, settings.max_run_log_bytes) if settings.run_log else None
        self._log_tasks: set[asyncio.Task[None]] = set()
        self._feature_tasks: set[asyncio.Task[Any]] = set()  # the log tasks that hold a worker
        self.drain_deadline = math.inf  # during shutdown, the time by which all responses are due

        def create_pool(index: int, max_waiting: int, small_bytes: int | None = None) -> Pool:
            slots = range(index * settings.workers, (index + 1) * settings.workers)
            return Pool(fork_server, slots, max_waiting, settings.predict_timeout_s, small_bytes)

        # Separate pools, so that a forecast never waits for a solve, nor a small one for a large one.
        self._small_pool = create_pool(0, settings.max_waiting_forecasts, settings.small_bytes)
        self._large_pool = create_pool(1, settings.max_waiting_forecasts)
        self.solve_pool = create_pool(2, settings.max_waiting_solves)
        self._pools = {"predict": self._small_pool, "predict_large": self._large_pool, "solve": self.solve_pool}
        self.upload_memory = UploadMemory(settings, self._estimate_retry_after_s)
        self.metrics = Metrics(pipeline, self._pools, self.upload_memory)

    async def predict(self, upload: Upload, options: PredictOptions, trace: Trace) -> Prediction:
        try:
            async with asyncio.timeout(self._get_drain_timeout_s()):
                if upload.size <= self.settings.small_bytes:
                    with suppress(SmallLimitExceededError):
                        return await self._small_pool.predict(upload.chunks, options, trace)
                if self._feature_tasks and not self._large_pool.has_free_worker:
                    self._feature_tasks.pop().cancel()
                    await asyncio.sleep(0)  # let the cancelled task release its worker
                return await self._large_pool.predict(upload.chunks, options, trace)
        except TimeoutError:
            raise NoWorkerError("the server is stopping") from None
        finally:
            self.metrics.record_stages(trace)

    async def solve(
        self, upload: Upload, options: SolveOptions, trace: Trace, on_event: EventCallback | None = None
    ) -> Result:
        remaining_s = self._get_drain_timeout_s()
        if is_shortened := remaining_s is not None and remaining_s < options.timeout_s:
            options = options.model_copy(update={"timeout_s": remaining_s})
        try:
            result = await self.solve_pool.solve(upload.chunks, options, trace, on_event)
        except asyncio.CancelledError:
            self._record_solve(upload, options, trace, "disconnected")
            raise
        finally:
            self.metrics.record_stages(trace)
        if is_shortened and result["status"] == "timeout":
            result["warnings"].append("the timeout was shortened, since the server is stopping")
        self.metrics.record_result(result)
        self._record_solve(upload, options, trace, result["status"])
        return result

    async def close(self) -> None:
        if self._log_tasks:
            await asyncio.wait(self._log_tasks, timeout=_LOG_FLUSH_TIMEOUT_S)
        for log_task in self._log_tasks:
            log_task.cancel()
        await asyncio.gather(*self._log_tasks, return_exceptions=True)
        for pool in self._pools.values():
            pool.close()

    def _get_drain_timeout_s(self) -> float | None:
        return None if self.drain_deadline == math.inf else max(_MIN_TIMEOUT_S, self.drain_deadline - time.monotonic())

    def _estimate_retry_after_s(self) -> float:
        busy_pools = (pool for pool in (self._large_pool, self.solve_pool) if pool.busy_count)
        return min((pool.estimate_retry_after_s() for pool in busy_pools), default=0)

    def _record_solve(self, upload: Upload, options: SolveOptions, trace: Trace, status: str) -> None:
        self.metrics.record_solve(trace, status)
        if self._run_log and trace.kind:
            log_task = asyncio.create_task(self._log_solve(upload.transfer_ownership(), options, trace, status))
            self._log_tasks.add(log_task)
            log_task.add_done_callback(self._log_tasks.discard)

    async def _log_solve(self, upload: Upload, options: SolveOptions, trace: Trace, status: str) -> None:
        """The features that a solve skipped are measured after its reply, since a forecast will have them all.

        Training on incomplete records would associate missing features with easy instances, and omit their cost.
        """
        task = asyncio.current_task()
        assert task
        assert self._run_log
        try:
            # Requests have priority: the record stays incomplete if no worker is idle or a request preempts this task.
            if trace.runs and not trace.measurements.complete and self._large_pool.has_free_worker:
                self._feature_tasks.add(task)
                feature_trace = Trace(trace.request_id)
                await self._large_pool.compute_features(upload.chunks, options, feature_trace)
                trace.measurements = feature_trace.measurements
        except (BusyError, InputError, WorkerLostError) as error:
            log.warning("The run log lacks this solve's features: %s", error)
        finally:
            self._feature_tasks.discard(task)
            upload.close()
            await asyncio.to_thread(self._run_log.append, build_log_entry(trace, status, self.pipeline))


def get_service(request: Request) -> Service:
    return cast(Service, request.app.state.service)
