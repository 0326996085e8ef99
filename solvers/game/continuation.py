"""Predictor-corrector path following (Allgower and Georg 1990), shared by the logit and the global Newton method.

A point has a coordinate for each action, and last the path's parameter. On the path each player's probabilities
sum to 1, and all its actions have the same `level`, a function of the point that each method defines.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, FloatMatrix, Floats, Int64s, in_place_kernel, inline_kernel, to_int64
from solvers.game.sparse import estimate_sparse_work
from solvers.game.tables import Tables, convert_to_mix
from solvers.linear_algebra import solve_linear_system

_CHUNK_WORK = 5_000_000  # in multiplications
_MIN_STEP = 1e-9


class Equations(NamedTuple):
    """The linearization of the levels at a trial point, which each method computes.

    The derivative of a's level by b's coordinate is `diagonal[a]` if b is a, 0 for the same player's other
    actions, and `-jacobian[a, b] * mix_rates[b]` for the rest.
    """

    mix: Floats  # each action's probability
    values: Floats  # each action's expected payoff
    levels: Floats  # each action's level
    jacobian: FloatMatrix  # of `values` with respect to `mix`
    mix_rates: Floats  # derivative of each probability by its coordinate, up to a common factor
    diagonal: Floats  # derivative of each level by its own coordinate
    parameter_rates: Floats  # derivative of each level by the path parameter
    active: Bools  # inactive actions have mix rate 0 and diagonal 1, and are found by back substitution
    border: Floats  # the bordering row: corrections are orthogonal to it; 0 for inactive actions


class Path(NamedTuple):
    point: Floats  # the last accepted point
    tangent: Floats  # at `point`
    trial: Floats  # the predicted point, which the corrector updates
    correction: Floats  # the last Newton correction of `trial`
    trial_tangent: Floats  # not normalized
    step_length: Floats  # one element
    orientation: Int64s  # one element: the sign of the determinant, which is constant along a regular path
    equations: Equations
    unknowns: Int64s  # the active actions
    system: FloatMatrix  # the augmented matrix of a Newton step


def make_path(tables: Tables) -> Path:
    action_count = int(tables.starts[-1])
    size = action_count + tables.action_counts.size + 1
    mix, values, levels, mix_rates, diagonal, parameter_rates = np.zeros((6, action_count))
    point, tangent, trial, correction, trial_tangent, border = np.zeros((6, action_count + 1))
    jacobian, active = np.zeros((action_count, action_count)), np.zeros(action_count, np.bool_)
    equations = Equations(mix, values, levels, jacobian, mix_rates, diagonal, parameter_rates, active, border)
    step_length, orientation, unknowns = np.zeros(1), np.zeros(1, np.int64), np.zeros(action_count, np.int64)
    system = np.empty((size, size + 2))
    return Path(point, tangent, trial, correction, trial_tangent, step_length, orientation, equations, unknowns, system)


def follow_path(
    tables: Tables, path: Path, advance: Callable[[int], int], in_logs: bool, budget: int
) -> Iterator[Floats]:
    """Yield mixes along `path` until it ends, tracking fails, or `budget` steps are used, as happens on a cycle.

    `advance(max_steps)` returns the number of steps taken.
    """
    mix = convert_to_mix(tables, path.point[:-1], in_logs)
    while budget > 0 and path.step_length[0] >= _MIN_STEP:
        evaluation_work = min(tables.action_counts.size * estimate_sparse_work(tables, mix), 2 * tables.payoffs.size)
        elimination_work = int(np.count_nonzero(mix > 1e-9)) ** 3 // 3
        budget -= advance(1 + _CHUNK_WORK // (evaluation_work + elimination_work + 20_000))
        mix = convert_to_mix(tables, path.point[:-1], in_logs)
        yield mix.copy()


@inline_kernel
def predict_trial(path: Path, length: float) -> None:
    for index in range(path.point.size):
        path.trial[index] = path.point[index] + length * path.tangent[index]


@inline_kernel
def accept_trial(path: Path, tangent_norm: float) -> None:
    for index in range(path.point.size):
        path.point[index], path.tangent[index] = path.trial[index], path.trial_tangent[index] / tangent_norm


@inline_kernel
def halve_step(path: Path, failed_length: float) -> bool:
    """Halve the step. Returns whether it is still at least `_MIN_STEP`."""
    path.step_length[0] = failed_length / 2
    return failed_length / 2 >= _MIN_STEP


@in_place_kernel
def correct_trial(tables: Tables, path: Path) -> bool:
    """Apply one Newton correction to `path.trial`, and compute the tangent there from the same elimination.

    Returns False if the system is singular or its orientation has flipped, which indicates a jump to another branch.
    """
    count = to_int64(0)
    for action in range(path.unknowns.size):
        path.unknowns[count] = action
        count += path.equations.active[action]
    size = count + tables.action_counts.size + 1
    system = path.system[:size]
    _fill_system(tables, path.equations, path.unknowns[:count], system)
    sign = solve_linear_system(system, size, to_int64(2))
    if sign == 0 or sign == -path.orientation[0]:
        return False
    path.orientation[0] = sign
    for side in range(2):
        _read_solution(tables, path, system, side, path.trial_tangent if side else path.correction)
    for index in range(path.trial.size):
        path.trial[index] += path.correction[index]
    return True


@inline_kernel
def _fill_system(tables: Tables, equations: Equations, unknowns: Int64s, system: FloatMatrix) -> None:
    """Columns: the active coordinates, each player's common level, the parameter, and the two right-hand sides."""
    size, count, row = system.shape[0], unknowns.size, 0
    for extra in range(count, size):
        for column in range(size + 2):
            system[extra, column] = 0
    for player in range(tables.action_counts.size):
        system[count + player, size] = 1
        for action in range(tables.starts[player], tables.starts[player + 1]):
            system[count + player, size] -= equations.mix[action]
            if not equations.active[action]:
                continue
            for column in range(count):
                system[row, column] = (
                    -equations.jacobian[action, unknowns[column]] * equations.mix_rates[unknowns[column]]
                )
            for column in range(count, size + 2):
                system[row, column] = 0
            system[row, row], system[row, count + player] = equations.diagonal[action], -1
            system[row, size - 1], system[row, size] = equations.parameter_rates[action], -equations.levels[action]
            system[count + player, row], system[size - 1, row] = equations.mix_rates[action], equations.border[action]
            row += 1
    system[size - 1, size - 1], system[size - 1, size + 1] = equations.border[equations.mix.size], 1


@inline_kernel
def _read_solution(tables: Tables, path: Path, system: FloatMatrix, side: int, change: Floats) -> None:
    equations, size = path.equations, system.shape[0]
    count, column = size - tables.action_counts.size - 1, size + side
    unknowns, parameter_change = path.unknowns[:count], system[size - 1, column]
    change[-1] = parameter_change
    for row in range(count):
        change[unknowns[row]] = system[row, column]
    for player in range(tables.action_counts.size):
        for action in range(tables.starts[player], tables.starts[player + 1]):
            if not equations.active[action]:
                total = system[count + player, column] - equations.parameter_rates[action] * parameter_change
                for other in unknowns:
                    total += equations.jacobian[action, other] * equations.mix_rates[other] * change[other]
                change[action] = total if side else total - equations.levels[action]
