"""A random number generator for kernels: SplitMix64 (Steele, Lea and Flood 2014), with its state in an array."""

import numpy as np

from problems.kernels import UInt64s, inline_kernel


def create_rng_state(seed: int) -> UInt64s:
    """The state of a new generator. Each draw advances it in place."""
    return np.array([seed], np.uint64)


@inline_kernel
def draw_bits(rng_state: UInt64s) -> np.uint64:
    rng_state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = rng_state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def draw_below(rng_state: UInt64s, limit: int) -> np.uint32:
    """Uniform in [0, `limit`), for a 32-bit `limit`. Multiplying avoids a division (Lemire 2019)."""
    return np.uint32(((draw_bits(rng_state) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inline_kernel
def draw_fraction(rng_state: UInt64s) -> float:
    """Uniform in [0, 1)."""
    return float(np.int64(draw_bits(rng_state) >> np.uint64(11))) * 2.0**-53
