"""Gambit's .nfg files, in the payoff and the outcome version."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from problems.diagnostics import Warn, create_error_at
from problems.errors import ErrorCode, InputError
from problems.game.game import Game
from problems.game.layout import Layout
from problems.game.limits import PAYOFFS
from problems.game.nfg_header import read_header
from problems.game.payoff_list import read_payoff_list
from problems.game.preamble import compile_header_pattern, match_preamble
from problems.game.precision import build_game
from problems.game.tokens import NUMBER, Tokens, make_syntax, scan_tokens
from problems.kernels import Int64s

_HEADER_START = compile_header_pattern(rb"[NE]FG(?=[\s,;]++\d[\s,;]++[A-Z]\b)")
_SYNTAX = make_syntax(b'{}"')


def is_gambit(data: bytes) -> bool:
    """Also true for an .efg file, so that the error can name that format."""
    return _HEADER_START.match(data) is not None


def read_nfg(data: bytes, warn: Warn) -> Game:
    preamble = match_preamble(_HEADER_START, data, warn)
    if preamble["opening"].upper() == b"EFG":
        cause = "a game in extensive form (.efg) is not supported: export its strategic form from Gambit as .nfg"
        raise create_error_at(data, preamble.end(), cause, code=ErrorCode.UNSUPPORTED_FORMAT)
    layout, start = read_header(data, preamble.end(), warn)
    if data.startswith(b"{", start):
        return _read_outcomes(data, start + 1, layout)
    return read_payoff_list(data, start, layout, interleaved=True)


def _read_outcomes(data: bytes, start: int, layout: Layout) -> Game:
    player_count = layout.player_count
    tokens = scan_tokens(data, start, _SYNTAX, PAYOFFS.maximum + layout.profile_count)
    unit = b'{"' + NUMBER * player_count + b"}"
    end = tokens.count_matching(unit)
    outcome_count, offset = divmod(end, len(unit))
    PAYOFFS.check(tokens.numbers.size - layout.profile_count)
    if offset or tokens.get_symbol(end) != b"}":
        raise _make_outcome_error(tokens, end, outcome_count + 1, offset, layout)
    indices = _read_outcome_indices(tokens, end + 1, outcome_count, layout)

    def arrange(items: NDArray[Any]) -> NDArray[Any]:
        outcomes = np.zeros((player_count, outcome_count + 1), items.dtype)  # outcome 0 has zero payoffs
        outcomes[:, 1:] = items[: outcome_count * player_count].reshape(-1, player_count).T
        return outcomes.take(indices, axis=1)

    return build_game(tokens, layout, arrange)


def _make_outcome_error(tokens: Tokens, token: int, outcome: int, offset: int, layout: Layout) -> InputError:
    """`offset` is the index of the invalid token within the outcome."""
    found = tokens.format_token(token)
    if offset == 0:
        cause = f"expected the '{{' of outcome {outcome} or the '}}' that ends the outcomes, found {found}"
    elif offset == 1:
        cause = f'expected the quoted name of outcome {outcome}, which may be "", found {found}'
    elif offset < 2 + layout.player_count:
        subject = f"the payoff of {layout.format_player(offset - 2)} in outcome {outcome}"
        cause = tokens.format_bad_number(token, subject)
    elif tokens.get_symbol(token) == NUMBER:
        cause = f"{found} is extra: outcome {outcome} has one payoff for each of {layout.player_count} players"
        cause += tokens.format_comma_hint(token - layout.player_count)
    else:
        cause = f"expected the '}}' that ends outcome {outcome}, found {found}"
    return tokens.make_error(token, cause)


def _read_outcome_indices(tokens: Tokens, first: int, outcome_count: int, layout: Layout) -> Int64s:
    """The outcome of each profile, which the file lists from token `first` on."""
    count, profiles = tokens.count_matching(NUMBER, first), layout.profile_count
    if count < profiles:
        raise tokens.make_number_error(first + count, f"the outcome of {layout.format_profile(count)}")
    if tokens.get_symbol(extra := first + profiles):
        cause = f"{tokens.format_token(extra)} is extra: {layout} has only {profiles:,} profiles"
        raise tokens.make_error(extra, cause)
    numbers = tokens.numbers[-profiles:]
    indices = numbers.clip(0, outcome_count).astype(np.int64)
    if (invalid := indices != numbers).any():
        profile = int(invalid.argmax())
        cause = f"the outcome of {layout.format_profile(profile)} is {tokens.format_token(first + profile)}"
        raise tokens.make_error(first + profile, f"{cause}, not an integer from 0 to {outcome_count:,}")
    return indices
