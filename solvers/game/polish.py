"""Refining an approximate equilibrium to an exact one: guess the support, and solve its indifference equations."""

from collections.abc import Iterator

import numpy as np

from problems.game.game import MAX_REGRET
from problems.kernels import Bools, FloatMatrix, Floats, Int64s, inline_kernel, kernel, to_int64
from solvers.game.sparse import ProfileList, list_reached
from solvers.game.tables import Tables, compute_jacobian, compute_regret, compute_values, normalize_mix
from solvers.linear_algebra import add_multiple, solve_linear_system

EPSILON = 1e-13
"""A regret, a residual or a probability below this is rounding error."""

_MAX_GUESSES = 4
_LOOK_AHEAD = 12
_MAX_ITERATIONS = 30
_MAX_STEP = 10.0  # of a probability; a longer Newton step indicates a singular system
_DAMPING = 1e-11
_UNBALANCED_REGRET = 1e-3  # below this regret, unbalanced supports, which require ties, are tried too


def polish_mix(tables: Tables, mix: Floats) -> Floats:
    """A new array: a mix near `mix` with lower regret, exact if the support guess is correct, or else a copy."""
    best, regret = mix.copy(), compute_regret(tables, mix)
    for balanced in (True, False):
        for candidate in _generate_candidates(tables, mix, balanced):
            candidate_regret = compute_regret(tables, candidate)
            if candidate_regret <= EPSILON:
                return candidate
            if candidate_regret < regret:
                best, regret = candidate, candidate_regret
        if regret > _UNBALANCED_REGRET or not _count_excess_equations(tables, _compute_margins(tables, mix) > 0).any():
            break
    return best


def polish_path(tables: Tables, mixes: Iterator[Floats]) -> Iterator[Floats]:
    """Yield `mixes`, polishing each whose regret has halved or is at most `MAX_REGRET`."""
    threshold = np.inf
    for mix in mixes:
        regret = compute_regret(tables, mix)
        if regret <= max(threshold, MAX_REGRET):
            threshold = regret / 2
            yield _polish_ahead(tables, polish_mix(tables, mix), mixes)
        else:
            yield mix


def _polish_ahead(tables: Tables, best: Floats, later: Iterator[Floats]) -> Floats:
    """A mix just within `MAX_REGRET` would end the search, so polish a few `later` mixes to find an exact one."""
    for _ in range(_LOOK_AHEAD):
        regret = compute_regret(tables, best)
        if not EPSILON < regret <= MAX_REGRET or (mix := next(later, None)) is None:
            break
        candidate = polish_mix(tables, mix)
        best = candidate if compute_regret(tables, candidate) < regret else best
    return best


def _generate_candidates(tables: Tables, mix: Floats, balanced: bool) -> Iterator[Floats]:
    """Each solution corrects the next guess: negative probabilities leave the support and better responses enter it."""
    trial, tried = mix.copy(), set()
    for _ in range(_MAX_GUESSES):
        support = _guess_support(tables, trial, balanced)
        if support.tobytes() in tried:
            return
        tried.add(support.tobytes())
        trial[~support] = 0
        normalize_mix(tables, trial)
        solve_support(tables, support, trial)
        candidate = np.where(trial > EPSILON, trial, 0)
        normalize_mix(tables, candidate)
        yield candidate
        if trial.min() < -0.5:
            return


def _guess_support(tables: Tables, mix: Floats, balanced: bool) -> Bools:
    margins = _compute_margins(tables, mix)
    support = margins > 0
    if balanced and (excess := _count_excess_equations(tables, support)).any():
        played = np.flatnonzero(support & np.repeat(excess > 0, tables.action_counts))
        support[played[np.argsort(margins[played])[: excess.max()]]] = False
    return support


def _compute_margins(tables: Tables, mix: Floats) -> Floats:
    """Each action's probability plus its gain. In equilibrium this is positive exactly on the support."""
    values = np.empty(mix.size)
    compute_values(tables, mix, values)
    expected = np.add.reduceat(mix * values, tables.starts[:-1])
    margins: Floats = mix + values - np.repeat(expected, tables.action_counts) - EPSILON
    return margins


def _count_excess_equations(tables: Tables, support: Bools) -> Int64s:
    """Each player's number of indifference equations in excess of the opponents' free probabilities.

    Only a degenerate game has an excess. With two players, it is the difference between the support sizes.
    """
    free = np.add.reduceat(support, tables.starts[:-1], dtype=np.int64) - 1
    excess: Int64s = np.maximum(2 * free - free.sum(), 0)
    return excess


