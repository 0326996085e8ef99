"""Formulas of independent random clauses."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_float, draw_int, draw_log_int, get_nearest
from training.generators.sat.cnf import Cnf, Literals, check_size

# Clauses for each variable at which half of large k-SAT formulas are satisfiable (Mertens, Mezard and Zecchina 2006).
THRESHOLDS = {3: 4.267, 4: 9.931, 5: 21.117, 7: 87.79}
THRESHOLD_VARIABLES = {3: (60, 280), 4: (30, 100), 5: (20, 60), 7: (14, 34)}
WIDTHS = (3, 3, 3, 3, 3, 4, 5, 7)
# For each width: ratios up to where local search stops taking linear time, and the maximum variables.
LARGE_SIZES = {3: (3.7, 4.2, 100_000), 5: (15.5, 19.8, 30_000), 7: (50.0, 72.0, 8_000)}
PLANTED_VARIABLES = {3: (220, 450), 4: (90, 170), 5: (60, 110)}
_MIN_DISTINCT_RATE = 1e-3  # of drawn clauses, since the others are drawn again

Width = Annotated[int, Meta("literals in a clause", 2, 20)]
Variables = Annotated[int, Meta("variables", 3)]
Ratio = Annotated[float, Meta("clauses for each variable", 0)]


def sample_threshold(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    width = _sample_width(rng, WIDTHS, fixed)
    ratio = round(_get_threshold(width) * draw_float(rng, 0.97, 1.04), 3)
    variables = max(draw_int(rng, *get_nearest(THRESHOLD_VARIABLES, width)), 2 * width)
    return {"width": width, "variables": variables, "ratio": ratio}


def sample_off_threshold(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    width = _sample_width(rng, WIDTHS, fixed)
    low, high = get_nearest(THRESHOLD_VARIABLES, width)
    regime = draw_choice(rng, ("sparse", "sparse", "below", "above"))
    if regime == "sparse":
        load = draw_float(rng, 0.15, max(0.15, min(2.1 / width, 0.8) - 0.05))
        variables = int(draw_log_int(rng, 3_000, 1_000_000) / (load * _get_threshold(width)))
    elif regime == "below":
        load, variables = draw_float(rng, 0.8, 0.96), draw_log_int(rng, 2 * low, 2 * high)
    else:
        load = draw_float(rng, 1.1, 3)
        # Refutations shrink as clauses are added, so denser formulas need more variables to be as hard.
        variables = int(draw_int(rng, low, high) * load ** (0.9 / max(width - 2, 1)))
    return {"width": width, "variables": max(variables, 2 * width), "ratio": round(load * _get_threshold(width), 3)}


def sample_large(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    width = _sample_width(rng, (3, 3, 5, 7), fixed)
    key = min(LARGE_SIZES, key=lambda key: abs(key - width))
    low, high, max_variables = LARGE_SIZES[key]
    low, high = (ratio * (_get_threshold(width) / THRESHOLDS[key]) for ratio in (low, high))
    variables = draw_log_int(rng, max_variables // 50, max_variables)
    return {"width": width, "variables": variables, "ratio": draw_float(rng, low, high)}


def sample_small(rng: np.random.Generator) -> Parameters:
    """The uniform 3-SAT of SATLIB and of the competitions' random tracks, which is at the threshold."""
    return {"width": 3, "variables": draw_int(rng, 150, 350), "ratio": draw_float(rng, 4.24, 4.32)}


def encode_uniform(rng: np.random.Generator, width: Width, variables: Variables, ratio: Ratio) -> Cnf:
    """Uniform random k-SAT with a given number of clauses for each variable."""
    check_size(variables * max(ratio, 1), width)
    return _build_signed_cnf(rng, variables, _draw_uniform_rows(rng, width, variables, ratio))


