"""Newton's method on the smoothed Fischer-Burmeister form of the equilibrium conditions, from random starts.

An action's probability p and its loss l against the best response are nonnegative and complementary if and only if
p + l - sqrt(p^2 + l^2) = 0 (Fischer 1992). Convergence is not guaranteed, but each restart is cheap.
"""

from collections.abc import Iterator

import numpy as np

from problems.kernels import FloatMatrix, Floats, inline_kernel, kernel
from solvers.game.polish import polish_mix
from solvers.game.tables import Tables, compute_jacobian, compute_values, make_uniform_mix, normalize_mix
from solvers.linear_algebra import solve_linear_system

_MAX_ITERATIONS = 60
_MAX_STEP = 0.12  # of a probability. Short steps without a line search escape the residual's local minima.
_TOLERANCE, _SINGULAR_TOLERANCE = 1e-20, 1e-10  # squared residuals
_LOSS_WEIGHTS = (0.3, 1.0)


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    rng = np.random.default_rng(0)
    while True:
        mix = rng.exponential(size=tables.starts[-1])
        normalize_mix(tables, mix)
        converged = _run_newton(tables, mix, _compute_loss_scale(tables, mix) * rng.uniform(*_LOSS_WEIGHTS))
        normalize_mix(tables, mix)
        yield polish_mix(tables, mix) if converged else mix


def estimate_restart_work(tables: Tables) -> int:
    """The approximate number of multiplications in one restart."""
    return _MAX_ITERATIONS * (2 * tables.payoffs.size + int(tables.starts[-1]) ** 3 // 3)


def _compute_loss_scale(tables: Tables, mix: Floats) -> float:
    """The factor that scales a typical loss to a typical probability."""
    values = np.empty(mix.size)
    compute_values(tables, mix, values)
    means = np.repeat(np.add.reduceat(values, tables.starts[:-1]) / tables.action_counts, tables.action_counts)
    return float(make_uniform_mix(tables).mean() / max(np.sqrt(np.mean((values - means) ** 2)), 1e-9))


@kernel
def _run_newton(tables: Tables, mix: Floats, loss_scale: float) -> bool:
    """Update the probabilities `mix`; returns convergence. The other unknowns are the players' best payoffs."""
    size = mix.size + tables.action_counts.size
    system, values, best = np.empty((size, size + 1)), np.empty(mix.size), np.zeros(tables.action_counts.size)
    for iteration in range(_MAX_ITERATIONS):
        compute_jacobian(tables, mix, values, system)
        residual = 0.0
        for player in range(best.size):
            for action in range(tables.starts[player], tables.starts[player + 1] if iteration == 0 else 0):
                best[player] = max(best[player], values[action])
            for action in range(tables.starts[player], tables.starts[player + 1]):
                loss = loss_scale * (best[player] - values[action])
                residual += (mix[action] + loss - np.sqrt(mix[action] ** 2 + loss**2)) ** 2
        if residual < _TOLERANCE:
            return True
        _build_system(tables, mix, values, best, loss_scale, residual / mix.size, system)
        if solve_linear_system(system, size, 1) == 0:
            return residual < _SINGULAR_TOLERANCE  # at a degenerate solution, the system is singular
        step_norm = _MAX_STEP
        for action in range(mix.size):
            step_norm = max(step_norm, abs(system[action, size]))
        for action in range(mix.size):
            mix[action] += system[action, size] * _MAX_STEP / step_norm
        for player in range(best.size):
            best[player] += system[mix.size + player, size] * _MAX_STEP / step_norm
    return False


@inline_kernel
def _build_system(
    tables: Tables, mix: Floats, values: Floats, best: Floats, loss_scale: float, smoothing: float, system: FloatMatrix
) -> None:
    """Convert the Jacobian of `values` in `system` to the Newton system. `smoothing` decreases with the residual."""
    size = system.shape[0]
    for player in range(best.size):
        sum_row = system[mix.size + player]
        sum_row[:] = 0
        sum_row[size] = 1
        for action in range(tables.starts[player], tables.starts[player + 1]):
            loss, row = loss_scale * (best[player] - values[action]), system[action]
            norm = np.sqrt(mix[action] ** 2 + loss**2 + smoothing)
            loss_derivative = loss_scale * (1 - loss / norm)
            for other in range(mix.size):
                row[other] *= -loss_derivative
            row[mix.size :] = 0
            row[action], row[mix.size + player] = 1 - mix[action] / norm, loss_derivative
            row[size] = norm - mix[action] - loss
            sum_row[action] = 1
            sum_row[size] -= mix[action]
