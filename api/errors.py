"""Errors as RFC 9457 problem JSON."""

import math
from http import HTTPStatus
from typing import NotRequired

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from typing_extensions import TypedDict

from predictor.workers.pool import BusyError, WorkerLostError
from problems.errors import ErrorCode, InputError, TooLargeError

MEDIA_TYPE = "application/problem+json"
CLIENT_CLOSED_STATUS = 499  # as in nginx; only logged and counted, since the client has disconnected
_INTERNAL_ERROR_DETAIL = "the server's log has the cause, by request id"

# Subclasses come first.
_ERROR_STATUSES: dict[type[Exception], int] = {
    TooLargeError: 413,
    InputError: 422,
    BusyError: 429,
    WorkerLostError: 503,
}

# For errors without a code of their own.
_DEFAULT_CODES = {
    401: ErrorCode.UNAUTHORIZED,
    404: ErrorCode.NOT_FOUND,
    405: ErrorCode.METHOD_NOT_ALLOWED,
    408: ErrorCode.UPLOAD_TIMEOUT,
    415: ErrorCode.UNSUPPORTED_ENCODING,
    429: ErrorCode.BUSY,
    500: ErrorCode.INTERNAL_ERROR,
    503: ErrorCode.UNAVAILABLE,
}


class Problem(TypedDict):
    """Branch on `code`, never on `detail`. `line` is 1-based. `option` is invalid, or resolves the error."""

    title: str
    status: int
    detail: str
    code: ErrorCode
    line: NotRequired[int]
    option: NotRequired[str]


class ForbiddenError(HTTPException):
    def __init__(self, detail: str, code: ErrorCode) -> None:
        super().__init__(403, detail)
        self.code = code


def register_error_handlers(app: FastAPI) -> None:
    for error_type in (*_ERROR_STATUSES, ClientDisconnect, HTTPException):
        app.add_exception_handler(error_type, _handle_error)


async def _handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=CLIENT_CLOSED_STATUS)
    return build_error_response(error)


def build_problem(error: Exception) -> Problem:
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    else:
        status = next((status for error_type, status in _ERROR_STATUSES.items() if isinstance(error, error_type)), 500)
        detail = _INTERNAL_ERROR_DETAIL if status == 500 else str(error)
    default_code = _DEFAULT_CODES.get(status, ErrorCode.INVALID_REQUEST)
    code = error.code if isinstance(error, InputError | ForbiddenError) else default_code
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, code=code)
    if isinstance(error, InputError):
        if error.line is not None:
            problem["line"] = error.line
        if error.option is not None:
            problem["option"] = error.option
    return problem


def build_error_response(error: Exception) -> JSONResponse:
    problem = build_problem(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if isinstance(error, BusyError | WorkerLostError):
        retry_after_s = max(1, math.ceil(error.retry_after_s)) if isinstance(error, BusyError) else 1
        headers = {"Retry-After": str(retry_after_s)}
    return JSONResponse(problem, problem["status"], headers, MEDIA_TYPE)
