"""Dynamic programming over an elimination order: bucket elimination (Dechter 1999) on tables of counts."""

from typing import NamedTuple

import numpy as np

from problems.bitsets import find_lowest_bit
from problems.count.answer import Count
from problems.count.arithmetic import multiply_integers
from problems.kernels import Bools, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.count.elimination import Elimination, find_elimination
from solvers.count.floats import FLOAT_HEADER, add_product, decode_float, encode_floats
from solvers.count.limbs import LIMB_BITS, add_multiple, count_limbs, to_int
from solvers.count.precision import FloatCount, count_weighted
from solvers.count.variant import Variant

MAX_WIDTH = 27  # a table with one limb per row then needs 512 MB
_MAX_WEIGHTED_WIDTH = 24
_WORK_PER_ROW = 16
_ORDERING_WORK = 300_000_000
_ORDERING_WORK_PER_LITERAL = 500


class _Table(NamedTuple):
    """For each assignment of `scope`, the number of models over the eliminated variables."""

    scope: list[int]  # elimination ranks, ascending. The first is the lowest bit of a row index.
    limbs: UInt32s  # the same number of limbs for each row: an integer, or with weights a float
    bit_length: int  # of the largest integer; 1 for floats


class _Factor(NamedTuple):
    limbs: UInt32s
    mask: int  # the bits of the product's row index whose variables are in this factor's scope
    row_size: int  # in limbs


def count_models(formula: Formula, variant: Variant) -> Count | None:
    """`variant` must have no existential variable."""
    elimination = find_elimination(formula, _ORDERING_WORK + _ORDERING_WORK_PER_LITERAL * formula.clauses.items.size)
    max_width = _MAX_WEIGHTED_WIDTH if variant.weights else MAX_WIDTH
    if elimination.remaining_count or elimination.width > max_width:
        raise MemoryError(f"found no complete elimination order of width at most {max_width}")
    return count_by_elimination(formula, variant, elimination)


def count_by_elimination(formula: Formula, variant: Variant, elimination: Elimination) -> Count | None:
    if not variant.weights:
        return Count(count_in_order(formula, elimination.order))

    def count_at_precision(precision: int) -> FloatCount:
        totals = [*map(decode_float, _count_components(formula, elimination.order, variant.weights, precision))]
        mantissas, exponents = zip(*totals, strict=True)
        return FloatCount(multiply_integers(mantissas), sum(exponents), int(_WORK_PER_ROW * 2**elimination.log_rows))

    return count_weighted(variant, count_at_precision)


def count_in_order(formula: Formula, order: UInt32s) -> int:
    return multiply_integers(map(to_int, _count_components(formula, order, {}, 0)))


def _count_components(
    formula: Formula, order: UInt32s, weights: dict[int, tuple[int, int]], precision: int
) -> list[UInt32s]:
    """Return the count of each connected component: a float with `precision` limbs, or an integer if that is 0."""
    unit_table = _Table([], encode_floats([1], precision) if precision else np.ones(1, np.uint32), 1)
    ranks = np.argsort(order).astype(np.uint32)
    clauses = Rows(formula.clauses.offsets, 2 * ranks[formula.clauses.items >> 1] + (formula.clauses.items & 1))
    variables, offsets = (clauses.items >> 1).tolist(), clauses.offsets.tolist()
    first_ranks = np.minimum.reduceat(clauses.items >> 1, offsets[:-1])
    by_first = np.argsort(first_ranks)
    ends = np.searchsorted(first_ranks[by_first], np.arange(order.size + 1)).tolist()
    pending: dict[int, list[_Table]] = {}
    for variable, pair in weights.items():
        pending[int(ranks[variable])] = [_Table([int(ranks[variable])], encode_floats(pair[::-1], precision), 1)]
    totals, columns = [], np.empty(order.size, np.int64)
    for rank in range(order.size):
        tables = sorted(pending.pop(rank, []), key=lambda table: (len(table.scope), table.bit_length))
        while len(tables) > 2:
            tables = [*tables[2:-1], _join_tables(tables[0], tables[1], precision), tables[-1]]
        left, right = [*tables, unit_table, unit_table][:2]
        bucket, members = by_first[ends[rank] : ends[rank + 1]], {rank, *left.scope, *right.scope}
        for clause in bucket.tolist():
            members.update(variables[offsets[clause] : offsets[clause + 1]])
        scope = sorted(members)
        columns[scope] = range(len(scope))
        forbidden = np.zeros(1 << len(scope), np.bool_)
        _mark_forbidden_rows(clauses, bucket, columns, forbidden)
        table = _multiply_tables(left, right, scope, forbidden, 1, precision)
        if not table.bit_length:
            return [table.limbs[:1]]
        if table.scope:
            pending.setdefault(table.scope[0], []).append(table)
        else:
            totals.append(table.limbs)
    return totals


