"""The routes."""

import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from api.access import reject_cross_site_request, require_token
from api.connection import run_while_connected
from api.openapi import (
    describe_error_responses,
    describe_query_parameters,
    describe_request_body,
    describe_stream_response,
)
from api.service import get_service
from api.stream import EventStream, accepts_event_stream
from api.upload import Upload, receive_upload
from predictor.kinds.lookup import get_kind
from predictor.model.manifest import Manifest
from predictor.options import Options, PredictOptions, SolveOptions, format_option_label, parse_options
from predictor.progress.events import EventCallback
from predictor.schemas import Prediction, Result
from predictor.telemetry.logging import request_id
from predictor.telemetry.trace import Trace
from predictor.workers.pool import BusyError
from problems.errors import ErrorCode, InputError

public_router = APIRouter(responses=describe_error_responses(403))
protected_router = APIRouter(dependencies=[Depends(require_token)], responses=describe_error_responses(401, 403))

_ERROR_RESPONSES = describe_error_responses(408, 413, 415, 422, 429, 500, 503)
_PREFERRED_WAIT = re.compile(r"(?:^|,)\s*wait=([1-9][0-9]*)\s*(?:$|[,;])", re.IGNORECASE)  # RFC 7240


def _describe_upload_route(options_model: type[SolveOptions]) -> dict[str, Any]:
    """The routes validate their query themselves: FastAPI takes 80 times as long, a tenth of a tiny request."""
    openapi_extra = describe_request_body() | describe_query_parameters(options_model)
    return {"dependencies": [Depends(reject_cross_site_request)], "openapi_extra": openapi_extra}


@protected_router.post(
    "/predict", response_model=Prediction, responses=_ERROR_RESPONSES, **_describe_upload_route(PredictOptions)
)
async def predict(request: Request) -> Response:
    """Forecast how long /solve will take on this instance, and how long each solver would take alone."""
    service = get_service(request)
    options = _read_options(request, PredictOptions)
    async with _open_upload(request) as (upload, trace):
        return _build_json_response(await run_while_connected(request.receive, service.predict(upload, options, trace)))


@protected_router.post(
    "/solve",
    response_model=Result,
    responses=describe_stream_response() | _ERROR_RESPONSES,
    **_describe_upload_route(SolveOptions),
)
async def solve(request: Request) -> Response:
    """Solve the instance with the portfolio's choice, and check the answer."""
    service = get_service(request)
    options = _read_options(request, SolveOptions)
    service.solve_pool.check_capacity(options.slot_count)  # reject before receiving the upload
    async with _open_upload(request) as (upload, trace):
        owned_upload = upload.transfer_ownership()  # an event stream outlives this function

    async def run_solve(on_event: EventCallback | None = None) -> Result:
        with closing(owned_upload):
            try:
                result = await service.solve(owned_upload, options, trace, on_event)
            finally:
                request.state.log_fields["kind"] = trace.kind
        request.state.log_fields |= {"solve_status": result["status"], "solver": result["solver"]}
        return result

    if accepts_event_stream(request):
        return EventStream(run_solve, service.settings)
    return _build_json_response(await run_while_connected(request.receive, run_solve()))


@protected_router.get("/models", name="models")
async def list_models(request: Request) -> dict[str, Manifest]:
    """Each kind's model: its version, solvers and cross-validated accuracy."""
    forecasters = get_service(request).pipeline.forecasters
    return {kind: forecaster.artifact.manifest for kind, forecaster in forecasters.items()}


@public_router.get("/healthz", name="healthz", responses=describe_error_responses(503))
async def check_liveness(request: Request) -> dict[str, str]:
    """Liveness probe: fails if the service needs a restart."""
    if not get_service(request).fork_server.is_alive():
        raise HTTPException(503, "the fork server has exited; restart the service")
    return {"status": "ok"}


@public_router.get("/readyz", name="readyz", responses=describe_error_responses(503))
async def check_readiness(request: Request) -> dict[str, str]:
    """Readiness probe: fails if workers cannot be started."""
    if not get_service(request).fork_server.can_start_workers():
        raise HTTPException(503, "workers cannot be started")
    return {"status": "ready"}


@public_router.get("/metrics", name="metrics", response_class=Response)
async def export_metrics(request: Request) -> Response:
    """Metrics for Prometheus."""
    return Response(generate_latest(get_service(request).metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _read_options(request: Request, model: type[Options]) -> Options:
    """Run the checks that need no upload, and clamp a default `timeout_s` to `max_timeout_s`."""
    settings, options = get_service(request).settings, parse_options(model, request.query_params)
    settings.check_threads(options.threads)
    if options.kind:
        get_kind(options.kind)
    if "timeout_s" in request.query_params:
        settings.check_timeout(options.timeout_s)
        return options
    preferred_wait = _PREFERRED_WAIT.search(request.headers.get("prefer", ""))
    default_s = float(preferred_wait[1]) if preferred_wait else options.timeout_s
    return options.model_copy(update={"timeout_s": min(default_s, settings.max_timeout_s)})


@asynccontextmanager
async def _open_upload(request: Request) -> AsyncIterator[tuple[Upload, Trace]]:
    for name, count in Counter(name for name, _ in request.query_params.multi_items()).items():
        if count > 1:
            raise InputError(
                f"{format_option_label(name)} is given more than once", code=ErrorCode.INVALID_OPTION, option=name
            )
    if getattr(request.state, "is_over_connection_limit", False):
        raise BusyError("too many requests are in progress", retry_after_s=1)
    service, trace = get_service(request), Trace(request_id.get())
    trace.enter_stage("upload")
    with closing(await receive_upload(request, service.settings, service.upload_memory)) as upload:
        size = upload.size
        try:
            yield upload, trace
        finally:
            request.state.log_fields = {"kind": trace.kind, "upload_bytes": size}


def _build_json_response(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
