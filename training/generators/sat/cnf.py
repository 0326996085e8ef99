"""A formula under construction, with the usual encodings of cardinality and parity."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from problems.kernels import Int32s
from problems.sat.formula import Formula, build_formula
from problems.sat.limits import CLAUSES
from training.generators.generator import ENTRY_LIMIT

Literals = NDArray[np.int64]

# Constants are literals that no variable has, so that negation works on them as on any other.
TRUE = 2**31 - 1
FALSE = -TRUE


def check_size(clauses: float, width: float = 3) -> None:
    """Raise if an estimated `clauses` clauses of `width` literals exceed a limit. Call it before allocating them."""
    CLAUSES.check(int(clauses))
    ENTRY_LIMIT.check(int(clauses * (width + 1)))


class Cnf:
    """Clauses of DIMACS literals, in the order added. Methods that take `rows` constrain each row of the last axis."""

    def __init__(self) -> None:
        self.variable_count = 0
        self._blocks: list[Int32s] = []
        self._pending: list[int] = []  # an array for each single clause would be slow

    def new_variable(self) -> int:
        self.variable_count += 1
        return self.variable_count

    def new_variables(self, *shape: int) -> Literals:
        first = self.variable_count + 1
        self.variable_count += math.prod(shape)
        return np.arange(first, self.variable_count + 1).reshape(shape)

    def add_clause(self, *literals: int) -> None:
        """Add one clause. Only this method accepts TRUE and FALSE."""
        if TRUE in literals:
            return
        if FALSE in literals:
            literals = tuple(literal for literal in literals if literal != FALSE)
        if literals:
            self._pending += (*literals, 0)
        else:  # not every solver reads an empty clause
            contradiction = self.new_variable()
            self._pending += (contradiction, 0, -contradiction, 0)

    def add_rows(self, rows: Literals) -> None:
        block = np.zeros((*rows.shape[:-1], rows.shape[-1] + 1), np.int32)
        block[..., :-1] = rows
        self._blocks += (np.array(self._pending, np.int32), block.ravel())
        self._pending = []

    def add_columns(self, *columns: ArrayLike) -> None:
        """Add clauses that take one literal from each of `columns`, broadcast against each other."""
        self.add_rows(np.stack(np.broadcast_arrays(*columns), axis=-1))

    def add_at_most_one(self, rows: Literals) -> None:
        first, second = np.triu_indices(rows.shape[-1], 1)
        self.add_columns(-rows[..., first], -rows[..., second])

    def add_exactly_one(self, rows: Literals) -> None:
        self.add_rows(rows)
        self.add_at_most_one(rows)

    def add_at_most(self, literals: Literals, limit: int) -> None:
        """The sequential counter of Sinz (2005)."""
        exceeds = [TRUE] + [FALSE] * limit  # at index i: at least i of the literals so far are true
        for literal in literals.tolist():
            self.add_clause(-literal, -exceeds[limit])
            previous, exceeds = exceeds, [TRUE, *self.new_variables(limit).tolist()]
            for count in range(1, limit + 1):
                self.add_clause(-previous[count], exceeds[count])
                self.add_clause(-literal, -previous[count - 1], exceeds[count])

    def add_parity(self, literals: Sequence[int], odd: bool) -> None:
        """Forbid each assignment of the wrong parity, which takes exponentially many clauses."""
        for signs in itertools.product((1, -1), repeat=len(literals)):
            if signs.count(-1) % 2 != odd:
                self.add_clause(*(sign * literal for sign, literal in zip(signs, literals, strict=True)))

    def to_literals(self) -> Int32s:
        """All clauses, with a 0 after each."""
        return np.concatenate([*self._blocks, np.array(self._pending, np.int32)])

    def to_formula(self) -> Formula:
        return build_formula(self.to_literals(), self.variable_count)

    def to_shuffled_formula(self, rng: np.random.Generator) -> Formula:
        """The same formula with its variables renumbered and its clauses reordered."""
        literals = self.to_literals()
        numbers = np.concatenate([[0], rng.permutation(self.variable_count) + 1])
        renumbered = (np.sign(literals) * numbers[np.abs(literals)]).astype(np.int32)
        ends = np.flatnonzero(literals == 0) + 1
        order = rng.permutation(ends.size)
        lengths = np.diff(ends, prepend=0)[order]
        sources = np.arange(literals.size) + np.repeat(ends[order] - lengths.cumsum(), lengths)
        return build_formula(renumbered[sources], self.variable_count)
