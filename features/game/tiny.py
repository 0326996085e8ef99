"""Solving a tiny game, without first removing its dominated actions."""

from itertools import islice

from features.tiny import create_tiny_probe
from problems.game.answer import Profile
from problems.game.game import MAX_REGRET, Game
from solvers.game import lemke_howson, newton
from solvers.game.core import get_core
from solvers.game.outliers import probe_with_outliers
from solvers.game.pure import compute_pure_regrets, select_best_pure
from solvers.game.tables import compute_regret

_MAX_PAYOFFS, _MAX_ACTIONS = 1_000, 48
_MAX_CHUNKS = 4


def _solve_tiny(game: Game) -> Profile | None:
    tables = get_core(game).full_tables
    regrets = compute_pure_regrets(tables)
    if regrets.min() <= MAX_REGRET and (pure := select_best_pure(game, regrets)).proven:
        return pure
    search = lemke_howson.search_equilibrium if game.player_count == 2 else newton.search_equilibrium
    mixes = islice(search(tables), _MAX_CHUNKS)
    if game.has_outliers:
        return probe_with_outliers(game, mixes)
    profiles = (Profile(mix, compute_regret(tables, mix)) for mix in mixes)
    return next((profile for profile in profiles if profile.proven), None)


TINY_PROBE = create_tiny_probe(
    lambda game: game.payoffs.size <= _MAX_PAYOFFS and game.action_counts.sum() <= _MAX_ACTIONS, _solve_tiny
)
