"""Counting a reduced formula in batches of connected components, so that the time is linear in their number."""

from collections.abc import Callable, Iterator

import numpy as np

from problems.count.answer import Count, multiply_counts
from problems.kernels import Int64s, UInt32s, in_place_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, take_rows
from solvers.count.reduction import Reduction, compact_formula, get_reduction
from solvers.count.variant import Variant
from solvers.disjoint_sets import find_root, unite_sets

BATCH_VARIABLES = 4_096  # amortizes a counter's setup, and bounds its steps that are quadratic in the variables

CoreCounter = Callable[[Formula, Variant], Count | None]
"""Counts a formula whose clauses all have two or more literals. It returns None if it gives up."""


def count_reduced(formula: Formula, count_core: CoreCounter) -> Count | None:
    return count_reduction(get_reduction(formula), count_core)


def count_reduction(reduction: Reduction, count_core: CoreCounter) -> Count | None:
    if reduction.core_models is not None:
        return reduction.extend_count(Count(reduction.core_models))
    counts = []
    for batch, variant in _generate_batches(reduction.core, reduction.extended_variant):
        count = count_core(batch, variant)
        if count is None or not count.model_count:
            return count
        counts.append(count)
    return reduction.extend_count(multiply_counts(counts))


def find_component_roots(formula: Formula) -> UInt32s:
    """Return, for each variable, the lowest variable of its connected component."""
    roots = np.arange(formula.variable_count, dtype=np.uint32)
    _unite_clauses(formula.clauses, roots)
    return roots


def _generate_batches(formula: Formula, variant: Variant) -> Iterator[tuple[Formula, Variant]]:
    batches = _assign_batches(formula) if formula.variable_count > BATCH_VARIABLES else None
    if batches is None or not batches.any():
        yield formula, variant
        return
    variables, variable_ends = np.argsort(batches, kind="stable"), np.bincount(batches).cumsum()
    ranks = np.empty(variables.size, np.uint32)
    ranks[variables] = np.arange(variables.size)
    clause_batches = batches[formula.clauses.items[formula.clauses.offsets[:-1]] >> 1]
    variable_start = 0
    clause_groups = np.split(np.argsort(clause_batches, kind="stable"), np.bincount(clause_batches).cumsum()[:-1])
    for clauses, variable_end in zip(clause_groups, variable_ends.tolist(), strict=True):
        offsets, literals = take_rows(formula.clauses, clauses)
        literals = 2 * (ranks[literals >> 1] - np.uint32(variable_start)) + (literals & 1)
        batch, _ = compact_formula(literals, offsets[1:].astype(np.int64))
        yield batch, variant.select_variables(variables[variable_start:variable_end])
        variable_start = variable_end


def _assign_batches(formula: Formula) -> Int64s:
    """Return each variable's batch. A batch has the components that start in one range of `BATCH_VARIABLES`."""
    roots = find_component_roots(formula)
    sizes = np.bincount(roots)
    ranges = ((sizes.cumsum() - sizes) // BATCH_VARIABLES)[roots]
    batches: Int64s = (np.cumsum(np.bincount(ranges) > 0) - 1)[ranges]
    return batches


@in_place_kernel
def _unite_clauses(clauses: Rows, roots: UInt32s) -> None:
    for clause in range(clauses.offsets.size - 1):
        root = -1
        for literal in clauses.items[clauses.offsets[clause] : clauses.offsets[clause + 1]]:
            variable = to_int64(literal) >> 1
            root = find_root(roots, variable) if root < 0 else unite_sets(roots, root, variable)
    for variable in range(roots.size):
        roots[variable] = roots[roots[variable]]
