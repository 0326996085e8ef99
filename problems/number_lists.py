"""A JSON array of arrays of integers, parsed without a Python object per number."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from problems.kernels import Int32s, Int64s, Text, in_place_kernel
from problems.scanning import count_byte, is_digit, peek_byte

_OPEN, _CLOSE, _COMMA, _SPACE, _MINUS, _POINT, _ZERO = b"[], -.0"
_MAX_NUMBER = 2**31 - 1


def read_number_lists(lists: msgspec.Raw, decode: Callable[[], Sequence[Sequence[int]]]) -> tuple[Int32s, Int64s]:
    """Return all the numbers with a 0 terminator after each list, and the indices of the terminators.

    For any other content, `decode` raises the error, or converts values such as "2" and 2e0 to 32-bit integers.
    """
    text = np.frombuffer(lists, np.uint8)
    ends = np.empty(count_byte(text, _OPEN), np.int64)
    numbers = np.empty(count_byte(text, _COMMA) + 1 + ends.size, np.int32)
    count, list_count = _scan_number_lists(text, numbers, ends)
    if count < 0:
        count, list_count = _scan_number_lists(np.frombuffer(msgspec.json.encode(decode()), np.uint8), numbers, ends)
    return numbers[:count], ends[:list_count]


@in_place_kernel
def _scan_number_lists(text: Text, numbers: Int32s, ends: Int64s) -> tuple[int, int]:
    """Fill `numbers` and the terminator indices `ends` from valid JSON. Return their lengths, or -1 on a mismatch."""
    if peek_byte(text, 0) != _OPEN:
        return -1, -1
    position, count, list_count, in_list = 1, 0, 0, False
    while position < text.size - 1:
        byte = peek_byte(text, position)
        position += 1
        if byte == _COMMA or byte <= _SPACE:
            continue
        if byte == _CLOSE:
            ends[np.uint64(list_count)], numbers[np.uint64(count)] = count, 0
            list_count, count, in_list = list_count + 1, count + 1, False
        elif not in_list:
            if byte != _OPEN:
                return -1, -1
            in_list = True
        else:
            negative = byte == _MINUS
            position = first = position - 1 + negative
            number = 0
            while number <= _MAX_NUMBER and is_digit(peek_byte(text, position)):
                number, position = 10 * number + peek_byte(text, position) - _ZERO, position + 1
            if peek_byte(text, position) == _POINT:  # an integral float, such as 3.0
                position += 1
                while peek_byte(text, position) == _ZERO:
                    position += 1
            next_byte = peek_byte(text, position)
            if position == first or number > _MAX_NUMBER or (next_byte > _COMMA and next_byte != _CLOSE):
                return -1, -1
            numbers[np.uint64(count)] = number * (1 - 2 * negative)
            count += 1
    return count, list_count
