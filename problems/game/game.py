"""A game in normal form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from problems.game.outliers import find_outlier_scale
from problems.kernels import FloatMatrix, Floats, Int64s

MAX_REGRET = 1e-6
"""The default of the option `epsilon`."""


@dataclass(frozen=True, eq=False)
class Game:
    """Profiles are numbered with the first player's action changing fastest, as in every file format."""

    payoffs: FloatMatrix  # [player, profile], all finite
    action_counts: Int64s
    player_names: list[str] | None = None
    action_names: list[list[str]] | None = None
    # Subtracted from a player's payoffs where floats could not distinguish them, as with 10^20 + 1 and 10^20 + 2.
    offsets: tuple[float, ...] | None = None
    epsilon: float = MAX_REGRET  # the largest regret that counts as solved
    equilibria: str = "one"  # or "all" or "max_welfare", which need an enumeration

    @property
    def player_count(self) -> int:
        return self.action_counts.size

    @cached_property
    def outlier_scales(self) -> list[float | None]:
        """The typical difference of each player whose payoffs have outliers, and None for the other players."""
        return [find_outlier_scale(self.view_by_action(player)) for player in range(self.player_count)]

    @property
    def has_outliers(self) -> bool:
        return any(self.outlier_scales)

    def view_by_action(self, player: int) -> FloatMatrix:
        """A view of a player's payoffs, indexed [later players' profile, own action, earlier players' profile]."""
        row: Floats = self.payoffs[player]
        return row.reshape(-1, self.action_counts[player], self.action_counts[:player].prod())


def get_enumeration_reason(game: Game) -> str | None:
    """Why a solver that finds one equilibrium does not support `game`."""
    return None if game.equilibria == "one" else f"it finds one equilibrium, not equilibria={game.equilibria}"


def scale_payoffs(payoffs: FloatMatrix) -> FloatMatrix:
    """One player's payoffs as a new array from 0 to 1, or of zeros if they are all the same."""
    low, high = float(payoffs.min()), float(payoffs.max())
    if high - low == float("inf"):
        return scale_payoffs(payoffs / 2)
    shifted = payoffs - low
    shifted /= (high - low) or 1
    return shifted


def compute_joint_distribution(strategies: list[Floats]) -> Floats:
    """The joint probability of each pure profile under independent `strategies`."""
    joint = np.ones(1)
    for strategy in strategies:
        joint = np.outer(strategy, joint).ravel()
    return joint
