"""Weights and a projection as the counters see them, and their updates while variables are removed."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from problems.count.arithmetic import Weight, multiply_integers, multiply_weights, to_decimal
from problems.count.variant import VariantFormula
from problems.kernels import Bools, Int64s, UInt8s, UInt32s
from problems.sat.formula import Formula

EXISTENTIAL, PROJECTED, WEIGHTED = range(3)
"""A variable's role: outside the projection, inside it with both weights 1, or inside it with other weights."""


@dataclass(frozen=True, eq=False)
class Variant:
    roles: UInt8s
    weights: dict[int, tuple[int, int]]  # by `WEIGHTED` variable: of its true and false literal, scaled to integers

    @cached_property
    def is_plain(self) -> bool:
        return bool((self.roles == PROJECTED).all())

    @property
    def has_negative_weight(self) -> bool:
        return any(min(pair) < 0 for pair in self.weights.values())

    def select_variables(self, variables: Int64s) -> "Variant":
        roles = self.roles[variables]
        indices = np.flatnonzero(roles == WEIGHTED).tolist() if self.weights else []
        return Variant(roles, {index: self.weights[int(variables[index])] for index in indices})


def build_variant(formula: Formula) -> tuple[Variant, Weight | None]:
    """Also return the factor that undoes the scaling, and accounts for the weighted variables in no clause."""
    if not isinstance(formula, VariantFormula):
        return Variant(np.full(formula.variable_count, PROJECTED, np.uint8), {}), None
    roles, weights, factors = np.where(formula.is_projected, PROJECTED, EXISTENTIAL).astype(np.uint8), {}, []
    indices = dict(zip(formula.dimacs_numbers.tolist(), range(roles.size), strict=True)) if formula.weights else {}
    for number, pair in formula.weights.items():
        denominator = math.lcm(pair[0].denominator, pair[1].denominator)
        a, b = (weight.numerator * (denominator // weight.denominator) for weight in pair)
        if number not in indices:
            numerator, denominator = a + b, 2 * denominator  # `describe_answer` doubles the count for it
        elif a == b:
            numerator = a
        else:
            numerator = math.gcd(a, b) * (-1 if max(a, b) <= 0 else 1)
            roles[indices[number]], weights[indices[number]] = WEIGHTED, (a // numerator, b // numerator)
        factors.append(Weight(to_decimal(numerator), to_decimal(denominator)))
    return Variant(roles, weights), multiply_weights(factors) if factors else None


class VariantTracker:
    """The variant of a formula under reduction. A variable that others determine becomes existential."""

    def __init__(self, variant: Variant, weight: Weight | None) -> None:
        self.roles, self.weights = variant.roles.copy(), dict(variant.weights)
        self.free_count = 0
        self._factors = [weight] if weight else []

    def compute_weight(self) -> Weight | None:
        """Return the factor of the removed weighted variables, or None if there is none."""
        return multiply_weights(self._factors) if self._factors else None

    def assign_literals(self, is_true: Bools) -> None:
        is_assigned = is_true[::2] | is_true[1::2]
        for variable in self._list_weighted(is_assigned):
            self._factors.append(Weight(to_decimal(self.weights.pop(variable)[int(is_true[2 * variable + 1])])))
        self.roles[is_assigned] = EXISTENTIAL

    def merge_variables(self, roots: UInt32s) -> int:
        """Replace each variable by the literal in `roots`. Return the number of variables that this removes."""
        is_merged = roots >> 1 != np.arange(roots.size)
        classes = defaultdict(list)
        for variable, (a, b) in self.weights.items():
            classes[int(roots[variable]) >> 1].append((b, a) if roots[variable] & 1 else (a, b))
        self.weights = {
            root: (multiply_integers(a for a, _ in pairs), multiply_integers(b for _, b in pairs))
            for root, pairs in classes.items()
        }
        np.maximum.at(self.roles, roots[is_merged] >> 1, self.roles[is_merged])
        self.roles[is_merged] = EXISTENTIAL
        return int(np.count_nonzero(is_merged))

    def keep_variables(self, variables: Int64s) -> None:
        """Renumber `variables` from 0. The others occur in no clause."""
        is_free = np.ones(self.roles.size, np.bool_)
        is_free[variables] = False
        self.free_count += int(np.count_nonzero(self.roles[is_free] == PROJECTED))
        self._factors += (Weight(to_decimal(sum(self.weights[variable]))) for variable in self._list_weighted(is_free))
        selected = Variant(self.roles, self.weights).select_variables(variables)
        self.roles, self.weights = selected.roles, selected.weights

    def _list_weighted(self, mask: Bools) -> list[int]:
        return np.flatnonzero(mask & (self.roles == WEIGHTED)).tolist() if self.weights else []
