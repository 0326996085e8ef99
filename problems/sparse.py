"""Lists of index lists in compressed sparse row (CSR) format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from problems.kernels import Bools, Floats, Int64s, UInt32s, kernel


class Rows(NamedTuple):
    """Row `i` is `items[offsets[i] : offsets[i + 1]]`. Unsigned, so that numba skips its negative-index test."""

    offsets: UInt32s
    items: UInt32s


@kernel
def transpose_rows(rows: Rows, item_count: int) -> Rows:
    """For each item, the rows that contain it, in ascending order."""
    offsets = np.zeros(item_count + 2, np.uint32)
    for item in rows.items:
        offsets[item + 2] += 1
    for index in range(item_count):
        offsets[index + 2] += offsets[index + 1]
    row_indices = np.empty(rows.items.size, np.uint32)
    for row in range(rows.offsets.size - 1):
        for position in range(rows.offsets[row], rows.offsets[row + 1]):
            cursor = rows.items[position] + 1
            row_indices[offsets[cursor]] = row
            offsets[cursor] += 1
    return Rows(offsets[: item_count + 1], row_indices)


def get_row_sizes(rows: Rows) -> Int64s:
    return np.diff(rows.offsets).astype(np.int64)


def sum_row_values(rows: Rows, values: Floats) -> Floats:
    """For each row, the sum of `values` at its items. No row may be empty."""
    return np.add.reduceat(values[rows.items], rows.offsets[:-1].astype(np.intp))


def build_sparse_rows(sizes: ArrayLike, items: ArrayLike) -> Rows:
    """Rows from their `sizes` and their concatenated `items`."""
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return Rows(offsets.astype(np.uint32), np.ascontiguousarray(items, np.uint32))


def take_rows(rows: Rows, indices: Int64s) -> Rows:
    starts = rows.offsets[indices].astype(np.int64)
    sizes = rows.offsets[indices + 1] - starts
    shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return build_sparse_rows(sizes, rows.items[shifts + np.arange(shifts.size)])


def filter_items(rows: Rows, item_mask: Bools) -> Rows:
    """The rows with only the items for which `item_mask` is true, renumbered consecutively in their original order."""
    entry_mask = item_mask[rows.items]
    offsets = np.concatenate([[0], np.cumsum(entry_mask)])[rows.offsets]
    return Rows(offsets.astype(np.uint32), (np.cumsum(item_mask) - 1).astype(np.uint32)[rows.items[entry_mask]])
