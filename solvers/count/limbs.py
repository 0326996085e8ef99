"""Arbitrary-precision unsigned integers for kernels: little-endian sequences of 32-bit limbs in a flat array."""

import numpy as np

from problems.kernels import UInt32s, inline_kernel

LIMB_BITS = 32


def to_int(limbs: UInt32s) -> int:
    return int.from_bytes(limbs.astype("<u4").tobytes(), "little")


@inline_kernel
def add_multiple(target: UInt32s, offset: int, source: UInt32s, start: int, size: int, factor: int) -> None:
    """Add the limb `factor` times `source[start : start + size]` to `target` at `offset`. The sum must fit."""
    carry, index = np.uint64(0), 0
    while index < size or carry:
        carry += np.uint64(target[np.uint64(offset + index)])
        if index < size:
            carry += np.uint64(source[np.uint64(start + index)]) * np.uint64(factor)
        target[np.uint64(offset + index)] = carry
        carry >>= np.uint64(LIMB_BITS)
        index += 1


@inline_kernel
def count_limbs(limbs: UInt32s, start: int, size: int) -> int:
    """Return `size` minus the number of leading zero limbs."""
    while size and not limbs[np.uint64(start + size - 1)]:
        size -= 1
    return size
