"""The primal graph, in which two variables are adjacent if they occur in the same clause."""

from weakref import WeakKeyDictionary

import numpy as np

from problems.kernels import UInt32s, in_place_kernel
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes

_PAIRS_PER_LITERAL = 30
_BASE_PAIRS = 2_000_000

_graphs = WeakKeyDictionary[Formula, Rows]()


def get_primal_graph(formula: Formula) -> Rows | None:
    """Return the cached adjacency lists, or None if long clauses would make them far larger than the formula."""
    if formula not in _graphs:
        pair_count = int((get_row_sizes(formula.clauses) ** 2).sum())
        if pair_count > min(_BASE_PAIRS + _PAIRS_PER_LITERAL * formula.clauses.items.size, 2**31):
            return None
        variable_count = formula.variable_count
        graph = Rows(np.zeros(variable_count + 1, np.uint32), np.empty(min(pair_count, variable_count**2), np.uint32))
        _list_neighbors(formula.clauses, formula.occurrences, np.zeros(variable_count, np.uint32), graph)
        _graphs[formula] = Rows(graph.offsets, graph.items[: graph.offsets[-1]])
    return _graphs[formula]


@in_place_kernel
def _list_neighbors(clauses: Rows, occurrences: Rows, marks: UInt32s, graph: Rows) -> None:
    """Fill `graph` from `clauses` and each literal's `occurrences`. `marks`, by variable, filters duplicates."""
    end = 0
    for variable in range(marks.size):
        marks[variable] = variable + 1
        for clause in occurrences.items[occurrences.offsets[2 * variable] : occurrences.offsets[2 * variable + 2]]:
            for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
                neighbor = clauses.items[position] >> 1
                if marks[neighbor] != variable + 1:
                    marks[neighbor], graph.items[end] = variable + 1, neighbor
                    end += 1
        graph.offsets[variable + 1] = end