def sample_planted(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    if draw_bool(rng, 0.35):  # the signs reveal the assignment, so these can be large
        width, variables, discount = 3, draw_log_int(rng, 2_000, 80_000), draw_float(rng, 0.8, 1)
    else:
        width = _sample_width(rng, (3, 3, 4, 5), fixed)
        variables, discount = draw_int(rng, *get_nearest(PLANTED_VARIABLES, width)), draw_float(rng, 0.3, 0.65)
    ratio = round(_get_threshold(fixed.get("width", width)) * draw_float(rng, 1, 1.35), 3)
    return {"width": width, "variables": variables, "ratio": ratio, "discount": discount}


def encode_planted(
    rng: np.random.Generator,
    width: Width,
    variables: Variables,
    ratio: Ratio,
    discount: Annotated[float, Meta("factor on a clause's probability for each true literal", 0.01, 100)],
) -> Cnf:
    """Random k-SAT around a planted assignment, which the signs may point toward or away from."""
    check_size(variables * max(ratio, 1), width)
    assignment = rng.choice([-1, 1], variables)
    rows = _draw_uniform_rows(rng, width, variables, ratio)
    # Each true literal makes a clause less likely by the discount (Jia, Moore and Strain 2007).
    patterns = np.array(list(itertools.product((1, -1), repeat=width))[:-1])
    weights = discount ** (patterns > 0).sum(axis=1)
    cnf, signs = Cnf(), rng.choice(patterns, len(rows), p=weights / weights.sum())
    cnf.add_rows((cnf.new_variables(variables) * assignment)[rows] * signs)
    return cnf


def sample_community(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    return {
        "communities": min(draw_log_int(rng, 5, 30), fixed.get("variables", 90) // 3),
        "variables": max(draw_log_int(rng, 300, 3_000), 10 * fixed.get("communities", 0)),
        "inside_share": draw_float(rng, 0.7, 0.95),
        "ratio": draw_float(rng, 3.85, 4.25),
    }


def encode_community(
    rng: np.random.Generator,
    communities: Annotated[int, Meta("equal communities; remaining variables are dropped", 1)],
    variables: Variables,
    inside_share: Annotated[float, Meta("fraction of the clauses inside one community", 0, 1)],
    ratio: Ratio,
) -> Cnf:
    """Random 3-SAT in which most clauses stay inside one community of variables."""
    check_size(variables * max(ratio, 1))
    require(variables >= 3 * communities, "each community needs at least 3 variables")
    size = variables // communities

    def draw(count: int) -> Literals:
        groups = rng.integers(communities, size=(count, 3))
        inside = rng.random((count, 1)) < inside_share
        groups = np.where(inside, groups[:, :1], groups)
        return rng.integers(groups * size, (groups + 1) * size)

    return _build_signed_cnf(rng, size * communities, _draw_distinct_rows(draw, round(ratio * size * communities)))


def sample_power_law(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    exponent = fixed.get("exponent", draw_float(rng, 0.45, 0.85))
    # Frequent variables lower the threshold, and the ratio follows it down.
    ratio = round((5.4 - 3.6 * exponent) * draw_float(rng, 0.7, 1.1), 3)
    variables = draw_log_int(rng, 300, max(300, int(200 * 500 ** min(exponent, 0.85))))
    return {"variables": variables, "exponent": exponent, "ratio": ratio}


def encode_power_law(
    rng: np.random.Generator,
    variables: Variables,
    exponent: Annotated[float, Meta("a variable's frequency is rank ** -exponent", 0, 1.4)],
    ratio: Ratio,
) -> Cnf:
    """Random 3-SAT in which a few variables occur far more often than the rest."""
    check_size(variables * max(ratio, 1))
    weights = np.arange(1, variables + 1) ** -exponent
    weights /= weights.sum()
    rows = _draw_distinct_rows(lambda count: rng.choice(variables, (count, 3), p=weights), round(ratio * variables))
    return _build_signed_cnf(rng, variables, rows)


def _get_threshold(width: int) -> float:
    """The satisfiability threshold; asymptotic for widths not in `THRESHOLDS` (Ding, Sly and Sun 2015)."""
    return 1.0 if width == 2 else THRESHOLDS.get(width, 2**width * math.log(2) - (1 + math.log(2)) / 2)


def _sample_width(rng: np.random.Generator, widths: Sequence[int], fixed: ParameterMap) -> int:
    """A fixed ratio selects the width with the nearest threshold; fixed variables outside its range select 3."""
    width = draw_choice(rng, widths)
    if "ratio" in fixed:
        width = min(widths, key=lambda width: abs(THRESHOLDS[width] - fixed["ratio"]))
    elif not 2 * width <= fixed.get("variables", 2 * width) <= THRESHOLD_VARIABLES[width][1]:
        width = 3
    return int(fixed.get("width", width))


def _draw_uniform_rows(rng: np.random.Generator, width: int, variables: int, ratio: float) -> Literals:
    distinct_rate = math.perm(variables, width) / variables**width
    require(distinct_rate >= _MIN_DISTINCT_RATE, f"clauses of width {width} need more than {variables} variables")
    return _draw_distinct_rows(lambda count: rng.integers(variables, size=(count, width)), round(ratio * variables))


def _draw_distinct_rows(draw: Callable[[int], Literals], count: int) -> Literals:
    """`count` rows from `draw`, each drawn again until it holds no number twice."""
    rows, repeated = draw(count), np.arange(count)
    while (repeated := repeated[(np.diff(np.sort(rows[repeated])) == 0).any(axis=1)]).size:
        rows[repeated] = draw(repeated.size)
    return rows


def _build_signed_cnf(rng: np.random.Generator, variables: int, rows: Literals) -> Cnf:
    cnf = Cnf()
    cnf.add_rows(cnf.new_variables(variables)[rows] * rng.choice([-1, 1], rows.shape))
    return cnf
