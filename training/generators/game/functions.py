"""GAMUT's classes of random functions.

A game may need one for each edge of a large graph, but only at a few points. So a class draws `count` functions at
once and gives their values, indexed [function, point]. The points ascend, and the first and last bound the domain.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import NDArray

from problems.kernels import FloatMatrix, Floats
from training.generators.generator import require
from training.generators.parameter import Meta, bind_variant
from training.generators.sampling import draw_choice

FunctionClass = Callable[[np.random.Generator, int, Floats], FloatMatrix]
NumberT = TypeVar("NumberT", np.int64, np.float64)

_MAX_EXPONENT = 690  # exp() overflows at 709.8; the margin is for sums of its values
_MAX_DEGREE = 10

Rate = Annotated[float | None, Meta("the rate", 0)]
Factor = Annotated[float | None, Meta("the factor", 0)]
Offset = Annotated[float | None, Meta("a constant that is added")]
Degree = Annotated[int | None, Meta("the degree", 0, _MAX_DEGREE)]
Cells = Annotated[int | None, Meta("equal cells that the domain is cut into", 2)]
Low = Annotated[float | None, Meta("the lowest value")]
High = Annotated[float | None, Meta("the highest value")]


def draw_exponential(
    rng: np.random.Generator, count: int, points: Floats, alpha: Rate = None, beta: Offset = None
) -> FloatMatrix:
    rates = _override_values(rng.uniform(0, min(1, _MAX_EXPONENT / points[-1]), (count, 1)), alpha)
    return np.exp(rates * points) + _draw_offsets(rng, count, beta)


def draw_logarithm(
    rng: np.random.Generator, count: int, points: Floats, alpha: Factor = None, beta: Offset = None
) -> FloatMatrix:
    positive = points if points[0] > 0 else points - points[0] + 1
    return _override_values(rng.uniform(0, 10, (count, 1)), alpha) * np.log(positive) + _draw_offsets(rng, count, beta)


def draw_polynomial(rng: np.random.Generator, count: int, points: Floats, degree: Degree = None) -> FloatMatrix:
    return _evaluate_polynomials(_draw_coefficients(rng, count, degree), points)


def draw_increasing_polynomial(
    rng: np.random.Generator, count: int, points: Floats, degree: Degree = None
) -> FloatMatrix:
    """The integral of a random polynomial, which is first shifted to be positive if necessary."""
    coefficients = _draw_coefficients(rng, count, degree)
    slopes = coefficients[:, 1:]  # a view: the coefficients of the derivative, until they are divided below
    lowest = _evaluate_polynomials(slopes, np.linspace(points[0], points[-1], 2 ** _get_depth(count) + 1)).min(axis=1)
    slopes[:, 0] += np.where((lowest <= 0) & slopes.any(axis=1), rng.uniform(0, 10, count) - lowest, 0)
    slopes /= np.arange(1, _MAX_DEGREE + 1)
    return _evaluate_polynomials(coefficients, points)


def draw_table(
    rng: np.random.Generator, count: int, points: Floats, cells: Cells = None, low: Low = None, high: High = None
) -> FloatMatrix:
    """A step function with independent steps."""
    starts_cell = np.diff(_draw_cells(rng, count, points, cells), prepend=-1) > 0
    steps = rng.random(starts_cell.size)[starts_cell.cumsum() - 1]
    return _scale_randomly(rng, steps.reshape(count, -1), low, high)


def draw_increasing_table(
    rng: np.random.Generator, count: int, points: Floats, cells: Cells = None, low: Low = None, high: High = None
) -> FloatMatrix:
    heights = _interpolate_curves(_draw_cells(rng, count, points, cells), *_draw_rising_curves(rng, count))
    return _scale_randomly(rng, heights, low, high)


def draw_concave_table(
    rng: np.random.Generator, count: int, points: Floats, cells: Cells = None, low: Low = None, high: High = None
) -> FloatMatrix:
    """A step function whose slope falls from 1 to -1, before it is rescaled."""
    knots, rises = _draw_rising_curves(rng, count)
    heights = np.zeros_like(knots)
    heights[:, 1:] = np.cumsum(np.diff(knots) * (1 - rises[:, :-1] - rises[:, 1:]), axis=1)
    heights -= heights.min(axis=1, keepdims=True)
    heights /= heights.max(axis=1, keepdims=True)
    return _scale_randomly(rng, _interpolate_curves(_draw_cells(rng, count, points, cells), knots, heights), low, high)


_INCREASING: dict[str, FunctionClass] = {
    "LogFunction": draw_logarithm,
    "IncreasingPoly": draw_increasing_polynomial,
    "ExpFunction": draw_exponential,
    "IncreasingTableFunction": draw_increasing_table,
}


def draw_decreasing(
    rng: np.random.Generator,
    count: int,
    points: Floats,
    base: Annotated[str | None, Meta("the increasing class", choices=_INCREASING)] = None,
    beta: Offset = None,
) -> FloatMatrix:
    """Negated increasing functions, each of its own class."""
    classes = np.full(count, list(_INCREASING).index(base)) if base else rng.integers(len(INCREASING), size=count)
    values = np.empty((count, points.size))
    for index in np.unique(classes):
        members = np.flatnonzero(classes == index)
        values[members] = INCREASING[index](rng, members.size, points)
    return values[:, -1:] - values + _draw_offsets(rng, count, beta)


SLOWLY_INCREASING: tuple[FunctionClass, ...] = (draw_logarithm, draw_increasing_polynomial)
INCREASING: tuple[FunctionClass, ...] = tuple(_INCREASING.values())
CONCAVE: tuple[FunctionClass, ...] = (draw_logarithm, draw_concave_table)
ANY: tuple[FunctionClass, ...] = (*INCREASING, draw_polynomial, draw_table, draw_concave_table, draw_decreasing)

CLASSES: dict[str, FunctionClass] = _INCREASING | {
    "PolyFunction": draw_polynomial,
    "TableFunction": draw_table,
    "ConcaveTableFunction": draw_concave_table,
    "DecreasingWrapper": draw_decreasing,
}


def get_variants(group: Sequence[FunctionClass]) -> dict[str, FunctionClass]:
    return {name: member for name, member in CLASSES.items() if member in group}


def resolve_class(rng: np.random.Generator, name: str | None, group: Sequence[FunctionClass]) -> FunctionClass:
    """The function class that `name` specifies, with any options, or a random one of `group` if it is None."""
    return bind_variant(CLASSES, name) if name else draw_choice(rng, group)


def _override_values(drawn: NDArray[NumberT], fixed: float | None) -> NDArray[NumberT]:
    return drawn if fixed is None else np.full_like(drawn, fixed)


def _draw_offsets(rng: np.random.Generator, count: int, fixed: float | None) -> FloatMatrix:
    return _override_values(rng.uniform(-1_000, 1_000, (count, 1)), fixed)


def _draw_coefficients(rng: np.random.Generator, count: int, degree: int | None) -> FloatMatrix:
    """[function, power], zero above each function's random degree."""
    powers = np.arange(_MAX_DEGREE + 1)
    degrees = _override_values(rng.choice(powers, (count, 1)), degree)
    return np.where(powers <= degrees, rng.uniform(-10, 10, (count, powers.size)), 0)


