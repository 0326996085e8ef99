"""Three learning algorithms for repeated games, and the simulation of their rounds.

A repeated game has one state, so the discounted future reward is the same for every action, and is omitted.
"""

from typing import NamedTuple

import numpy as np

from problems.game.game import Game
from problems.kernels import Bools, FloatMatrix, Floats, UInt64s, in_place_kernel, inline_kernel, to_int64
from solvers.game import simplex
from solvers.game.tables import build_tables
from solvers.randomness import draw_fraction

MINIMAX_Q, WOLF, Q_LEARNING, FIXED = range(4)  # a FIXED player never updates its policy
METHODS = {"Minimax-Q": MINIMAX_Q, "WoLF": WOLF, "Q-learning": Q_LEARNING}

_EXPLORATION = 0.2  # initial probability of a uniform action; decays to 0 by the first scored round
_LOSING_FACTOR = 4  # ratio of WoLF's policy learning rate when losing to that when winning
# Minimax-Q assumes this probability of a uniform opponent action, to exclude dominated maximin strategies.
_TREMBLE = 1e-6


class Learner(NamedTuple):
    method: int
    payoffs: FloatMatrix  # [own action, opponent's action], in [-1, 1]; a learner observes only its rewards
    policy: Floats  # the probability of each own action
    q_values: Floats  # one per own action, for WoLF and Q-learning
    average_policy: Floats  # WoLF's mean policy so far
    q_table: FloatMatrix  # Minimax-Q's values, indexed as `payoffs`
    stale: Bools  # one element: whether `q_table` has changed since `policy` was computed


def make_learner(method: int, payoffs: FloatMatrix) -> Learner:
    policy = np.full(len(payoffs), 1 / len(payoffs))
    own = np.ascontiguousarray(payoffs)
    # Optimistic initialization, as in Littman (1994): untried action pairs have the maximum payoff.
    return Learner(method, own, policy, np.zeros_like(policy), policy.copy(), np.ones_like(own), np.zeros(1, np.bool_))


def solve_minimax_policy(learner: Learner) -> None:
    """Set Minimax-Q's policy to the maximin strategy of its `q_table`."""
    table = (learner.q_table + _TREMBLE * learner.q_table.mean(axis=1, keepdims=True)).ravel("F")
    *_, mix = simplex.search_equilibrium(build_tables(Game(np.stack([table, -table]), np.array(learner.q_table.shape))))
    learner.policy[:], learner.stale[0] = mix[: learner.policy.size], False


@in_place_kernel
def play_rounds(
    first: Learner,
    second: Learner,
    start: int,
    pause: int,
    burn_in: int,
    rounds: int,
    counts: FloatMatrix,
    rng_state: UInt64s,
) -> int:
    """Play from round `start`. Returns `rounds`, or the first round from `pause` on at which a policy is stale.

    `counts[row, column]` counts the action pairs after the `burn_in` rounds. `rng_state` is the generator's state.
    """
    for round_index in range(start, rounds):
        if round_index >= pause and (first.stale[0] or second.stale[0]):
            return round_index
        exploration = _EXPLORATION * (1 - round_index / burn_in) if round_index < burn_in else 0.0
        row, column = _sample_action(first, exploration, rng_state), _sample_action(second, exploration, rng_state)
        _update_learner(first, row, column, round_index)
        _update_learner(second, column, row, round_index)
        if round_index >= burn_in:
            counts[row, column] += 1
    return rounds


@inline_kernel
def _sample_action(learner: Learner, exploration: float, rng_state: UInt64s) -> int:
    policy = learner.policy
    if draw_fraction(rng_state) < exploration and learner.method != FIXED:
        return to_int64(draw_fraction(rng_state) * policy.size)
    remaining, action = draw_fraction(rng_state), 0
    for index in range(policy.size - 1):  # branchless, since a mixed policy defeats branch prediction
        remaining -= policy[index]
        action += remaining >= 0
    return action


@inline_kernel
def _update_learner(learner: Learner, own: int, other: int, round_index: int) -> None:
    reward, values = learner.payoffs[own, other], learner.q_values
    if learner.method == MINIMAX_Q:
        # Rewards are deterministic, so the learning rate is 1.
        if learner.q_table[own, other] != reward:
            learner.q_table[own, other], learner.stale[0] = reward, True
    elif learner.method == Q_LEARNING:
        # At WoLF's lower rate, a few low rewards could exclude the best action permanently once exploration ends.
        values[own] += (reward - values[own]) / (10 + 0.01 * round_index)
        _hill_climb(learner.policy, values, np.inf)
    elif learner.method == WOLF:
        # The policy's rate decays faster than that of the Q-values, so they track it (Bowling and Veloso 2001).
        values[own] += (reward - values[own]) / (10 + 0.001 * round_index)
        factor = _LOSING_FACTOR if _is_losing(learner, 1 / (2 + round_index)) else 1
        _hill_climb(learner.policy, values, factor / (1_000 + round_index))


@inline_kernel
def _is_losing(learner: Learner, average_rate: float) -> bool:
    """Update the average policy, and return whether the current policy's value is no higher than its value."""
    advantage = 0.0
    for action in range(learner.policy.size):
        learner.average_policy[action] += average_rate * (learner.policy[action] - learner.average_policy[action])
        advantage += (learner.policy[action] - learner.average_policy[action]) * learner.q_values[action]
    return advantage <= 0


@inline_kernel
def _hill_climb(policy: Floats, values: Floats, rate: float) -> None:
    """Move up to `rate` of the probability to the best action, equally from the others."""
    best = 0
    for action in range(1, values.size):
        if values[action] > values[best]:
            best = action
    max_decrease, others_total = rate / max(values.size - 1, 1), 0.0
    for action in range(values.size):
        if action != best:
            policy[action] = max(policy[action] - max_decrease, 0.0)
            others_total += policy[action]
    policy[best] = 1 - others_total
