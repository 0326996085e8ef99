"""Executing requests on a server. Nothing here loads a solver or a model."""

import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, BinaryIO

import httpx
import msgspec
from httpx_sse import EventSource

from hardcast.backends.backend import (
    CONNECTION_FAILED,
    UNEXPECTED_RESPONSE,
    FileError,
    OnEvent,
    Operation,
    Reply,
    ServerError,
    StreamInterruptedError,
)
from hardcast.output.terminal import print_line
from problems.errors import ErrorCode, InputError

_STREAM_MEDIA_TYPE = "text/event-stream"
_CONNECT_TIMEOUT_S = 10
_STREAM_READ_TIMEOUT_S = 60  # an open stream has an event every second
_FORECAST_READ_TIMEOUT_S = 300  # by default, a server may queue a forecast for 120 s and work on it as long
_MIN_RETRY_DELAY_S = 1
_REQUIRED_FIELDS = {"predict": "runtime", "solve": "status", "features": "features"}

logging.getLogger("httpx").setLevel(logging.WARNING)  # or it logs each request, with any password in the URL


class _Problem(msgspec.Struct):
    detail: str
    code: str = UNEXPECTED_RESPONSE  # a proxy or an older server sends none
    line: int | None = None
    option: str | None = None


class RemoteBackend:
    def __init__(
        self,
        operation: Operation,
        options: Mapping[str, Any],
        url: str,
        max_wait_s: float,
        preferred_s: int | None = None,
    ) -> None:
        self._operation, self._max_wait_s = operation, max_wait_s
        self._query = {name: value for name, value in options.items() if value is not None and value is not False}
        if operation == "features":
            self._query["features"] = True
        self._client = httpx.Client(
            base_url=_parse_server_url(url),
            headers={
                "Accept": _STREAM_MEDIA_TYPE if operation == "solve" else "application/json",
                **_create_authorization_header(),
            },
            timeout=httpx.Timeout(
                _STREAM_READ_TIMEOUT_S if operation == "solve" else _FORECAST_READ_TIMEOUT_S, connect=_CONNECT_TIMEOUT_S
            ),
        )
        if preferred_s:
            self._client.headers["Prefer"] = f"wait={preferred_s}"
        self._host = self._client.base_url.netloc.decode()  # without any password

    def read(self, file: BinaryIO) -> bytes:
        return file.read()

    def execute(self, body: bytes, on_event: OnEvent) -> Reply:
        try:
            reply = self._post_with_retries(body, on_event)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise ServerError(f"cannot connect to {self._host}: {error}", CONNECTION_FAILED) from None
        except httpx.RequestError as error:
            raise StreamInterruptedError(
                f"the connection to {self._host} was lost: {error}", CONNECTION_FAILED
            ) from None
        except msgspec.DecodeError:
            reply = {}
        if _REQUIRED_FIELDS[self._operation] not in reply:
            raise ServerError(f"{self._host} does not answer like a Hardcast server", UNEXPECTED_RESPONSE)
        return (
            {name: reply[name] for name in ("kind", "features", "warnings")} if self._operation == "features" else reply
        )

    def close(self) -> None:
        self._client.close()

    def _post_with_retries(self, body: bytes, on_event: OnEvent) -> Reply:
        route, waited_s = "solve" if self._operation == "solve" else "predict", 0.0
        while True:
            with self._client.stream("POST", route, params=self._query, content=body) as response:
                if response.is_success and response.headers.get("Content-Type", "").startswith(_STREAM_MEDIA_TYPE):
                    return _read_event_stream(response, on_event)
                response.read()
            if response.is_success:
                return msgspec.json.decode(response.content, type=Reply)
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS or waited_s >= self._max_wait_s:
                raise self._create_error(response)
            delay_s = _parse_retry_after_s(response)
            if waited_s + delay_s > self._max_wait_s:
                advice = f"the server asks for {delay_s:.0f} s, which is past --wait"
                raise FileError(f"{_parse_problem(response).detail}; {advice}", ErrorCode.BUSY)
            print_line(f"The server is full; trying again in {delay_s:.0f} s.", err=True)
            time.sleep(delay_s)
            waited_s += delay_s

    def _create_error(self, response: httpx.Response) -> Exception:
        if response.status_code == httpx.codes.UNAUTHORIZED:
            return ServerError(f"{self._host} needs its token in HARDCAST_TOKEN", ErrorCode.UNAUTHORIZED)
        if response.has_redirect_location:  # following it would send the instance to an address that was not named
            return ServerError(f"{self._host} redirects to {response.headers['Location']}", UNEXPECTED_RESPONSE)
        problem = _parse_problem(response)
        if response.status_code in (httpx.codes.FORBIDDEN, httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED):
            return ServerError(f"{self._host}: {problem.detail}", problem.code)
        return FileError(*msgspec.structs.astuple(problem))


def _parse_server_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host and not url.query and (url.port or 0) < 1 << 16:
            return url
    raise InputError(
        "--server needs a URL, such as http://localhost:8000", code=ErrorCode.INVALID_OPTION, option="server"
    )


def _create_authorization_header() -> dict[str, str]:
    token = os.environ.get("HARDCAST_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):  # httpx would quote the token in its error message
        raise InputError("HARDCAST_TOKEN must be visible ASCII characters")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _parse_problem(response: httpx.Response) -> _Problem:
    try:
        return msgspec.json.decode(response.content, type=_Problem)
    except ValueError:  # a proxy's error page
        return _Problem(f"HTTP {response.status_code} {response.reason_phrase}")


def _parse_retry_after_s(response: httpx.Response) -> float:
    """The header holds seconds or, from some proxies, a date."""
    value, delay_s = response.headers.get("Retry-After", ""), 0.0
    with suppress(ValueError):
        delay_s = float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    return max(_MIN_RETRY_DELAY_S, delay_s)


def _read_event_stream(response: httpx.Response, on_event: OnEvent) -> Reply:
    for event in EventSource(response).iter_sse():
        if event.event == "error":
            raise StreamInterruptedError(*msgspec.structs.astuple(msgspec.json.decode(event.data, type=_Problem)))
        if event.event == "result":
            return msgspec.json.decode(event.data, type=Reply)
        if event.data:
            on_event(event.event, msgspec.json.decode(event.data, type=Reply))
    raise StreamInterruptedError("the stream ended before the result", CONNECTION_FAILED)
