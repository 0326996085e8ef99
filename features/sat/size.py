"""The numbers of clauses and variables, and their ratio."""

from features.group import FeatureGroup, Measurement
from features.statistics import divide_or_nan
from problems.sat.answer import Verdict
from problems.sat.formula import Formula

_THRESHOLD = 4.26  # clauses for each variable where random 3-SAT is hardest
_RATIOS = ("clauses_per_variable", "variables_per_clause", "threshold_distance")
_POWERS = {"": 1, "_squared": 2, "_cubed": 3}


def _measure_size(formula: Formula) -> Measurement[Verdict]:
    clauses, variables = formula.clause_count, formula.variable_count
    density = divide_or_nan(clauses, variables)
    ratios = (density, divide_or_nan(variables, clauses), abs(_THRESHOLD - density))
    return Measurement((clauses, variables, *(value**power for value in ratios for power in _POWERS.values())))


SIZE = FeatureGroup(
    "size", ("clauses", "variables", *(name + power for name in _RATIOS for power in _POWERS)), _measure_size
)
