"""The parts of the API page that FastAPI cannot infer, since the routes read raw bodies."""

import json
from typing import Any

from fastapi.encoders import jsonable_encoder
from pydantic import BaseModel, TypeAdapter

from api import stream
from api.errors import MEDIA_TYPE, Problem
from predictor.kinds.registry import KINDS
from predictor.schemas import PredictionEvent, ProgressEvent, Quantiles

_ERRORS = {
    401: "The server has a token, and the request lacks it.",
    403: "A page of another site sent the request, or the Host is not allowed.",
    408: "The upload is too slow.",
    413: "The instance is past a limit.",
    415: "The Content-Encoding is not supported.",
    422: "The instance or an option cannot be read.",
    429: "The queue or the memory for uploads is full. Retry-After says when to try again.",
    500: "An unexpected error. The server's log has the cause, by request id.",
    503: "A worker ended unexpectedly, or none can be started.",
}


def describe_error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    schema = TypeAdapter(Problem).json_schema()
    schema["properties"]["code"] = schema.pop("$defs")["ErrorCode"]  # a $ref would resolve against the whole document
    content = {MEDIA_TYPE: {"schema": schema}}
    return {status: {"description": _ERRORS[status], "content": content} for status in statuses}


def describe_stream_response() -> dict[int | str, dict[str, Any]]:
    def format_fields(shape: type) -> str:
        return ", ".join(f"`{name}`" for name in shape.__annotations__)

    description = (
        f"The result. With `Accept: {stream.MEDIA_TYPE}`, server-sent events, each with one line of JSON:\n\n"
        f"- `prediction`, once, before a solver's first progress: {format_fields(PredictionEvent)}.\n"
        f"- `progress`, at least once a second: {format_fields(ProgressEvent)} (only when it has improved).\n"
        "- Last, `result` with the JSON reply, or `error` with problem JSON."
    )
    progress = ProgressEvent(
        elapsed_s=2.5,
        stage="solve",
        solver="clique",
        remaining=Quantiles(p10_s=4.1, p50_s=7.5, p90_s=16),
        share_done=0.25,
        summary={"revenue": "118.50", "upper_bound": "131.00"},
        kind="wdp",
    )
    content = {"schema": {"type": "string"}, "example": f"event: progress\ndata: {json.dumps(progress)}\n\n"}
    return {200: {"description": description, "content": {stream.MEDIA_TYPE: content}}}


def describe_query_parameters(model: type[BaseModel]) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "query", "required": False, "schema": schema, "description": schema["description"]}
        for name, schema in jsonable_encoder(model.model_json_schema()["properties"], exclude_none=True).items()
    ]
    return {"parameters": parameters}


def describe_request_body() -> dict[str, Any]:
    file = {"type": "string", "format": "binary"}
    content: dict[str, Any] = {
        "text/plain": {"schema": {"type": "string"}},
        "application/json": {"schema": {"type": "object"}},
        "application/octet-stream": {"schema": file},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": file}, "required": ["file"]}},
    }
    for kind in KINDS.values():
        for media_type, text in kind.examples.items():
            value = json.loads(text) if media_type == "application/json" else text
            content[media_type].setdefault("examples", {})[kind.name] = {"value": value}
    description = "The instance: a text file, JSON or .xlsx, plain or compressed with gzip, bzip2, xz or lzma."
    return {"requestBody": {"required": True, "description": description, "content": content}}
