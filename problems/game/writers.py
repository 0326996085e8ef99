"""Writing a game for other programs. Integers have no decimal point, since some programs read only integers."""

from dataclasses import replace
from itertools import product

from problems.file_format import FileFormat
from problems.game.game import Game
from problems.game.nfg_writer import write_nfg


def write_plain_nfg(game: Game) -> bytes:
    """With the players named as GAMUT names them, and no other names."""
    names = [f"Player{player + 1}" for player in range(game.player_count)]
    text = write_nfg(replace(game, player_names=names, action_names=None))
    return text.replace(b".0 ", b" ").replace(b".0\n", b"\n")


def write_gamut(game: Game) -> bytes:
    """GAMUT's SimpleOutput."""
    actions = ([b"%d" % (action + 1) for action in range(count)] for count in game.action_counts[::-1])
    profiles = (b"  ".join(profile[::-1]) for profile in product(*actions))
    payoffs = map(b" ".join, zip(*_format_payoffs(game), strict=True))
    lines = map(b"[%b] :\t[ %b ]\n".__mod__, zip(profiles, payoffs, strict=True))
    return b"# Players:\t%d\n# Actions:\t%b\n%b" % (game.player_count, _format_counts(game), b"".join(lines))


def write_gametracer(game: Game) -> bytes:
    tables = b"\n".join(map(b" ".join, _format_payoffs(game)))
    return b"%d\n%b\n\n%b\n" % (game.player_count, _format_counts(game), tables)


def write_json(game: Game) -> bytes:
    tables = []
    for items in _format_payoffs(game):
        for count in game.action_counts[::-1].tolist():  # the last player's action is innermost, and changes slowest
            stride = len(items) // count
            items = [b"[%b]" % b",".join(items[first::stride]) for first in range(stride)]
        tables += items
    return b'{"payoffs":[%b]}\n' % b",".join(tables)


def _format_payoffs(game: Game) -> list[list[bytes]]:
    """Indexed [player][profile], with enough digits for an exact round trip."""
    numerals = write_plain_nfg(game).partition(b"\n\n")[2].split()
    return [numerals[player :: game.player_count] for player in range(game.player_count)]


def _format_counts(game: Game) -> bytes:
    return " ".join(map(str, game.action_counts)).encode()


FORMATS = {
    "nfg": FileFormat(".nfg", write_plain_nfg),
    "game": FileFormat(".game", write_gamut),
    "gam": FileFormat(".gam", write_gametracer),
    "json": FileFormat(".json", write_json),
}
