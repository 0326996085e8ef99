"""Iterated elimination of weakly and strictly dominated actions."""

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int64s, inline_kernel, kernel, to_int64
from solvers.game.sparse import ProfileList, list_reached, make_profile_list
from solvers.game.tables import Tables

# Elimination can take one round per action, and must stay cheap relative to reading the game.
_MAX_PASSES = 30
_MIN_WORK = 20_000_000


def find_undominated(tables: Tables) -> tuple[Floats, int]:
    """The 0/1 mask of the actions that survive iterated weak dominance, and the number of rounds.

    One of each set of duplicate actions survives. An equilibrium of the remaining subgame is one of the full game.
    """
    kept, work = np.ones(tables.starts[-1]), max(_MIN_WORK, _MAX_PASSES * tables.payoffs.size)
    return kept, _eliminate_weakly_dominated(tables, kept, make_profile_list(tables), work)


@kernel
def _eliminate_weakly_dominated(tables: Tables, kept: Floats, reached: ProfileList, work: int) -> int:
    """Zero the 0/1 action mask `kept` for dominated actions, within `work` comparisons. Returns the round count."""
    player_count, best = tables.action_counts.size, np.empty(reached.indices.size)
    turn_count = unchanged = rounds = 0
    while unchanged < player_count and work > 0:
        player = turn_count % player_count
        turn_count, unchanged = turn_count + 1, unchanged + 1
        payoffs = tables.payoffs[player].reshape(tables.action_counts[player], -1)
        own = kept[tables.starts[player] : tables.starts[player + 1]]
        columns = reached.indices[: list_reached(tables, kept, player, player, reached)]
        best[: columns.size] = 0
        for action in range(own.size):
            for index in range(columns.size if own[action] else 0):
                best[index] = max(best[index], payoffs[action, columns[index]])
        for action in range(own.size - 1, -1, -1):
            if own[action] and work > 0:
                dominated, comparisons = _is_weakly_dominated(payoffs, own, action, columns, best)
                work -= comparisons
                if dominated:
                    own[action], unchanged, rounds = 0, 1, (turn_count + player_count - 1) // player_count
    return rounds


@inline_kernel
def _is_weakly_dominated(
    payoffs: FloatMatrix, kept: Floats, action: int, columns: Int64s, best: Floats
) -> tuple[bool, int]:
    """Also returns the comparison count. The column where `action` is closest to `best` rejects most rivals first."""
    row, best_column, min_gap = payoffs[action], to_int64(0), 2.0
    for index, column in enumerate(columns):
        if best[index] - row[column] < min_gap:
            best_column, min_gap = column, best[index] - row[column]
    comparisons = 2 * columns.size + kept.size
    for rival in range(kept.size):
        if payoffs[rival, best_column] >= row[best_column] and kept[rival] and rival != action:
            matched = 0
            while matched < columns.size and payoffs[rival, columns[matched]] >= row[columns[matched]]:
                matched += 1
            comparisons += matched
            if matched == columns.size:
                return True, comparisons
    return False, comparisons


@inline_kernel
def dominates(rival: Floats, row: Floats, columns: Int64s) -> bool:
    """Whether the payoff row `rival` exceeds `row` in all `columns`."""
    index = 0
    while index < columns.size and rival[columns[index]] > row[columns[index]]:
        index += 1
    return index == columns.size


@inline_kernel
def is_dominated(payoffs: FloatMatrix, action: int, columns: Int64s) -> bool:
    """Whether a row of `payoffs` strictly dominates `action` on `columns`, so that it is never a best response."""
    rival = 0
    while rival < len(payoffs) and not dominates(payoffs[rival], payoffs[action], columns):
        rival += 1
    return rival < len(payoffs)


@kernel
def eliminate_dominated(tables: Tables, allowed: Floats, min_counts: Int64s, reached: ProfileList) -> bool:
    """Apply iterated strict dominance to the 0/1 action mask `allowed`, in place.

    Returns whether each player keeps at least `min_counts[player]` actions.
    """
    player_count, unchanged, player = tables.action_counts.size, 0, 0
    while unchanged < player_count:
        payoffs = tables.payoffs[player].reshape(tables.action_counts[player], -1)
        own = allowed[tables.starts[player] : tables.starts[player + 1]]
        columns = reached.indices[: list_reached(tables, allowed, player, player, reached)]
        remaining, unchanged = 0, unchanged + 1
        for action in range(own.size):
            if own[action] and is_dominated(payoffs, action, columns):
                own[action], unchanged = 0, 1
            remaining += own[action] != 0
        if remaining < min_counts[player]:
            return False
        player = (player + 1) % player_count
    return True