def _evaluate_polynomials(coefficients: FloatMatrix, points: Floats) -> FloatMatrix:
    # Not a matrix product, whose rounding depends on the machine's BLAS.
    values: FloatMatrix = np.einsum("fk,pk->fp", coefficients, polyvander(points, coefficients.shape[1] - 1))
    return values


def _get_depth(count: int) -> int:
    """How many times to bisect the domain. Resolution decreases as the number of functions, `count`, grows."""
    return int(np.clip(18 - count.bit_length(), 4, 14))


def _draw_cells(rng: np.random.Generator, count: int, points: Floats, cells: int | None) -> FloatMatrix:
    """Divide each function's domain into equal cells, and return each point's cell index, scaled to [0, 1]."""
    last = _override_values(rng.integers(1, 10_000, (count, 1)), cells and cells - 1)
    fractions = (points - points[0]) / (points[-1] - points[0])
    positions: FloatMatrix = np.minimum(np.floor(fractions * (last + 1)), last) / last
    return positions


def _draw_rising_curves(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """[x or y, curve, knot] from (0, 0) to (1, 1). Each round puts a uniform knot between every two neighbors."""
    gaps = np.ones((2, count, 1))
    for _ in range(_get_depth(count)):
        left = gaps * rng.random(gaps.shape)
        gaps = np.stack([left, gaps - left], axis=-1).reshape(2, count, -1)
    return np.pad(gaps.cumsum(axis=-1), [(0, 0), (0, 0), (1, 0)])


def _interpolate_curves(positions: FloatMatrix, knots: FloatMatrix, heights: FloatMatrix) -> FloatMatrix:
    """Interpolate each row at `positions` in [0, 1]. Shifting the rows to disjoint ranges allows a single call."""
    starts = 2 * np.arange(len(positions))[:, None]
    return np.interp(positions + starts, (knots + starts).ravel(), heights.ravel())


def _scale_randomly(
    rng: np.random.Generator, fractions: FloatMatrix, low: float | None, high: float | None
) -> FloatMatrix:
    lower = -1_000 if low is None else low
    highs = _override_values(rng.uniform(lower, max(lower, 0) + 1_000, (len(fractions), 1)), high)
    lows = _override_values(rng.uniform(np.minimum(-1_000, highs), highs), low)
    require(bool((lows <= highs).all()), "a table's low must be at most its high")
    return lows + (highs - lows) * fractions
