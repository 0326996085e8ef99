"""Equilibrium conditions in logarithms, which stay well scaled when payoffs and probabilities span many magnitudes.

On the logarithmic barrier path, an action's expected payoff plus `barrier / probability` is the same
for all of a player's actions. Each action is compared with the player's most probable one, and the equation is
log(positive terms) = log(negative terms). It is nearly linear in the log probabilities wherever one term dominates,
so a probability of 1e-12 on a payoff of -1e12 gets full relative precision in a few Newton steps.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from problems.game.game import Game, compute_joint_distribution
from problems.kernels import FloatMatrix, Floats
from solvers.game.tables import build_tables, compute_jacobian, convert_to_mix, get_table, make_tables, normalize_mix

_MAX_NEWTON_STEPS = 25
_MAX_NEWTON_STEP_SIZE = 10.0  # of a log probability
_CONVERGED_RESIDUAL = 1e-15
_MIN_TERM = 1e-12  # in typical differences; added to both sides so that tied actions have a finite equation
_CORRECTOR_ITERATIONS = 5
_CORRECTION_TOLERANCE = 1e-5
_MAX_CORRECTION = 0.3
_MIN_STEP, _MAX_STEP = 1e-7, 8.0
_REFINE_LOG_BARRIER, _RETRY_LOG_BARRIER, _LAST_LOG_BARRIER = -3.0, -10.0, -32.0
_SUPPORT_SLOPE = 0.2  # d(log probability) / d(log barrier) tends to 0 in the support, and to 1/2 or 1 outside


class _Equations:
    """`scales` has each player's typical difference, which is the unit of the barrier."""

    def __init__(self, game: Game, scales: Floats) -> None:
        # Dividing by the geometric mean of the smallest and largest magnitudes keeps both far from overflow.
        units = np.sqrt(scales) * np.sqrt(np.maximum(abs(game.payoffs).max(axis=1), scales))
        self.tables = build_tables(game, lambda payoffs: payoffs / 2)
        self._units, counts = units, game.action_counts
        self._scales = np.repeat(scales / units, counts)
        self._sides = [make_tables(np.empty_like(self.tables.payoffs), counts) for _ in range(2)]
        self._references = np.full(counts.size, -1)
        self._players = np.repeat(np.arange(counts.size), counts)

    def linearize(self, logs: Floats, log_barriers: Floats) -> tuple[Floats, FloatMatrix]:
        """The residuals, and their derivatives by each log probability and, in the last column, by the log barrier."""
        self._update_references(logs)
        size, mix, actions = logs.size, np.exp(logs), np.arange(logs.size)
        references = self._references + self.tables.starts[:-1]
        slacks = self._scales * np.exp(log_barriers - logs)
        residuals, jacobian = np.zeros(size), np.zeros((size, size + 1))
        values, derivatives = np.empty(size), np.empty((size, size))
        for sign, side, columns in zip((1, -1), self._sides, (actions, references[self._players]), strict=True):
            compute_jacobian(side, mix, values, derivatives)
            totals = values + slacks[columns] + _MIN_TERM * self._scales
            residuals = totals if sign > 0 else np.log(residuals / totals)
            jacobian[:, :-1] += sign * derivatives * mix / totals[:, None]
            slack_terms = sign * slacks[columns] / totals
            jacobian[actions, columns] -= slack_terms
            jacobian[:, -1] += slack_terms
        # The row of a reference action constrains the player's probabilities to sum to 1.
        sums = np.add.reduceat(mix, self.tables.starts[:-1])
        residuals[references], jacobian[references] = np.log(sums), 0
        jacobian[references[self._players], actions] = mix / sums[self._players]
        return residuals, jacobian

    def _update_references(self, logs: Floats) -> None:
        starts = self.tables.starts
        for player, previous in enumerate(self._references):
            own = logs[starts[player] : starts[player + 1]]
            # The margin of 1 avoids a pass over the payoffs each time two probable actions swap ranks.
            if previous < 0 or own[previous] < own.max() - 1:
                self._references[player] = reference = own.argmax()
                payoffs = get_table(self.tables, player)
                differences = (payoffs - payoffs[reference]).ravel() / self._units[player]
                np.maximum(differences, 0, out=self._sides[0].payoffs[player])
                np.maximum(-differences, 0, out=self._sides[1].payoffs[player])


