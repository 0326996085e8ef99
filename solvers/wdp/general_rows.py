"""The steps of the branch-and-bound that differ for rows with any integer coefficients. All are exact."""

import numpy as np

from problems.kernels import Int64s, in_place_kernel, inline_kernel, to_int64
from solvers.wdp.bounds import NO_BOUND
from solvers.wdp.simplex import FREE, Simplex, fix_variable

_MAX_MAGNITUDE = float(1 << 60)  # of the sum of all terms of a bound, so that none overflows


@in_place_kernel
def compute_general_bound(lp: Simplex, weights: Int64s, surpluses: Int64s, is_unfinished: bool) -> int:
    """Like `compute_dual_bound`. It is `-NO_BOUND` if the last pivot row of an unfinished LP proves infeasibility."""
    first_slack, row_count = weights.size, lp.basis.size
    if is_unfinished:
        magnitude = 1e-300
        for row in range(row_count):
            magnitude += abs(lp.inverse_row[row]) * _get_row_magnitude(lp, row)
        for sign in (-0.5, 0.5):
            for row in range(row_count):
                price = sign * lp.inverse_row[row] / magnitude * _MAX_MAGNITUDE
                surpluses[first_slack + row] = (
                    -np.int64(price / lp.row_scales[row]) if 0 < price < _MAX_MAGNITUDE else 0
                )
            # Farkas's lemma: with weights of 0, a feasible solution would have the value 0.
            if _evaluate_prices(lp, weights, 0, surpluses) < 0:
                return -NO_BOUND
    magnitude = 0.0
    for row in range(row_count):
        price = -lp.reduced_costs[first_slack + row]
        price = price if 0 < price < _MAX_MAGNITUDE else 0.0
        surpluses[first_slack + row] = -np.int64(price / lp.row_scales[row])
        magnitude += price * _get_row_magnitude(lp, row)
    return _evaluate_prices(lp, weights, 1, surpluses) if magnitude < _MAX_MAGNITUDE else NO_BOUND


@inline_kernel
def _get_row_magnitude(lp: Simplex, row: int) -> float:
    return float(lp.row_norms[row] + abs(lp.limits[row]))


@inline_kernel
def _evaluate_prices(lp: Simplex, weights: Int64s, weight_factor: int, surpluses: Int64s) -> int:
    """The Lagrangian bound at the prices whose negatives are the slacks' `surpluses`."""
    bound, first_slack, work = 0, np.uint32(weights.size), 2 * weights.size
    for index, limit in enumerate(lp.limits):
        bound -= surpluses[first_slack + index] * to_int64(limit * lp.row_scales[index])
    for column in range(weights.size):
        if lp.fixed[column] != 0:
            surplus = weight_factor * weights[column]
            for entry in range(lp.columns.offsets[column], lp.columns.offsets[column + 1]):
                row = lp.columns.items[entry]
                surplus += surpluses[first_slack + row] * to_int64(lp.column_coefficients[entry] * lp.row_scales[row])
                work += 2
            surpluses[column] = surplus
            bound += surplus if lp.fixed[column] == 1 else max(0, surplus)
    lp.work[0] += work
    return bound


@in_place_kernel
def propagate_rows(lp: Simplex, column: int) -> None:
    """After `column` is fixed, fix each other column of its rows for which only one value remains feasible."""
    for column_entry in range(lp.columns.offsets[column], lp.columns.offsets[column + 1]):
        if (lp.column_coefficients[column_entry] > 0) != (lp.fixed[column] == 1):
            continue
        row = lp.columns.items[column_entry]
        start, end = to_int64(lp.rows.offsets[row]), to_int64(lp.rows.offsets[row + 1]) - 1  # the last is the slack
        variables, coefficients = lp.rows.items[start:end], lp.row_coefficients[start:end]
        slack, largest = lp.limits[row], 0.0
        for index, coefficient in enumerate(coefficients):
            fixed = lp.fixed[variables[index]]
            if fixed != 0:
                slack -= coefficient if fixed == 1 else min(coefficient, 0.0)
                largest = max(largest, abs(coefficient) * (fixed == FREE))
        lp.work[0] += 3 * variables.size
        if 0 <= slack < largest:
            for index, coefficient in enumerate(coefficients):
                if lp.fixed[variables[index]] == FREE and abs(coefficient) > slack:
                    fix_variable(lp, to_int64(variables[index]), to_int64(coefficient < 0))
