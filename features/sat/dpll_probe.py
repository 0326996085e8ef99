"""Random dives of DPLL: decide a variable, propagate units, and repeat until a clause is false."""

import math
from typing import NamedTuple

import numpy as np

from features.group import Measurement
from features.sat.probe import compute_work_budget, make_probe_group
from features.statistics import divide_or_nan
from problems.kernels import Bools, Int64s, UInt32s, UInt64s, inline_kernel, kernel
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.randomness import create_rng_state, draw_below

DEPTHS = (1, 4, 16, 64, 256)
_MAX_DIVES = 64
_OPEN, _CONFLICT, _SATISFIED, _BUDGET_EXHAUSTED = range(4)


class Search(NamedTuple):
    """Nothing is kept for each clause, so a dive costs only what it touches."""

    clauses: Rows
    occurrences: Rows
    is_true: Bools  # for each literal
    trail: UInt32s  # the first `assigned[0]` entries are the true literals, oldest first
    assigned: Int64s
    remaining_work: Int64s  # literals that may still be read
    variables: UInt32s  # shuffled as far as the dive has drawn from them
    generator: UInt64s


def _measure_dpll(formula: Formula) -> Measurement[Verdict]:
    variable_count = formula.variable_count
    search = Search(
        formula.clauses,
        formula.occurrences,
        is_true=np.zeros(2 * variable_count, np.bool_),
        trail=np.empty(variable_count, np.uint32),
        assigned=np.zeros(1, np.int64),
        remaining_work=np.array([compute_work_budget(formula, base=60_000, passes=3, maximum=500_000)]),
        variables=np.arange(variable_count, dtype=np.uint32),
        generator=create_rng_state(0),
    )
    outcome = _propagate_unit_clauses(search)
    if outcome == _CONFLICT:
        return Measurement((math.nan,) * len(DPLL_PROBE.feature_names), UNSATISFIABLE)
    forced = int(search.assigned[0])
    depths: list[int] = []
    units, samples = np.zeros(len(DEPTHS), np.int64), np.zeros(len(DEPTHS), np.int64)
    while outcome in (_OPEN, _CONFLICT) and len(depths) < _MAX_DIVES:
        outcome, depth = _run_dive(search, forced, units, samples)
        if outcome != _BUDGET_EXHAUSTED:
            depths.append(depth)
    # Knuth's estimate of a tree's leaves is the mean of 2**depth (Lobjois and Lemaître 1998).
    log_leaves = np.logaddexp2.reduce(depths) - math.log2(len(depths)) if depths else math.nan
    counts = (
        forced,
        *map(divide_or_nan, units.tolist(), samples.tolist()),
        divide_or_nan(sum(depths), len(depths)),
        float(log_leaves),
    )
    answer = Verdict(search.is_true[::2].copy()) if outcome == _SATISFIED else None
    return Measurement([count / variable_count for count in counts], answer)


@kernel
def _propagate_unit_clauses(search: Search) -> int:
    offsets = search.clauses.offsets
    for clause in range(offsets.size - 1):
        if offsets[clause + 1] - offsets[clause] == 1 and not _visit_clause(search, clause):
            return _CONFLICT
    return _propagate_units(search, 0)


@kernel
def _run_dive(search: Search, forced: int, units: Int64s, samples: Int64s) -> tuple[int, int]:
    """Dive from the first `forced` literals of the trail. Returns the outcome and the number of decisions.

    Adds the units found by each of `DEPTHS` to `units`, and 1 to `samples`, unless the budget is exhausted first.
    """
    for index in range(forced, search.assigned[0]):
        search.is_true[search.trail[index]] = False
    search.assigned[0] = forced
    outcome, depth, drawn = _OPEN, 0, 0
    for index, checkpoint in enumerate((*DEPTHS, 1 << 32)):
        while outcome == _OPEN and depth < checkpoint:
            if search.assigned[0] == search.variables.size:
                outcome = _SATISFIED
            else:
                drawn = _make_decision(search, drawn)
                depth += 1
                outcome = _propagate_units(search, search.assigned[0] - 1)
        if outcome != _BUDGET_EXHAUSTED and index < units.size:
            units[index] += search.assigned[0] - forced - depth
            samples[index] += 1
    return outcome, depth


@inline_kernel
def _make_decision(search: Search, drawn: int) -> int:
    """Give a random free variable a random value. Returns how many variables have now been drawn."""
    variables = search.variables
    while True:
        other = drawn + int(draw_below(search.generator, variables.size - drawn))
        variables[drawn], variables[other] = variables[other], variables[drawn]
        literal = 2 * variables[drawn] + draw_below(search.generator, 2)
        drawn += 1
        search.remaining_work[0] -= 1
        if not (search.is_true[literal] or search.is_true[literal ^ 1]):
            _assign_literal(search, literal)
            return drawn


@inline_kernel
def _propagate_units(search: Search, head: int) -> int:
    """Propagate the trail's literals from index `head`."""
    offsets, clause_indices = search.occurrences
    while head < search.assigned[0]:
        now_false = search.trail[head] ^ 1
        for position in range(offsets[now_false], offsets[now_false + 1]):
            if search.remaining_work[0] <= 0:
                return _BUDGET_EXHAUSTED
            if not _visit_clause(search, clause_indices[position]):
                return _CONFLICT
        head += 1
    return _OPEN


@inline_kernel
def _visit_clause(search: Search, clause: int) -> bool:
    """Assign the clause's last literal if all others are false. Returns whether the clause can still be true."""
    start, end = search.clauses.offsets[clause], search.clauses.offsets[clause + 1]
    search.remaining_work[0] -= np.int64(end - start)
    possible_count, possible = 0, 0
    for position in range(start, end):
        literal = search.clauses.items[position]
        is_possible = not search.is_true[np.uint32(literal ^ 1)]
        possible_count += is_possible
        possible += literal * is_possible
    if possible_count == 1 and not search.is_true[possible]:
        _assign_literal(search, possible)
    return possible_count > 0


@inline_kernel
def _assign_literal(search: Search, literal: int) -> None:
    search.is_true[literal] = True
    search.trail[search.assigned[0]] = literal
    search.assigned[0] += 1


DPLL_PROBE = make_probe_group(
    "dpll",
    (*(f"units_at_depth_{depth}" for depth in (0, *DEPTHS)), "mean_depth", "log_tree_size"),
    _measure_dpll,
)