@np.errstate(all="ignore")
def refine_mix(game: Game, scales: Floats, mix: Floats) -> Floats:
    """Newton's method from `mix`, to make each player indifferent on its support. It may not reach an equilibrium."""
    support, starts = mix > 0, np.cumsum([0, *game.action_counts[:-1]])
    reached = compute_joint_distribution(np.split(support.astype(float), starts[1:])) > 0
    counts = np.add.reduceat(support, starts, dtype=np.int64)
    equations = _Equations(Game(np.ascontiguousarray(game.payoffs[:, reached]), counts), scales)
    logs = np.log(mix[support])
    for _ in range(_MAX_NEWTON_STEPS):
        residuals, jacobian = equations.linearize(logs, np.full(logs.size, -np.inf))
        if not (np.isfinite(jacobian).all() and _CONVERGED_RESIDUAL < abs(residuals).max() < np.inf):
            break
        delta = np.linalg.lstsq(jacobian[:, :-1], -residuals, rcond=1e-13)[0]  # ties make the system singular
        logs += delta / max(1, abs(delta).max() / _MAX_NEWTON_STEP_SIZE)
        if abs(delta).max() < 10 * _CONVERGED_RESIDUAL:
            break
    refined = np.zeros(mix.size)
    refined[support] = convert_to_mix(equations.tables, logs, in_logs=True)
    return refined


def search_equilibrium(game: Game, scales: Floats) -> Iterator[Floats]:
    """Follow the path from a large barrier to zero. If tracking fails, restart with other random weights."""
    equations, rng = _Equations(game, scales), np.random.default_rng(0)
    first_log_barrier = float((np.log(np.maximum(abs(game.payoffs).max(axis=1), scales)) - np.log(scales)).max()) + 3
    for attempt in count(1):
        weights = rng.uniform(1, 3, game.action_counts.sum())
        normalize_mix(equations.tables, weights)
        previous_support = np.zeros(weights.size, np.bool_)
        for point, tangent in _follow_path(equations, np.log(weights), first_log_barrier, attempt):
            mix = convert_to_mix(equations.tables, point[:-1], in_logs=True)
            support = tangent[:-1] > _SUPPORT_SLOPE * tangent[-1]
            has_support = np.logical_or.reduceat(support & (mix > 0), equations.tables.starts[:-1]).all()
            if point[-1] < _REFINE_LOG_BARRIER and tangent[-1] < 0 and has_support:
                # Retried close to the end, where the path itself would pass with small probabilities on all actions.
                if point[-1] < _RETRY_LOG_BARRIER or not np.array_equal(support, previous_support):
                    yield refine_mix(game, scales, mix * support)
                previous_support = support
            yield mix


def _follow_path(
    equations: _Equations, log_weights: Floats, first_log_barrier: float, attempt: int
) -> Iterator[tuple[Floats, Floats]]:
    """Points and unit tangents. A point has the log probabilities, and last the log barrier."""
    point, tangent = np.append(log_weights, first_log_barrier), np.append(np.zeros(log_weights.size), -1)
    step_length, orientation, max_correction = 1.0, 0.0, _MAX_CORRECTION / math.sqrt(attempt)
    for _ in range(attempt * (1000 + 20 * point.size)):
        trial = point + step_length * tangent
        direction, sign, error = _correct_point(equations, log_weights, trial, tangent, max_correction)
        if sign == 0 or sign == -orientation:  # the determinant changes sign at a jump to another branch
            step_length /= 2
        else:
            point, tangent, orientation = trial, direction / np.linalg.norm(direction), sign
            step_length = min(step_length * min(2, math.sqrt(max_correction / (2 * error + 1e-12))), _MAX_STEP)
            yield point, tangent
        if step_length < _MIN_STEP or not _LAST_LOG_BARRIER < point[-1] < first_log_barrier + 1:
            break
    yield point, tangent


@np.errstate(all="ignore")
def _correct_point(
    equations: _Equations, log_weights: Floats, point: Floats, tangent: Floats, max_correction: float
) -> tuple[Floats, float, float]:
    """Move `point` onto the path. Returns the tangent, the determinant's sign (0 on failure) and the first error."""
    right_sides, errors = np.zeros((point.size, 2)), []
    right_sides[-1, 1] = 1
    for _ in range(_CORRECTOR_ITERATIONS):
        residuals, jacobian = equations.linearize(point[:-1], log_weights + point[-1])
        system, right_sides[:-1, 0] = np.vstack([jacobian, tangent]), -residuals
        try:
            correction, direction = np.linalg.solve(system, right_sides).T
        except np.linalg.LinAlgError:
            break
        errors.append(float(abs(correction).max()))
        if not errors[-1] < max_correction:
            break
        point += correction
        if errors[-1] < _CORRECTION_TOLERANCE:
            return direction, float(np.linalg.slogdet(system).sign), errors[0]
        max_correction = 0.7 * errors[-1]
    return tangent, 0.0, math.inf
