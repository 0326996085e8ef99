"""A vertex of one player's best-response polytope in a two-player game, and the pivot to the next.

The polytope is `slack = bound - payoffs @ weights`, with nonnegative slacks and weights: a slack for each of the
player's actions, and a weight for each of the opponent's. Variables are numbered slacks first. A vertex has as many
tight actions as positive weights, and only that square submatrix of the tableau is stored. So with a support of
k among m actions, a pivot costs k * m steps, against m * m on the whole tableau.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import (
    FloatMatrix,
    Floats,
    Int64s,
    fastmath_inline_kernel,
    in_place_kernel,
    inline_kernel,
    to_int64,
)
from solvers.game.polish import EPSILON, polish_mix
from solvers.game.tables import Tables, compute_regret, get_table, normalize_mix
from solvers.linear_algebra import add_multiple, dot

MIN_PIVOT = 1e-11
_TIE_TOLERANCE = 1e-12


class Vertex(NamedTuple):
    payoffs: FloatMatrix  # [opponent's action, own action], from 1 to 2, which bounds the polytope
    size: Int64s  # one element: the number of basic weights
    support: Int64s  # the action of each basic weight
    tight: Int64s  # the actions whose slack is 0
    tableau: FloatMatrix  # [basic weight, tight action]: derivative of the weight by that action's slack
    # The remaining arrays have an element for every slack, followed by one for each basic weight.
    values: Floats  # of the variables
    perturbation: Floats  # derivative of `values` along the initial perturbation of the bounds
    column: Floats  # derivative of `values` by the entering variable
    row: Floats  # the pivot row, and scratch space


class VertexPair(NamedTuple):
    """A vertex of each player's polytope. They are an equilibrium if no action has both weight and slack."""

    first: Vertex
    second: Vertex


def make_pair(tables: Tables) -> VertexPair:
    return VertexPair(make_vertex(tables, 0), make_vertex(tables, 1))


def extract_mix(tables: Tables, pair: VertexPair, ended: bool) -> Floats:
    return build_mix(tables, get_weights(pair.second), get_weights(pair.first), ended)


def build_mix(tables: Tables, first: Floats, second: Floats, ended: bool) -> Floats:
    """The mix with the weights `first` and `second`. If the path has `ended`, polishing removes its rounding error."""
    mix = np.concatenate([first, second])
    mix[mix < EPSILON] = 0
    normalize_mix(tables, mix)
    return polish_mix(tables, mix) if ended and compute_regret(tables, mix) > 10 * EPSILON else mix


def get_chunk_work(tables: Tables) -> int:
    """The multiplications to spend on pivots between two regret checks, each of which is a pass over the payoffs."""
    return max(3_000_000, 8 * tables.payoffs.size)


def make_vertex(tables: Tables, player: int) -> Vertex:
    payoffs = np.add(get_table(tables, player).T, 1, order="C")
    capacity = min(payoffs.shape) + 1
    support, tight = np.zeros((2, capacity), np.int64)
    values, perturbation, column, row = np.zeros((4, payoffs.shape[1] + capacity))
    # Rows of an even length may all fall in the same cache sets.
    tableau = np.empty((capacity, capacity | 1))
    return Vertex(payoffs, np.zeros(1, np.int64), support, tight, tableau, values, perturbation, column, row)


@inline_kernel
def estimate_pivot_work(vertex: Vertex) -> int:
    """The cost of a pivot, in equivalent multiplications."""
    return to_int64((vertex.size[0] + 12) * (vertex.payoffs.shape[1] + 3 * vertex.size[0]))


@in_place_kernel
def reset_to_origin(vertex: Vertex, perturbation: Floats) -> None:
    """Set all weights to 0 and all bounds to 1. `perturbation` holds the direction of each action's bound."""
    vertex.size[0] = 0
    for action in range(vertex.payoffs.shape[1]):
        vertex.values[action], vertex.perturbation[action] = 1, perturbation[action]


@inline_kernel
def get_complement(vertex: Vertex, variable: int) -> int:
    """The variable of the other player's polytope that belongs to the same action."""
    other_count, own_count = vertex.payoffs.shape
    return to_int64(variable + other_count if variable < own_count else variable - own_count)


@inline_kernel
def get_variable(vertex: Vertex, index: int) -> int:
    count = vertex.payoffs.shape[1]
    return index if index < count else count + to_int64(vertex.support[index - count])


@in_place_kernel
def compute_column(vertex: Vertex, entering: int) -> None:
    """Fill `vertex.column` with the derivative of each basic variable by the variable `entering`."""
    count, size = vertex.payoffs.shape[1], vertex.size[0]
    slacks, weights = vertex.column[:count], vertex.column[count : count + size]
    if entering < count:
        column = _find_column(vertex, entering)
        for slot in range(size):
            weights[slot] = vertex.tableau[slot, column]
        slacks[:] = 0
    else:
        payoffs, gathered = vertex.payoffs[entering - count], vertex.row[:size]
        for slot in range(size):
            gathered[slot] = payoffs[vertex.tight[slot]]
        for slot in range(size):
            weights[slot] = dot(gathered, vertex.tableau[slot])
        for action in range(count):
            slacks[action] = -payoffs[action]
    _subtract_rows(slacks, weights, vertex.payoffs, vertex.support)
    for slot in range(size):
        slacks[vertex.tight[slot]] = 0


