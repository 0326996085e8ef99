"""Expected payoffs of a mix with a small support, computed from only the profiles that it reaches."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, FloatMatrix, Floats, Int64s, fastmath_inline_kernel, in_place_kernel, to_int64
from solvers.game.tables import Tables


class ProfileList(NamedTuple):
    """A buffer for the opponent profiles of one player that have nonzero probability."""

    indices: Int64s  # column indices in that player's table
    probabilities: Floats  # of each listed profile


def make_profile_list(tables: Tables) -> ProfileList:
    size = tables.payoffs.shape[1] // tables.action_counts.min()
    return ProfileList(np.empty(size, np.int64), np.empty(size))


def estimate_sparse_work(tables: Tables, mix: Floats) -> int:
    """The approximate multiplications in `compute_sparse_values`, for a support slightly larger than that of `mix`."""
    support_size = np.minimum(np.add.reduceat(mix > 0, tables.starts[:-1], dtype=np.int64) + 1, tables.action_counts)
    return int(((support_size.prod() // support_size + 10) * tables.action_counts).sum())


@in_place_kernel
def list_reached(tables: Tables, mix: Floats, player: int, fixed_player: int, reached: ProfileList) -> int:
    """Fill `reached` with the opponent profiles that the probabilities `mix` reach, in order. Returns their count.

    If `fixed_player` is an opponent of `player`, it is fixed to its first action.
    """
    indices, probabilities = reached
    indices[0], probabilities[0] = 0, 1
    size, stride = to_int64(1), to_int64(1)
    for other in range(tables.action_counts.size):
        if other == player:
            continue
        if other != fixed_player:
            first, support_size = tables.starts[other], 0
            for action in range(first, tables.starts[other + 1]):
                support_size += mix[action] != 0
            block = support_size
            # In reverse, so that block 0, the source of all blocks, is overwritten last.
            for other_action in range(tables.action_counts[other] - 1, -1, -1):
                probability = mix[first + other_action]
                if probability != 0:
                    block -= 1
                    new_indices, new_probabilities = indices[block * size :], probabilities[block * size :]
                    for index in range(size):
                        new_indices[index] = indices[index] + other_action * stride
                        new_probabilities[index] = probabilities[index] * probability
            size *= support_size
        stride *= tables.action_counts[other]
    return size


@in_place_kernel
def compute_sparse_values(tables: Tables, mix: Floats, reached: ProfileList, values: Floats) -> None:
    """Fill `values` with each action's expected payoff against the probabilities `mix`."""
    for player in range(tables.action_counts.size):
        count = list_reached(tables, mix, player, player, reached)
        size = tables.payoffs.shape[1] // tables.action_counts[player]
        for own in range(tables.action_counts[player]):
            values[tables.starts[player] + own] = _sum_weighted(tables.payoffs[player, own * size :], reached, count)


@in_place_kernel
def compute_sparse_jacobian(
    tables: Tables, mix: Floats, column_mask: Bools, reached: ProfileList, jacobian: FloatMatrix
) -> None:
    """Fill the columns of `jacobian` in `column_mask` as `compute_jacobian` does, except its same-player entries."""
    counts, starts = tables.action_counts, tables.starts
    for player in range(counts.size):
        size, stride = tables.payoffs.shape[1] // counts[player], to_int64(1)
        for other in range(counts.size):
            if other == player:
                continue
            count = list_reached(tables, mix, player, other, reached)
            for other_action in range(counts[other]):
                column = starts[other] + other_action
                if column_mask[column]:
                    for own in range(counts[player]):
                        row = tables.payoffs[player, own * size + other_action * stride :]
                        jacobian[starts[player] + own, column] = _sum_weighted(row, reached, count)
            stride *= counts[other]


@fastmath_inline_kernel
def _sum_weighted(row: Floats, reached: ProfileList, count: int) -> float:
    total = 0.0
    for index in range(count):
        total += row[np.uint64(reached.indices[index])] * reached.probabilities[index]
    return total
