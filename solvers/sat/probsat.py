"""probSAT (Balint and Schöning 2012): flip a variable of a false clause, likelier the fewer clauses that breaks."""

from collections.abc import Callable

import numpy as np

from problems.kernels import Floats, inline_kernel, kernel
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.randomness import draw_below, draw_fraction
from solvers.sat.walk import Walk, count_occurrences, flip_variable, start_walk

_MAX_BREAKS = 255
_BASE_BY_CLAUSE_LENGTH = {3: 2.5, 4: 2.85, 5: 3.7, 6: 5.1, 7: 5.4}
_WORK_PER_CALL = 10_000_000  # Python sees signals only between calls


def solve_probsat(formula: Formula, report: Callable[[Verdict], None]) -> None:
    """Never ends on an unsatisfiable formula, unless it has an empty clause."""
    if has_empty_clause(formula):
        report(UNSATISFIABLE)
        return
    walk, flip_weights = start_walk(formula, seed=0), compute_flip_weights(formula)
    while walk.false_count[0]:
        run_probsat(walk, flip_weights, _WORK_PER_CALL, _WORK_PER_CALL)
    report(Verdict(walk.values))


def has_empty_clause(formula: Formula) -> bool:
    offsets = formula.clauses.offsets
    return bool((offsets[1:] == offsets[:-1]).any())


def compute_flip_weights(formula: Formula) -> Floats:
    """A variable's relative probability of being flipped, by the number of clauses that this would break."""
    breaks = np.arange(_MAX_BREAKS + 1, dtype=np.float64)
    if np.diff(formula.clauses.offsets).max(initial=0) <= 3:
        return (0.9 + breaks) ** -2.06
    mean_length = formula.clauses.items.size / formula.clause_count
    base = float(np.interp(mean_length, list(_BASE_BY_CLAUSE_LENGTH), list(_BASE_BY_CLAUSE_LENGTH.values())))
    return base**-breaks


@kernel
def run_probsat(walk: Walk, flip_weights: Floats, max_flips: int, max_work: int) -> tuple[int, int, int]:
    """Continue until no clause is false, or `max_flips` are made, or `max_work` literals are touched.

    No clause may be empty. Returns the flips made, and the false-clause count's minimum and sum over the flips.
    """
    flips, work, min_false, total_false = 0, np.int64(0), walk.false_count[0], 0
    while walk.false_count[0] and flips < max_flips and work < max_work:
        clause = walk.false_clauses[draw_below(walk.generator, walk.false_count[0])]
        start, end = walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]
        variable = _choose_variable(walk, flip_weights, start, end)
        flip_variable(walk, variable)
        flips += 1
        work += np.uint32(end - start + count_occurrences(walk, variable))
        min_false = min(min_false, walk.false_count[0])
        total_false += walk.false_count[0]
    return flips, min_false, total_false


@inline_kernel
def _choose_variable(walk: Walk, flip_weights: Floats, start: int, end: int) -> int:
    literals = walk.clauses.items
    total = 0.0
    for position in range(start, end):
        total += _get_flip_weight(walk, flip_weights, literals[position])
    remaining = total * draw_fraction(walk.generator)
    chosen = np.int64(start)
    for position in range(start, end - 1):
        remaining -= _get_flip_weight(walk, flip_weights, literals[position])
        chosen += remaining >= 0
    variable: int = literals[chosen] >> 1
    return variable


@inline_kernel
def _get_flip_weight(walk: Walk, flip_weights: Floats, literal: int) -> float:
    return float(flip_weights[np.uint32(min(walk.breaks[np.uint32(literal >> 1)], _MAX_BREAKS))])
