"""Payoffs as a flat list of numbers, as in .gam files and the payoff version of .nfg."""

from problems.game.game import Game
from problems.game.layout import Layout
from problems.game.precision import build_game
from problems.game.tokens import make_syntax, scan_tokens

_SYNTAX = make_syntax()


def read_payoff_list(data: bytes, start: int, layout: Layout, *, interleaved: bool) -> Game:
    """The payoffs are grouped by profile if `interleaved`, and otherwise by player."""
    players, profiles, expected = layout.player_count, layout.profile_count, layout.payoff_count
    tokens = scan_tokens(data, start, _SYNTAX, expected)
    count = tokens.numbers.size
    if count < expected:
        player, profile = divmod(count, players)[::-1] if interleaved else divmod(count, profiles)
        subject = f"the payoff of {layout.format_player(player)} at {layout.format_profile(profile)}"
        shortfall = "" if tokens.get_symbol(count) else f" after {count:,} of the {expected:,} payoffs of {layout}"
        raise tokens.make_error(count, tokens.format_bad_number(count, subject) + shortfall)
    if tokens.get_symbol(expected):
        cause = f"{tokens.format_token(expected)} is extra: {layout} has only {expected:,} payoffs"
        raise tokens.make_error(expected, cause + tokens.format_comma_hint())
    return build_game(tokens, layout, lambda items: items.reshape(players, -1, order="F" if interleaved else "C"))
