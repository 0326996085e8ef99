"""Emitting a solve's progress events, from the process that waits for its worker.

The worker cannot emit them at a fixed interval: a queued solve has no worker, and a running kernel blocks its worker.
"""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

from predictor.executor import InterimResult
from predictor.schemas import PredictionEvent, ProgressEvent, Result, create_null_quantiles, round_significant
from predictor.telemetry.trace import Trace

_INTERVAL_S = 0.5

EventCallback = Callable[[str, Any], None]
"""Called with "prediction" or "progress" and that event's data. As in a Result, a solution is encoded JSON."""


class ProgressEmitter:
    def __init__(self, trace: Trace, on_event: EventCallback) -> None:
        self._trace, self._on_event, self._start_time = trace, on_event, time.monotonic()
        self._interim: InterimResult | None = None
        self._sent_solution: object = None
        self._has_predicted = False
        self._timer = asyncio.get_running_loop().call_later(_INTERVAL_S, self._on_timer)

    def handle_message(self, message: Trace | InterimResult) -> None:
        match message:
            case InterimResult():
                self._interim = message
            case Trace(prediction_event=event) if event and not self._has_predicted:
                self._emit_prediction(event)

    def finish(self, result: Result) -> None:
        """A solve that ended before it had a plan still gets its prediction, so that every stream has one."""
        if not self._has_predicted:
            horizon_s = self._trace.horizon_s if math.isfinite(self._trace.horizon_s) else None
            event = PredictionEvent(
                chosen_solver=result["solver"], runtime=create_null_quantiles(), plan=[], horizon_s=horizon_s
            )
            self._emit_prediction(event)

    def close(self) -> None:
        self._timer.cancel()

    def _emit_prediction(self, event: PredictionEvent) -> None:
        self._has_predicted = True
        self._on_event("prediction", event)
        self._emit_progress()

    def _on_timer(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_INTERVAL_S, self._on_timer)
        self._emit_progress()

    def _emit_progress(self) -> None:
        trace, interim = self._trace, self._interim
        stage = trace.stages[-1][0]
        if stage == "solve" and not trace.prediction_event:  # clients see a presolver as a probe
            stage = "features"
        progress = ProgressEvent(
            elapsed_s=round_significant(time.monotonic() - self._start_time),
            stage="queue" if stage == "upload" else stage,
            solver=(trace.running_solvers or [trace.runs[-1].solver])[0] if stage == "solve" else None,
            remaining=trace.estimate.remaining if trace.estimate else create_null_quantiles(),
            share_done=trace.estimate.share_done if trace.estimate else None,
            summary=interim.summary if interim else None,
            kind=trace.kind,
        )
        if interim and interim.result["solution"] != self._sent_solution:
            progress["solution"] = self._sent_solution = interim.result["solution"]
        self._on_event("progress", progress)
