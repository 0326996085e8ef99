"""The header of a Gambit .nfg file: a title, the players, their actions and a comment."""

import re

from problems.diagnostics import Warn, create_error_at, quote_token_at
from problems.errors import ErrorCode, InputError
from problems.game.layout import Layout, check_player_count
from problems.game.limits import ACTIONS, PLAYERS
from problems.limits import Limit

_SEPARATORS = re.compile(rb"[\s,;]*+")
_VERSION = re.compile(rb"1[\s,;]++[RD]\b", re.IGNORECASE)
_STRING = re.compile(rb'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_COUNT = re.compile(rb"\d++(?![^\s,;}])")
_OPEN, _CLOSE = re.compile(rb"\{"), re.compile(rb"\}")
# Backslashes escape only before a quote, the closing one included.
_ESCAPES = re.compile(r'(\\++)("|\Z)?')
_MAX_COUNT_DIGITS = 18


def read_header(data: bytes, start: int, warn: Warn) -> tuple[Layout, int]:
    """Parse from `start`, just after 'NFG'. Returns the layout and the position of the payoffs or outcomes."""
    parser = HeaderParser(data, start)
    parser.expect(_VERSION, "'1 R' or '1 D' after 'NFG'")
    parser.accept(_STRING)
    parser.expect(_OPEN, "a quoted title, and then the players' names in braces")
    players = parser.read_names(PLAYERS)
    check_player_count(len(players))
    parser.expect(_OPEN, "the players' action counts or labels in braces")
    counts: list[int] = []
    actions: list[list[str]] = []
    for player in range(1, len(players) + 1):
        if len(actions) == len(counts) and parser.accept(_OPEN):
            actions.append(parser.read_names(ACTIONS))
            counts.append(len(actions[-1]))
        elif actions:
            raise parser.make_error(f"the labels of player {player}'s actions in braces")
        else:
            digits = parser.expect(_COUNT, f"the number of player {player}'s actions")[0].lstrip(b"0")
            counts.append(int(digits[:_MAX_COUNT_DIGITS] or 0))
    parser.expect(_CLOSE, f"'}}' after the actions of all {len(players)} players")
    parser.accept(_STRING)
    if any("\ufffd" in "".join(names) for names in [players, *actions]):
        warn("some names are not UTF-8 text, so their unreadable characters were replaced")
    layout = Layout(counts, players if any(players) else None, actions if any(map(any, actions)) else None)
    return layout, parser.skip_separators()


class HeaderParser:
    def __init__(self, data: bytes, position: int) -> None:
        self.data, self.position = data, position

    def skip_separators(self) -> int:
        separators = _SEPARATORS.match(self.data, self.position)
        assert separators is not None
        self.position = separators.end()
        return self.position

    def accept(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if token := pattern.match(self.data, self.skip_separators()):
            self.position = token.end()
        return token

    def expect(self, pattern: re.Pattern[bytes], expected: str) -> re.Match[bytes]:
        if token := self.accept(pattern):
            return token
        raise self.make_error(expected)

    def read_names(self, limit: Limit) -> list[str]:
        """The strings up to a closing brace."""
        names: list[str] = []
        while string := self.accept(_STRING):
            limit.check(len(names) + 1)
            names.append(_ESCAPES.sub(_unescape_match, string[1].decode(errors="replace")))
        self.expect(_CLOSE, "a name in straight double quotes, or '}'")
        return names

    def make_error(self, expected: str) -> InputError:
        if self.position == len(self.data):
            cause = f"expected {expected}, found the end of the file"
            return create_error_at(self.data, len(self.data.rstrip()), cause, code=ErrorCode.TRUNCATED_FILE)
        token = quote_token_at(self.data, self.position)
        if self.data.startswith(b'"', self.position) and not _STRING.match(self.data, self.position):
            token += ", whose quote is never closed"
        return create_error_at(self.data, self.position, f"expected {expected}, found {token}")


def _unescape_match(escape: re.Match[str]) -> str:
    return escape[0] if escape[2] is None else escape[1][: len(escape[1]) // 2] + escape[2]
