"""Time slicing: each slice goes to the solver with the highest probability of an answer per second.

That is the greedy rule of Streeter, Golovin and Smith (2007). The probability has three sources: the scenarios,
conditioned on the time that each solver has had; a tree search's own progress; and a heavy-tailed prior.
"""

import math
from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, FloatMatrix, Floats, Int64s, inline_kernel, kernel
from solvers.linear_algebra import dot

CHECKPOINTS_S = np.array([0, *(float(f"{0.03 * 1.5**level:.2g}") for level in range(60))])
"""A slice ends when its solver's total CPU time reaches the next of these. Starting one takes a third of the first."""

# The prior's hazard after t seconds is shape / (t + scale), as in a Lomax distribution. Solvers whose shapes are in
# a ratio therefore get CPU time in that ratio.
_PRIOR_SHAPE = 0.25
_PRIOR_SCALE_S = 0.05
_MIN_DEFAULT_SHARE = 0.1
_DEFAULT_GRACE_S = 0.5  # the total CPU time before the default solver's share is enforced
_LOGISTIC_P90 = math.log(9)


class SchedulingProblem(NamedTuple):
    """Each array but `weights` has a row for each solver. The first active solver is the default."""

    seconds: FloatMatrix  # [solver, scenario]; infinite where training gives no evidence of an answer
    weights: Floats  # of the scenarios. They sum to less than 1: the remainder is that all scenarios are wrong.
    time_shares: Floats  # under the prior
    is_active: Bools
    used_s: Floats  # CPU time up to the end of the solver's latest slice
    busy_until_s: Floats  # the time from now at which that slice ends; 0 if it has ended
    tree_remaining_s: Floats  # the median CPU time left by the solver's own progress; infinite without one
    tree_half_widths: Floats  # of that estimate's 80% interval, in log10


@kernel
def schedule_slices(problem: SchedulingProblem, threads: int, timeout_s: float, max_count: int) -> FloatMatrix:
    """The next slices, if none answers. A row has the solver, the start time, and its CPU time before and after.

    It updates `used_s` and `busy_until_s` of `problem`.
    """
    solver_count, scenario_count = problem.seconds.shape
    level_count = np.searchsorted(CHECKPOINTS_S, timeout_s + problem.used_s.max()) + 2
    survival = np.empty((solver_count * level_count, scenario_count))  # [solver and level, scenario]
    levels, alive, scratch = np.empty(solver_count, np.int64), problem.weights.copy(), np.empty(scenario_count)
    for solver in range(solver_count):
        levels[solver] = np.searchsorted(CHECKPOINTS_S, problem.used_s[solver], side="right") - 1
        for level in range(levels[solver], level_count):
            _fill_survival(survival[solver * level_count + level], problem.seconds[solver], CHECKPOINTS_S[level])
        for scenario in range(scenario_count):
            alive[scenario] *= survival[solver * level_count + levels[solver], scenario]
    slices, count, now_s = np.empty((min(max_count, solver_count * level_count), 4)), 0, 0.0
    while count < len(slices) and now_s < timeout_s:
        solver, busy_count, next_end_s = -1, 0, np.inf
        for end_s in problem.busy_until_s:
            if end_s > now_s:
                busy_count, next_end_s = busy_count + 1, min(next_end_s, end_s)
        if busy_count < threads:
            solver = _select_solver(problem, survival, levels, alive, scratch, now_s, timeout_s - now_s)
        if solver < 0:
            now_s = next_end_s
            continue
        row, limit_s = solver * level_count + levels[solver], CHECKPOINTS_S[levels[solver] + 1]
        for scenario in range(scenario_count):
            alive[scenario] *= survival[row + 1, scenario] / survival[row, scenario]
        slices[count, 0], slices[count, 1] = solver, now_s
        slices[count, 2], slices[count, 3] = problem.used_s[solver], limit_s
        problem.busy_until_s[solver] = now_s + limit_s - problem.used_s[solver]
        problem.used_s[solver], levels[solver], count = limit_s, levels[solver] + 1, count + 1
    return slices[:count]


@inline_kernel
def _fill_survival(survival: Floats, seconds: Floats, limit_s: float) -> None:
    """Scenarios are few, so a limit that one just meets is not certain: it fails half of the time."""
    for scenario in range(survival.size):
        ratio = limit_s / seconds[scenario]
        survival[scenario] = 1 / (1 + ratio * ratio * ratio)


@inline_kernel
def _select_solver(
    problem: SchedulingProblem,
    survival: FloatMatrix,
    levels: Int64s,
    alive: Floats,
    scratch: Floats,
    now_s: float,
    remaining_s: float,
) -> int:
    """The idle solver with the highest hazard, or -1. `alive` has the scenarios' weights given the slices so far."""
    default, best, best_hazard, level_count = -1, -1, 0.0, len(survival) // levels.size
    leader = np.argmax(problem.used_s)
    total_weight = alive.sum() + 1 - problem.weights.sum()
    # The prior applies to the weight of the outcomes in which no scenario promises an answer.
    scratch[:] = 0
    for solver in range(levels.size):
        for scenario in range(alive.size if problem.is_active[solver] else 0):
            if problem.seconds[solver, scenario] < problem.used_s[solver] + remaining_s:
                scratch[scenario] = alive[scenario]
    prior_shape = _PRIOR_SHAPE * (1 - scratch.sum() / total_weight)
    for solver in range(levels.size):
        if not problem.is_active[solver]:
            continue
        default = solver if default < 0 else default
        used_s = problem.used_s[solver]
        if problem.busy_until_s[solver] > now_s:
            continue
        if solver == default and used_s < _MIN_DEFAULT_SHARE * (problem.used_s.sum() - _DEFAULT_GRACE_S):
            return solver
        row, hazard = solver * level_count, 0.0
        for scenario in range(alive.size):
            scratch[scenario] = alive[scenario] / survival[row + levels[solver], scenario]
        surviving_weight = dot(scratch, survival[row + levels[solver]])
        for level in range(levels[solver] + 1, level_count):
            if level > levels[solver] + 1 and CHECKPOINTS_S[level - 1] - used_s >= remaining_s:
                break
            extra_s = CHECKPOINTS_S[level] - used_s
            probability = (surviving_weight - dot(scratch, survival[row + level])) / total_weight
            deviation = math.log10(problem.tree_remaining_s[solver] / extra_s) / problem.tree_half_widths[solver]
            # A young search looks too promising, so all but the leader are judged by their estimate's p90.
            deviation += solver != leader
            probability = max(probability, 1 / (1 + math.exp(_LOGISTIC_P90 * deviation)))
            hazard = max(hazard, probability / (extra_s * (1 - probability / 2)))
        share = problem.time_shares[solver] / problem.time_shares[default] if problem.time_shares[solver] else 0
        hazard += prior_shape * (1 if solver == default else min(share, 1)) / (used_s + _PRIOR_SCALE_S)
        if hazard > best_hazard:
            best, best_hazard = solver, hazard
    return best
