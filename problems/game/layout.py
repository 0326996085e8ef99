"""The players and actions that a file declares, checked against the size limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.game.limits import ACTIONS, PAYOFFS, PLAYERS


@dataclass(frozen=True)
class Layout:
    action_counts: Sequence[int]
    player_names: list[str] | None = None
    action_names: list[list[str]] | None = None

    def __post_init__(self) -> None:
        check_player_count(self.player_count)
        for player, count in enumerate(self.action_counts):
            if count < 1:
                raise InputError(f"{self.format_player(player)} has no actions")
            ACTIONS.check(count, self.format_player(player))
        PAYOFFS.check(self.payoff_count)

    def __str__(self) -> str:
        return f"a game of {' x '.join(map(str, self.action_counts))} actions"

    @property
    def player_count(self) -> int:
        return len(self.action_counts)

    @property
    def profile_count(self) -> int:
        return math.prod(self.action_counts)

    @property
    def payoff_count(self) -> int:
        return self.player_count * self.profile_count

    def format_player(self, player: int) -> str:
        """The `format_` methods number from 1, as the file formats do."""
        name = self.player_names and self.player_names[player]
        return f"player {player + 1}" + (f" ({quote_excerpt(name)})" if name else "")

    def format_profile(self, profile: int) -> str:
        actions = []
        for count in self.action_counts:
            profile, action = divmod(profile, count)
            actions.append(str(action + 1))
        return f"profile [{' '.join(actions)}]"


def check_player_count(count: int) -> None:
    if count < 1:
        raise InputError("the game has no players")
    PLAYERS.check(count)
