"""Searching a game with outlying payoffs, whose other payoffs are almost equal in tables scaled from 0 to 1."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from problems.game.answer import Profile, evaluate_mix
from problems.game.game import MAX_REGRET, Game
from problems.kernels import FloatMatrix, Floats
from solvers.game import barrier, lemke_howson, newton, tracing
from solvers.game.core import Core, Search
from solvers.game.tables import MAX_DENSE_ACTIONS, build_tables, compute_regret

# In typical differences. A low cap keeps the tables well scaled; a high one more often gives the true support.
_LOW_CAP, _HIGH_CAP = 16.0, 4096.0
# An answer that is just within the tolerance is refined, unless that would take more than about a second.
_EXACT_REGRET, _MAX_REFINED_ACTIONS = 1e-10, 400
_PROBE_CHUNKS, _PROBE_WORK = 8, 200_000_000  # the work is in multiplications


def search_with_outliers(game: Game, mixes: Iterator[Floats]) -> Iterator[Profile]:
    """Profiles of decreasing regret, up to an equilibrium. A solver's own `mixes` alternate with other searches."""
    return _select_improvements(game, _interleave_searches(mixes, _generate_candidates(game)))


def probe_with_outliers(game: Game, mixes: Iterable[Floats]) -> Profile:
    """The best of a probe's own `mixes`, of which there is at least one, and of a bounded number of candidates."""
    work = 4 * game.payoffs.size + int(game.action_counts.sum()) ** 3
    candidates = islice(_generate_candidates(game), min(_PROBE_CHUNKS, _PROBE_WORK // work))
    *_, best = _select_improvements(game, chain(mixes, candidates))
    return best


def _select_improvements(game: Game, mixes: Iterable[Floats]) -> Iterator[Profile]:
    min_regret = math.inf
    for mix in mixes:
        profile = evaluate_mix(game, mix)
        if _EXACT_REGRET < profile.regret <= MAX_REGRET and np.count_nonzero(mix) <= _MAX_REFINED_ACTIONS:
            refined = evaluate_mix(game, barrier.refine_mix(game, _compute_scales(game), mix))
            profile = refined if refined.regret < profile.regret else profile
        if profile.regret < min_regret:
            min_regret = profile.regret
            yield profile
            if profile.proven:
                return


def _generate_candidates(game: Game) -> Iterator[Floats]:
    """A mix after each bounded chunk of work. Capped games are quick to solve, and the barrier path is complete."""
    scales = _compute_scales(game)
    is_dense = game.action_counts.sum() <= MAX_DENSE_ACTIONS
    searches = []
    if game.player_count == 2:
        searches.append(_search_capped(game, scales, _HIGH_CAP, lemke_howson.search_equilibrium))
        searches += (_search_capped(game, scales, cap, tracing.search_equilibrium) for cap in (_HIGH_CAP, _LOW_CAP))
    elif is_dense:
        searches.append(_search_capped(game, scales, _LOW_CAP, newton.search_equilibrium))
    if is_dense:
        searches.append(barrier.search_equilibrium(game, scales))
    yield from _interleave_searches(*searches)


def _compute_scales(game: Game) -> Floats:
    """Each player's typical difference. For a player without outliers, it is half the payoff range."""
    half_ranges = np.ptp(game.payoffs / 2, axis=1)
    return np.array([scale or half or 1 for scale, half in zip(game.outlier_scales, half_ranges, strict=True)], float)


def _search_capped(game: Game, scales: Floats, cap: float, search: Search) -> Iterator[Floats]:
    """Search the game with each loss limited to `cap`, and refine its equilibria on the real payoffs."""
    capped = [_cap_losses(game.view_by_action(player), cap * float(scale)) for player, scale in enumerate(scales)]
    core, tried_supports = Core(build_tables(Game(np.array(capped), game.action_counts))), set()
    for core_mix in search(core.tables):
        mix, regret = core.lift_mix(core_mix), compute_regret(core.tables, core_mix)
        if regret <= MAX_REGRET and (support := (mix > 0).tobytes()) not in tried_supports:
            tried_supports.add(support)
            mix = barrier.refine_mix(game, scales, mix)
        yield mix


def _cap_losses(by_action: FloatMatrix, max_loss: float) -> Floats:
    """Minus half of each loss: halving prevents overflow."""
    halves = by_action / 2
    capped: FloatMatrix = np.maximum(halves - halves.max(axis=1, keepdims=True), -max_loss / 2)
    return capped.ravel()


def _interleave_searches(*searches: Iterator[Floats]) -> Iterator[Floats]:
    """One mix from each search in turn, computed only when it is requested."""
    active = deque(searches)
    while active:
        search = active.popleft()
        if (mix := next(search, None)) is not None:
            active.append(search)
            yield mix
