"""Games as JSON: {"payoffs": [A, B, ...]}, indexed [player][action 1]...[action n], with optional names."""

import re

import msgspec
import numpy as np

from problems.errors import InputError, TooLargeError
from problems.game.game import Game
from problems.game.layout import Layout, check_player_count
from problems.game.limits import PAYOFFS, PLAYERS
from problems.game.precision import build_game
from problems.game.tokens import INVALID, NUMBER, Tokens, make_syntax, scan_tokens
from problems.upload import decode_json, reject_duplicate_keys

_SYNTAX = make_syntax(b"[]", quoted_numbers=True)
_NOT_FINITE = re.compile(rb"(?:NaN|-Infinity|Infinity)(?=\s*+[,\]])")


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    payoffs: msgspec.Raw  # validated as JSON, but parsed by the scanner, which allocates no object per number
    players: list[str | int] | None = None
    actions: list[list[str | int]] | None = None


def read_json(data: bytes) -> Game:
    try:
        document = decode_json(data, _Document)
    except TooLargeError:
        raise
    except InputError:
        # Python emits NaN and Infinity, which are not JSON. Quoted, they are rejected with their path.
        data = _NOT_FINITE.sub(rb'"\g<0>"', data)
        document = decode_json(data, _Document)
    # The raw value is a view of the upload.
    payoffs = np.frombuffer(document.payoffs, np.uint8)
    start = payoffs.ctypes.data - np.frombuffer(data, np.uint8).ctypes.data
    end = start + payoffs.size
    reject_duplicate_keys(data[:start] + b"0" + data[end:], 1 + bool(document.players) + bool(document.actions))
    if payoffs.size > 2 * PAYOFFS.maximum:  # a payoff takes two bytes or more
        PAYOFFS.check(data.count(b",", start, end) + 1)
    tokens = scan_tokens(data, start, _SYNTAX, PAYOFFS.maximum, end)
    PAYOFFS.check(tokens.numbers.size)
    player_count, *counts = _infer_shape(tokens)
    if player_count != len(counts):
        raise InputError(
            f"`$.payoffs` holds the tables of {player_count:,} players, so each must be nested {player_count:,} deep, "
            f"not {len(counts)}: payoffs are indexed [player][action 1]...[action n]"
        )
    layout = _build_layout(document, counts)
    # Dropping the axes of length 1 keeps the array within NumPy's limit of dimensions.
    shape = [player_count, *(count for count in counts if count > 1)]
    axes = [0, *range(len(shape) - 1, 0, -1)]
    return build_game(tokens, layout, lambda items: items.reshape(shape).transpose(axes).reshape(player_count, -1))


def _infer_shape(tokens: Tokens) -> list[int]:
    """The length of each nesting level, taken from the first array of that level."""
    depth = tokens.count_matching(b"[", 0, PLAYERS.maximum + 2)
    if depth == 0:
        cause = f"expected an array with a table for each player, found {tokens.format_token(0)}"
        raise tokens.make_error(0, f"{cause} - at `$.payoffs`")
    check_player_count(max(1, depth - 1))
    shape: list[int] = []
    units = [NUMBER]  # the token symbols of one item at each level, outermost first
    for first in range(depth, 0, -1):
        closing = tokens.symbols.find(b"]" * len(units), first)
        length = tokens.count_matching(units[0], first, closing + len(units) if closing >= 0 else None)
        if length == 0 or length % len(units[0]) or tokens.get_symbol(first + length) != b"]":
            raise _make_ragged_error(tokens, first, length, units)
        shape.insert(0, length // len(units[0]))
        units.insert(0, tokens.symbols[first - 1 : first + length + 1])
    return shape


def _make_ragged_error(tokens: Tokens, first: int, length: int, units: list[bytes]) -> InputError:
    """The error at `length` tokens into the array whose items start at token `first`."""
    token, expected = first + length, units[0][length % len(units[0]) :][:1]
    path = [0] * (first - 1)
    for unit in units:
        index, length = divmod(length, len(unit))
        path.append(index)
        if length == 0:
            break
        length -= 1
    found = tokens.get_symbol(token)
    if expected == b"]":
        cause = f"{tokens.format_token(token)} is extra: the first array of this depth has only {path[-1]:,} items"
    elif found == b"]":
        cause = f"{'a payoff' if expected == NUMBER else 'an array'} is missing: "
        cause += "this array is shorter than the first of its depth" if path[-1] else "this array is empty"
    elif expected == NUMBER and found == INVALID:
        cause = tokens.format_bad_number(token, "the payoff")
    else:
        cause = f"expected {'a payoff' if expected == NUMBER else 'an array'}, found {tokens.format_token(token)}"
    return tokens.make_error(token, f"{cause} - at `$.payoffs{''.join(f'[{index}]' for index in path)}`")


def _build_layout(document: _Document, counts: list[int]) -> Layout:
    players, actions = document.players, document.actions
    for key, items in ("players", players), ("actions", actions):
        if items is not None and len(items) != len(counts):
            raise InputError(f"expected an item for each of {len(counts)} players, found {len(items):,} - at `$.{key}`")
    for player, names in enumerate(actions or []):
        if len(names) != counts[player]:
            cause = f"expected a name for each of {counts[player]:,} actions, found {len(names):,}"
            raise InputError(f"{cause} - at `$.actions[{player}]`")
    player_names = list(map(str, players)) if players else None
    return Layout(counts, player_names, [list(map(str, names)) for names in actions] if actions else None)
