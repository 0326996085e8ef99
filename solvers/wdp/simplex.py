"""A dual simplex for the LP relaxation of a binary program, designed for warm starts at every node of a search.

Maximize `costs @ x` where each row's terms and its slack sum to its limit. Variables are the bids, then the slacks.
In set packing, all coefficients, limits and upper bounds are 1, and the coefficients are not stored.
All variables are bounded, so any basis is dual feasible once each nonbasic variable is at the appropriate bound.
The basis inverse is stored explicitly, but only its columns for tight rows: the rest are unit vectors.
Rounding errors are harmless, since `bounds.py` derives a valid bound from any duals.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int32s, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sparse import Rows, build_sparse_rows, get_row_sizes, transpose_rows

FREE = -1
OPTIMAL, CUT_OFF, UNFINISHED = range(3)
OBJECTIVE = 0  # in `Simplex.totals`
TIGHT_ROWS, FREE_VARIABLES = range(2)  # in `Simplex.counters`

_PRIMAL_TOLERANCE = 1e-9
_PIVOT_TOLERANCE = 1e-7
_ZERO_TOLERANCE = 1e-13


class GeneralRows(NamedTuple):
    coefficients: Int64s  # parallel to the columns' items
    limits: Int64s
    max_slacks: Int64s


class Simplex(NamedTuple):
    # The problem.
    columns: Rows  # each variable's rows
    rows: Rows  # each row's variables
    column_coefficients: Floats  # parallel to `columns.items`; empty in set packing
    row_coefficients: Floats
    row_scales: Floats  # the powers of two by which the rows' integers were divided, so that tolerances are relative
    row_norms: Floats  # the sum of each row's absolute coefficients; empty in set packing
    limits: Floats  # by row
    upper_bounds: Floats  # by variable
    costs: Floats
    tolerance: float  # on reduced costs
    # The state. All its arrays are views of these two, so that a search can save and restore it.
    reals: Floats
    integers: Int32s
    totals: Floats
    values: Floats  # of the nonbasic variables
    reduced_costs: Floats  # a slack's is minus its row's dual
    basic_values: Floats  # by position in the basis
    norms: Floats  # of the inverse's rows, squared, for steepest-edge pricing
    inverse: FloatMatrix  # [slot, position]
    counters: Int32s
    fixed: Int32s  # 0, 1 or FREE
    positions: Int32s  # by variable: its position in the basis, or -1
    free: UInt32s  # all free variables, and possibly some that were fixed since
    basis: UInt32s
    row_slots: Int32s  # by row; -1 where the slack is basic
    slot_rows: UInt32s  # by slot
    # Scratch space.
    shift: Floats  # by row: pending changes of nonbasic variables, not yet applied to `basic_values`
    entering: Floats
    inverse_row: Floats
    pivot_row: Floats
    candidates: UInt32s
    work: Int64s  # a deterministic count, in units of about a nanosecond


def create_simplex(
    bundles: Rows, row_count: int, costs: Floats, tolerance: float, general: GeneralRows | None = None
) -> Simplex:
    bid_count = costs.size
    size, slot_count = bid_count + row_count, min(bid_count, row_count) + 1
    columns = build_sparse_rows(
        np.concatenate([get_row_sizes(bundles), np.ones(row_count, int)]),
        np.concatenate([bundles.items, np.arange(row_count)]),
    )
    reals = np.zeros(1 + 2 * size + 2 * row_count + slot_count * row_count)
    integers = np.zeros(2 + 3 * size + 2 * row_count + slot_count, np.int32)
    totals, values, reduced, basic_values, norms, inverse = np.split(
        reals, np.cumsum([1, size, size, row_count, row_count])
    )
    counters, fixed, positions, free, basis, row_slots, slot_rows = np.split(
        integers, np.cumsum([2, size, size, size, row_count, row_count])
    )
    fixed[:], positions[:bid_count], row_slots[:], norms[:], basic_values[:] = FREE, -1, -1, 1, 1
    free[:], basis[:], positions[bid_count:] = np.arange(size), np.arange(bid_count, size), np.arange(row_count)
    counters[FREE_VARIABLES] = size
    column_coefficients = row_coefficients = row_scales = row_norms = np.empty(0)
    limits, upper_bounds = np.ones(row_count), np.ones(size)
    if general:
        row_scales = np.ones(row_count)
        np.maximum.at(row_scales, bundles.items, np.exp2(np.log2(np.abs(general.coefficients).clip(1)).astype(int)))
        column_coefficients = np.append(general.coefficients / row_scales[bundles.items], np.ones(row_count))
        row_coefficients = column_coefficients[np.argsort(columns.items, kind="stable")]
        row_norms = np.bincount(columns.items, np.abs(column_coefficients)).astype(np.float64)
        limits[:], upper_bounds[bid_count:] = general.limits / row_scales, (general.max_slacks / row_scales).clip(1)
    lp = Simplex(
        columns=columns,
        rows=transpose_rows(columns, row_count),
        column_coefficients=column_coefficients,
        row_coefficients=row_coefficients,
        row_scales=row_scales,
        row_norms=row_norms,
        limits=limits,
        upper_bounds=upper_bounds,
        costs=np.concatenate([costs, np.zeros(row_count)]),
        tolerance=tolerance,
        reals=reals,
        integers=integers,
        totals=totals,
        values=values,
        reduced_costs=reduced,
        basic_values=basic_values,
        norms=norms,
        inverse=inverse.reshape(slot_count, row_count),
        counters=counters,
        fixed=fixed,
        positions=positions,
        free=free.view(np.uint32),
        basis=basis.view(np.uint32),
        row_slots=row_slots,
        slot_rows=slot_rows.view(np.uint32),
        shift=np.zeros(row_count),
        entering=np.zeros(row_count),
        inverse_row=np.zeros(row_count),
        pivot_row=np.zeros(size),
        candidates=np.zeros(size, np.uint32),
        work=np.zeros(1, np.int64),
    )
    refine_solution(lp)
    return lp


def get_solution(lp: Simplex) -> Floats:
    """The bids' values."""
    values = lp.values.copy()
    values[lp.basis] = lp.basic_values
    return values[: values.size - lp.basis.size]


