"""The tokenizer for the bids of CATS and Lau-Guo files."""

from array import array
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from problems.diagnostics import create_error_at, quote_token_at
from problems.errors import ErrorCode, InputError
from problems.kernels import Int64s, Text, UInt8s, UInt32s, inline_kernel, kernel
from problems.sparse import Rows
from problems.wdp.limits import BIDS, GOODS
from problems.wdp.names import compact_numbers
from problems.wdp.parsed_auction import ParsedAuction
from problems.wdp.prices import remap_errors

BLANKS = rb"(?:\s++|%[^\r\n]*+)*+"
"""A pattern for white space and comments."""

_MAX_DIGITS = 18  # of an id or a good's number, so that it fits 64 bits
_SPACE, _TAB, _NEWLINE, _RETURN, _HASH, _PERCENT, _MINUS, _ZERO = b" \t\n\r#%-0"
_LINE_ENDS = (_NEWLINE, _RETURN)
_TRUNCATED = "the file is truncated"
_ID, _PRICE, _GOODS = range(3)


@dataclass(frozen=True, eq=False)
class ScanResult:
    parsed: ParsedAuction
    is_unterminated: bool  # whether the text ends inside the last bid
    first_multiline_bid: int  # the first bid whose goods continue on another line, or -1


class _Columns(NamedTuple):
    starts: Int64s  # each bid's byte offset
    ids: Int64s  # only for CATS
    offsets: UInt32s  # by bid, into `goods`
    goods: Int64s
    prices: UInt8s  # their text, each followed by a space


def scan_bids(data: bytes, start: int, *, is_cats: bool) -> ScanResult:
    """Read bids from `start` on: an id, a price, goods and '#' for CATS, or else lines of a price and goods."""
    # DOS files may end with Ctrl-Z. The appended newline is a sentinel for the kernel's loops.
    text = np.frombuffer(data.rstrip(b"\x1a") + b"\n", np.uint8)
    # A token and its separator are at least two bytes. Unwritten pages use no memory.
    capacity = 2 + min(text.size // 2, BIDS.maximum)
    columns = _Columns(
        np.empty(capacity, np.int64),
        np.empty(capacity, np.int64),
        np.zeros(capacity, np.uint32),
        np.empty(text.size // 2 + 1, np.int64),
        np.empty(text.size, np.uint8),
    )
    count, price_bytes, expected, stop, multiline_bid = _scan_tokens(text, start, is_cats, columns)
    BIDS.check(count)
    if stop < text.size - 1:
        raise create_error_at(
            data, stop, f"expected {_describe_token(expected, is_cats)}, found {quote_token_at(data, stop)}"
        )
    if is_cats and expected == _PRICE:
        raise create_error_at(data, len(data.rstrip()), f"{_TRUNCATED} inside a bid", code=ErrorCode.TRUNCATED_FILE)
    starts, offsets = columns.starts, columns.offsets[: count + 1].copy()
    items, goods = compact_numbers(columns.goods[: offsets[-1]])
    GOODS.check(goods.size)
    parsed = ParsedAuction(
        ids=columns.ids[:count].tolist() if is_cats else list(range(count)),
        prices=columns.prices[:price_bytes].tobytes().decode(errors="replace").split(" ")[:-1],
        bundles=Rows(offsets, items.astype(np.uint32)),
        goods=array("q", goods.tobytes()),  # the auction keeps them, and a list would take five times the memory
        create_error=remap_errors(partial(create_error_at, data), lambda bid: int(starts[bid])),
    )
    return ScanResult(parsed, expected == _GOODS, multiline_bid)


def create_truncation_error(data: bytes, declared_count: int, actual_count: int) -> InputError:
    """For a file that ends among the goods of a bid."""
    cause = (
        f"{_TRUNCATED} in bid {actual_count:,} of the header's {declared_count:,}; ignore_header=true reads it as it is"
    )
    return create_error_at(data, len(data.rstrip()), cause, code=ErrorCode.TRUNCATED_FILE, option="ignore_header")


def _describe_token(expected: int, is_cats: bool) -> str:
    integer = f"an integer of at most {_MAX_DIGITS} digits"
    if expected == _GOODS:
        return f"a good ({integer})" + " or the '#' that ends a bid" * is_cats
    return f"a bid's id ({integer})" if expected == _ID else "a price"


@kernel
def _scan_tokens(text: Text, start: int, is_cats: bool, columns: _Columns) -> tuple[int, int, int, int, int]:
    """Fill `columns` from the bytes `text`, up to the first unexpected token or until they are full.

    Returns the bid count, the prices' byte count, the expected token, the end offset and the first multiline bid.
    """
    starts, ids, offsets, goods, prices = columns
    first_token = _ID if is_cats else _PRICE
    count, good_count, price_bytes, expected, position = 0, 0, 0, first_token, start
    has_line_break, multiline_bid = False, -1
    while position < text.size - 1:
        byte = text[position]
        if _is_space(byte):
            if byte in _LINE_ENDS:
                has_line_break = True
                expected = expected if is_cats else first_token
            position += 1
        elif byte == _PERCENT:
            while text[position] not in _LINE_ENDS:
                position += 1
        elif byte == _HASH:
            if not is_cats or expected != _GOODS:
                break
            expected = first_token
            position += 1
        elif expected == _PRICE:
            if count + 1 == offsets.size:
                break
            starts[count] = position
            while not _is_token_end(text[position]):
                prices[price_bytes] = text[position]
                price_bytes += 1
                position += 1
            prices[price_bytes] = _SPACE
            price_bytes += 1
            count += 1
            offsets[count] = good_count
            expected, has_line_break = _GOODS, False
        else:
            number, end = _parse_integer(text, position)
            if end == position:
                break
            position = end
            if expected == _ID:
                ids[count] = number
                expected = _PRICE
            else:
                goods[good_count] = number
                good_count += 1
                offsets[count] = good_count
                if has_line_break and multiline_bid < 0:
                    multiline_bid = count - 1
    return count, price_bytes, expected, position, multiline_bid


@inline_kernel
def _parse_integer(text: Text, start: int) -> tuple[int, int]:
    """The integer at `start` and its end offset, or (0, `start`) if the token is not an integer."""
    negative = text[start] == _MINUS
    number, end = 0, start + negative
    while _ZERO <= text[end] <= _ZERO + 9:
        number = 10 * number + int(text[end]) - _ZERO
        end += 1
    if not 0 < end - start - negative <= _MAX_DIGITS or not _is_token_end(text[end]):
        return 0, start
    return -number if negative else number, end


@inline_kernel
def _is_token_end(byte: int) -> bool:
    return _is_space(byte) or byte == _HASH


@inline_kernel
def _is_space(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _RETURN
