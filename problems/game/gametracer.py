"""GameTracer's .gam files: the number of players, their action counts, and then each player's whole table."""

import re

from problems.diagnostics import Warn
from problems.game.game import Game
from problems.game.layout import Layout, check_player_count
from problems.game.nfg_header import HeaderParser
from problems.game.payoff_list import read_payoff_list
from problems.game.preamble import compile_header_pattern, match_preamble

_HEADER_START = compile_header_pattern(rb"\d{1,18}(?=[\s,;]++\d)")
_COUNT = re.compile(rb"\d{1,18}(?![^\s,;])")


def is_gametracer(data: bytes) -> bool:
    """Valid only for a file known to be a game: many other formats start with two numbers."""
    preamble = _HEADER_START.match(data)
    # Braces indicate a malformed .nfg header, whose payoffs must not be parsed as action counts.
    return preamble is not None and b"{" not in preamble["title"]


def read_gametracer(data: bytes, warn: Warn) -> Game:
    preamble = match_preamble(_HEADER_START, data, warn)
    player_count, parser = int(preamble["opening"]), HeaderParser(data, preamble.end())
    check_player_count(player_count)
    action_counts = []
    for player in range(1, player_count + 1):
        expected = f"the number of player {player}'s actions, as in a .gam file of {player_count} players"
        action_counts.append(int(parser.expect(_COUNT, expected)[0]))
    return read_payoff_list(data, parser.position, Layout(action_counts), interleaved=False)
