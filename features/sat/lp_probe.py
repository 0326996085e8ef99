"""The linear relaxation: maximize the sum of all literals, with the literals of each clause summing to at least 1."""

import math
from typing import Any

import highspy
import numpy as np

from features.group import Measurement
from features.sat.probe import make_probe_group
from features.statistics import SPREAD_NAMES, prefix_names, summarize_spread
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula

_TOLERANCE = 1e-6
_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "solver": "simplex",
    "simplex_iteration_limit": 600,
    "presolve": "off",  # its work is outside the iteration limit
    "simplex_scale_strategy": 0,  # every coefficient is already 1 or -1
}
_STATISTICS = ("objective_per_clause", "integral_share", *prefix_names("slack", SPREAD_NAMES))


def _measure_relaxation(formula: Formula) -> Measurement[Verdict]:
    highs = _build_relaxation(formula)
    highs.run()
    status = highs.getModelStatus()
    if status != highspy.HighsModelStatus.kOptimal:
        answer = UNSATISFIABLE if status == highspy.HighsModelStatus.kInfeasible else None
        return Measurement((math.nan,) * len(_STATISTICS), answer)
    solution = np.array(highs.getSolution().col_value)
    slacks = np.minimum(solution, 1 - solution)
    slacks[slacks < _TOLERANCE] = 0
    values = (-highs.getObjectiveValue() / formula.clause_count, float((slacks == 0).mean()), *summarize_spread(slacks))
    offsets, literals = formula.clauses
    rounded = solution > 0.5
    satisfied = np.logical_or.reduceat(rounded[literals >> 1] != literals & 1, offsets[:-1]).all()
    return Measurement(values, Verdict(rounded) if satisfied else None)


def _build_relaxation(formula: Formula) -> Any:
    """A negative literal is 1 - x. HiGHS minimizes, so the objective is negated."""
    offsets, literals = (array.astype(np.int32) for array in formula.clauses)
    variables, signs, count = literals >> 1, 1.0 - 2 * (literals & 1), formula.variable_count
    negatives = np.add.reduceat(literals & 1, offsets[:-1])
    highs = highspy.Highs()
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    highs.addVars(count, np.zeros(count), np.ones(count))
    highs.changeColsCost(count, np.arange(count, dtype=np.int32), -np.bincount(variables, signs))
    highs.changeObjectiveOffset(-float(negatives.sum()))
    unbounded = np.full(formula.clause_count, np.inf)
    highs.addRows(formula.clause_count, 1.0 - negatives, unbounded, literals.size, offsets[:-1], variables, signs)
    return highs


LP_PROBE = make_probe_group("lp", _STATISTICS, _measure_relaxation, max_size=10_000)
