"""Building a game from scanned numbers, without losing the differences between a player's payoffs to rounding."""

import decimal
import io
import operator
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from problems.diagnostics import create_error_at
from problems.game.game import Game
from problems.game.layout import Layout
from problems.game.numerals import is_zero
from problems.game.tokens import NUMBER, Tokens, get_numeral
from problems.kernels import Floats, UInt32s, in_place_kernel, to_int64
from problems.scanning import peek_byte
from problems.spans import Spans, factorize_spans

Arrange = Callable[[NDArray[Any]], NDArray[Any]]
"""Maps an array with one item per scanned number to a table [player, profile], with 0 where the file implies a zero."""

# If range / magnitude exceeds this, rounding moves a payoff by at most about 1e-8 of the player's range.
_NARROW_RANGE = 1e-8
# A numeral of at most this length is exact if its float is an integer below 2^53.
_MAX_EXACT_LENGTH = 16
_DIFFERENCE_DIGITS = 60  # precision of a Decimal difference before its conversion to a float
_NUMERAL_BYTES = np.isin(np.arange(256), list(b"0123456789+-./eE"))
_QUOTE = ord('"')


def build_game(tokens: Tokens, layout: Layout, arrange: Arrange) -> Game:
    payoffs = np.ascontiguousarray(arrange(tokens.numbers))
    offsets = [0.0] * layout.player_count
    narrow = [index for index, row in enumerate(payoffs) if has_narrow_range(row) and (tokens.underflowed or row.any())]
    if narrow:
        positions = arrange(tokens.positions.compress(np.frombuffer(tokens.symbols, np.uint8) == ord(NUMBER)))
        for player in narrow:
            player_name = layout.format_player(player)
            offsets[player] = _subtract_offset(payoffs[player], tokens.data, positions[player], player_name)
    counts = np.array(layout.action_counts, np.int64)
    return Game(payoffs, counts, layout.player_names, layout.action_names, tuple(offsets) if any(offsets) else None)


def has_narrow_range(payoffs: Floats) -> bool:
    """Whether rounding to floats may have changed how a player's payoffs differ."""
    # A strided sample decides most games without a pass over the table.
    return _is_range_narrow(payoffs[:: payoffs.size // 61 + 1]) and _is_range_narrow(payoffs)


def _is_range_narrow(payoffs: Floats) -> bool:
    low, high = float(payoffs.min()), float(payoffs.max())
    return high - low < _NARROW_RANGE * max(-low, high, sys.float_info.min)


def _subtract_offset(payoffs: Floats, data: bytes, positions: UInt32s, player_name: str) -> float:
    """Subtract the first payoff from `payoffs` exactly, unless their floats are exact. Returns the offset, or 0."""
    cause = f"the payoffs of {player_name} differ by less than floats can hold (about 1e-315): scale them up"
    for position in np.unique(positions[payoffs == 0]).tolist():
        if position and not is_zero(get_numeral(data, position)):
            raise create_error_at(data, position, cause)
    # Parse each numeral once, however many profiles share it. Zeros are skipped: their exponent is unbounded.
    starts, span_of_profile = np.unique(positions * (payoffs != 0), return_inverse=True)
    spans = Spans(np.frombuffer(data, np.uint8), starts.copy(), np.empty_like(starts))
    _find_numeral_spans(spans)
    numeral_of_span, numerals = factorize_spans(spans)
    numeral_of_profile, floats = numeral_of_span[span_of_profile], np.empty(numerals.starts.size)
    floats[numeral_of_profile] = payoffs
    max_length = (numerals.ends - numerals.starts).max()
    if floats.size == 1 or (max_length <= _MAX_EXACT_LENGTH and abs(floats).max() < 2**53 and not (floats % 1).any()):
        return 0.0
    lines = b"0" * (not starts[0]) + numerals.join_with("\n")
    exact = _select_exact_type(lines)

    def parse_values() -> Iterator[Any]:
        return map(exact, map(bytes.decode, io.BytesIO(lines)))

    first = exact(get_numeral(data, positions[0]).decode() if payoffs[0] else "0")
    with decimal.localcontext(prec=_DIFFERENCE_DIGITS):
        if all(map(operator.eq, parse_values(), floats.data)) or all(value == first for value in parse_values()):
            return 0.0
        differences = np.fromiter(map(float, map(operator.sub, parse_values(), repeat(first))), np.float64, floats.size)
    if _is_range_narrow(differences):
        raise create_error_at(data, int(starts[-1]), cause)
    offset = float(payoffs[0])
    payoffs[:] = differences[numeral_of_profile]
    return offset


def _select_exact_type(numerals: bytes) -> Callable[[str], Any]:
    """The fastest type that represents all `numerals` exactly."""
    if b"/" in numerals:
        return Fraction
    return Decimal if any(byte in numerals for byte in b".eE") else int


@in_place_kernel
def _find_numeral_spans(numerals: Spans) -> None:
    """Fill `numerals.ends`, and advance `numerals.starts` past any quote. Start 0 denotes a zero: an empty span."""
    text, starts, ends = numerals
    for numeral in range(starts.size):
        end = to_int64(starts[numeral])
        if end:
            end += text[end] == _QUOTE
            starts[numeral] = end
            while _NUMERAL_BYTES[peek_byte(text, end)]:
                end += 1
        ends[numeral] = end