@in_place_kernel
def refine_solution(lp: Simplex) -> None:
    """Iterative refinement: recompute reduced costs and values from the problem, removing accumulated error."""
    first_slack = lp.costs.size - lp.basis.size
    for position, variable in enumerate(lp.basis):
        lp.entering[position] = _compute_reduced_cost(lp, variable)
    for slot in range(lp.counters[TIGHT_ROWS]):
        correction = 0.0
        for position in range(lp.basis.size):
            correction += lp.entering[position] * lp.inverse[slot, position]
        lp.reduced_costs[first_slack + lp.slot_rows[slot]] -= correction
    for variable in range(lp.costs.size):
        reduced_cost = lp.reduced_costs[variable] = _compute_reduced_cost(lp, variable)
        if lp.positions[variable] >= 0:
            lp.values[variable] = lp.basic_values[lp.positions[variable]]
        elif lp.fixed[variable] == FREE and abs(reduced_cost) > lp.tolerance:
            lp.values[variable] = lp.upper_bounds[variable] * (reduced_cost > 0)
    for row in range(lp.basis.size):
        lp.shift[row] = -lp.limits[row]
        for entry in range(lp.rows.offsets[row], lp.rows.offsets[row + 1]):
            lp.shift[row] += lp.values[lp.rows.items[entry]] * get_coefficient(lp.row_coefficients, entry)
    _apply_inverse(lp, lp.basic_values, -1.0)
    lp.totals[OBJECTIVE] = 0
    for variable in range(first_slack):
        lp.totals[OBJECTIVE] += lp.costs[variable] * get_value(lp, variable)
    lp.work[0] += 3 * lp.columns.items.size + 2 * lp.counters[TIGHT_ROWS] * lp.basis.size


