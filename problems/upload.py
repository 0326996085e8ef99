"""Unpacking an upload to plain text, and decoding JSON within limits."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import numpy as np

from problems.compression import decompress_body
from problems.diagnostics import create_error_at, quote_excerpt
from problems.errors import InputError
from problems.file_types import reject_binary_file
from problems.kernels import Text, in_place_kernel
from problems.limits import JSON_DEPTH, Limit
from problems.scanning import count_byte, find_string_end, peek_byte
from problems.workbook import convert_workbook, is_workbook

_QUOTE, _COLON, _OPEN, _CLOSE = b'":{}'
_TO_BRACE = 0x20  # setting this bit maps a square bracket to the matching brace
_RECORD_DEPTH = 3  # of a clause or a bid: in an array, in the outermost object
_KEY = re.compile(rb'"(\w++)"\s*+:')
_HEAD_BYTES = 1 << 20
_COMMENTED_JSON = re.compile(rb'\s*+(?://[^\r\n]*+\s*+)++\{\s*+"')

ValueT = TypeVar("ValueT")


def unpack_upload(body: bytes, max_bytes: int) -> bytes:
    """The upload's text, decompressed or converted from .xlsx if necessary, of at most `max_bytes`."""
    body = decompress_body(body, max_bytes)
    if is_workbook(body):
        body = convert_workbook(body, max_bytes)
    reject_binary_file(body)
    body = body.removeprefix(codecs.BOM_UTF8)
    if not re.search(rb"\S", body):
        raise InputError("the instance is empty")
    if body.startswith(b"```") and body[-80:].rstrip().endswith(b"```"):
        raise InputError("the instance is enclosed in a Markdown fence: remove the first and last lines, with the ```")
    if _COMMENTED_JSON.match(body):
        raise InputError("JSON has no comments: remove the // lines above it")
    return body


def is_json(data: bytes) -> bool:
    return re.match(rb"\s*[{\[]", data) is not None and re.match(rb"\s*\[\s*[a-zA-Z]", data) is None


def find_json_keys(data: bytes, expected_keys: Collection[str | None]) -> Collection[str]:
    """The keys of the outermost object. If one of `expected_keys` occurs early, the text after it is not parsed."""
    if key := next((key for key in _KEY.finditer(data, 0, _HEAD_BYTES) if key[1].decode() in expected_keys), None):
        with suppress(InputError):  # the key may belong to an inner object
            return decode_json(data[: key.end()] + b"0}", dict[str, msgspec.Raw])
    return decode_json(data, dict[str, msgspec.Raw])


def decode_json(data: bytes, schema: type[ValueT], strict: bool = True, record_limit: Limit | None = None) -> ValueT:
    """Unless `strict`, an integer may also be written as 1.0 or "1".

    `record_limit` limits the clauses or bids, which are counted before any of them is decoded.
    """
    depth, record_count, _ = _measure_json(np.frombuffer(data, np.uint8), JSON_DEPTH.maximum)
    JSON_DEPTH.check(depth)
    if record_limit:
        record_limit.check(record_count)
    try:
        return msgspec.json.decode(data, type=schema, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(f"unexpected JSON: {str(error)[:300]}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        match = re.search(r"\(byte (\d+)\)", str(error))
        raise (
            create_error_at(data, int(match[1]), str(error)) if match else InputError(f"bad JSON: {error}")
        ) from None


def reject_duplicate_keys(data: bytes, key_count: int) -> None:
    """msgspec keeps the last duplicate. Each key has a colon, so search only if colons outnumber `key_count`."""
    text = np.frombuffer(data, np.uint8)
    if count_byte(text, _COLON) > key_count and _measure_json(text, JSON_DEPTH.maximum)[2] > key_count:
        json.loads(data.decode(errors="replace"), object_pairs_hook=_check_unique_keys, parse_int=len, parse_float=len)


def _check_unique_keys(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {quote_excerpt(key)} occurs twice in one JSON object, so a value would be lost")


@in_place_kernel
def _measure_json(text: Text, max_depth: int) -> tuple[int, int, int]:
    """The depth of JSON `text`, its container count at `_RECORD_DEPTH` and its key count. Stops past `max_depth`."""
    position, depth, peak_depth, record_count, key_count = 0, 0, 0, 0, 0
    while position < text.size:
        byte = peek_byte(text, position)
        position, key_count = position + 1, key_count + (byte == _COLON)
        if byte == _QUOTE:
            position = find_string_end(text, position - 1)
        elif byte | _TO_BRACE == _OPEN:
            depth += 1
            peak_depth, record_count = max(peak_depth, depth), record_count + (depth == _RECORD_DEPTH)
            if depth > max_depth:
                break
        elif byte | _TO_BRACE == _CLOSE:
            depth -= 1
    return peak_depth, record_count, key_count
