"""Low-regret profiles of any game, by accelerated projected gradient descent on a gap function (Fukushima 1992).

The gap is the sum of the players' gains from their best deviations, each less a quadratic penalty on its distance.
It is smooth, and 0 exactly at the equilibria. The descent may converge to a local minimum.
"""

import math
from collections.abc import Iterator

import numpy as np

from problems.game.game import compute_joint_distribution
from problems.kernels import Floats
from solvers.game.tables import Tables, compute_values, get_table, make_uniform_mix

_CHUNK_ITERATIONS = 5
_STEP_GROWTH = 1.1
_DEVIATION_SCALE = 1.0  # the first deviation's change of a probability, relative to the probability
_MIN_DECREASE = 1e-9  # the fraction of the gap below which a step without momentum counts as convergence


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    mix = point = make_uniform_mix(tables)
    yield mix
    values = np.empty(mix.size)
    compute_values(tables, mix, values)
    spread = np.mean([own.std() * own.size for own in _split_by_player(tables, values)])
    deviation_step = step = _DEVIATION_SCALE / max(float(spread), 1e-9)
    gap, momentum_count = math.inf, 0
    while True:
        for _ in range(_CHUNK_ITERATIONS):
            point_gap, values, deviation = _compute_gap(tables, point, deviation_step)
            gradient = _compute_gradient(tables, point, values, deviation, deviation_step)
            while True:  # backtracking line search
                candidate = _project_to_simplices(tables, point - step * gradient)
                candidate_gap, move = _compute_gap(tables, candidate, deviation_step)[0], candidate - point
                if candidate_gap <= point_gap + gradient @ move + move @ move / (2 * step) + 1e-15:
                    break
                step /= 2
            if candidate_gap < gap - _MIN_DECREASE * abs(candidate_gap):
                momentum_count += 1
                point = candidate + (momentum_count - 1) / (momentum_count + 2) * (candidate - mix)
                mix, gap, step = candidate, candidate_gap, step * _STEP_GROWTH
            elif momentum_count:
                point, momentum_count = mix, 0
            else:
                yield mix
                return
        yield mix


def _compute_gap(tables: Tables, mix: Floats, deviation_step: float) -> tuple[float, Floats, Floats]:
    """The gap, the actions' values, and the change of `mix` by the best penalized deviations."""
    values = np.empty(mix.size)
    compute_values(tables, mix, values)
    for own in _split_by_player(tables, values):
        own -= own.mean()
    deviation = _project_to_simplices(tables, mix + deviation_step * values) - mix
    return float(deviation @ values - deviation @ deviation / (2 * deviation_step)), values, deviation


def _compute_gradient(tables: Tables, mix: Floats, values: Floats, deviation: Floats, deviation_step: float) -> Floats:
    gradient, strategies = deviation / deviation_step - values, _split_by_player(tables, mix)
    player_gradients = _split_by_player(tables, gradient)
    for player, own_deviation in enumerate(_split_by_player(tables, deviation)):
        gains = own_deviation @ get_table(tables, player)  # by opponent profile
        opponents = [other for other in range(len(strategies)) if other != player]
        while opponents:  # the last one's action changes slowest
            other = opponents.pop()
            by_action = gains.reshape(strategies[other].size, -1)
            player_gradients[other] += by_action @ compute_joint_distribution([strategies[i] for i in opponents])
            gains = strategies[other] @ by_action
    return gradient


def _project_to_simplices(tables: Tables, point: Floats) -> Floats:
    """The mix nearest to `point`."""
    strategies = []
    for own in _split_by_player(tables, point):
        shifted = own - own.max()
        threshold = ((np.sort(shifted)[::-1].cumsum() - 1) / np.arange(1, own.size + 1)).max()
        strategies.append(np.maximum(shifted - threshold, 0))
    return np.concatenate(strategies)


def _split_by_player(tables: Tables, array: Floats) -> list[Floats]:
    return np.split(array, tables.starts[1:-1])
