"""Counts that need no search: by simplifying, and by Gaussian elimination."""

import math
from collections.abc import Callable

from features.group import FeatureGroup, Measurement
from features.sat.probe import MAX_SIZE, get_formula_size
from features.statistics import divide_or_nan, prefix_names
from problems.count.answer import Count
from problems.sat.formula import Formula
from solvers.count.reduction import get_reduction
from solvers.sat.parity import find_equations, solve_equations

_MAX_CORE_SIZE = 500_000
_MIN_PARITY_SHARE = 0.25  # of the clauses; with fewer, the equations alone seldom decide anything
_ELIMINATION_WORK = 100_000_000


def to_count(models: int | None) -> Count | None:
    return None if models is None else Count(models)


def create_core_probe(
    name: str, names: tuple[str, ...], measure: Callable[[Formula], Measurement[Count]]
) -> FeatureGroup[Formula, Count]:
    return FeatureGroup(name, names, measure, lambda core: get_formula_size(core) <= _MAX_CORE_SIZE, is_probe=True)


def _measure_reduction(formula: Formula) -> Measurement[Count]:
    reduction = get_reduction(formula)
    core = reduction.core
    removed = (reduction.fixed_count, reduction.merged_count, reduction.gate_count, reduction.free_count)
    sizes = (
        core.variable_count,
        core.clause_count,
        get_formula_size(core),
        divide_or_nan(core.clause_count, core.variable_count),
    )
    shares = (divide_or_nan(count, formula.variable_count) for count in removed)
    count = to_count(reduction.core_models)
    return Measurement((*sizes, *shares), count and reduction.extend_count(count))


def _measure_parity(core: Formula) -> Measurement[Count]:
    equations = find_equations(core)
    share = equations.clause_count / core.clause_count
    result = solve_equations(equations, core.variable_count, _ELIMINATION_WORK) if share >= _MIN_PARITY_SHARE else None
    if result is None:
        return Measurement((share, math.nan))
    free_count = core.variable_count - result.rank
    return Measurement(
        (share, free_count), to_count(0 if result.values is None else 1 << free_count if share == 1 else None)
    )


REDUCTION = FeatureGroup(
    "reduction",
    (
        *prefix_names("core", ("variables", "clauses", "size", "clauses_per_variable")),
        *(f"{name}_share" for name in ("fixed", "merged", "unread_output", "freed")),
    ),
    _measure_reduction,
    lambda formula: get_formula_size(formula) <= MAX_SIZE,
    is_probe=True,
)
PARITY_PROBE = create_core_probe("parity", prefix_names("parity", ("clause_share", "free_variables")), _measure_parity)
