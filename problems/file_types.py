"""Rejection of binary files, with an error that names the file type."""

import codecs
import re

from problems.errors import ErrorCode, InputError

_HEAD_BYTES = 1024
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x19]")
# Types that `filetype` lacks, or that may start without a control byte. The UTF-32 LE mark starts with UTF-16's.
_SIGNATURES = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "UTF-32 text",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "UTF-16 text",
    (b"\xd0\xcf\x11\xe0",): "an .xls workbook, a password-protected workbook or another binary Office file",
    (b"%PDF-",): "a .pdf file (application/pdf)",
    (b"\x28\xb5\x2f\xfd",): "a .zst file (application/zstd)",
}


def reject_binary_file(body: bytes) -> None:
    if description := _describe_binary_file(body):
        raise InputError(
            f"the file is {description}: save it as UTF-8 text or .xlsx, plain or compressed once with gzip, bzip2, "
            "xz or lzma",
            code=ErrorCode.UNSUPPORTED_FORMAT,
        )


def _describe_binary_file(body: bytes) -> str | None:
    if description := next((text for signatures, text in _SIGNATURES.items() if body.startswith(signatures)), None):
        return description
    # Some signatures are plain letters, such as BM, with which a CSV file may start.
    if not _CONTROL_BYTE.search(body, 0, _HEAD_BYTES):
        return None
    import filetype  # type: ignore[import-untyped]

    if body.startswith(b"PK") and b"xl/workbook.bin" in body:  # `filetype` reports it as .xlsx
        return "an .xlsb workbook"
    if guess := filetype.guess(body):
        return f"a .{guess.extension} file ({guess.mime})"
    return "binary, or UTF-16 without a byte order mark, as it has a NUL byte" if b"\0" in body[:_HEAD_BYTES] else None
