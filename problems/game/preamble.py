"""The text that may precede a game in a file: blank lines, # or // comments and a few title lines."""

import re

from problems.diagnostics import Warn

_BLANKS = rb"(?:[\s,;]++|(?:#|//)[^\r\n]*+)*+"
# A line of numbers, or one that starts with a bracket and a number, is data even if malformed.
_DATA_LINE = rb"[\[(][ \t]*+[-+.\d]|[-+./\de \t,;]++(?![^\r\n])"
_TITLE_LINE = rb"(?!%b)[^\r\n]{1,500}+(?![^\r\n])" % _DATA_LINE


def compile_header_pattern(opening: bytes) -> re.Pattern[bytes]:
    """A pattern for the start of a file, with the group `opening` where the game begins."""
    pattern = rb"%b(?P<title>(?:%b%b){0,10}?)(?P<opening>%b)" % (_BLANKS, _TITLE_LINE, _BLANKS, opening)
    return re.compile(pattern, re.IGNORECASE)


def match_preamble(pattern: re.Pattern[bytes], data: bytes, warn: Warn) -> re.Match[bytes]:
    preamble = pattern.match(data)
    assert preamble is not None
    if preamble["title"]:
        warn("the text above the game was skipped")
    return preamble
