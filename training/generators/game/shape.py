"""The players and actions of a game, before it has payoffs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Profiles = NDArray[np.int64]  # [player, profile]: actions, from 0


@dataclass(frozen=True)
class Shape:
    action_counts: tuple[int, ...]

    @property
    def player_count(self) -> int:
        return len(self.action_counts)

    @property
    def action_count(self) -> int:
        """The number of actions, in a game where all players have the same."""
        return self.action_counts[0]

    @property
    def profile_count(self) -> int:
        return math.prod(self.action_counts)

    def list_profiles(self) -> Profiles:
        """[player, profile]: the chosen action, with the first player's changing fastest."""
        choices = np.empty((self.player_count, self.profile_count), np.int64)
        for player, count in enumerate(self.action_counts):
            choices[player].reshape(-1, count, math.prod(self.action_counts[:player]))[:] = np.arange(count)[:, None]
        return choices


def compute_loads(choices: Profiles) -> NDArray[np.uint8]:
    """[player, profile]: the number of players who choose the player's action, including that player."""
    loads = np.zeros(choices.shape, np.uint8)
    for other in choices:
        loads += choices == other
    return loads
