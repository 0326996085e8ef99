"""The interface between the commands and the local or remote execution of a request."""

from collections.abc import Callable
from typing import Any, BinaryIO, Literal, Protocol

Operation = Literal["predict", "solve", "features"]
Reply = dict[str, Any]
"""The decoded body of an HTTP reply."""
OnEvent = Callable[[str, Any], None]
"""Receives the name and data of each event of a solve's stream."""

# The error codes that only the command line has.
UNREADABLE_FILE = "unreadable_file"
UNUSABLE_MODEL = "unusable_model"
CONNECTION_FAILED = "connection_failed"
UNEXPECTED_RESPONSE = "unexpected_response"


class BackendError(Exception):
    """`code`, `line` and `option` are as in problem JSON. `code` may be one that only a newer server knows."""

    def __init__(self, message: str, code: str, line: int | None = None, option: str | None = None) -> None:
        super().__init__(message)
        self.code, self.line, self.option = code, line, option


class FileError(BackendError):
    """One file failed; the remaining files are still processed."""


class StreamInterruptedError(FileError):
    """A solve's stream ended before the result, so its earlier events may contain a solution."""


class ServerError(BackendError):
    """The server cannot be used for any file."""


class Backend(Protocol):
    def read(self, file: BinaryIO) -> bytes:
        """Read `file` and prepare to process it. No other thread may be running, since this may fork."""

    def execute(self, body: bytes, on_event: OnEvent) -> Reply: ...

    def close(self) -> None: ...
