"""Decomposition of a partially assigned formula into variable-disjoint components.

A component is a record on a stack: its variable count and clause count, then its variables and its clauses, both
ascending. A clause is encoded as twice its index, plus 1 if it has a false literal.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, UInt32s, UInt64s, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.count.truth_table import apply_clause, count_true_rows, count_words, fill_table
from solvers.disjoint_sets import find_root, unite_sets

HEADER = 2
MAX_TABLE_VARIABLES = 14  # up to this size, a truth table is faster than a search
_SHORT_CLAUSE_WEIGHT = 2


class Splitter(NamedTuple):
    clauses: Rows
    scores: UInt32s  # by variable: weighted occurrences in unsatisfied clauses
    # The remaining fields are scratch space.
    parents: UInt32s
    variable_cursors: UInt32s
    clause_cursors: UInt32s
    open_clauses: UInt32s  # pairs of an encoded clause and one of its variables
    table: UInt64s


def create_splitter(formula: Formula) -> Splitter:
    scores, parents, variable_cursors, clause_cursors = np.zeros((4, formula.variable_count), np.uint32)
    open_clauses = np.empty(2 * formula.clause_count, np.uint32)
    table = np.empty(count_words(MAX_TABLE_VARIABLES), np.uint64)
    return Splitter(formula.clauses, scores, parents, variable_cursors, clause_cursors, open_clauses, table)


def build_root_component(formula: Formula) -> UInt32s:
    variables, clauses = formula.variable_count, formula.clause_count
    return np.concatenate([[variables, clauses], np.arange(variables), 2 * np.arange(clauses)]).astype(np.uint32)


@inline_kernel
def get_bounds(stack: UInt32s, component: int) -> tuple[int, int, int]:
    """Return the offsets of the component's first variable, its first clause, and its end."""
    middle = component + HEADER + to_int64(stack[component])
    return component + HEADER, middle, middle + to_int64(stack[component + 1])


@inline_kernel
def split_component(splitter: Splitter, is_true: Bools, stack: UInt32s, component: int, top: int) -> tuple[int, int]:
    """Push the subcomponents of `component` at `top`. Return the new top, and the number of free variables."""
    parents, scores, open_clauses = splitter.parents, splitter.scores, splitter.open_clauses
    variable_cursors, clause_cursors = splitter.variable_cursors, splitter.clause_cursors
    start, middle, end = get_bounds(stack, component)
    for variable in stack[start:middle]:
        parents[variable] = variable
        scores[variable] = variable_cursors[variable] = clause_cursors[variable] = 0
    open_end, free_count = _unite_variables(splitter, is_true, stack[middle:end]), 0
    # The cursors first count each root's variables and clauses. A root is the minimum of its set.
    for variable in stack[start:middle]:
        parents[variable] = parents[parents[variable]]
        variable_cursors[parents[variable]] += 1
    for index in range(1, open_end, 2):
        clause_cursors[parents[open_clauses[index]]] += 1
    for variable in stack[start:middle]:
        root = parents[variable]
        if not scores[variable]:
            free_count += not (is_true[2 * to_int64(variable)] | is_true[2 * to_int64(variable) + 1])
            continue
        if root == variable:
            stack[top], stack[top + 1] = variable_cursors[root], clause_cursors[root]
            variable_cursors[root], clause_cursors[root], top = get_bounds(stack, top)
        stack[variable_cursors[root]] = variable
        variable_cursors[root] += 1
    for index in range(1, open_end, 2):
        root = parents[open_clauses[index]]
        stack[clause_cursors[root]] = open_clauses[index - 1]
        clause_cursors[root] += 1
    return top, free_count


@inline_kernel
def _unite_variables(splitter: Splitter, is_true: Bools, entries: UInt32s) -> int:
    """Unite and score the variables of each unsatisfied clause. Return the used length of `open_clauses`."""
    offsets, literals = splitter.clauses
    open_end = 0
    for entry in entries:
        clause = to_int64(entry) >> 1
        start, end = offsets[clause], offsets[clause + 1]
        satisfied, false_count = False, 0
        for position in range(start, end):
            satisfied |= is_true[literals[position]]
            false_count += is_true[to_int64(literals[position]) ^ 1]
        if not satisfied:
            root, weight = -1, _SHORT_CLAUSE_WEIGHT if to_int64(end) - to_int64(start) - false_count == 2 else 1
            for position in range(start, end):
                literal = to_int64(literals[position])
                if not is_true[literal ^ 1]:
                    splitter.scores[literal >> 1] += weight
                    if root < 0:
                        root = find_root(splitter.parents, literal >> 1)
                    elif splitter.parents[literal >> 1] != root:
                        root = unite_sets(splitter.parents, root, literal >> 1)
            splitter.open_clauses[open_end], splitter.open_clauses[open_end + 1] = 2 * clause + (false_count > 0), root
            open_end += 2
    return open_end


@inline_kernel
def count_by_table(splitter: Splitter, is_true: Bools, stack: UInt32s, component: int) -> int:
    """Count the models of a component of at most `MAX_TABLE_VARIABLES` variables."""
    start, middle, end = get_bounds(stack, component)
    columns, words = splitter.parents, fill_table(splitter.table, middle - start)
    for position in range(start, middle):
        columns[stack[position]] = position - start
    for entry in stack[middle:end]:
        apply_clause(splitter.table, words, splitter.clauses, to_int64(entry) >> 1, is_true, columns)
    return count_true_rows(splitter.table, words)