@kernel
def solve_support(tables: Tables, support: Bools, mix: Floats) -> float:
    """Move `mix` by Newton's method to where each player is indifferent on the action mask `support`.

    Returns the largest residual, which is at most `EPSILON` on success, and infinite if a player has no action.
    `mix` is set to 0 outside the support. It may have negative entries, and better responses may exist outside.
    """
    player_count = tables.action_counts.size
    counts, starts = np.empty(player_count, np.int64), np.empty(player_count + 1, np.int64)
    probabilities, mask = np.empty(mix.size), np.empty(mix.size)
    size, profile_count = to_int64(0), to_int64(1)
    starts[0] = 0
    for player in range(player_count):
        for action in range(tables.starts[player], tables.starts[player + 1]):
            mask[action], probabilities[size] = support[action], mix[action]
            size += support[action]
        counts[player], starts[player + 1] = size - starts[player], size
        profile_count *= counts[player]
    if profile_count == 0:
        return np.inf
    subgame = Tables(np.empty((player_count, profile_count)), counts, starts, tables.scratch)
    _copy_payoffs(tables, mask, ProfileList(np.empty(profile_count, np.int64), np.empty(profile_count)), subgame)
    unknown_count = size + player_count
    systems = np.empty((2 * unknown_count, unknown_count + 1))
    residual = _run_newton(subgame, probabilities, np.empty(size), systems[:unknown_count], systems[unknown_count:])
    for action in range(mix.size - 1, -1, -1):
        size -= support[action]
        mix[action] = probabilities[size] if support[action] else 0
    return residual


@inline_kernel
def _copy_payoffs(tables: Tables, mask: Floats, reached: ProfileList, subgame: Tables) -> None:
    for player in range(tables.action_counts.size):
        count = list_reached(tables, mask, player, player, reached)
        size, filled = tables.payoffs.shape[1] // tables.action_counts[player], 0
        for own in range(tables.action_counts[player]):
            if mask[tables.starts[player] + own]:
                for index in range(count):
                    column = own * size + reached.indices[index]
                    subgame.payoffs[player, filled + index] = tables.payoffs[player, column]
                filled += count


@inline_kernel
def _run_newton(subgame: Tables, mix: Floats, values: Floats, system: FloatMatrix, workspace: FloatMatrix) -> float:
    size, previous, stall_count = system.shape[0], np.inf, 0
    for iteration in range(_MAX_ITERATIONS + 1):
        residual = _build_system(subgame, mix, values, system)
        stall_count += residual > 0.7 * previous
        if residual <= EPSILON / 10 or stall_count == 2 or iteration == _MAX_ITERATIONS:
            break
        previous = residual
        for row in range(size):
            for column in range(size + 1):
                workspace[row, column] = system[row, column]
        if not _solve_step(workspace, values.size):
            _damp_system(system, workspace)
            if not _solve_step(workspace, values.size):
                break
        for action in range(values.size):
            mix[action] += workspace[action, size]
    return residual


@inline_kernel
def _build_system(subgame: Tables, mix: Floats, values: Floats, system: FloatMatrix) -> float:
    """Write the equations for the change in each probability and in each player's payoff. Returns the residual."""
    size, residual = system.shape[0], 0.0
    for row in range(size):
        for column in range(size):
            system[row, column] = 0
    compute_jacobian(subgame, mix, values, system)
    for player in range(subgame.action_counts.size):
        first, sum_row, deficit = subgame.starts[player], values.size + player, 1.0
        for action in range(first, subgame.starts[player + 1]):
            system[action, sum_row], system[sum_row, action] = -1, 1
            system[action, size] = values[first] - values[action]
            deficit -= mix[action]
            residual = max(residual, abs(system[action, size]))
        system[sum_row, size] = deficit
        residual = max(residual, abs(deficit))
    return residual


@inline_kernel
def _damp_system(system: FloatMatrix, damped: FloatMatrix) -> None:
    """Write the damped normal equations (Levenberg 1944), which select the minimum-norm solution, to `damped`."""
    for row in range(system.shape[0]):
        for column in range(system.shape[1]):
            damped[row, column] = _DAMPING if row == column else 0
        for equation in range(system.shape[0]):
            if system[equation, row] != 0:
                add_multiple(damped[row], system[equation, row], system[equation])


@inline_kernel
def _solve_step(system: FloatMatrix, action_count: int) -> bool:
    """Solve `system` in place. Returns False if it is singular or a probability changes by more than `_MAX_STEP`."""
    size, norm = system.shape[0], 0.0
    if solve_linear_system(system, size, to_int64(1)) == 0:
        return False
    for action in range(action_count):
        norm = max(norm, abs(system[action, size]))
    return norm <= _MAX_STEP
