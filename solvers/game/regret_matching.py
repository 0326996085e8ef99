"""Constant-sum games by predictive regret matching+ (Farina, Kroer and Sandholm 2021), finished by a crossover.

The players alternate, and iteration t has the weight t^2 in the average. Memory bandwidth limits the speed, so the
payoffs are single-precision, and one pass over them updates both players.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from problems.kernels import Float32s, Floats, fastmath_inline_kernel, in_place_kernel
from solvers.game.crossover import run_crossover
from solvers.game.tables import Tables, compute_regret, make_uniform_mix, normalize_mix

_CHUNK_ITERATIONS = 50
_FIRST_CROSSOVER_REGRET = 1e-5
_CROSSOVER_REGRET_RATIO = 0.3  # between two attempts
_MAX_CROSSOVER_PIVOTS = 400


class _State(NamedTuple):
    """Each array but `payoffs` is indexed as a mix."""

    payoffs: Float32s  # the first player's, row by row, minus their mean
    strategies: Float32s
    values: Float32s  # against the opponent's latest strategy
    regrets: Floats
    totals: Floats  # the weighted sum of the strategies


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    uniform, rows = make_uniform_mix(tables), int(tables.action_counts[0])
    payoffs = np.empty(tables.payoffs.shape[1], np.float32)
    np.subtract(tables.payoffs[0], tables.payoffs[0].mean(), out=payoffs, casting="same_kind")
    state = _State(payoffs, uniform.astype(np.float32), np.zeros(uniform.size, np.float32), 0 * uniform, 0 * uniform)
    state.values[rows:] = -state.strategies[:rows] @ payoffs.reshape(rows, -1)
    rng, iteration, threshold = np.random.default_rng(0), 1, _FIRST_CROSSOVER_REGRET
    while True:
        _run_iterations(state, rows, iteration, iteration + _CHUNK_ITERATIONS)
        iteration, mix = iteration + _CHUNK_ITERATIONS, state.totals.copy()
        normalize_mix(tables, mix)
        if (regret := compute_regret(tables, mix)) <= threshold:
            threshold = _CROSSOVER_REGRET_RATIO * regret if regret else -1
            # Only the path's last mix is yielded: an earlier one within the tolerance would end the search.
            path = [*run_crossover(tables, mix, _MAX_CROSSOVER_PIVOTS, rng)]
            yield from path[-1:]
        yield mix


@in_place_kernel
def _run_iterations(state: _State, row_count: int, first_iteration: int, end_iteration: int) -> None:
    payoffs, strategies, values, regrets, totals = state
    column_count = strategies.size - row_count
    column_strategy, column_values = strategies[row_count:], values[row_count:]
    for iteration in range(first_iteration, end_iteration):
        expected, total = _dot_float32(column_strategy, column_values), 0.0
        for action in range(row_count, strategies.size):
            strategies[action] = _update_regret(regrets, action, values[action] - expected)
            total += strategies[action]
        for column in range(column_count):
            column_strategy[column] = column_strategy[column] / total if total > 0 else 1 / column_count
        # The game is zero-sum, so the row player's expected payoff is known before the pass over the rows.
        expected, total = -_dot_float32(column_strategy, column_values), 0.0
        column_values[:] = 0
        for row in range(row_count):
            row_payoffs = payoffs[row * column_count : (row + 1) * column_count]
            weight = _update_regret(regrets, row, float(_dot_float32(row_payoffs, column_strategy) - expected))
            strategies[row], total = weight, total + weight
            if weight > 0:
                _add_float32(column_values, -strategies[row], row_payoffs)
        if total == 0:
            for row in range(row_count):
                strategies[row], total = 1, total + 1
                _add_float32(column_values, -strategies[row], payoffs[row * column_count :])
        for row in range(row_count):
            strategies[row] /= total
        for column in range(column_count):
            column_values[column] /= total
        for action in range(strategies.size):
            totals[action] += float(iteration) ** 2 * strategies[action]


@fastmath_inline_kernel
def _update_regret(regrets: Floats, action: int, gain: float) -> float:
    """Returns the action's next weight, which predicts that the `gain` repeats."""
    regrets[action] = max(regrets[action] + gain, 0)
    return float(max(regrets[action] + gain, 0))


@fastmath_inline_kernel
def _dot_float32(left: Float32s, right: Float32s) -> np.float32:
    total = np.float32(0)
    for index in range(left.size):
        total += left[index] * right[index]
    return total


@fastmath_inline_kernel
def _add_float32(target: Float32s, factor: np.float32, source: Float32s) -> None:
    for index in range(target.size):
        target[index] += factor * source[index]
