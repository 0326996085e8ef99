"""Probes that run the start of a search, and measure its regret, its convergence rate and its support size."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import prefix_names
from problems.game.answer import Profile
from problems.game.game import MAX_REGRET, Game
from solvers.game import lemke_howson, logit, newton, regret_matching, simplex, tracing
from solvers.game.core import Search, get_core
from solvers.game.outliers import probe_with_outliers
from solvers.game.tables import Tables, compute_regret

_STATISTICS = ("pieces", "least_regret", "last_regret", "progress", "support")
_SUPPORT_THRESHOLD = 1e-4
# Above these sizes, one chunk of a search takes too long for a forecast.
_MAX_PIVOTING_PAYOFFS = 50_000_000
_MAX_DENSE_WORK = 600_000_000
_NEWTON_WORK = 50_000_000
_MIN_REGRET_MATCHING_ACTIONS = 50  # for each player; the pivoting probes solve smaller games


def _make_probe(name: str, search: Search, count_chunks: Callable[[Tables], int]) -> FeatureGroup[Game, Profile]:
    """`count_chunks` returns how many chunks of `search` to run on a core; 0 skips the probe."""

    def measure(game: Game) -> Measurement[Profile]:
        core = get_core(game)
        mixes, regrets = [], []
        for mix in islice(search(core.tables), max(1, count_chunks(core.tables))):
            mixes.append(mix)
            regrets.append(compute_regret(core.tables, mix))
            if regrets[-1] <= MAX_REGRET:
                break
        logs = np.log10(np.maximum(regrets, MAX_REGRET))
        support = np.mean([np.count_nonzero(mix > _SUPPORT_THRESHOLD) for mix in mixes[len(mixes) // 2 :]])
        progress = logs[(logs.size - 1) // 2] - logs[-1] if logs.size > 1 else math.nan
        best = int(np.argmin(regrets))
        values = (len(mixes), logs[best], logs[-1], progress, support)
        if game.has_outliers:
            return Measurement(values, probe_with_outliers(game, [core.lift_mix(mixes[best])]))
        return Measurement(values, Profile(core.lift_mix(mixes[best]), regrets[best]))

    names = prefix_names(name, _STATISTICS)
    return FeatureGroup(name, names, measure, lambda game: count_chunks(get_core(game).tables) > 0, is_probe=True)


def _limit_pivoting(tables: Tables, chunk_count: int) -> int:
    return chunk_count if tables.action_counts.size == 2 and tables.payoffs.size <= _MAX_PIVOTING_PAYOFFS else 0


def _limit_dense(tables: Tables, chunk_count: int) -> int:
    is_applicable = tables.action_counts.size != 2 and newton.estimate_restart_work(tables) <= _MAX_DENSE_WORK
    return chunk_count if is_applicable else 0


def _limit_regret_matching(tables: Tables) -> int:
    is_large = tables.action_counts.size == 2 and tables.action_counts.min() >= _MIN_REGRET_MATCHING_ACTIONS
    return _limit_pivoting(tables, 30) if is_large and simplex.is_constant_sum(tables) else 0


REGRET_MATCHING_PROBE = _make_probe("regret_matching", regret_matching.search_equilibrium, _limit_regret_matching)
LEMKE_HOWSON_PROBE = _make_probe(
    "lemke_howson", lemke_howson.search_equilibrium, lambda tables: _limit_pivoting(tables, 10)
)
TRACING_PROBE = _make_probe("tracing", tracing.search_equilibrium, lambda tables: _limit_pivoting(tables, 20))
LOGIT_PROBE = _make_probe("logit", logit.search_equilibrium, lambda tables: _limit_dense(tables, 12))
NEWTON_PROBE = _make_probe(
    "newton",
    newton.search_equilibrium,
    lambda tables: _limit_dense(tables, min(4, _NEWTON_WORK // newton.estimate_restart_work(tables))),
)
