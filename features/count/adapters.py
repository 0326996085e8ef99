"""Adapters that apply a feature group to the reduced formula, or a SAT group to counting."""

import math
from dataclasses import replace

from features.count.reduction import REDUCTION
from features.group import FeatureGroup, Measurement
from problems.count.answer import Count
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.count.reduction import get_reduction


def adapt_sat_group(group: FeatureGroup[Formula, Verdict]) -> FeatureGroup[Formula, Count]:
    """A refutation becomes the count 0. A model is discarded, since it does not determine the count."""

    def measure(formula: Formula) -> Measurement[Count]:
        measurement = group.measure(formula)
        return Measurement(
            measurement.values, Count(0) if measurement.answer and measurement.answer.values is None else None
        )

    return FeatureGroup(
        group.name, group.feature_names, measure, group.is_affordable, group.is_probe, group.is_optional
    )


def apply_to_core(group: FeatureGroup[Formula, Count]) -> FeatureGroup[Formula, Count]:
    """Measure `group` on the reduced formula, which the solvers count. Values are NaN if no clause remains.

    The group sees no weights or projection. Where the core has those, its count is discarded unless it is 0.
    """

    def measure(formula: Formula) -> Measurement[Count]:
        reduction = get_reduction(formula)
        if reduction.core_models is not None:
            return Measurement((math.nan,) * len(group.feature_names))
        measurement = group.measure(reduction.core)
        count = measurement.answer
        if count and (not count.model_count or reduction.extended_variant.is_plain):
            return Measurement(measurement.values, reduction.extend_count(count))
        return Measurement(measurement.values)

    def is_affordable(formula: Formula) -> bool:
        return REDUCTION.is_affordable(formula) and group.is_affordable(get_reduction(formula).core)

    return replace(group, measure=measure, is_affordable=is_affordable)
