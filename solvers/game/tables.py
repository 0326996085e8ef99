"""The solvers' representation of a game, and the expected payoffs of a mixed strategy profile.

A `mix` is such a profile as one array: the players' probabilities, concatenated and indexed by "action".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from problems.game.game import Game, scale_payoffs
from problems.kernels import FloatMatrix, Floats, Int64s, in_place_kernel, inline_kernel, kernel
from solvers.linear_algebra import add_multiple, dot

MAX_DENSE_ACTIONS = 4_000  # for methods that keep a matrix of all actions by all actions


class Tables(NamedTuple):
    # A row per player, scaled to [0, 1]: [own action, opponent profile], with the first opponent changing fastest.
    payoffs: FloatMatrix
    action_counts: Int64s  # one per player
    starts: Int64s  # each player's offset in a mix, followed by the total length
    scratch: Floats  # workspace for joint distributions and partial sums


def make_tables(payoffs: FloatMatrix, counts: Int64s) -> Tables:
    # The scratch array holds one running product and one partial sum per opponent.
    sizes = [np.cumprod(np.delete(counts, player)).sum() for player in range(counts.size)]
    return Tables(payoffs, counts, np.cumsum([0, *counts]), np.empty(2 * (max(sizes) + 1)))


def build_tables(game: Game, rescale: Callable[[FloatMatrix], FloatMatrix] = scale_payoffs) -> Tables:
    payoffs = np.empty_like(game.payoffs)
    for player, row in enumerate(payoffs):
        by_action = rescale(game.view_by_action(player)).swapaxes(0, 1)
        row.reshape(by_action.shape)[:] = by_action
    return make_tables(payoffs, game.action_counts)


def get_table(tables: Tables, player: int) -> FloatMatrix:
    """A view of one player's payoffs, indexed [own action, opponent profile]."""
    row: Floats = tables.payoffs[player]
    return row.reshape(tables.action_counts[player], -1)


def convert_to_mix(tables: Tables, weights: Floats, in_logs: bool) -> Floats:
    mix = np.exp(weights) if in_logs else weights.copy()
    normalize_mix(tables, mix)
    return mix


def make_uniform_mix(tables: Tables) -> Floats:
    return np.repeat(1 / tables.action_counts, tables.action_counts)


@in_place_kernel
def compute_values(tables: Tables, mix: Floats, values: Floats) -> None:
    """Fill `values` with each action's expected payoff against the opponents' probabilities in `mix`."""
    for player in range(tables.action_counts.size):
        first, size = _compute_joints(tables, mix, player)
        joint = tables.scratch[first : first + size]
        for action in range(tables.action_counts[player]):
            row = tables.payoffs[player, action * size : (action + 1) * size]
            values[tables.starts[player] + action] = dot(row, joint)


@in_place_kernel
def compute_jacobian(tables: Tables, mix: Floats, values: Floats, jacobian: FloatMatrix) -> None:
    """Fill `values` with the actions' expected payoffs, and `jacobian[a, b]` with d values[a] / d mix[b].

    `jacobian` may be larger than needed. Entries for two actions of one player are set to 0. The opponents are summed
    out one at a time, so this costs about two passes over the payoffs for any number of players.
    """
    counts, starts, scratch = tables.action_counts, tables.starts, tables.scratch
    for player in range(counts.size):
        last_offset, size = _compute_joints(tables, mix, player)
        for action in range(starts[player], starts[player + 1]):
            own = action - starts[player]
            tensor = tables.payoffs[player, own * size : (own + 1) * size]
            first = last_offset
            for other in range(counts.size - 1, -1, -1):
                if other == player:
                    jacobian[action, starts[other] : starts[other + 1]] = 0
                    continue
                length = tensor.size // counts[other]
                first -= length
                joint = scratch[first : first + length]
                contracted = scratch[scratch.size // 2 + first : scratch.size // 2 + first + length]
                if length == 1:
                    for other_action in range(counts[other]):
                        jacobian[action, starts[other] + other_action] = tensor[other_action] * joint[0]
                    contracted[0] = dot(tensor, mix[starts[other] : starts[other + 1]])
                else:
                    contracted[:] = 0
                    for other_action in range(counts[other]):
                        block = tensor[other_action * length : (other_action + 1) * length]
                        jacobian[action, starts[other] + other_action] = dot(block, joint)
                        add_multiple(contracted, mix[starts[other] + other_action], block)
                tensor = contracted
            values[action] = tensor[0]


@kernel
def compute_regret(tables: Tables, mix: Floats) -> float:
    """The largest gain of any player from deviating from the probabilities `mix`."""
    values = np.empty(mix.size)
    compute_values(tables, mix, values)
    regret = 0.0
    for player in range(tables.action_counts.size):
        best, expected = 0.0, 0.0
        for action in range(tables.starts[player], tables.starts[player + 1]):
            best, expected = max(best, values[action]), expected + mix[action] * values[action]
        regret = max(regret, best - expected)
    return regret


@in_place_kernel
def normalize_mix(tables: Tables, mix: Floats) -> None:
    """Scale each player's weights in `mix` to sum to 1, in place. Negative and non-finite weights become 0."""
    for player in range(tables.action_counts.size):
        first, end, total = tables.starts[player], tables.starts[player + 1], 0.0
        for action in range(first, end):
            mix[action] = mix[action] if 0 < mix[action] < 1e300 else 0
            total += mix[action]
        for action in range(first, end):
            mix[action] = mix[action] / total if total > 0 else 1 / (end - first)


@inline_kernel
def _compute_joints(tables: Tables, mix: Floats, player: int) -> tuple[int, int]:
    """Write the joint distributions of the first 0, 1, 2... opponents consecutively to `tables.scratch`.

    Returns the offset and size of the last, which is over all opponents.
    """
    scratch, first, size = tables.scratch, 0, 1
    scratch[0] = 1
    for other in range(tables.action_counts.size):
        if other != player:
            source = scratch[first : first + size]
            for other_action in range(tables.action_counts[other]):
                target = scratch[first + size * (other_action + 1) :]
                probability = mix[tables.starts[other] + other_action]
                for index in range(size):
                    target[index] = source[index] * probability
            first, size = first + size, size * tables.action_counts[other]
    return first, size
