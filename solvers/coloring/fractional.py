"""The fractional chromatic number as a lower bound, by column generation (Mehrotra and Trick 1996).

The master LP covers the vertices with known independent sets. Its duals are vertex weights, and pricing adds a set of
weight over 1. The proof uses integers and is independent of the LP's accuracy (Held, Cook and Sewell 2012): if every
independent set has less than 1/k of the total weight, k colors are infeasible.
"""

import math
from collections.abc import Generator, Iterator

import highspy
import numpy as np

from problems.bitsets import has_bit
from problems.kernels import BitMatrix, Bools, Floats, Int32s, Int64s, UInt64s, in_place_kernel
from problems.named_graph import to_matrix
from solvers.coloring.cliques import IndependentSetSearch
from solvers.coloring.subproblem import SLICE_WORK, Subproblem

MAX_VERTICES = 1_000

_WEIGHT_SCALE = 1 << 30  # the weight of a dual of 1
_TOLERANCE = 1e-4
_GREEDY_SET_COUNT = 24
_NOISE = 0.5


class _MasterProblem:
    def __init__(self, row_count: int) -> None:
        self._columns = set[bytes]()
        self._highs = highspy.Highs()
        for name, value in {"output_flag": False, "threads": 1, "presolve": "off", "simplex_strategy": 4}.items():
            self._highs.setOptionValue(name, value)
        self._highs.addRows(row_count, np.ones(row_count), np.full(row_count, highspy.kHighsInf), 0, [], [], [])

    def add_column(self, members: Bools) -> bool:
        """Return whether the column is new."""
        if members.tobytes() in self._columns:
            return False
        self._columns.add(members.tobytes())
        rows = np.flatnonzero(members).astype(np.int32)
        self._highs.addCol(1, 0, highspy.kHighsInf, rows.size, rows, np.ones(rows.size))
        return True

    def solve_duals(self) -> Floats:
        self._highs.run()
        return np.array(self._highs.getSolution().row_dual).clip(0, 1)


def search_bound(subproblem: Subproblem) -> Iterator[None]:
    if subproblem.graph.vertex_count > MAX_VERTICES:
        return
    matrix, rng = subproblem.graph.matrix, np.random.default_rng(0)
    master = _MasterProblem(subproblem.graph.vertex_count)
    adjacent, color_count = to_matrix(matrix), math.inf
    while True:
        if subproblem.color_count < color_count:
            color_count = subproblem.color_count
            for members in _build_maximal_sets(matrix, subproblem.colors == np.arange(color_count)[:, None]):
                master.add_column(members)
        weights = (master.solve_duals() * _WEIGHT_SCALE).astype(np.int64)
        yield
        infeasible_count = math.ceil(weights.sum() / _WEIGHT_SCALE - _TOLERANCE) - 1
        if infeasible_count < subproblem.lower_bound:
            return
        min_weight = -(-int(weights.sum()) // infeasible_count)
        sets = _build_maximal_sets(matrix, weights * (1 + _NOISE * rng.random((_GREEDY_SET_COUNT, weights.size))))
        sets = sets[sets @ weights >= min_weight]
        if not len(sets):
            sets = _build_maximal_sets(matrix, (yield from _find_heavy_sets(adjacent, weights, min_weight)))
        if not len(sets):
            subproblem.raise_bound(infeasible_count + 1)
        if not sum(map(master.add_column, sets)):
            return


def _find_heavy_sets(adjacent: Bools, weights: Int64s, min_weight: int) -> Generator[None, None, Bools]:
    """Return independent sets of at least `min_weight`, one per row. The result is empty only if none exists."""
    vertices = np.argsort(weights, kind="stable")[np.count_nonzero(weights == 0) :].astype(np.int32)
    search = IndependentSetSearch(adjacent[vertices].take(vertices, axis=1), vertices, weights[vertices])
    found: list[Bools] = []
    while not found and not search.is_finished:
        max_work = search.work + SLICE_WORK
        while (members := search.find_next(min_weight, max_work)) is not None:
            found.append(np.bincount(members, minlength=weights.size) > 0)
            min_weight = int(weights[members].sum()) + 1
        yield
    return np.array(found, np.bool_).reshape(-1, weights.size)


def _build_maximal_sets(matrix: BitMatrix, priorities: Floats | Bools) -> Bools:
    """For each row of `priorities`, build a maximal independent set greedily by decreasing priority."""
    orders = np.argsort(-priorities.astype(np.float64), axis=1).astype(np.int32)
    sets = np.zeros(orders.shape, np.bool_)
    for order, members in zip(orders, sets, strict=True):
        _fill_independent_set(matrix, order, np.zeros(matrix.shape[1], np.uint64), members)
    return sets


@in_place_kernel
def _fill_independent_set(matrix: BitMatrix, order: Int32s, excluded: UInt64s, members: Bools) -> None:
    """Greedily mark `members` in `order`. The bitset `excluded` accumulates their rows of the adjacency `matrix`."""
    for vertex in order:
        if not has_bit(excluded, vertex):
            members[vertex] = True
            for word in range(excluded.size):
                excluded[word] |= matrix[vertex, word]
