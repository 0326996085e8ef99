"""Detecting the format of an uploaded game, and reading it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from problems.diagnostics import Warn, create_error_at, quote_token_at
from problems.errors import ErrorCode, InputError
from problems.game.game import MAX_REGRET, Game
from problems.game.gametracer import is_gametracer, read_gametracer
from problems.game.gamut import has_gamut_signature, is_gamut, read_gamut
from problems.game.json_format import read_json
from problems.game.nfg import is_gambit, read_nfg
from problems.game.table import is_number_matrix, make_matrix_error, read_table
from problems.game.table_header import find_table_header
from problems.upload import is_json

_WORKBOOK = re.compile(rb"\s*+(?:<\?xml[^>]*+>\s*+)?<gambit:document\b")
_NO_BREAK_SPACES = [space.encode() for space in "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{FIGURE SPACE}"]
_STRING_OR_NO_BREAK_SPACE = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|' + b"|".join(_NO_BREAK_SPACES), re.DOTALL)
_HEAD_BYTES = 1 << 20

EXAMPLES = {
    "text/plain": (
        'NFG 1 R "Penalty kick: the percentages scored and saved" { "Kicker" "Keeper" }\n'
        '{ { "Left" "Middle" "Right" } { "Dive left" "Dive right" } }\n\n'
        "58 42  75 25  93 7\n"
        "95 5  75 25  70 30\n"
    ),
    "application/json": (
        '{"players": ["Kicker", "Keeper"], "actions": [["Left", "Middle", "Right"], ["Dive left", "Dive right"]], '
        '"payoffs": [[[58, 95], [75, 75], [93, 70]], [[42, 5], [25, 25], [7, 30]]]}'
    ),
}


def is_game(data: bytes) -> bool:
    """Whether the file's header identifies it as a game. A .gam header does not."""
    head = _replace_no_break_spaces(data[:_HEAD_BYTES])
    if is_gambit(head) or is_gamut(head) or has_gamut_signature(head) or _WORKBOOK.match(head):
        return True
    header = find_table_header(head)
    return header is not None and 2 * len(header.labeled_payoff_columns) == len(header.columns)


def _replace_no_break_spaces(data: bytes) -> bytes:
    """Text copied from a web page or a PDF has no-break spaces between tokens. Quoted names are left unchanged."""
    if data.isascii() or not any(space in data for space in _NO_BREAK_SPACES):
        return data
    return _STRING_OR_NO_BREAK_SPACE.sub(lambda match: match[1] or b" ", data)


def read_game(data: bytes, options: Mapping[str, Any], warn: Warn) -> Game:
    game, equilibria = _parse_game(data, options, warn), options.get("equilibria", "one")
    if equilibria != "one" and game.player_count != 2:
        cause = f"the option equilibria={equilibria} is for two players, and the game has {game.player_count}"
        raise InputError(cause, code=ErrorCode.INVALID_OPTION, option="equilibria")
    return replace(game, epsilon=options.get("epsilon", MAX_REGRET), equilibria=equilibria)


def _parse_game(data: bytes, options: Mapping[str, Any], warn: Warn) -> Game:
    if _WORKBOOK.match(data):
        cause = "a Gambit workbook (.gbt) is not supported: export its strategic form from Gambit as .nfg"
        raise InputError(cause, code=ErrorCode.UNSUPPORTED_FORMAT)
    data = _replace_no_break_spaces(data)
    if not (is_gambit(data) or is_gamut(data) or is_json(data)) and (header := find_table_header(data)):
        return read_table(data, header, options.get("decimal"), warn)
    if options.get("decimal", "point") != "point":
        cause = f"the option decimal={options['decimal']} is only for CSV tables; other formats have a decimal point"
        raise InputError(cause, code=ErrorCode.INVALID_OPTION, option="decimal")
    if is_gambit(data):
        return read_nfg(data, warn)
    if is_gamut(data):  # before JSON, since both may start with a bracket
        return read_gamut(data, warn)
    if is_json(data):
        return read_json(data)
    if is_number_matrix(data):
        raise make_matrix_error()
    if is_gametracer(data):
        return read_gametracer(data, warn)
    if has_gamut_signature(data):
        cause = (
            "no payoffs follow GAMUT's comments: the file is truncated, or needs another -output, such as SimpleOutput"
        )
        raise create_error_at(data, len(data.rstrip()), cause, code=ErrorCode.TRUNCATED_FILE)
    raise create_error_at(
        data,
        len(data) - len(data.lstrip()),
        "expected a Gambit header ('NFG 1 R'), a GAMUT profile ('[1 1] : [ 3 2 ]'), the sizes of a GameTracer file, "
        f"a CSV table with one row per profile, or JSON, found {quote_token_at(data, 0)}",
    )
