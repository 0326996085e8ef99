"""The first probe of every kind. On a tiny instance, the features would cost more than a whole search."""

from collections.abc import Callable

from features.group import FeatureGroup, Measurement
from solvers.solver import AnswerT, InstanceT

TINY = "tiny"
"""The name of the group and of its only feature, which is 1 if the probe solved the instance, or else 0."""


def create_tiny_probe(
    is_tiny: Callable[[InstanceT], bool], search: Callable[[InstanceT], AnswerT | None]
) -> FeatureGroup[InstanceT, AnswerT]:
    """`search` must have a work limit, and no side effect that would change a later group's values."""

    def measure(instance: InstanceT) -> Measurement[AnswerT]:
        answer = search(instance) if is_tiny(instance) else None
        return Measurement([answer is not None and answer.proven], answer)

    return FeatureGroup(TINY, (TINY,), measure, is_probe=True)
