"""A solver that only refutes, by counting: the pigeonhole argument on subsets of clauses, and exactly-one equations.

Unlike the `pigeons` probe, it finds conflicts by full unit propagation, and searches for a clique of pigeons that is
larger than their number of holes, such as a clique with more vertices than a coloring has colors.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from problems.kernels import Int32s, Int64s, UInt32s, in_place_kernel, kernel, to_int64
from problems.named_graph import from_matrix
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, take_rows
from solvers.clique_search import advance_clique_search, create_stack
from solvers.sat.exactly_one import refute_exactly_one
from solvers.sat.pigeons import count_matched_pigeons, find_at_least_one_clauses, select_pigeon_sets
from solvers.sat.propagation import (
    LENGTH,
    ROOT_LENGTH,
    WORK,
    Propagator,
    assign_literal,
    backtrack_to_root,
    create_propagator,
    propagate_trail,
    reduce_clauses,
)
from solvers.search_status import FOUND
from solvers.solver import Solver

_MAX_LITERALS = 5_000_000
_MIN_BINARY_SHARE = 0.3  # of the clauses; every common at-most-one encoding has more
_MIN_CHOICE_SHARE = 0.25  # of the variables
_BASE_WORK = 40_000_000
_WORK_PER_LITERAL = 15
_EARLY_WORK_SHARE = 0.02  # beyond it, propagation stops once its rate would exceed the budget, as in most circuits
_MAX_CONFLICTS = 20_000_000
_MAX_CLIQUE_PIGEONS = 4_000  # their adjacency matrix takes a byte per entry
_MAX_CLIQUES = 8


def refute_by_counting(formula: Formula) -> bool:
    """True only if the formula is unsatisfiable."""
    if (propagator := create_propagator(formula)) is None:
        return True
    max_work = _BASE_WORK + _WORK_PER_LITERAL * formula.clauses.items.size
    clauses = reduce_clauses(propagator, find_at_least_one_clauses(formula))
    for pigeons in _list_pigeon_sets(clauses, formula.variable_count):
        conflicts = _find_conflicts(propagator, pigeons, max_work)
        entries = build_sparse_rows(get_row_sizes(pigeons), np.arange(pigeons.items.size))
        if _has_too_few_holes(entries, conflicts) or any(
            _has_too_few_holes(take_rows(entries, clique), conflicts)
            for clique in _search_cliques(entries, conflicts, max_work)
        ):
            return True
    return refute_exactly_one(formula, max_work // 50, max_work).is_refuted


def _list_pigeon_sets(clauses: Rows, variable_count: int) -> list[Rows]:
    """`clauses` are sorted longest first. The reverse order is for pigeons that share literals with long gates."""
    indices, pigeon_sets = np.arange(clauses.offsets.size - 1), dict[bytes, Rows]()
    longest_first = select_pigeon_sets(clauses, indices, variable_count)
    for pigeons in longest_first + select_pigeon_sets(clauses, indices[::-1].copy(), variable_count)[:1]:
        pigeon_sets.setdefault(np.sort(pigeons.items).tobytes(), pigeons)
    return list(pigeon_sets.values())


def _find_conflicts(propagator: Propagator, pigeons: Rows, max_work: int) -> Rows:
    """For each entry (an index into `pigeons.items`), the entries whose literals cannot be true with its own."""
    count = pigeons.items.size
    entry_by_literal = np.full(propagator.is_true.size, -1, np.int32)
    entry_by_literal[pigeons.items] = np.arange(count)
    sizes, items = np.zeros(count, np.int64), np.empty(min(max_work, count * count, _MAX_CONFLICTS), np.uint32)
    _list_conflicts(propagator, pigeons.items, entry_by_literal, sizes, items, max_work)
    directed = _to_matrix(build_sparse_rows(sizes, items[: sizes.sum()]), count)
    symmetric = directed + directed.T
    return build_sparse_rows(np.diff(symmetric.indptr), symmetric.indices)


def _to_matrix(rows: Rows, column_count: int) -> csr_array:
    arrays = np.ones(rows.items.size, np.bool_), rows.items.view(np.int32), rows.offsets.view(np.int32)
    return csr_array(arrays, (rows.offsets.size - 1, column_count))


def _search_cliques(entries: Rows, conflicts: Rows, max_work: int) -> Iterator[Int64s]:
    """Growing sets of pigeons that compete pairwise, each larger than the usual number of holes of a pigeon."""
    sizes, entry_count = get_row_sizes(entries), entries.items.size
    membership = _to_matrix(entries, entry_count)
    # [a, b]: the entries of pigeon a that conflict with an entry of pigeon b
    overlaps = membership.astype(np.int32) @ (_to_matrix(conflicts, entry_count) @ membership.T)
    first, second = overlaps.tocoo().coords
    is_edge = (first != second) & (2 * overlaps.data > np.minimum(sizes[first], sizes[second]))
    first, second = first[is_edge], second[is_edge]
    degrees = np.bincount(first, minlength=sizes.size)
    vertices = np.argsort(-degrees, kind="stable")
    vertices = vertices[degrees[vertices] >= sizes[vertices]][:_MAX_CLIQUE_PIGEONS]
    if not vertices.size:
        return
    ranks = np.full(sizes.size, vertices.size)
    ranks[vertices] = np.arange(vertices.size)
    is_independent = ~np.eye(vertices.size + 1, dtype=np.bool_)
    is_independent[ranks[first], ranks[second]] = is_independent[ranks[second], ranks[first]] = False
    (all_vertices,) = from_matrix(np.ones((1, vertices.size), np.bool_))
    weights = np.ones(vertices.size, np.int64)
    stack = create_stack(from_matrix(is_independent[:-1, :-1]), weights, all_vertices, vertices.size)
    hole_count = int(np.median(sizes[vertices].repeat(sizes[vertices])))
    for _ in range(_MAX_CLIQUES):
        status, clique_size = advance_clique_search(stack, hole_count + 1, max_work)
        if status != FOUND:
            return
        yield np.sort(vertices[stack.clique[:clique_size]])
        hole_count = clique_size


def _has_too_few_holes(entries: Rows, conflicts: Rows) -> bool:
    """Whether no matching gives a hole to each pigeon, which is a row of `entries`."""
    count = entries.offsets.size - 1
    owners = np.full(conflicts.offsets.size - 1, -1, np.int32)
    owners[entries.items] = np.arange(count).repeat(get_row_sizes(entries))
    return count_matched_pigeons(entries.offsets, _partition_entries(entries, conflicts, owners)[entries.items]) < count


@in_place_kernel
def _list_conflicts(
    propagator: Propagator, literals: UInt32s, entry_by_literal: Int32s, sizes: Int64s, items: UInt32s, max_work: int
) -> None:
    """Fill the rows `sizes` and `items` with the entries that each of `literals` falsifies, while both have room."""
    counters, item_count = propagator.counters, 0
    counters[WORK] = 0
    for entry in range(literals.size):
        if counters[WORK] > max_work * (_EARLY_WORK_SHARE + entry / literals.size):
            return
        assign_literal(propagator, literals[entry])
        propagate_trail(propagator, propagator.trail.size)  # the trail is implied even if it ends in a conflict
        for index in range(counters[ROOT_LENGTH] + 1, counters[LENGTH]):
            other = entry_by_literal[propagator.trail[index] ^ 1]
            if other >= 0 and item_count < items.size:
                items[item_count] = other
                item_count += 1
                sizes[entry] += 1
        backtrack_to_root(propagator)


@kernel
def _partition_entries(entries: Rows, conflicts: Rows, owners: Int32s) -> Int32s:
    """Greedily give each entry with an owner a hole, named by its first entry.

    Any two entries of a hole conflict or have the same owner, so at most one pigeon can use it. A hole takes its
    members from the pigeons in turn, since one that is filled from a single pigeon proves nothing.
    """
    holes, stamps = np.full(owners.size, -1, np.int32), np.full(owners.size, -1, np.int32)
    candidates, last_used = np.empty(owners.size, np.int32), np.full(entries.offsets.size, -1, np.int32)
    for first in entries.items:
        if holes[first] >= 0:
            continue
        member, count = to_int64(first), 0
        for other in conflicts.items[conflicts.offsets[first] : conflicts.offsets[first + 1]]:
            if owners[other] >= 0 and owners[other] != owners[first]:
                candidates[count] = other
                count += 1
        for other in entries.items[entries.offsets[owners[first]] : entries.offsets[owners[first] + 1] * (count > 0)]:
            candidates[count] = other
            count += 1
        while member >= 0:
            holes[member], last_used[owners[member]] = first, first
            for other in conflicts.items[conflicts.offsets[member] : conflicts.offsets[member + 1]]:
                stamps[other] = member
            kept, best = 0, to_int64(-1)
            for index in range(count):
                candidate = to_int64(candidates[index])
                if holes[candidate] < 0 and (stamps[candidate] == member or owners[candidate] == owners[member]):
                    candidates[kept] = candidate
                    kept += 1
                    if best < 0 or (last_used[owners[best]] == first and last_used[owners[candidate]] != first):
                        best = candidate
            member, count = best, kept
    return holes


@kernel
def _count_choice_literals(clauses: Rows, variable_count: int) -> int:
    """The literals of the clauses of over two literals that all occur in binary clauses, mostly negated."""
    (offsets, literals), binary_counts = clauses, np.zeros(2 * variable_count, np.int32)
    is_counted, count = np.zeros(2 * variable_count, np.bool_), 0
    for clause in range(offsets.size - 1):
        if offsets[clause + 1] - offsets[clause] == 2:
            binary_counts[literals[offsets[clause]]] += 1
            binary_counts[literals[offsets[clause] + 1]] += 1
    for clause in range(offsets.size - 1):
        position, end = to_int64(offsets[clause]), to_int64(offsets[clause + 1])
        while position < end and binary_counts[literals[position] ^ 1] > 3 * binary_counts[literals[position]]:
            position += 1
        if position == end and end > offsets[clause] + 2:
            for literal in literals[offsets[clause] : end]:
                count += not is_counted[literal]
                is_counted[literal] = True
    return count


def _solve_by_counting(formula: Formula, report: Callable[[Verdict], None]) -> None:
    if refute_by_counting(formula):
        report(UNSATISFIABLE)


def _get_unsupported_reason(formula: Formula) -> str | None:
    if formula.clauses.items.size > _MAX_LITERALS:
        return f"it has more than {_MAX_LITERALS:,} literals"
    if np.count_nonzero(np.diff(formula.clauses.offsets) == 2) <= _MIN_BINARY_SHARE * formula.clause_count:
        return f"at most {_MIN_BINARY_SHARE:.0%} of its clauses are binary"
    if _count_choice_literals(formula.clauses, formula.variable_count) < _MIN_CHOICE_SHARE * formula.variable_count:
        return "too few of its clauses choose among mutually exclusive literals"
    return None


CARDINALITY = Solver(
    "cardinality", "1", _solve_by_counting, is_complete=False, get_unsupported_reason=_get_unsupported_reason
)
