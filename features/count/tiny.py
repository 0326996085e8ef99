"""Counting a tiny formula by its truth table, or by a very short search."""

from features.sat.probe import get_formula_size
from features.tiny import create_tiny_probe
from problems.count.answer import Count
from problems.count.variant import VariantFormula
from problems.sat.formula import Formula
from solvers.count.decomposition import count_reduced
from solvers.count.search import count_models
from solvers.count.truth_table import count_if_tiny

_MAX_SIZE = 1_000
_MAX_WORK = 50_000


def _count_tiny_formula(formula: Formula) -> Count | None:
    if not isinstance(formula, VariantFormula) and (models := count_if_tiny(formula)) is not None:
        return Count(models)
    return count_reduced(formula, lambda core, variant: count_models(core, variant, max_work=_MAX_WORK))


TINY_PROBE = create_tiny_probe(lambda formula: get_formula_size(formula) <= _MAX_SIZE, _count_tiny_formula)
