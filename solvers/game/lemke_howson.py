"""The algorithm of Lemke and Howson (1964), with capped restarts (Codenotti, De Rossi and Pagan 2008).

Each dropped label (an action) starts a path to an equilibrium, and path lengths differ by orders of magnitude. So
every label is tried with a cap on the pivots, and the cap grows after each round.
"""

from collections.abc import Iterator

import numpy as np

from problems.kernels import Floats, Int64s, in_place_kernel, to_int64
from solvers.game import polytope
from solvers.game.polytope import VertexPair
from solvers.game.tables import Tables

FIRST_CAP = 16
_CAP_GROWTH = 4
# Indices into `state`: the dropped label, the pivot cap, the pivot count, and the next polytope and entering variable.
_LABEL, _CAP, _PIVOTS, _SIDE, _ENTERING = range(5)


def search_equilibrium(tables: Tables, first_cap: int = FIRST_CAP) -> Iterator[Floats]:
    pair, state = polytope.make_pair(tables), np.array([0, first_cap, 0, 0, 0])
    # A random lexicographic perturbation makes the paths unique in degenerate games.
    perturbation = np.random.default_rng(0).uniform(1, 2, tables.action_counts.max())
    while True:
        ended = _follow_paths(pair, state, perturbation, polytope.get_chunk_work(tables))
        yield polytope.extract_mix(tables, pair, ended)


@in_place_kernel
def _follow_paths(pair: VertexPair, state: Int64s, perturbation: Floats, work: int) -> bool:
    """Pivot until a path ends (True) or `work` is spent. Labels are numbered as the first polytope's variables.

    `state` is indexed by `_LABEL` to `_ENTERING`. `perturbation` holds a tie-breaking value per action.
    """
    columns, rows = pair.first.payoffs.shape
    while work > 0:
        label = state[_LABEL]
        if state[_PIVOTS] == 0:
            polytope.reset_to_origin(pair.first, perturbation)
            polytope.reset_to_origin(pair.second, perturbation)
            state[_SIDE] = label < rows
            state[_ENTERING] = polytope.get_complement(pair.first, label) if label < rows else label
        vertex = pair.second if state[_SIDE] else pair.first
        leaving = polytope.enter_basis(vertex, to_int64(state[_ENTERING]))
        entering, work = polytope.get_complement(vertex, leaving), work - polytope.estimate_pivot_work(vertex)
        ended = leaving >= 0 and (entering if state[_SIDE] else leaving) == label
        state[_PIVOTS], state[_SIDE], state[_ENTERING] = state[_PIVOTS] + 1, 1 - state[_SIDE], entering
        if ended or leaving < 0 or state[_PIVOTS] >= state[_CAP]:
            state[_LABEL], state[_PIVOTS] = (label + 1) % (rows + columns), 0
            if state[_LABEL] == 0:
                state[_CAP] = min(state[_CAP] * _CAP_GROWTH, 1 << 50)
            if ended:
                return True
    return False
