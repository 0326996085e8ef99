"""The global Newton method (Govindan and Wilson 2003).

Each action's payoff is perturbed by its entry in a random ray times a scale. At a large scale the game has one
equilibrium, which is followed until the scale is 0. A coordinate is the probability of an action in the support,
and the negated loss of any other. The path is smooth within a cell of constant support, with kinks at boundaries.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Floats, Int64s, in_place_kernel, inline_kernel, to_int64
from solvers.game import continuation
from solvers.game.continuation import Path
from solvers.game.polish import polish_path
from solvers.game.sparse import ProfileList, compute_sparse_jacobian, compute_sparse_values, make_profile_list
from solvers.game.tables import Tables, compute_values
from solvers.linear_algebra import dot

_MAX_CORRECTIONS = 6
_TOLERANCE = 1e-4
_MAX_ERROR = 0.1
_MAX_STEP = 0.5
_SIGN_TOLERANCE = 1e-11
_NO_BOUNDARY = -1


class _Cell(NamedTuple):
    ray: Floats  # each action's payoff perturbation per unit of scale
    positive: Bools  # mask of the positive coordinates: the support and the scale
    reached: ProfileList


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    path, reached, rng = continuation.make_path(tables), make_profile_list(tables), np.random.default_rng(0)
    actions = int(tables.starts[-1])
    for attempt in count():
        cell = _Cell(-rng.uniform(0.1, 1, actions), np.zeros(actions + 1, np.bool_), reached)
        _initialize_path(tables, path, cell, tables.starts[:-1] + rng.integers(tables.action_counts))
        advance = partial(_advance_path, tables, path, cell)
        mixes = continuation.follow_path(tables, path, advance, in_logs=False, budget=20 * actions * (attempt + 1))
        yield from polish_path(tables, mixes)


def _initialize_path(tables: Tables, path: Path, cell: _Cell, initial_actions: Int64s) -> None:
    """Start where the `initial_actions` are strict mutual best responses, just above the scale where that ends."""
    cell.ray[initial_actions], cell.positive[initial_actions], cell.positive[-1] = 0, True, True
    mix, values = cell.positive[:-1].astype(float), np.empty(cell.ray.size)
    compute_values(tables, mix, values)
    gains = values - np.repeat(values[initial_actions], tables.action_counts)
    scale = 0.01 + (gains / (mix - cell.ray)).max()
    path.point[:-1], path.point[-1] = mix + gains + scale * cell.ray, scale
    path.tangent[:-1], path.tangent[-1] = -cell.ray, -1
    path.step_length[0], path.orientation[0] = _MAX_STEP, 0


@in_place_kernel
def _advance_path(tables: Tables, path: Path, cell: _Cell, max_steps: int) -> int:
    """Take up to `max_steps` predictor-corrector steps, and return their count. A step length of 0 marks the end."""
    for step_count in range(1, max_steps + 1):
        continuation.predict_trial(path, path.step_length[0])
        boundary, fraction = _clip_to_boundary(path, cell)
        length = fraction * path.step_length[0]
        converged, boundary = _correct_in_cell(tables, path, cell, boundary)
        if converged and boundary == cell.ray.size:
            continuation.accept_trial(path, 1.0)
            path.step_length[0] = 0
            return step_count
        if converged and boundary != _NO_BOUNDARY:
            converged = _cross_boundary(tables, path, cell, boundary)
        if converged:
            continuation.accept_trial(path, math.sqrt(dot(path.trial_tangent, path.trial_tangent)))
            path.step_length[0] = min(2 * path.step_length[0], _MAX_STEP)
        elif not continuation.halve_step(path, length):
            return step_count
    return max_steps


@inline_kernel
def _clip_to_boundary(path: Path, cell: _Cell) -> tuple[int, float]:
    """Clip the trial step where a coordinate first changes sign. Returns that coordinate and the step's fraction."""
    boundary, fraction = to_int64(_NO_BOUNDARY), 1.0
    for index in range(path.point.size):
        side = 1 if cell.positive[index] else -1
        before, after = max(side * path.point[index], 0), side * path.trial[index]
        if after < -_SIGN_TOLERANCE and before < fraction * (before - after):
            boundary, fraction = index, before / (before - after)
    if boundary != _NO_BOUNDARY:
        for index in range(path.point.size):
            path.trial[index] = path.point[index] + fraction * (path.trial[index] - path.point[index])
        path.trial[boundary] = 0
    return boundary, fraction


@inline_kernel
def _correct_in_cell(tables: Tables, path: Path, cell: _Cell, boundary: int) -> tuple[bool, int]:
    """Correct the trial point onto the path within the cell. Returns success, and the boundary that it lies on."""
    for _ in range(3):
        _set_border(path, cell, boundary)
        if not _run_corrector(tables, path, cell):
            break
        first_crossed, fraction = _clip_to_boundary(path, cell)
        if first_crossed == _NO_BOUNDARY:
            return True, boundary
        if fraction < 1e-6:  # it would recross the boundary where the step began
            break
        boundary = first_crossed
    return False, boundary


@inline_kernel
def _set_border(path: Path, cell: _Cell, boundary: int) -> None:
    """Constrain corrections to `boundary` or, if there is none, to be orthogonal to the tangent."""
    for index in range(path.point.size):
        path.equations.border[index] = path.tangent[index] if boundary == _NO_BOUNDARY and cell.positive[index] else 0
    if boundary != _NO_BOUNDARY:
        path.equations.border[boundary] = -1 if cell.positive[boundary] else 1
    for action in range(cell.ray.size):
        path.equations.active[action] = cell.positive[action] or action == boundary


@inline_kernel
def _run_corrector(tables: Tables, path: Path, cell: _Cell) -> bool:
    equations, limit = path.equations, _MAX_ERROR
    for _ in range(_MAX_CORRECTIONS):
        for action in range(cell.ray.size):
            equations.mix[action] = path.trial[action] if cell.positive[action] else 0
        compute_sparse_values(tables, equations.mix, cell.reached, equations.values)
        compute_sparse_jacobian(tables, equations.mix, equations.active, cell.reached, equations.jacobian)
        for action in range(cell.ray.size):
            played, payoff = cell.positive[action], equations.values[action] + path.trial[-1] * cell.ray[action]
            equations.levels[action] = (0 if played else path.trial[action]) - payoff
            equations.mix_rates[action], equations.diagonal[action] = played, not played
            equations.parameter_rates[action] = -cell.ray[action]
        if not continuation.correct_trial(tables, path):
            break
        error = math.sqrt(dot(path.correction, path.correction))
        if error < _TOLERANCE:
            return True
        if not error < limit:
            break
        limit = error / 2
    return False


@inline_kernel
def _cross_boundary(tables: Tables, path: Path, cell: _Cell, boundary: int) -> bool:
    """Add an action to the support or drop it, and compute the tangent beyond the kink. Returns success."""
    equations, played = path.equations, not cell.positive[boundary]
    equations.mix_rates[boundary], equations.diagonal[boundary] = played, not played
    for action in range(cell.ray.size):
        equations.levels[action] = 0  # the point is on the path already
    if not continuation.correct_trial(tables, path):
        return False
    cell.positive[boundary] = played
    return True