@in_place_kernel
def run_dual_simplex(lp: Simplex, cutoff: float, max_pivots: int, max_work: int) -> int:
    """Pivot until the LP is solved, its objective is below `cutoff`, or a limit is reached."""
    _drop_fixed(lp)
    _apply_inverse(lp, lp.basic_values, -1.0)
    for _ in range(max_pivots):
        if lp.totals[OBJECTIVE] < cutoff:
            return CUT_OFF
        position, excess = _select_leaving(lp)
        if position < 0:
            return OPTIMAL
        if lp.work[0] >= max_work:
            break
        # A constant argument removes the coefficients and upper bounds from set packing's innermost loops.
        if has_general_rows(lp):
            _compute_pivot_row(lp, position, True)
            variable = _select_entering(lp, excess, True)
        else:
            _compute_pivot_row(lp, position, False)
            variable = _select_entering(lp, excess, False)
        if variable < 0:
            break
        _apply_pivot(lp, position, variable, excess > 0)
    return UNFINISHED


@inline_kernel
def has_general_rows(lp: Simplex) -> bool:
    return lp.column_coefficients.size > 0


@inline_kernel
def get_coefficient(coefficients: Floats, entry: int) -> float:
    return float(coefficients[entry]) if coefficients.size else 1.0


@inline_kernel
def get_value(lp: Simplex, variable: int) -> float:
    position = lp.positions[variable]
    return float(lp.values[variable] if position < 0 else lp.basic_values[position])


@inline_kernel
def fix_variable(lp: Simplex, variable: int, value: int) -> None:
    lp.fixed[variable] = value
    if lp.positions[variable] < 0 and lp.values[variable] != value:
        _move_variable(lp, variable, value - lp.values[variable])


@inline_kernel
def _move_variable(lp: Simplex, variable: int, change: float) -> None:
    lp.values[variable] += change
    lp.totals[OBJECTIVE] += change * lp.reduced_costs[variable]
    for entry in range(lp.columns.offsets[variable], lp.columns.offsets[variable + 1]):
        lp.shift[lp.columns.items[entry]] += change * get_coefficient(lp.column_coefficients, entry)


@inline_kernel
def _compute_reduced_cost(lp: Simplex, variable: int) -> float:
    first_slack = np.uint32(lp.costs.size - lp.basis.size)
    cost = float(lp.costs[variable])
    for entry in range(lp.columns.offsets[variable], lp.columns.offsets[variable + 1]):
        cost += lp.reduced_costs[first_slack + lp.columns.items[entry]] * get_coefficient(lp.column_coefficients, entry)
    return cost


@inline_kernel
def _drop_fixed(lp: Simplex) -> None:
    kept_count = 0
    for index in range(lp.counters[FREE_VARIABLES]):
        variable = lp.free[kept_count] = lp.free[index]
        kept_count += lp.fixed[variable] == FREE
    lp.counters[FREE_VARIABLES] = kept_count


@inline_kernel
def _apply_inverse(lp: Simplex, target: Floats, sign: float) -> None:
    """Add the inverse times `shift` to `target`, and clear `shift`."""
    first_slack = lp.costs.size - lp.basis.size
    for row in range(lp.basis.size):
        amount = sign * lp.shift[row]
        if amount != 0:
            lp.shift[row] = 0
            if lp.row_slots[row] < 0:
                target[lp.positions[first_slack + row]] += amount
            else:
                column = lp.inverse[lp.row_slots[row]]
                for position in range(target.size):
                    target[position] += amount * column[position]
                lp.work[0] += 10 + target.size // 2


