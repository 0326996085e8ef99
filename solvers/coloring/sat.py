"""Coloring with one incremental CaDiCaL instance, which keeps its learned clauses as the color limit decreases.

Symmetry breaking: a clique gets the first colors, and the other colors must first occur in ascending order.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pysat.solvers
from numpy.typing import ArrayLike

from problems.kernels import Int32Matrix
from problems.sparse import build_sparse_rows
from solvers.coloring.greedy import sample_cliques
from solvers.coloring.subproblem import Subproblem
from solvers.engines.loading import load_engine

_INITIAL_CONFLICTS, _MAX_CONFLICTS = 200, 20_000  # the budget grows to amortize the overhead per call
_ORDERED_VERTICES = 200  # among which the colors' order is enforced
_CLIQUES_WORK = 5_000_000


def estimate_clause_count(subproblem: Subproblem) -> int:
    return subproblem.graph.edge_count * (subproblem.color_count - 1)


class Encoding:
    """CNF for a coloring with fewer colors. At-most-one clauses are omitted, since any true color is valid."""

    def __init__(self, subproblem: Subproblem) -> None:
        self._subproblem, self._limit = subproblem, subproblem.color_count - 1
        vertex_count, limit = subproblem.graph.vertex_count, self._limit
        variables = np.arange(1, (vertex_count + 1 + _ORDERED_VERTICES) * limit + 1, dtype=np.int32).reshape(-1, limit)
        self._allowed, self._assigned = variables[0], np.empty((vertex_count, limit), np.int32)
        # CaDiCaL branches on the last variables first.
        self._assigned[subproblem.order[::-1]] = variables[1 : vertex_count + 1]
        seen = variables[vertex_count + 1 :]
        cliques = sample_cliques(subproblem.graph, subproblem.clique.size, _CLIQUES_WORK)
        self.full_clique_count = len(cliques)
        blocks = [*self._break_symmetry(seen), *self._encode_coloring(), self._encode_cliques(cliques)]
        literals = np.concatenate([block.ravel() for block in blocks])
        sizes = np.repeat([block.shape[1] for block in blocks], [len(block) for block in blocks])
        self.engine: Any = pysat.solvers.Cadical300()
        self.engine.configure({"phase": 0})
        load_engine("cadical", build_sparse_rows(sizes, 2 * (np.abs(literals) - 1) + (literals < 0)), self.engine)

    def solve_limited(self, color_count: int, max_conflicts: int) -> None:
        """Resume the search for a coloring with `color_count` colors, and record any result in the subproblem."""
        subproblem = self._subproblem
        if subproblem.color_count <= self._limit:
            self._limit = subproblem.color_count - 1
            self.engine.add_clause([-int(self._allowed[self._limit])])
        self.engine.conf_budget(max_conflicts)
        satisfiable = self.engine.solve_limited([-int(self._allowed[color_count])] if color_count < self._limit else [])
        if satisfiable:
            is_true = np.array(self.engine.get_model()) > 0
            subproblem.update_coloring(is_true[self._assigned - 1].argmax(axis=1).astype(np.int32))
        elif satisfiable is not None:
            subproblem.raise_bound(color_count + 1)

    def _encode_coloring(self) -> Iterator[Int32Matrix]:
        yield self._assigned
        yield _stack_clauses(-self._assigned, self._allowed)
        yield _stack_clauses(-self._allowed[1:], self._allowed[:-1])
        first, second = self._subproblem.graph.list_edges().T
        yield _stack_clauses(-self._assigned[first], -self._assigned[second])

    def _break_symmetry(self, seen: Int32Matrix) -> Iterator[Int32Matrix]:
        """`seen[i, c]` implies that one of the first i + 1 ordered vertices has color c."""
        clique, order = self._subproblem.clique, self._subproblem.order
        yield _stack_clauses(np.where(np.eye(clique.size, self._limit, dtype=np.bool_), 1, -1) * self._assigned[clique])
        assigned = self._assigned[order[~np.isin(order, clique)][:_ORDERED_VERTICES], clique.size :]
        seen = seen[: len(assigned), clique.size :]
        if assigned.shape[1] > 1:
            yield _stack_clauses(-assigned[:1, 1:])
            yield _stack_clauses(-seen[:1], assigned[:1])
            yield _stack_clauses(-seen[1:], seen[:-1], assigned[1:])
            yield _stack_clauses(-assigned[1:, 1:], seen[:-1, :-1])

    def _encode_cliques(self, cliques: Int32Matrix) -> Int32Matrix:
        """If the color limit equals the clique size, each color occurs in each clique. CDCL is slow to derive that."""
        size = cliques.shape[1]
        rows = self._assigned[cliques, :size].transpose(0, 2, 1).reshape(-1, size)
        return rows if size == self._limit else _stack_clauses(*rows.T, self._allowed[size])


def search_incrementally(subproblem: Subproblem) -> Iterator[None]:
    """Alternate between `lower_bound` colors, to raise the bound, and `color_count - 1`, to improve the coloring."""
    subproblem.raise_bound(subproblem.clique.size)
    yield
    encoding = Encoding(subproblem)
    conflicts = _INITIAL_CONFLICTS
    for from_below in cycle((True, False)):
        yield
        encoding.solve_limited(subproblem.lower_bound if from_below else subproblem.color_count - 1, conflicts)
        conflicts = min(conflicts + conflicts // 8, _MAX_CONFLICTS)


def _stack_clauses(*literals: ArrayLike) -> Int32Matrix:
    """Broadcast the arrays of `literals`, and return one clause per element."""
    return np.stack(np.broadcast_arrays(*literals), axis=-1, dtype=np.int32).reshape(-1, len(literals))
