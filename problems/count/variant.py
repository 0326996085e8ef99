"""A formula whose count is weighted, projected or both."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from problems.kernels import Bools, Int64s
from problems.sat.formula import Formula


@dataclass(frozen=True, eq=False, kw_only=True)
class VariantFormula(Formula):
    """Its count is a sum over the assignments of `projection` that extend to a model: of their weights' product."""

    projection: Int64s | None  # DIMACS numbers, ascending; None for all variables
    weights: Mapping[int, tuple[Fraction, Fraction]]  # by projected DIMACS variable: of its true and false literal

    @cached_property
    def is_projected(self) -> Bools:
        """For each variable in `clauses`."""
        if self.projection is None:
            return np.ones(self.variable_count, np.bool_)
        return np.isin(self.dimacs_numbers, self.projection)


def get_variant_name(formula: Formula) -> str | None:
    """None for a plain count."""
    if not isinstance(formula, VariantFormula):
        return None
    return " and ".join(["weighted"] * bool(formula.weights) + ["projected"] * (formula.projection is not None))


def get_unfamiliar_reason(formula: Formula) -> str | None:
    name = get_variant_name(formula)
    return (
        name and f"the model has no runs of {name} counts, so this forecast is for the plain count and may be far off"
    )


def get_unwritable_reason(formula: Formula) -> str | None:
    """An external solver that skips comments would return the plain count, which no check could detect."""
    name = get_variant_name(formula)
    return name and f"the count is {name}, and external solvers take only plain counts"
