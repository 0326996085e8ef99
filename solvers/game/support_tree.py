"""Support search for any number of players: algorithm 2 of Porter, Nudelman and Shoham (2004).

Supports are chosen one player at a time, and iterated strict dominance prunes the remaining choices. The
equations of a support are not linear, and Newton's method may miss their solution. So the search is incomplete.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from problems.kernels import Floats, Int64s
from solvers.game.dominance import eliminate_dominated
from solvers.game.polish import solve_support
from solvers.game.sparse import ProfileList, make_profile_list
from solvers.game.tables import Tables, normalize_mix

_RESTARTS = 3
_TOLERANCE = 1e-9


def search_equilibrium(tables: Tables) -> Iterator[Floats]:
    reached, rng = make_profile_list(tables), np.random.default_rng(0)
    for sizes in _enumerate_sizes(tables.action_counts.tolist()):
        for support in _enumerate_supports(tables, np.array(sizes), np.ones(tables.starts[-1]), 0, reached):
            for start in range(_RESTARTS):
                mix = support * rng.exponential(size=support.size) if start else support.copy()
                normalize_mix(tables, mix)
                if solve_support(tables, support > 0, mix) <= _TOLERANCE and mix.min() >= -_TOLERANCE:
                    normalize_mix(tables, mix)
                    yield mix
                    break


def _enumerate_sizes(counts: list[int]) -> Iterator[tuple[int, ...]]:
    """Support sizes, ordered by their sum and then by their largest difference."""
    for total in range(len(counts), sum(counts) + 1):
        yield from sorted(_enumerate_compositions(total, counts), key=lambda sizes: max(sizes) - min(sizes))


def _enumerate_compositions(total: int, counts: list[int]) -> Iterator[tuple[int, ...]]:
    if not counts:
        yield ()
        return
    for size in range(max(1, total - sum(counts[1:])), min(counts[0], total - len(counts) + 1) + 1):
        for rest in _enumerate_compositions(total - size, counts[1:]):
            yield (size, *rest)


def _enumerate_supports(
    tables: Tables, sizes: Int64s, allowed: Floats, player: int, reached: ProfileList
) -> Iterator[Floats]:
    """Yield a 0/1 mask for each support profile within `allowed`. The supports before `player` are already chosen."""
    if player == sizes.size:
        yield allowed
        return
    first, end = tables.starts[player : player + 2].tolist()
    for chosen in combinations([action for action in range(first, end) if allowed[action]], sizes[player]):
        mask = allowed.copy()
        mask[first:end] = 0
        mask[list(chosen)] = 1
        if eliminate_dominated(tables, mask, sizes, reached):
            yield from _enumerate_supports(tables, sizes, mask, player + 1, reached)
