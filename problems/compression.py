"""gzip, bzip2, xz and lzma, decompressed within size limits."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial

from problems.errors import InputError, TooLargeError
from problems.limits import EXPANSION

_READ_BYTES = 1 << 13
_CHUNK_BYTES = 1 << 20
_EXPANSION_EXEMPT_BYTES = 128 << 20  # below this size any ratio is allowed, as for a game of mostly zeros
_XZ_MEMORY_BYTES = 300 << 20  # a header may request 4 GiB, whereas `xz -9` needs 65 MiB
# .lzma has no magic number. This is the properties byte of every preset, a dictionary size and a plausible length.
_LZMA_HEADER = re.compile(rb"\x5d\0.{3}(?:\xff{8}|.{5}\0{3})", re.DOTALL)
_PADDING = re.compile(rb"[\0\s]*+")


def decompress_body(body: bytes, max_bytes: int) -> bytes:
    """An uncompressed `body` is returned unchanged."""
    source, output = io.BytesIO(body), io.BytesIO()
    chunks: Iterator[bytes]
    if body.startswith(b"\x1f\x8b"):
        chunks = iter(partial(gzip.GzipFile(fileobj=source).read, _CHUNK_BYTES), b"")
    elif body.startswith(b"\xfd7zXZ"):
        chunks = _decompress_streams(source, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ, _XZ_MEMORY_BYTES))
    elif _LZMA_HEADER.match(body):
        chunks = _decompress_streams(source, partial(lzma.LZMADecompressor, lzma.FORMAT_ALONE, _XZ_MEMORY_BYTES))
    elif re.match(rb"BZh\d", body):
        chunks = _decompress_streams(source, bz2.BZ2Decompressor)
    else:
        check_expansion(len(body), len(body), max_bytes)
        return body
    try:
        for chunk in chunks:
            output.write(chunk)
            check_expansion(output.tell(), source.tell(), max_bytes)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if "Memory usage limit" in str(error):  # lzma has no exception type for this
            cause = f"the lzma or xz dictionary is over the limit of {_XZ_MEMORY_BYTES >> 20} MiB"
            raise TooLargeError(f"{cause}: compress with -9 or less") from None
        raise InputError(f"the compressed file is corrupt or truncated: {error}") from None
    return output.getvalue()


def check_expansion(
    output_bytes: int, compressed_bytes: int, max_bytes: int, exempt_bytes: int = _EXPANSION_EXEMPT_BYTES
) -> None:
    if output_bytes > max_bytes:
        raise TooLargeError(f"the instance is over the limit of {max_bytes:,} bytes, uncompressed")
    if output_bytes > exempt_bytes:
        EXPANSION.check(output_bytes // compressed_bytes)


def _decompress_streams(
    source: io.BytesIO, create_decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    """Decompress concatenated streams. `bz2.open` and `lzma.open` stop silently at a corrupt or padded one."""
    body = source.getvalue()
    while source.tell() < len(body):
        stream = create_decompressor()
        while not stream.eof:
            compressed = source.read(_READ_BYTES) if stream.needs_input else b""
            if stream.needs_input and not compressed:
                raise EOFError("unexpected end of stream")
            yield stream.decompress(compressed, _CHUNK_BYTES)
        padding = _PADDING.match(body, source.tell() - len(stream.unused_data))
        assert padding is not None
        source.seek(padding.end())
