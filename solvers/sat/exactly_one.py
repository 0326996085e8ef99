"""Exactly-one constraints as linear equations, which may have no solution modulo some number.

An example is a perfect matching of an odd number of vertices, which takes clause learning exponential time.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from problems.kernels import Bools, Int32s, Int64s, in_place_kernel, inline_kernel, kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, take_rows
from solvers.sat.parity import Equations, find_equations, solve_equations
from solvers.sat.propagation import (
    HEAD,
    LENGTH,
    WORK,
    Propagator,
    assign_literal,
    backtrack_to_root,
    create_propagator,
    propagate_trail,
    reduce_clauses,
)


class ExactlyOneResult(NamedTuple):
    constraint_count: int
    is_refuted: bool


def refute_exactly_one(formula: Formula, max_failed_work: int, max_work: int) -> ExactlyOneResult:
    """`max_failed_work` bounds the work on clauses that are no such constraints, net of the work on those that are."""
    indices = np.flatnonzero(_find_candidates(formula.clauses, *np.zeros((2, 2 * formula.variable_count), np.int32)))
    if not indices.size:
        return ExactlyOneResult(0, False)
    if (propagator := create_propagator(formula)) is None:
        return ExactlyOneResult(0, True)
    candidates = reduce_clauses(propagator, indices)
    order = np.argsort(-get_row_sizes(candidates), kind="stable")
    is_constraint = np.zeros(order.size, np.bool_)
    _mark_constraints(propagator, candidates, order, is_constraint, max_failed_work, max_work)
    count = int(is_constraint.sum())
    if not (get_row_sizes(candidates)[is_constraint] > 2).any():  # equivalences alone are easy
        return ExactlyOneResult(count, False)
    constraints = take_rows(candidates, np.flatnonzero(is_constraint))
    return ExactlyOneResult(
        count, _has_indivisible_component(constraints) or _has_parity_conflict(formula, constraints, max_work)
    )


def _has_indivisible_component(constraints: Rows) -> bool:
    """If every literal is in a multiple of d constraints, their sum shows that d divides the number of constraints."""
    count, degrees = constraints.offsets.size - 1, np.bincount(constraints.items)
    offsets = np.append(constraints.offsets, np.full(degrees.size, constraints.items.size)).astype(np.int32)
    edges = np.ones(constraints.items.size), constraints.items.astype(np.int32) + count, offsets
    component_count, components = connected_components(csr_array(edges, (count + degrees.size,) * 2), directed=False)
    divisors = np.zeros(component_count, np.int64)
    np.gcd.at(divisors, components[count:], degrees)
    return bool((np.bincount(components[:count], minlength=component_count) % np.maximum(divisors, 1)).any())


def _has_parity_conflict(formula: Formula, constraints: Rows, max_work: int) -> bool:
    """Gaussian elimination modulo 2, together with the formula's parity constraints."""
    parities = find_equations(formula)
    negation_counts = np.add.reduceat(constraints.items & 1, constraints.offsets[:-1].astype(np.intp))
    variables = build_sparse_rows(
        np.append(get_row_sizes(constraints), get_row_sizes(parities.variables)),
        np.append(constraints.items >> 1, parities.variables.items),
    )
    odd = np.append(negation_counts % 2 == 0, parities.odd)
    equations = Equations(variables, odd, negation_counts.size + parities.clause_count)
    elimination = solve_equations(equations, formula.variable_count, max_work)
    return elimination is not None and elimination.values is None


@kernel
def _find_candidates(clauses: Rows, binary_counts: Int32s, candidate_counts: Int32s) -> Bools:
    """A mask of the clauses that may be constraints and can take part in a refutation. The counts are scratch.

    Most binary clauses are at-most-one constraints, which have the more frequent signs. An equation is of no use if
    one of its variables is in no other.
    """
    offsets, literals = clauses
    is_candidate = np.ones(offsets.size - 1, np.bool_)
    for clause in range(is_candidate.size):
        if offsets[clause + 1] - offsets[clause] == 2:
            binary_counts[literals[offsets[clause]]] += 1
            binary_counts[literals[offsets[clause] + 1]] += 1
    for clause in range(is_candidate.size):
        if offsets[clause + 1] - offsets[clause] == 2:
            for position in range(offsets[clause], offsets[clause + 1]):
                is_candidate[clause] &= binary_counts[literals[position]] <= binary_counts[literals[position] ^ 1]
        for position in range(offsets[clause], offsets[clause + 1]):
            candidate_counts[literals[position] >> 1] += is_candidate[clause]
    for clause in range(is_candidate.size):
        for position in range(offsets[clause], offsets[clause + 1]):
            is_candidate[clause] &= candidate_counts[literals[position] >> 1] > 1
    return is_candidate


@in_place_kernel
def _mark_constraints(
    propagator: Propagator, clauses: Rows, order: Int64s, is_constraint: Bools, max_failed_work: int, max_work: int
) -> None:
    """Set `is_constraint` for the `clauses` in which each literal excludes all others, testing them in `order`."""
    failed_work = 0
    for clause in order:
        start, end = to_int64(clauses.offsets[clause]), to_int64(clauses.offsets[clause + 1])
        previous_work, position = propagator.counters[WORK], start
        while position < end and propagator.counters[WORK] < max_work:
            if not _excludes_others(propagator, clauses, start, end, position):
                break
            position += 1
        is_constraint[clause] = position == end
        failed_work += (propagator.counters[WORK] - previous_work) * (-1 if is_constraint[clause] else 1)
        if failed_work > max_failed_work:
            return


@inline_kernel
def _excludes_others(propagator: Propagator, clauses: Rows, start: int, end: int, assumed: int) -> bool:
    """Whether `clauses.items[assumed]` propagates to a conflict, or falsifies the other items in `start:end`."""
    assign_literal(propagator, clauses.items[assumed])
    position, is_consistent = start, True
    while position < end and is_consistent:
        if position == assumed or propagator.is_true[clauses.items[position] ^ 1]:
            position += 1
        elif propagator.counters[HEAD] < propagator.counters[LENGTH]:
            is_consistent = propagate_trail(propagator, 1)
        else:
            break
    backtrack_to_root(propagator)
    return position == end or not is_consistent
