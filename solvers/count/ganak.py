"""Ganak (Soos and Meel 2025), with its preprocessor Arjun."""

import logging
import math
import sys
from itertools import pairwise
from typing import Any

import numpy as np

from problems.count.answer import Count
from problems.count.arithmetic import Weight, multiply_weights, to_weight
from problems.sat.formula import Formula
from solvers.count.variant import EXISTENTIAL, Variant
from solvers.engines.loading import load_engine, to_dimacs_literals

try:
    import pyganak
except ImportError as error:
    VERSION: str | None = None
    logging.getLogger(__name__).warning(
        "The model counter ganak is unavailable (%s), so counts use the other solvers. "
        "pyganak 2.9 has wheels for Python up to 3.13 with glibc 2.34 or later.",
        error,
    )
else:
    VERSION = pyganak.VERSION

_MAX_WEIGHT_RATIO_BITS = 1_000  # a weight must be a normal double
_MIN_LOG_RESULT, _LOG_RESULT_RANGE = -1_000, 2_000  # base 2, within the range of normal doubles


def get_unsupported_reason(variant: Variant) -> str | None:
    if variant.has_negative_weight:
        return "it rounds weights, so with a negative one its error has no bound"
    if any(abs(a.bit_length() - b.bit_length()) > _MAX_WEIGHT_RATIO_BITS for a, b in variant.weights.values()):
        return f"the weights of a variable's literals differ by a factor of over 2^{_MAX_WEIGHT_RATIO_BITS}"
    return None


def count_models(formula: Formula, variant: Variant | None = None) -> Count:
    """The formula must have no empty clause, because pyganak ignores those."""
    if variant and not variant.is_plain:
        # With an empty sampling set, pyganak would count over all variables.
        if (variant.roles == EXISTENTIAL).all():
            return Count(int(load_engine("cadical", formula.clauses).solve()))
        if variant.weights:
            return _count_weighted(formula, variant)
    counter = _load_counter(pyganak.Counter(), formula, variant)
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # the count reaches Python as decimal text
    try:
        return Count(int(counter.count()), is_probabilistic=True)
    finally:
        sys.set_int_max_str_digits(limit)


def _load_counter(counter: Any, formula: Formula, variant: Variant | None, extra_count: int = 0) -> Any:
    """The sampling set includes `extra_count` variables after those of `formula`."""
    literals = to_dimacs_literals(formula.clauses.items).tolist()
    counter.add_clauses(literals[start:end] for start, end in pairwise(formula.clauses.offsets.tolist()))
    if variant and (variant.roles == EXISTENTIAL).any():
        is_projected = np.append(variant.roles != EXISTENTIAL, np.ones(extra_count, np.bool_))
        counter.set_sampling_set((np.flatnonzero(is_projected) + 1).tolist())
    return counter


def _count_weighted(formula: Formula, variant: Variant) -> Count:
    """Ganak computes with an unbounded exponent but returns a double, so the count is scaled into that range.

    All weights are positive, so the weight of one model is a lower bound. The scale starts there, and cannot
    underflow. After an overflow, the count is repeated with the next scale.
    """
    engine = load_engine("cadical", formula.clauses)
    engine.set_phases([(variable + 1) * (1 if a > b else -1) for variable, (a, b) in variant.weights.items()])
    if not engine.solve():
        return Count(0)
    model = engine.get_model()
    del engine
    weights = {variable: (a / (a + b), b / (a + b)) for variable, (a, b) in variant.weights.items()}
    log_model_weight = sum(math.log2(pair[model[variable] < 0]) for variable, pair in weights.items())
    shift = _MIN_LOG_RESULT - math.floor(log_model_weight)
    while math.isinf(result := _count_scaled(formula, variant, weights, shift)):
        shift -= _LOG_RESULT_RANGE
    if not result >= sys.float_info.min:
        raise ArithmeticError(f"Ganak's scaled count {result} is below the weight of one model")
    numerator, denominator = result.as_integer_ratio()
    error = (len(weights) + 2) * sys.float_info.epsilon
    factors: list[Weight] = [to_weight(sum(pair)) for pair in variant.weights.values()]
    factors.append(to_weight(numerator, 1 - denominator.bit_length() - shift, error))
    return Count(1, multiply_weights(factors), is_probabilistic=True)


def _count_scaled(formula: Formula, variant: Variant, weights: dict[int, tuple[float, float]], shift: int) -> float:
    """Return the weighted count times `2**shift`, which extra variables with unit clauses contribute."""
    quotient, remainder = divmod(abs(shift), _MAX_WEIGHT_RATIO_BITS)
    exponents = [_MAX_WEIGHT_RATIO_BITS] * quotient + [remainder]
    scales = {
        formula.variable_count + index: (2.0 ** math.copysign(x, shift), 1.0) for index, x in enumerate(exponents)
    }
    counter = _load_counter(pyganak.WeightedCounter(), formula, variant, len(scales))
    counter.add_clauses([variable + 1] for variable in scales)
    for variable, (true_weight, false_weight) in (weights | scales).items():
        counter.set_lit_weight(variable + 1, true_weight)
        counter.set_lit_weight(-variable - 1, false_weight)
    return float(counter.count())
