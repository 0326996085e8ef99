import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile
import zlib
from functools import partial

import pytest

from problems.errors import InputError, TooLargeError
from problems.limits import EXPANSION
from problems.upload import find_json_keys, unpack_upload

TEXT = b"p cnf 1 1\n1 0\n"
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, partial(lzma.compress, format=lzma.FORMAT_ALONE)]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_unpacks_and_drops_the_byte_order_mark(compress):
    assert unpack_upload(compress(b"\xef\xbb\xbf" + TEXT), 100) == TEXT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_concatenated_streams_are_all_read(compress):
    assert unpack_upload(compress(TEXT[:5]) + compress(TEXT[5:]), 100) == TEXT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_truncated_archive_is_rejected(compress):
    with pytest.raises(InputError, match="corrupt or truncated"):
        unpack_upload(compress(TEXT)[:-6], 100)


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_bomb_is_rejected_without_being_decompressed(compress):
    bomb = compress(b" " * 1_000_000) * 500
    tracemalloc.start()
    with pytest.raises(TooLargeError, match="1,000 bytes"):
        unpack_upload(bomb, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_corrupt_later_stream_is_not_dropped(compress):
    with pytest.raises(InputError, match="corrupt or truncated"):
        unpack_upload(compress(TEXT) + b"?" + compress(TEXT)[1:], 100)


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_streams_after_padding_are_read(compress):
    assert unpack_upload(compress(TEXT[:5]) + bytes(4) + compress(TEXT[5:]) + bytes(4), 100) == TEXT


def test_an_oversized_xz_dictionary_is_rejected():
    body = bytearray(lzma.compress(TEXT))
    body[16] = 40  # a dictionary of 4 GiB
    body[20:24] = zlib.crc32(body[12:20]).to_bytes(4, "little")
    with pytest.raises(TooLargeError, match="xz dictionary"):
        unpack_upload(bytes(body), 100)


def test_a_bomb_is_rejected_by_its_expansion_ratio_below_the_size_limit(monkeypatch):
    megabyte = gzip.compress(b"1" * 1_000_000)
    assert len(unpack_upload(megabyte * 5, 1 << 30)) == 5_000_000
    with pytest.raises(TooLargeError, match="send it uncompressed"):
        unpack_upload(megabyte * 140, 1 << 30)
    monkeypatch.setattr(EXPANSION, "maximum", 2000)
    assert len(unpack_upload(megabyte * 140, 1 << 30)) == 140_000_000


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b" \n", "empty"),
        (b'```json\n{"clauses": []}\n```\n', "Markdown fence"),
        (b'// by hand\n{"clauses": []}', "JSON has no comments"),
    ],
)
def test_unreadable_text_is_rejected_with_its_cause(body, message):
    with pytest.raises(InputError, match=message):
        unpack_upload(body, 100)


def build_zip(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


BINARY_FILES = {
    "UTF-16 text": TEXT.decode().encode("utf-16"),
    "UTF-16 without": TEXT.decode().encode("utf-16-le"),
    "UTF-32 text": TEXT.decode().encode("utf-32"),
    ".xls ": bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600),
    ".xlsb": build_zip({"xl/workbook.bin": b""}),
    ".ods": build_zip({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
    ".zip": build_zip({"a.cnf": TEXT}),
    ".tar": gzip.compress(tarfile.TarInfo("a.cnf").tobuf()),
    ".gz": gzip.compress(gzip.compress(TEXT)),
    ".pdf": b"%PDF-1.7\n1 0 obj",
    ".png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    ".zst": bytes.fromhex("28b52ffd2458") + TEXT,
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_a_binary_file_is_rejected_with_its_type_name(name):
    with pytest.raises(InputError) as raised:
        unpack_upload(BINARY_FILES[name], 10_000)
    assert (raised.value.code, name in str(raised.value).partition(":")[0]) == ("unsupported_format", True)


@pytest.mark.parametrize("text", [b"BMW,price\n1,5\n", b"MZ,price\n1,5\n", b"c \x01\xe9\n" + TEXT + b"\x1a"])
def test_text_that_resembles_a_binary_file_is_kept(text):
    assert unpack_upload(text, 100) == text


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (b'{"size": 1, "bids" : [never read', ["size", "bids"]),
        (b'{"names": {"bids": 1}, "clauses": []}', ["names", "clauses"]),
        (b'{"names": ["\\"bids\\":"], "\\u0062ids": []}', ["names", "bids"]),
    ],
)
def test_only_outermost_keys_are_found(data, keys):
    assert list(find_json_keys(data, ["bids"])) == keys