@in_place_kernel
def run_ratio_test(vertex: Vertex, rates: Floats, sign: float) -> tuple[int, float]:
    """The index of the value that reaches 0 first along `sign * rates` (-1 if none), and the step length.

    `rates` is indexed as `vertex.values`. Ties are broken lexicographically, by `vertex.perturbation`.
    """
    best, min_ratio = -1, 1e300
    values, perturbation = vertex.values, vertex.perturbation
    for index in range(vertex.payoffs.shape[1] + vertex.size[0]):
        rate = -sign * rates[index]
        if values[index] < min_ratio * rate + _TIE_TOLERANCE and rate > MIN_PIVOT:
            is_smaller = values[index] < min_ratio * rate - _TIE_TOLERANCE
            if is_smaller or perturbation[index] / rate < perturbation[best] / (-sign * rates[best]):
                best, min_ratio = index, max(values[index], 0) / rate
    return best, min_ratio


@in_place_kernel
def apply_pivot(vertex: Vertex, entering: int, leaving: int) -> int:
    """Exchange `entering`, whose column is computed, for the variable at index `leaving`. Returns its new index."""
    count, size, tableau = vertex.payoffs.shape[1], to_int64(vertex.size[0]), vertex.tableau
    rate, row = vertex.column[leaving], vertex.row
    _compute_row(vertex, leaving)
    # The tableau first gains a row for an entering weight and a column for a leaving slack, then drops the others.
    rows, columns, index = size, size, entering
    if entering >= count:
        rows, index = size + 1, count + size
        vertex.support[size], vertex.values[index], vertex.perturbation[index] = entering - count, 0, 0
        tableau[size, :size] = 0
    if leaving < count:
        columns = size + 1
        vertex.tight[size], row[size] = leaving, -1
        tableau[:rows, size] = 0
    vertex.column[index] = 1
    add_multiple(vertex.values[: count + rows], -vertex.values[leaving] / rate, vertex.column)
    add_multiple(vertex.perturbation[: count + rows], -vertex.perturbation[leaving] / rate, vertex.column)
    vertex.values[leaving], vertex.perturbation[leaving] = 0, 0
    for slot in range(rows):
        add_multiple(tableau[slot, :columns], -vertex.column[count + slot] / rate, row)
    if entering < count:
        columns, column = columns - 1, _find_column(vertex, entering)
        vertex.tight[column] = vertex.tight[columns]
        for slot in range(rows):
            tableau[slot, column] = tableau[slot, columns]
    if leaving >= count:
        rows, slot = rows - 1, leaving - count
        vertex.support[slot] = vertex.support[rows]
        vertex.values[leaving] = vertex.values[count + rows]
        vertex.perturbation[leaving] = vertex.perturbation[count + rows]
        for column in range(columns):
            tableau[slot, column] = tableau[rows, column]
        index = leaving if entering >= count else index
    vertex.size[0] = rows
    return index


@in_place_kernel
def enter_basis(vertex: Vertex, entering: int) -> int:
    """Pivot `entering` into the basis. Returns the leaving variable, or -1 if rounding makes the ratio test fail."""
    compute_column(vertex, entering)
    index, _ = run_ratio_test(vertex, vertex.column, 1.0)
    if index < 0:
        return -1
    leaving = get_variable(vertex, index)
    apply_pivot(vertex, entering, index)
    return leaving


def get_weights(vertex: Vertex) -> Floats:
    """The opponent's strategy, not yet scaled to sum to 1."""
    (others, count), size = vertex.payoffs.shape, vertex.size[0]
    weights = np.zeros(others)
    weights[vertex.support[:size]] = vertex.values[count : count + size]
    return weights


@inline_kernel
def _find_column(vertex: Vertex, action: int) -> int:
    column = 0
    while column < vertex.size[0] - 1 and vertex.tight[column] != action:
        column += 1
    return column


@inline_kernel
def _compute_row(vertex: Vertex, index: int) -> None:
    """Fill `vertex.row` with the derivatives of the variable at `index` by each tight action's slack."""
    count, size = vertex.payoffs.shape[1], vertex.size[0]
    row = vertex.row[:size]
    row[:] = 0
    if index >= count:
        add_multiple(row, 1.0, vertex.tableau[index - count])
    else:
        for slot in range(size):
            add_multiple(row, -vertex.payoffs[vertex.support[slot], index], vertex.tableau[slot])


@fastmath_inline_kernel
def _subtract_rows(target: Floats, factors: Floats, matrix: FloatMatrix, rows: Int64s) -> None:
    """Unrolled by four rows, since this loop's loads and stores dominate the time of a pivot."""
    unrolled_end = factors.size - factors.size % 4
    for slot in range(0, unrolled_end, 4):
        row_0, row_1 = matrix[rows[slot]], matrix[rows[slot + 1]]
        row_2, row_3 = matrix[rows[slot + 2]], matrix[rows[slot + 3]]
        first, second, third, fourth = factors[slot], factors[slot + 1], factors[slot + 2], factors[slot + 3]
        for index in range(target.size):
            target[index] -= first * row_0[index] + second * row_1[index] + third * row_2[index] + fourth * row_3[index]
    for slot in range(unrolled_end, factors.size):
        add_multiple(target, -factors[slot], matrix[rows[slot]])
