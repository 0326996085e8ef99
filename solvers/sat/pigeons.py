"""The pigeonhole argument, which takes clause learning exponential time (Haken 1985).

Clauses that share no literal are the pigeons: each needs a true literal of its own. A hole is a set of literals of
which at most one can be true. If no matching gives each pigeon a hole, the formula is unsatisfiable (Hall 1935).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from problems.kernels import Bools, Int32s, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes, take_rows


class Matching(NamedTuple):
    pigeons: int
    literal_count: int  # the pigeons' literals
    holes: int
    matched: int  # pigeons in a maximum matching


def find_matchings(formula: Formula, max_work: int) -> list[Matching]:
    pigeon_sets = select_pigeon_sets(formula.clauses, find_at_least_one_clauses(formula), formula.variable_count)
    return [_match_pigeons(formula, pigeons, max_work // 2) for pigeons in pigeon_sets]


def find_at_least_one_clauses(formula: Formula) -> Int64s:
    """The indices of the clauses that may be pigeons, longest first."""
    sizes = get_row_sizes(formula.clauses)
    binary = np.flatnonzero(sizes == 2)
    pairs = take_rows(formula.clauses, binary).items.reshape(-1, 2)
    counts = np.bincount(pairs.ravel(), minlength=2 * formula.variable_count)
    # Most binary clauses are at-most-one constraints. An at-least-one clause has the rarer signs.
    is_at_least_one = sizes != 2
    is_at_least_one[binary] = (counts[pairs] < counts[pairs ^ 1]).all(1)
    candidates = np.flatnonzero(is_at_least_one)
    return candidates[np.argsort(-sizes[candidates], kind="stable")]


def select_pigeon_sets(clauses: Rows, candidates: Int64s, variable_count: int) -> list[Rows]:
    """Up to two sets of pigeons: where both sides of a matching are clauses, the first may be the smaller side."""
    pigeon_sets: list[Rows] = []
    while candidates.size and len(pigeon_sets) < 2:
        taken, chosen = np.zeros(2 * variable_count, np.bool_), np.zeros(candidates.size, np.bool_)
        _choose_disjoint(clauses, candidates, taken, chosen)
        pigeon_sets.append(take_rows(clauses, candidates[chosen]))
        candidates = candidates[~chosen]
    return pigeon_sets


def count_matched_pigeons(offsets: UInt32s, holes: Int32s) -> int:
    """The size of a maximum matching, where pigeon `i` can take `holes[offsets[i] : offsets[i + 1]]`."""
    shape = offsets.size - 1, int(holes.max(initial=0)) + 1
    graph = csr_array((np.ones(holes.size, np.bool_), holes, offsets.astype(np.int32)), shape, copy=True)
    graph.sum_duplicates()  # repeated edges corrupt memory in scipy's matching
    return int((maximum_bipartite_matching(graph, perm_type="column") >= 0).sum())


def _match_pigeons(formula: Formula, pigeons: Rows, max_work: int) -> Matching:
    count, literal_count = pigeons.offsets.size - 1, 2 * formula.variable_count
    owners = np.full(literal_count, -1, np.int32)
    owners[pigeons.items] = np.arange(count).repeat(get_row_sizes(pigeons))
    holes = np.arange(literal_count, dtype=np.int32)  # each is named by its first literal
    stamps, reached, excluded = np.full((3, literal_count), -1, np.int32)
    _form_holes(formula.clauses, formula.occurrences, owners, holes, stamps, reached, excluded, max_work)
    columns = holes[pigeons.items]
    hole_count = int((columns == pigeons.items).sum())
    return Matching(count, columns.size, hole_count, count_matched_pigeons(pigeons.offsets, columns))


@in_place_kernel
def _choose_disjoint(clauses: Rows, candidates: Int64s, taken: Bools, chosen: Bools) -> None:
    """Greedily set `chosen` for the `candidates` (clause indices) that share no literal; `taken` marks literals."""
    for index in range(candidates.size):
        start, end = clauses.offsets[candidates[index]], clauses.offsets[candidates[index] + 1]
        chosen[index] = True
        for position in range(start, end):
            chosen[index] &= not taken[clauses.items[position]]
        for position in range(start, end):
            taken[clauses.items[position]] |= chosen[index]


@in_place_kernel
def _form_holes(
    clauses: Rows,
    occurrences: Rows,
    owners: Int32s,
    holes: Int32s,
    stamps: Int32s,
    reached: Int32s,
    excluded: Int32s,
    max_work: int,
) -> None:
    """Grow cliques greedily. `owners` and `holes` map literals to pigeons and holes; the other arrays are scratch.

    `excluded` lists the literals that conflict with all members of the current hole. A member's owner is set to -1.
    """
    work = 0
    for first in range(owners.size):
        member, excluded_count = first, 0
        while owners[member] >= 0 and work < max_work:
            owner, owners[member], holes[member] = owners[member], -1, first
            reached_count, edges = _collect_implications(clauses, occurrences, member, stamps, reached)
            work += edges + excluded_count
            kept = 0
            for index in range(reached_count if member == first else excluded_count):
                candidate = reached[index] ^ 1 if member == first else excluded[index]
                if stamps[candidate ^ 1] == member and owners[candidate] >= 0 and owners[candidate] != owner:
                    excluded[kept] = candidate
                    kept += 1
            member, excluded_count = to_int64(excluded[0]) if kept else member, kept


@inline_kernel
def _collect_implications(
    clauses: Rows, occurrences: Rows, source: int, stamps: Int32s, reached: Int32s
) -> tuple[int, int]:
    """Stamp and list what a literal implies through binary clauses, which covers the usual at-most-one encodings.

    Returns the number of literals and the work done.
    """
    reached[0], stamps[source] = source, source
    done, count, work = 0, 1, 0
    while done < count:
        false = reached[done] ^ 1
        done += 1
        for position in range(occurrences.offsets[false], occurrences.offsets[false + 1]):
            work += 1
            start = to_int64(clauses.offsets[occurrences.items[position]])
            if clauses.offsets[occurrences.items[position] + 1] == start + 2:
                implied = clauses.items[start] ^ clauses.items[start + 1] ^ false
                if stamps[implied] != source:
                    stamps[implied], reached[count] = source, implied
                    count += 1
    return count, work
