"""Shared size limits and work budgets of the SAT probes."""

import math
from collections.abc import Callable

import numpy as np

from features.group import FeatureGroup, Measurement
from features.statistics import prefix_names
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.sat.probsat import has_empty_clause

# Every search starts by listing each literal's clauses, which misses the cache on larger formulas.
MAX_SIZE = 2_000_000


def make_probe_group(
    name: str, statistics: tuple[str, ...], search: Callable[[Formula], Measurement[Verdict]], max_size: int = MAX_SIZE
) -> FeatureGroup[Formula, Verdict]:
    """A group that skips formulas over `max_size`. Its search sees only formulas with clauses, none of them empty."""

    def measure(formula: Formula) -> Measurement[Verdict]:
        undefined = (math.nan,) * len(statistics)
        if not formula.clause_count:
            return Measurement(undefined, Verdict(np.zeros(0, np.bool_)))
        if has_empty_clause(formula):
            return Measurement(undefined, UNSATISFIABLE)
        return search(formula)

    return FeatureGroup(
        name,
        prefix_names(name, statistics),
        measure,
        lambda formula: get_formula_size(formula) <= max_size,
        is_probe=True,
    )


def get_formula_size(formula: Formula) -> int:
    """Literals plus clauses, which is proportional to the cost of a pass over the formula."""
    return formula.clauses.items.size + formula.clause_count


def compute_work_budget(formula: Formula, base: int, passes: int, maximum: int) -> int:
    """Literals that a probe may read: `base` plus `passes` over the formula, capped at `maximum`."""
    return min(base + passes * get_formula_size(formula), maximum)
