"""The nearest point of a polyhedron in exact fractions, by the dual method of Goldfarb and Idnani (1983)."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Fractions = NDArray[np.object_]


class Projection:
    """`point` is nearest to the initial one among those that satisfy all constraints, which must be consistent."""

    def __init__(self, point: Sequence[Fraction]) -> None:
        self.point: Fractions = np.array(point, object)
        self._constraints: list[tuple[Fractions, Fraction]] = []
        # The active constraints' normals, their multipliers, and the inverse of the normals' Gram matrix.
        self._normals: Fractions = np.empty((0, len(point)), object)
        self._multipliers: Fractions = np.empty(0, object)
        self._inverse: Fractions = np.empty((0, 0), object)

    def add_constraints(self, constraints: Sequence[tuple[Sequence[int], Fraction]]) -> None:
        """Each is `normal @ point <= limit`."""
        self._constraints += [(np.array(normal, object), limit) for normal, limit in constraints]
        while violated := next(
            (each for each in self._constraints if _compute_dot_product(self.point, each[0]) > each[1]), None
        ):
            self._activate(*violated)

    def _activate(self, normal: Fractions, limit: Fraction) -> None:
        multiplier = Fraction(0)
        while True:
            dual_step = self._inverse @ (self._normals @ normal)
            direction = normal - np.array(
                [_compute_dot_product(dual_step, column) for column in self._normals.T], object
            )
            curvature = _compute_dot_product(direction, normal)
            # The step ends where the constraint holds (index -1), or where an active one's multiplier reaches 0.
            steps = [(self._multipliers[index] / rate, index) for index, rate in enumerate(dual_step) if rate > 0]
            steps += [((_compute_dot_product(self.point, normal) - limit) / curvature, -1)] if curvature else []
            step, index = min(steps)
            self.point = self.point - step * direction
            self._multipliers, multiplier = self._multipliers - step * dual_step, multiplier + step
            if index < 0:
                break
            self._deactivate(index)
        border = np.append(dual_step, -1)
        inverse = np.outer(border, border / curvature)
        inverse[:-1, :-1] += self._inverse
        self._inverse, self._normals = inverse, np.vstack([self._normals, normal])
        self._multipliers = np.append(self._multipliers, np.array([multiplier]))

    def _deactivate(self, index: int) -> None:
        column, kept = self._inverse[index], np.arange(self._multipliers.size) != index
        self._inverse = (self._inverse - np.outer(column, column / column[index]))[kept][:, kept]
        self._normals, self._multipliers = self._normals[kept], self._multipliers[kept]


def _compute_dot_product(values: Fractions, normal: Fractions) -> Fraction:
    """The dot product, without the cost of a fraction's arithmetic for each 0 in `normal`."""
    nonzero = np.flatnonzero(normal)
    return Fraction(values[nonzero] @ normal[nonzero])
