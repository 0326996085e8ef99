"""Tracing the logit quantal response equilibria from random play to a Nash equilibrium (Turocy 2005).

A point holds the log probabilities and the precision. On the path, an action's probability is proportional to
its prior weight times exp(precision * value).
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from problems.kernels import Floats, in_place_kernel, inline_kernel
from solvers.game import continuation
from solvers.game.continuation import Path
from solvers.game.polish import polish_path
from solvers.game.tables import Tables, compute_jacobian

_INITIAL_PRECISION = 0.01
_MAX_PRECISION = 1e12
_LOG_TOLERANCE = 0.1  # for the last correction of a non-negligible log probability
_MIN_LOG = -60.0  # smaller probabilities count as 0, since their products are denormal and slow
_MAX_CORRECTIONS = 6
_TARGET_ERROR = 0.05
_TOLERANCE = 0.003
_MAX_STEP = 1.0


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    path, rng = continuation.make_path(tables), np.random.default_rng(0)
    for attempt in count():
        # Equal prior weights would let the branch of a symmetric game bifurcate.
        prior = rng.normal(0, 1 if attempt else 0.05, tables.starts[-1])
        path.point[:-1], path.point[-1] = prior, _INITIAL_PRECISION
        path.tangent[:-1], path.tangent[-1] = 0, 1
        path.step_length[0], path.orientation[0] = _MAX_STEP, 0
        error_scale = max(0.7**attempt, 0.01)  # tighten the tolerances after each failed path
        advance = partial(_advance_path, tables, path, prior, error_scale)
        mixes = continuation.follow_path(tables, path, advance, in_logs=True, budget=500 * (attempt + 1))
        yield from polish_path(tables, mixes)


@in_place_kernel
def _advance_path(tables: Tables, path: Path, prior: Floats, error_scale: float, max_steps: int) -> int:
    """Returns the steps taken, early if the precision doubles, to allow polishing. `prior` holds log weights."""
    target_precision = max(2 * path.point[-1], 30)
    for step_count in range(1, max_steps + 1):
        length = _limit_step_length(path)
        continuation.predict_trial(path, length)
        error = _run_corrector(tables, path, prior, error_scale)
        if error == np.inf:
            if not continuation.halve_step(path, length):
                return step_count
            continue
        _normalize_logs(tables, path.trial, path.equations.mix)
        continuation.accept_trial(path, _compute_norm(path, path.trial_tangent))
        # The predictor's error grows with the square of the step.
        growth = min(math.sqrt(error_scale * _TARGET_ERROR / error), 2)
        path.step_length[0] = min(length * growth, _MAX_STEP) if path.point[-1] < _MAX_PRECISION else 0
        if path.point[-1] > min(target_precision, _MAX_PRECISION):
            return step_count
    return max_steps


@inline_kernel
def _limit_step_length(path: Path) -> float:
    """The step length, capped so that no rare action, which barely affects the norm, becomes common in one step."""
    length, log_threshold = path.step_length[0], -math.log(1 + path.point[-1])
    for action in range(path.point.size - 1):
        if path.tangent[action] > 0:
            length = min(length, (max(log_threshold - path.point[action], 0) + 1.5) / path.tangent[action])
    return float(length)


@inline_kernel
def _run_corrector(tables: Tables, path: Path, prior: Floats, error_scale: float) -> float:
    """Correct the trial point onto the path. Returns the norm of the first correction, or infinity on failure."""
    first_error, limit = 0.0, 5 * error_scale * _TARGET_ERROR
    for corrections in range(_MAX_CORRECTIONS):
        if not path.trial[-1] > 0:
            break
        _linearize_levels(tables, path, prior)
        if not continuation.correct_trial(tables, path):
            break
        error = _compute_norm(path, path.correction)
        if not error <= limit:
            break
        first_error, limit = first_error if corrections else error, 0.6 * error
        if error < error_scale * _TOLERANCE and _has_converged(path):
            return first_error
    return np.inf


@inline_kernel
def _has_converged(path: Path) -> bool:
    """Whether the correction was also small for the rare actions that are probable enough to affect the path."""
    log_threshold = math.log(8 * _get_active_threshold(path.trial[-1]))
    for action in range(path.trial.size - 1):
        corrected, correction = path.trial[action], path.correction[action]
        if abs(correction) > _LOG_TOLERANCE and max(corrected, corrected - correction) > log_threshold:
            return False
    return True


@inline_kernel
def _get_active_threshold(precision: float) -> float:
    """A rarer action is inactive. It affects its own player only through the opponents, hence the square."""
    return 1 / (100 + precision) ** 2


@inline_kernel
def _linearize_levels(tables: Tables, path: Path, prior: Floats) -> None:
    equations, precision = path.equations, path.trial[-1]
    _normalize_logs(tables, path.trial, equations.mix)
    compute_jacobian(tables, equations.mix, equations.values, equations.jacobian)
    for player in range(tables.action_counts.size):
        for action in range(tables.starts[player], tables.starts[player + 1]):
            probability, value = equations.mix[action], equations.values[action]
            active = probability > min(_get_active_threshold(precision), 0.1 / tables.action_counts[player])
            equations.levels[action] = path.trial[action] - prior[action] - precision * value
            equations.active[action], equations.mix_rates[action] = active, precision * probability
            equations.diagonal[action], equations.parameter_rates[action] = 1, -value
            equations.border[action] = probability * path.tangent[action] * (1 + precision)
    equations.border[-1] = path.tangent[-1] / (1 + precision)


@inline_kernel
def _normalize_logs(tables: Tables, point: Floats, mix: Floats) -> None:
    """Shift each player's log probabilities so that the probabilities sum to 1, and write those to `mix`."""
    for player in range(tables.action_counts.size):
        total = 0.0
        for action in range(tables.starts[player], tables.starts[player + 1]):
            mix[action] = math.exp(point[action]) if point[action] > _MIN_LOG else 0
            total += mix[action]
        shift = math.log(total)
        for action in range(tables.starts[player], tables.starts[player + 1]):
            point[action] -= shift
            mix[action] /= total


@inline_kernel
def _compute_norm(path: Path, change: Floats) -> float:
    """Log probabilities are weighted by probability and the precision is relative, so steps grow along the path."""
    total = (change[-1] / (1 + path.trial[-1])) ** 2
    for action in range(change.size - 1):
        total += path.equations.mix[action] * change[action] ** 2
    return math.sqrt(total)
