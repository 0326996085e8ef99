"""Random draws as plain Python values, since parameters are stored as JSON."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from training.generators.generator import require

OptionT = TypeVar("OptionT")


def draw_choice(rng: np.random.Generator, options: Sequence[OptionT]) -> OptionT:
    return options[int(rng.integers(len(options)))]


def draw_int(rng: np.random.Generator, low: int, high: int) -> int:
    """Uniform from `low` to `high` inclusive. Where runtime is exponential in a size, it is then log-uniform."""
    return int(rng.integers(low, high + 1))


def draw_log_int(rng: np.random.Generator, low: int, high: int) -> int:
    """A log-uniform integer from `low` to `high` inclusive."""
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def draw_float(rng: np.random.Generator, low: float, high: float) -> float:
    return round(rng.uniform(low, high), 3)


def draw_bool(rng: np.random.Generator, probability: float) -> bool:
    return rng.random() < probability


def get_nearest(table: Mapping[int, OptionT], key: float) -> OptionT:
    """The value at the key of `table` that is nearest to `key`."""
    return table[min(table, key=lambda candidate: abs(candidate - key))]


def default_if_none(value: OptionT | None, default: OptionT) -> OptionT:
    return default if value is None else value


def draw_ascending(rng: np.random.Generator, low: float, **values: tuple[float | None, float]) -> list[float]:
    """Complete an ascending sequence of (value, default upper bound) pairs.

    A value of None is drawn uniformly between its neighbors; `low` is the lower bound of the first.
    """
    fixed = [value for value, _ in values.values()]
    sequence: list[float] = []
    for index, (value, upper) in enumerate(values.values()):
        if value is None:
            lower = sequence[-1] if sequence else low
            upper = min(max(upper, lower), *(default_if_none(later, math.inf) for later in fixed[index:]))
            value = rng.uniform(min(lower, upper), upper)
        sequence.append(value)
    require(sequence == sorted(sequence), f"expected {' <= '.join(values)}")
    return sequence
