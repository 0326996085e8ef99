"""Sets of small non-negative integers as arrays of 64-bit words, for kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from problems.kernels import BitMatrix, UInt64s, inline_kernel, kernel
from problems.sparse import Rows


def _define_intrinsic(emit: Callable[[Any, Any], Any]) -> Callable[[np.uint64], int]:
    """Wrap the LLVM instruction that `emit` builds for a 64-bit word, as numba has no function for it."""

    def resolve_type(typing_context: Any, word: Any) -> Any:
        return types.int64(types.uint64), lambda context, builder, signature, arguments: emit(builder, arguments[0])

    instruction: Callable[[np.uint64], int] = intrinsic(resolve_type)
    return instruction


count_bits = _define_intrinsic(lambda builder, word: builder.ctpop(word))
find_lowest_bit = _define_intrinsic(lambda builder, word: builder.cttz(word, ir.Constant(ir.IntType(1), 0)))


@inline_kernel
def to_bit_mask(member: int) -> np.uint64:
    """The mask of `member` within its word, whose index is `member >> 6`."""
    return np.uint64(1) << np.uint64(member & 63)


@inline_kernel
def clear_lowest_bit(word: np.uint64) -> np.uint64:
    return word & (word - np.uint64(1))


@inline_kernel
def has_bit(members: UInt64s, member: int) -> bool:
    return bool(members[member >> 6] & to_bit_mask(member))


@kernel
def to_bitsets(rows: Rows, item_count: int) -> BitMatrix:
    """One bitset of `item_count` bits for each row."""
    bitsets = np.zeros((rows.offsets.size - 1, (item_count + 63) >> 6), np.uint64)
    for row in range(len(bitsets)):
        for position in range(rows.offsets[row], rows.offsets[row + 1]):
            bitsets[row, rows.items[position] >> 6] |= to_bit_mask(rows.items[position])
    return bitsets


@kernel
def build_intersection_graph(rows: Rows, rows_by_item: BitMatrix) -> BitMatrix:
    """For each row, the bitset of the other rows that share an item with it. `holders[item]` is a bitset of rows."""
    graph = np.zeros((rows.offsets.size - 1, rows_by_item.shape[1]), np.uint64)
    for row in range(len(graph)):
        neighbors = graph[row]
        for position in range(rows.offsets[row], rows.offsets[row + 1]):
            item_rows = rows_by_item[rows.items[position]]
            for word in range(neighbors.size):
                neighbors[word] |= item_rows[word]
        neighbors[row >> 6] &= ~to_bit_mask(row)
    return graph
