"""Survey propagation (Braunstein, Mézard and Zecchina 2005), without decimation.

A clause's survey for one of its literals is the share of clusters of solutions in which the clause needs that literal.
All surveys vanish on an easy random formula. Nearer the threshold they do not, and the complexity falls to 0.
"""

import math
from typing import NamedTuple

import numpy as np

from features.group import FeatureGroup, Measurement
from features.sat.probe import compute_work_budget, get_formula_size
from features.statistics import prefix_names
from problems.kernels import Floats, in_place_kernel, inline_kernel
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows

_STATISTICS = (
    *("converged", "sweeps", "last_change", "trivial", "mean"),
    *("bias_mean", "frozen_share", "free_mean", "complexity_per_variable"),
)
_MAX_SIZE = 120_000  # larger formulas would get fewer than ten sweeps
_TOLERANCE = 0.001
_TRIVIAL_SURVEY = 0.01
_FROZEN_BIAS = 0.9
# Unit clauses and frequent variables drive probabilities to 0. Floors avoid zero divisors and subnormals.
_MIN_FACTOR = 1e-12
_MIN_PRODUCT = 1e-140


class Messages(NamedTuple):
    surveys: Floats  # one for each item of the clauses
    no_warning: Floats  # for each literal, the probability that no clause sends it a warning


def _measure_surveys(formula: Formula) -> Measurement[Verdict]:
    if not formula.variable_count:
        return Measurement((math.nan,) * len(_STATISTICS))
    # A uniform initialization, unlike the paper's random one, does not depend on how the variables are numbered.
    messages = Messages(np.full(formula.clauses.items.size, 0.5), np.empty(2 * formula.variable_count))
    max_sweeps = compute_work_budget(formula, base=100_000, passes=25, maximum=1_200_000) // get_formula_size(formula)
    sweeps, change = _propagate_surveys(
        formula.clauses, messages, np.empty_like(messages.surveys), min(max_sweeps, 200)
    )

    positive, negative = messages.no_warning[::2], messages.no_warning[1::2]
    consistent = positive + negative - positive * negative
    biases = np.abs(positive - negative) / consistent
    complexity = _compute_complexity(formula.clauses, messages, consistent) / formula.variable_count
    convergence = change < _TOLERANCE, sweeps, change, messages.surveys.max() < _TRIVIAL_SURVEY, messages.surveys.mean()
    variables = biases.mean(), (biases > _FROZEN_BIAS).mean(), (positive * negative / consistent).mean(), complexity
    # Rounded, since a tree would split on the numerical residue of vanishing surveys.
    return Measurement([round(float(value), 6) for value in (*convergence, *variables)])


@in_place_kernel
def _propagate_surveys(clauses: Rows, messages: Messages, forced: Floats, max_sweeps: int) -> tuple[int, float]:
    """Returns the sweep count and the last sweep's maximum change. `forced` is scratch space for each clause item."""
    surveys, no_warning = messages
    sweeps, change = 0, 1.0
    while True:
        # A product that was clamped cannot be updated exactly, so each sweep recomputes the products.
        for literal in range(no_warning.size):
            no_warning[literal] = 1.0
        for item in range(surveys.size):
            no_warning[clauses.items[item]] = max(no_warning[clauses.items[item]] * (1 - surveys[item]), _MIN_PRODUCT)
        if sweeps == max_sweeps or change < _TOLERANCE:
            return sweeps, change
        sweeps, change = sweeps + 1, 0.0
        for clause in range(clauses.offsets.size - 1):
            start, end = clauses.offsets[clause], clauses.offsets[clause + 1]
            all_forced = 1.0
            for position in range(start, end):
                literal = clauses.items[position]
                no_warning[literal] = min(no_warning[literal] / (1 - surveys[position]), 1.0)
                forced[position] = _compute_forcing(no_warning[literal], no_warning[np.uint32(literal ^ 1)])[0]
                all_forced = max(all_forced * forced[position], _MIN_PRODUCT)
            for position in range(start, end):
                literal, survey = clauses.items[position], min(all_forced / forced[position], 1 - _MIN_FACTOR)
                change = max(change, abs(survey - surveys[position]))
                surveys[position] = survey
                no_warning[literal] = max(no_warning[literal] * (1 - survey), _MIN_PRODUCT)


@in_place_kernel
def _compute_complexity(clauses: Rows, messages: Messages, consistent: Floats) -> float:
    """The Bethe estimate of the log of the number of clusters. `consistent` has a probability for each variable."""
    total = 0.0
    for probability in consistent:
        total += math.log(probability)
    for clause in range(clauses.offsets.size - 1):
        all_forced = 1.0
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            literal = clauses.items[position]
            no_warning = min(messages.no_warning[literal] / (1 - messages.surveys[position]), 1.0)
            forced, consistent_without = _compute_forcing(no_warning, messages.no_warning[literal ^ 1])
            all_forced = max(all_forced * forced, _MIN_PRODUCT)
            total += math.log(consistent_without / consistent[literal >> 1])
        total += math.log(max(1 - all_forced, _MIN_FACTOR))
    return total


@inline_kernel
def _compute_forcing(no_warning: float, negation_no_warning: float) -> tuple[float, float]:
    """P(the other clauses force the literal false, given no contradiction), and P(no contradiction)."""
    forced = no_warning * (1 - negation_no_warning)
    consistent = forced + negation_no_warning
    return max(forced / consistent, _MIN_FACTOR), consistent


SURVEY = FeatureGroup(
    "survey",
    prefix_names("survey", _STATISTICS),
    _measure_surveys,
    lambda formula: get_formula_size(formula) <= _MAX_SIZE,
)
