"""The core of a game, which is the subgame of its undominated actions, and running a search on it."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from problems.game.answer import Profile
from problems.game.game import MAX_REGRET, Game, scale_payoffs
from problems.kernels import Floats
from solvers.game.dominance import find_undominated
from solvers.game.sparse import list_reached, make_profile_list
from solvers.game.tables import Tables, build_tables, compute_regret, get_table, make_tables

Search = Callable[[Tables], Iterator[Floats]]
"""Yields a mix after each bounded chunk of work. The caller stops at the first equilibrium."""


class Core:
    def __init__(self, full_tables: Tables) -> None:
        self.full_tables = full_tables

    @cached_property
    def elimination(self) -> tuple[Floats, int]:
        """The 0/1 mask of the undominated actions, and the number of elimination rounds."""
        return find_undominated(self.full_tables)

    @cached_property
    def tables(self) -> Tables:
        """Rescaled to [0, 1], so a regret in the core is never less than in the full game."""
        full_tables, (kept, _) = self.full_tables, self.elimination
        if kept.all():
            return full_tables
        reached, rows = make_profile_list(full_tables), []
        for player, own in enumerate(np.split(kept, full_tables.starts[1:-1])):
            columns = reached.indices[: list_reached(full_tables, kept, player, player, reached)]
            rows.append(scale_payoffs(get_table(full_tables, player)[np.ix_(own > 0, columns)]).ravel())
        return make_tables(np.array(rows), np.add.reduceat(kept, full_tables.starts[:-1]).astype(np.int64))

    def select_improvements(self, mixes: Iterable[Floats], epsilon: float = MAX_REGRET) -> Iterator[Profile]:
        """Yield each of the core's `mixes` that lowers the regret, as a profile of the full game, down to `epsilon`."""
        min_regret = math.inf
        for mix in mixes:
            if (regret := compute_regret(self.tables, mix)) < min_regret:
                min_regret, profile = regret, Profile(self.lift_mix(mix), regret, epsilon=epsilon)
                yield profile
                if profile.proven:
                    return

    def lift_mix(self, mix: Floats) -> Floats:
        """A mix of the core as a mix of the full game."""
        lifted = np.zeros(self.full_tables.starts[-1])
        lifted[self.elimination[0] > 0] = mix
        return lifted


_cores = WeakKeyDictionary[Game, Core]()


def get_core(game: Game) -> Core:
    """Cached per game, so that the feature groups and the solver compute it once."""
    if game not in _cores:
        _cores[game] = Core(build_tables(game))
    return _cores[game]
