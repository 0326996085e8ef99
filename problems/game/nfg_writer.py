"""Writing a game as the payoff version of Gambit's .nfg."""

import decimal
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import msgspec

from problems.game.game import Game
from problems.game.precision import has_narrow_range

_ESCAPED = re.compile(r'(?<!\\)(\\++)(?="|\Z)')
_EXACT = decimal.Context(prec=2000)  # enough digits for the exact sum of any two floats
_JSON_TO_NFG = bytes.maketrans(b",]", b" \n")
_CHUNK_PROFILES = 1 << 12  # small enough for a chunk's Python floats to stay in the CPU cache


def write_nfg(game: Game) -> bytes:
    """Reading the result gives the same floats and names."""
    players = _format_list(map(_quote_name, game.player_names or [""] * game.player_count))
    labels = [_format_list(map(_quote_name, names)) for names in game.action_names or []]
    parts = [f'NFG 1 R "" {players}\n{_format_list(labels or map(str, game.action_counts))}\n\n'.encode()]
    # A float's shortest repr is inexact, and for a narrow payoff range the reader would preserve the error.
    offsets = game.offsets or (0.0,) * game.player_count
    exact = [index for index, row in enumerate(game.payoffs) if offsets[index] or (has_narrow_range(row) and row.any())]
    for first in range(0, game.payoffs.shape[1], _CHUNK_PROFILES):
        payoffs: list[Any] = game.payoffs[:, first : first + _CHUNK_PROFILES].T.ravel().tolist()
        for player in exact:
            own, offset = slice(player, None, game.player_count), Decimal(offsets[player])
            payoffs[own] = [_EXACT.add(offset, Decimal(payoff)) for payoff in payoffs[own]]
        # Gambit rejects a plus sign in an exponent.
        parts.append(msgspec.json.encode(payoffs).translate(_JSON_TO_NFG, delete=b'["+'))
    return b"".join(parts)


def _quote_name(name: str) -> str:
    """Backslashes are doubled only before a quote, since Gambit keeps all others."""
    return '"' + _ESCAPED.sub(r"\1\1", name).replace('"', '\\"') + '"'


def _format_list(items: Iterable[str]) -> str:
    return f"{{ {' '.join(items)} }}"
