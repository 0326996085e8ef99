"""A model count, its validation and its description in a reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from problems.count.arithmetic import Weight, format_weight, multiply_integers, multiply_weights, to_decimal, to_weight
from problems.count.variant import VariantFormula
from problems.errors import WrongAnswerError
from problems.sat.formula import Formula


@dataclass(frozen=True)
class Count:
    model_count: int  # over the formula's `variable_count` variables, so without those that no clause constrains
    weight: Weight | None = None  # a weighted count is `model_count` times this factor
    is_probabilistic: bool = False  # True if a hash collision could have changed it

    @property
    def proven(self) -> bool:
        return True


def multiply_counts(counts: Sequence[Count]) -> Count:
    """Return the count of a conjunction of variable-disjoint formulas."""
    weights = [count.weight for count in counts if count.weight]
    return Count(
        multiply_integers(count.model_count for count in counts),
        multiply_weights(weights) if weights else None,
        any(count.is_probabilistic for count in counts),
    )


def accept_answer(formula: Formula, count: Count, best: Count | None) -> Count:
    """A count cannot be verified, so only its range is checked. Without a projection, a clause excludes a model."""
    is_variant = isinstance(formula, VariantFormula)
    maximum = (1 << _count_projected_variables(formula)) - (formula.clause_count > 0 and not is_variant)
    if not 0 <= count.model_count <= maximum:
        raise WrongAnswerError("the formula cannot have that many models")
    if count.model_count and not count.weight and isinstance(formula, VariantFormula) and formula.weights:
        raise WrongAnswerError("the count ignores the weights")
    return count


def describe_answer(formula: Formula, count: Count) -> dict[str, Any]:
    unused_count = count_unused_variables(formula)
    if count.weight:
        text, error = format_weight(multiply_weights([count.weight, to_weight(count.model_count, unused_count)]))
    else:
        text, error = str(to_decimal(count.model_count, unused_count)), 0
    qualifiers = {"relative_error": error, "probabilistic": count.is_probabilistic}
    return {"count": text} | {name: value for name, value in qualifiers.items() if value}


def count_unused_variables(formula: Formula) -> int:
    """Each declared variable that no clause constrains doubles the model count, unless the projection omits it."""
    if isinstance(formula, VariantFormula) and formula.projection is not None:
        return formula.projection.size - _count_projected_variables(formula)
    return formula.declared_variables - formula.variable_count


def _count_projected_variables(formula: Formula) -> int:
    if isinstance(formula, VariantFormula):
        return int(np.count_nonzero(formula.is_projected))
    return formula.variable_count
