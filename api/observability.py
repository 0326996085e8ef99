"""ASGI middleware that gives each request an id, counts it and logs it."""

import logging
import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.errors import build_error_response
from api.metrics import Metrics
from predictor.telemetry.logging import request_id

_VALID_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_POLLED_ROUTES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class ObservabilityMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        client_request_id = Headers(scope=scope).get("x-request-id", "")
        request_id.set(client_request_id if _VALID_REQUEST_ID.fullmatch(client_request_id) else secrets.token_hex(8))
        start_time, status = time.monotonic(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id.get()
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            log.exception("The request failed.")
            if not status:
                await build_error_response(error)(scope, receive, send_with_id)
        self._record_request(scope, scope.get("state", {}).get("final_status", status), time.monotonic() - start_time)

    def _record_request(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.latency.labels(route).observe(seconds)
        if status != 200 or route not in _POLLED_ROUTES:
            fields = {"method": scope["method"], "route": route, "status": status, "seconds": round(seconds, 4)}
            fields |= scope.get("state", {}).get("log_fields", {})
            log.info("%s %s %d in %.3f s", scope["method"], route, status, seconds, extra={"fields": fields})
