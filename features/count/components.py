"""A probe for formulas of many small connected components, whose work grows in proportion to their number."""

import numpy as np

from features.count.reduction import REDUCTION
from features.group import FeatureGroup, Measurement
from features.sat.probe import get_formula_size
from problems.count.answer import Count
from problems.sat.formula import Formula
from solvers.count.decomposition import BATCH_VARIABLES, count_reduced, find_component_roots
from solvers.count.reduction import get_reduction
from solvers.count.search import count_models
from solvers.count.variant import Variant

_MIN_COMPONENTS = 16
_WORK_PER_SIZE = 400


def _count_batch(batch: Formula, variant: Variant) -> Count | None:
    return count_models(batch, variant, max_work=_WORK_PER_SIZE * get_formula_size(batch))


def _measure_components(formula: Formula) -> Measurement[Count]:
    # A large formula is reduced only if it is already decomposed.
    measured = get_reduction(formula).core if REDUCTION.is_affordable(formula) else formula
    sizes = np.bincount(find_component_roots(measured))
    component_count, max_size = np.count_nonzero(sizes), sizes.max(initial=0)
    is_decomposed = component_count >= _MIN_COMPONENTS and max_size <= min(
        BATCH_VARIABLES, measured.variable_count // _MIN_COMPONENTS
    )
    return Measurement((component_count, max_size), count_reduced(formula, _count_batch) if is_decomposed else None)


COMPONENT_PROBE = FeatureGroup(
    "components", ("component_count", "component_max_variables"), _measure_components, is_probe=True
)
