"""Errors and warnings about an uploaded file, with line numbers and quoted excerpts."""

import re
from collections.abc import Callable

from problems.errors import ErrorCode, InputError

Warn = Callable[[str], None]
"""Receives a warning for the user about an anomaly that did not stop the parsing."""

_TOKEN = re.compile(rb"\S{1,40}")


def create_error_at(
    data: bytes, position: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None
) -> InputError:
    """An error that names the line containing the byte at `position`."""
    line_breaks = data.count(b"\n", 0, position) + data.count(b"\r", 0, position) - data.count(b"\r\n", 0, position)
    return InputError(cause, code=code, line=line_breaks + 1, option=option)


def quote_token_at(data: bytes, position: int) -> str:
    token = _TOKEN.search(data, position)
    return quote_excerpt(token[0] if token else b"")


def quote_excerpt(text: bytes | str) -> str:
    """A short excerpt of the user's text, with control characters escaped, for a message."""
    text = text[:60]
    return repr(text.decode(errors="replace") if isinstance(text, bytes) else text)


def check_item_count(declared_count: int, actual_count: int, item_name: str, ignore_header: bool, warn: Warn) -> None:
    """Reject a file with fewer items than its header declares: truncated at a line end, it is another instance."""
    mismatch = f"the header declares {declared_count:,} {item_name}, but the file has {actual_count:,}"
    if actual_count < declared_count and not ignore_header:
        raise InputError(
            f"{mismatch}, so it may be truncated; ignore_header=true reads it as it is",
            code=ErrorCode.TRUNCATED_FILE,
            option="ignore_header",
        )
    if actual_count != declared_count:
        warn(mismatch)
