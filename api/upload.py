"""Receiving an instance, as the request's body or as the field `file` of a form, within the limits on uploads."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import closing

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError

from api.form import FileFieldParser
from predictor.settings import Settings
from predictor.workers.pool import BusyError
from problems.diagnostics import quote_excerpt
from problems.errors import InputError

_MIN_CHUNK_BYTES = 1 << 12
_RESERVED_FRACTION = 1 / 16  # of the upload memory, reserved for small uploads
_CONTENT_ENCODINGS = ("gzip", "x-gzip", "bzip2", "x-bzip2", "xz", "x-xz", "lzma", "x-lzma")


class UploadMemory:
    """Counts received bytes rather than Content-Length, so that an idle client reserves no memory."""

    def __init__(self, settings: Settings, estimate_retry_after_s: Callable[[], float]) -> None:
        self._settings, self._estimate_retry_after_s = settings, estimate_retry_after_s
        self.used_bytes = 0

    def check_capacity(self, additional_bytes: int, upload_bytes: int) -> None:
        capacity = self._settings.uploads_memory_bytes
        if upload_bytes > self._settings.small_bytes:
            capacity = max(int(capacity * (1 - _RESERVED_FRACTION)), upload_bytes)
        if self.used_bytes + additional_bytes > capacity:
            raise BusyError("the memory for uploads is full", self._estimate_retry_after_s())


class Upload:
    """An instance's bytes, which count against the memory for uploads until it is closed."""

    def __init__(self, memory: UploadMemory) -> None:
        self._memory = memory
        self.chunks: list[bytes] = []
        self.size = 0

    def append(self, chunk: bytes) -> None:
        self._memory.check_capacity(len(chunk), self.size + len(chunk))
        self._memory.used_bytes += len(chunk)
        self.size += len(chunk)
        if self.chunks and len(self.chunks[-1]) < _MIN_CHUNK_BYTES:  # 1-byte chunks would use 40 bytes each
            self.chunks[-1] += chunk
        else:
            self.chunks.append(chunk)

    def transfer_ownership(self) -> "Upload":
        """Move the bytes to a new owner, for a task that outlives the request."""
        new_owner = Upload(self._memory)
        new_owner.chunks, new_owner.size, self.chunks, self.size = self.chunks, self.size, [], 0
        return new_owner

    def close(self) -> None:
        self._memory.used_bytes -= self.size
        self.chunks.clear()
        self.size = 0


async def receive_upload(request: Request, settings: Settings, memory: UploadMemory) -> Upload:
    content_length = int(request.headers.get("content-length", 0))
    settings.check_upload_size(content_length)
    memory.check_capacity(content_length, content_length)
    content_type = request.headers.get("content-type", "")
    is_form = content_type.lower().startswith("multipart/form-data")
    _check_content_encoding(request.headers.get("content-encoding", ""), is_form)
    with closing(Upload(memory)) as upload:
        try:
            form = FileFieldParser(content_type, upload.append) if is_form else None
            async for chunk in _read_body_chunks(request, settings):
                (form.write if form else upload.append)(chunk)
        except FormParserError as error:
            raise InputError(f"the multipart upload cannot be read: {error}") from None
        if form:
            form.finish()
        return upload.transfer_ownership()


def _check_content_encoding(header: str, is_form: bool) -> None:
    """The worker detects compression by its signature, so a supported encoding needs no action here."""
    supported = ("identity",) if is_form else ("identity", *_CONTENT_ENCODINGS)
    if header and header.lower() not in supported:
        advice = " for a form: compress only its file" if is_form else ": use gzip, bzip2, xz, lzma or none"
        detail = f"the Content-Encoding {quote_excerpt(header)} is not supported{advice}"
        raise HTTPException(415, detail, {"Accept-Encoding": ", ".join(supported)})


async def _read_body_chunks(request: Request, settings: Settings) -> AsyncIterator[bytes]:
    clock, stream = asyncio.get_running_loop().time, request.stream()
    deadline, size = clock() + settings.upload_idle_s, 0
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(stream, None)
        except TimeoutError:
            detail = (
                f"the upload paused for {settings.upload_idle_s:g} s, "
                f"or fell that far behind {settings.min_upload_bytes_per_s:g} bytes a second"
            )
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        if chunk is None:
            return
        # The deadline is capped, or an initial burst would permit hours below the minimum rate.
        deadline = min(deadline + len(chunk) / settings.min_upload_bytes_per_s, clock() + settings.upload_idle_s)
        size += len(chunk)
        settings.check_upload_size(size)
        yield chunk