def _join_tables(left: _Table, right: _Table, precision: int) -> _Table:
    scope = sorted({*left.scope, *right.scope})
    return _multiply_tables(left, right, scope, np.zeros(1 << len(scope), np.bool_), 0, precision)


def _multiply_tables(
    left: _Table, right: _Table, scope: list[int], forbidden: Bools, summed: int, precision: int
) -> _Table:
    """Multiply over `scope` with `forbidden` rows as 0, and sum out its first `summed` (0 or 1) variables."""
    left_factor, right_factor = (
        _Factor(limbs, sum(1 << scope.index(variable) for variable in variables), limbs.size >> len(variables))
        for variables, limbs, _ in (left, right)
    )
    strides, row_count = np.empty(128, np.int64), 1 << (len(scope) - summed)
    if precision:
        size = FLOAT_HEADER + precision
        result, scratch = np.zeros(size * (row_count + 1), np.uint32), np.empty(2 * size, np.uint32)
        _multiply_float_factors(left_factor, right_factor, forbidden, summed, result, strides, scratch)
        return _Table(scope[summed:], result[:-size], 1)
    result = np.zeros(row_count * ((left.bit_length + right.bit_length + summed) // LIMB_BITS + 1), np.uint32)
    top_index, top_limb = _multiply_factors(left_factor, right_factor, forbidden, summed, result, strides)
    return _Table(scope[summed:], result, LIMB_BITS * top_index + top_limb.bit_length())


@in_place_kernel
def _mark_forbidden_rows(clauses: Rows, bucket: Int64s, columns: Int64s, forbidden: Bools) -> None:
    """Set `forbidden` for the rows that falsify a clause in `bucket`. `columns` maps variables to row index bits."""
    for clause in bucket:
        open_bits, falsifying = forbidden.size - 1, 0
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            literal = to_int64(clauses.items[position])
            open_bits ^= 1 << columns[literal >> 1]
            falsifying |= (literal & 1) << columns[literal >> 1]
        subset = open_bits
        while subset:
            forbidden[np.uint64(falsifying | subset)] = True
            subset = (subset - 1) & open_bits
        forbidden[falsifying] = True


@in_place_kernel
def _multiply_factors(
    left: _Factor, right: _Factor, forbidden: Bools, summed: int, result: UInt32s, strides: Int64s
) -> tuple[int, int]:
    """Add the product's limbs to `result`; `strides` is scratch. Return the top limb's index and its OR over rows."""
    _compute_strides(left.mask, left.row_size, strides[:64])
    _compute_strides(right.mask, right.row_size, strides[64:])
    size, left_offset, right_offset = result.size // (forbidden.size >> summed), 0, 0
    for row in range(forbidden.size):
        if not forbidden[row]:
            offset = (row >> summed) * size
            if size == 1:
                result[np.uint64(offset)] += left.limbs[np.uint64(left_offset)] * right.limbs[np.uint64(right_offset)]
            else:
                used = count_limbs(left.limbs, left_offset, left.row_size)
                for index in range(count_limbs(right.limbs, right_offset, right.row_size) if used else 0):
                    limb = to_int64(right.limbs[np.uint64(right_offset + index)])
                    add_multiple(result, offset + index, left.limbs, left_offset, used, limb)
        carry_bit = np.uint64(find_lowest_bit(np.uint64(row + 1)))
        left_offset += strides[carry_bit]
        right_offset += strides[carry_bit + np.uint64(64)]
    top_index, top_limb = size, 0
    while top_index and not top_limb:
        top_index -= 1
        for position in range(top_index, result.size, size):
            top_limb |= to_int64(result[np.uint64(position)])
    return top_index, top_limb


@in_place_kernel
def _multiply_float_factors(
    left: _Factor, right: _Factor, forbidden: Bools, summed: int, result: UInt32s, strides: Int64s, scratch: UInt32s
) -> None:
    """Like `_multiply_factors`. `result` has an extra row, which is scratch space."""
    size, left_offset, right_offset = left.row_size, 0, 0
    _compute_strides(left.mask, size, strides[:64])
    _compute_strides(right.mask, size, strides[64:])
    for row in range(forbidden.size):
        if not forbidden[row]:
            target = (row >> summed) * size
            add_product(
                result, target, left.limbs[left_offset:], right.limbs[right_offset:], size - FLOAT_HEADER, scratch
            )
        carry_bit = find_lowest_bit(np.uint64(row + 1))
        left_offset += strides[carry_bit]
        right_offset += strides[carry_bit + 64]


@inline_kernel
def _compute_strides(mask: int, size: int, strides: Int64s) -> None:
    """`strides[bit]` is the change of a factor's offset when incrementing the row index carries into `bit`."""
    below = 0
    for bit in range(MAX_WIDTH + 3):
        weight = (mask >> bit & 1) * (below + size)
        strides[bit] = weight - below
        below += weight
