"""The interface of a feature group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, SupportsFloat

from solvers.solver import AnswerT, InstanceT


@dataclass(frozen=True)
class Measurement(Generic[AnswerT]):
    values: Sequence[SupportsFloat]  # in the order of the group's names; NaN where a feature is not defined
    answer: AnswerT | None = None  # the best answer that a probe found


@dataclass(frozen=True)
class FeatureGroup(Generic[InstanceT, AnswerT]):
    """Features that are computed together.

    The work is seeded and bounded by a count, never by the clock, so an instance always gets the same values.
    """

    name: str
    feature_names: tuple[str, ...]
    measure: Callable[[InstanceT], Measurement[AnswerT]]
    is_affordable: Callable[[InstanceT], bool] = lambda instance: True  # if not, its features are missing
    is_probe: bool = False  # True if it runs a search, False for static features
    is_optional: bool = False  # True if training drops it unless its benefit exceeds its cost
    version: int = 1  # increment it when a value changes: stored values of another version count as missing