@inline_kernel
def _select_leaving(lp: Simplex) -> tuple[int, float]:
    """The leaving position, and its excess over the upper bound or (if negative) under the lower bound."""
    worst, worst_excess, worst_score = -1, 0.0, 0.0
    for position in range(lp.basis.size):
        value, fixed = lp.basic_values[position], lp.fixed[lp.basis[position]]
        upper_bound = lp.upper_bounds[lp.basis[position]]
        excess = value - min(max(value, 1.0 if fixed == 1 else 0.0), 0.0 if fixed == 0 else upper_bound)
        norm = max(lp.norms[position], 1e-6)
        if excess * excess > max(worst_score * norm, _PRIMAL_TOLERANCE**2):
            worst, worst_excess, worst_score = position, excess, excess * excess / norm
    return worst, worst_excess


@inline_kernel
def _compute_pivot_row(lp: Simplex, position: int, is_general: bool) -> None:
    """The leaving variable's row of the tableau, for the free variables."""
    first_slack = lp.costs.size - lp.basis.size
    lp.inverse_row[:] = 0
    if lp.basis[position] >= first_slack:
        lp.inverse_row[lp.basis[position] - first_slack] = 1
    entries = 0
    for slot in range(lp.counters[TIGHT_ROWS]):
        if abs(lp.inverse[slot, position]) > _ZERO_TOLERANCE:
            row = lp.slot_rows[slot]
            lp.inverse_row[row] = lp.inverse[slot, position]
            entries += to_int64(lp.rows.offsets[row + 1] - lp.rows.offsets[row])
    free_count = lp.counters[FREE_VARIABLES]
    column_work = free_count * (8 + lp.columns.items.size // lp.costs.size)
    lp.work[0] += min(entries, column_work) + 8 * free_count + 20 * lp.basis.size
    if entries < column_work:
        lp.pivot_row[:] = 0
        for row, factor in enumerate(lp.inverse_row):
            if factor != 0:
                for entry in range(lp.rows.offsets[row], lp.rows.offsets[row + 1]):
                    lp.pivot_row[lp.rows.items[entry]] += factor * (lp.row_coefficients[entry] if is_general else 1.0)
    else:
        for variable in lp.free[:free_count]:
            total = 0.0
            for entry in range(lp.columns.offsets[variable], lp.columns.offsets[variable + 1]):
                total += lp.inverse_row[lp.columns.items[entry]] * (
                    lp.column_coefficients[entry] if is_general else 1.0
                )
            lp.pivot_row[variable] = total


@inline_kernel
def _select_entering(lp: Simplex, excess: float, is_general: bool) -> int:
    """Harris's ratio test with bound flipping (Fourer 1994). Returns the entering variable, or -1."""
    count, direction = 0, 1.0 if excess > 0 else -1.0
    for variable in lp.free[: lp.counters[FREE_VARIABLES]]:
        lp.candidates[count] = variable
        is_eligible = direction * lp.pivot_row[variable] * _get_direction(lp, variable, is_general) > _PIVOT_TOLERANCE
        count += is_eligible & (lp.positions[variable] < 0)
    remaining = abs(excess)
    while count:
        limit = np.inf
        for variable in lp.candidates[:count]:
            limit = min(limit, (_get_dual_slack(lp, variable, is_general) + lp.tolerance) / abs(lp.pivot_row[variable]))
        best, largest, group_end = -1, 0.0, count
        lp.work[0] += 6 * count
        for index in range(count - 1, -1, -1):
            variable = lp.candidates[index]
            size = abs(lp.pivot_row[variable])
            if _get_dual_slack(lp, variable, is_general) <= limit * size:
                count -= 1
                lp.candidates[index], lp.candidates[count] = lp.candidates[count], variable
                remaining -= size * (lp.upper_bounds[variable] if is_general else 1.0)
                if size > largest:
                    best, largest = to_int64(variable), size
        if remaining <= _PRIMAL_TOLERANCE or count == 0 or best < 0:
            return best
        for variable in lp.candidates[count:group_end]:
            _move_variable(lp, variable, lp.upper_bounds[variable] - 2 * lp.values[variable])
    return -1


@inline_kernel
def _get_direction(lp: Simplex, variable: int, is_general: bool) -> float:
    """1 for a nonbasic variable at 0, and -1 for one at its upper bound, which is at least 1."""
    direction = float(1 - 2 * lp.values[variable])
    return max(-1.0, direction) if is_general else direction


@inline_kernel
def _get_dual_slack(lp: Simplex, variable: int, is_general: bool) -> float:
    """How far a reduced cost is from changing sign."""
    return max(0.0, float(-lp.reduced_costs[variable] * _get_direction(lp, variable, is_general)))


@inline_kernel
def _apply_pivot(lp: Simplex, position: int, variable: int, to_upper: bool) -> None:
    leaving, first_slack = lp.basis[position], lp.costs.size - lp.basis.size
    _apply_inverse(lp, lp.basic_values, -1.0)
    for entry in range(lp.columns.offsets[variable], lp.columns.offsets[variable + 1]):
        lp.shift[lp.columns.items[entry]] = get_coefficient(lp.column_coefficients, entry)
    lp.entering[:] = 0
    _apply_inverse(lp, lp.entering, 1.0)
    pivot = lp.entering[position]

    lp.values[leaving] = to_upper * lp.upper_bounds[leaving] if lp.fixed[leaving] == FREE else lp.fixed[leaving]
    change = (lp.basic_values[position] - lp.values[leaving]) / pivot
    for index in range(lp.basis.size):
        lp.basic_values[index] -= change * lp.entering[index]
    lp.basic_values[position] = lp.values[variable] + change
    lp.totals[OBJECTIVE] += change * lp.reduced_costs[variable]

    dual_step = lp.reduced_costs[variable] / pivot
    for other in lp.free[: lp.counters[FREE_VARIABLES]]:
        if other < first_slack:
            lp.reduced_costs[other] -= dual_step * lp.pivot_row[other]
    for row in range(lp.basis.size):
        lp.reduced_costs[first_slack + row] -= dual_step * lp.inverse_row[row]
    lp.reduced_costs[variable], lp.reduced_costs[leaving] = 0, -dual_step

    _update_inverse(lp, position, leaving - first_slack, variable - first_slack)
    lp.basis[position], lp.positions[variable], lp.positions[leaving] = variable, position, -1


@inline_kernel
def _update_inverse(lp: Simplex, position: int, leaving_row: int, entering_row: int) -> None:
    """`leaving_row` and `entering_row` are the rows of slack variables, and negative for bids."""
    entering, norms, slot_count = lp.entering, lp.norms, lp.counters[TIGHT_ROWS]
    if leaving_row >= 0:
        lp.inverse[slot_count] = 0
        lp.inverse[slot_count, position] = 1
        lp.row_slots[leaving_row], lp.slot_rows[slot_count] = slot_count, leaving_row
        slot_count += 1
    pivot, norm = entering[position], 0.0
    for slot in range(slot_count):
        column = lp.inverse[slot]
        factor = lp.inverse_row[lp.slot_rows[slot]] / pivot
        if factor != 0:
            for index in range(column.size):
                old = column[index]
                new = column[index] = old - factor * entering[index]
                norms[index] += (new - old) * (new + old)
            norm += factor * factor
            lp.work[0] += 10 + column.size
        column[position] = factor
    norms[position] = norm
    if entering_row >= 0:
        slot_count -= 1
        slot = lp.row_slots[entering_row]
        for index in range(entering.size):
            lp.inverse[slot, index] = lp.inverse[slot_count, index]
        lp.slot_rows[slot] = lp.slot_rows[slot_count]
        lp.row_slots[lp.slot_rows[slot]] = slot
        lp.row_slots[entering_row] = -1
    lp.counters[TIGHT_ROWS] = slot_count
