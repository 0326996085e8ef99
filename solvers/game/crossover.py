"""Crossover from an approximate equilibrium of a two-player game to an exact one, by a short tracing path.

The approximation is an exact equilibrium of the game with a small bonus on each action. Its supports give the first
basis, and the path takes the bonus to 0.
"""

from collections.abc import Iterator

import numpy as np

from problems.kernels import Floats, Int64s
from solvers.game import polytope, tracing
from solvers.game.polytope import Vertex
from solvers.game.tables import Tables, compute_values

_MAX_BONUS_GROWTH = 4.0  # a path is abandoned when the bonus exceeds this multiple of its initial size
_MAX_INVERSE_ENTRY = 1e8  # a basis with a larger entry in its inverse counts as singular
_NOISE = 1e-3  # of the mean weight and the mean slack, so that the first vertex is not degenerate


def run_crossover(tables: Tables, mix: Floats, max_pivots: int, rng: np.random.Generator) -> Iterator[Floats]:
    """The mixes along the path from `mix`. There are none if the supports are singular."""
    first, second = np.split(mix, tables.starts[1:2])
    pair, (rows, columns) = polytope.make_pair(tables), _select_supports(tables, mix)
    if not (
        _load_basis(pair.first, second, columns, rows, rng) and _load_basis(pair.second, first, rows, columns, rng)
    ):
        return
    state = np.array([1 / _MAX_BONUS_GROWTH, -1.0])
    pivot_work = 2 * (rows.size + 12) * (int(tables.action_counts[0]) + 3 * rows.size)  # as `follow_path` counts it
    chunk_work = max(polytope.get_chunk_work(tables), 8 * pivot_work)
    for _ in range(max_pivots * pivot_work // chunk_work + 1):
        outcome = tracing.follow_path(pair, False, state, chunk_work)
        yield polytope.extract_mix(tables, pair, ended=False)  # the basis is fresh, so it needs no polishing
        if outcome != tracing.RUNNING:
            return


def _select_supports(tables: Tables, mix: Floats) -> list[Int64s]:
    """Supports of equal size: each player's actions with the highest probability relative to their loss."""
    values, margins = np.empty(mix.size), []
    compute_values(tables, mix, values)
    for strategy, own in zip(np.split(mix, tables.starts[1:2]), np.split(values, tables.starts[1:2]), strict=True):
        losses = own @ strategy - own
        margins.append(strategy / (strategy @ strategy) - losses.clip(0) / (np.abs(losses).mean() + 1e-300))
    size = np.clip(sum(np.count_nonzero(own > 0) for own in margins) // 2, 1, tables.action_counts.min())
    return [np.sort(np.argsort(-own)[:size]) for own in margins]


def _load_basis(vertex: Vertex, strategy: Floats, support: Int64s, tight: Int64s, rng: np.random.Generator) -> bool:
    """Shift the bounds of `vertex` so that it plays `strategy` on `support`. False if the basis is singular."""
    count, size, payoffs = vertex.payoffs.shape[1], support.size, vertex.payoffs[support]
    try:
        inverse = np.linalg.inv(payoffs.take(tight, axis=1).T)
    except np.linalg.LinAlgError:
        return False
    if not np.abs(inverse).max() < _MAX_INVERSE_ENTRY:
        return False
    weights = strategy[support] + _NOISE / size * rng.uniform(1, 2, size)
    values = weights @ payoffs
    scale = values[tight] @ np.full(size, 1 / size)
    weights, slacks = weights / scale, np.abs(1 - values / scale)
    slacks += _NOISE * (slacks.mean() + 1e-9) * rng.uniform(1, 2, count)
    exact_weights = inverse.sum(axis=1)
    exact_slacks = 1 - exact_weights @ payoffs
    slacks[tight] = exact_slacks[tight] = 0
    vertex.size[0], vertex.support[:size], vertex.tight[:size] = size, support, tight
    np.negative(inverse, out=vertex.tableau[:size, :size])
    vertex.values[: count + size] = start = np.concatenate([slacks, weights])
    vertex.perturbation[: count + size] = _MAX_BONUS_GROWTH * (start - np.concatenate([exact_slacks, exact_weights]))
    return True
