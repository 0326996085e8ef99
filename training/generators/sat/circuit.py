"""Gates and arithmetic in the Tseitin encoding."""

import functools
import itertools
from collections.abc import Iterable

import numpy as np

from training.generators.sat.cnf import FALSE, TRUE, Cnf, Literals

Word = list[int]  # literals or constants, least significant first
Gate = tuple[bool, int, int]  # whether it is an XOR or an AND, then its inputs, as signed wire numbers from 1


class Circuit(Cnf):
    """Each gate returns the literal of its output. Constants are folded, as a synthesis tool would fold them."""

    def new_word(self, width: int) -> Word:
        return [self.new_variable() for _ in range(width)]

    def and_(self, left: int, right: int) -> int:
        if FALSE in (left, right) or left == -right:
            return FALSE
        if left in (TRUE, right):
            return right
        if right == TRUE:
            return left
        output = self.new_variable()
        self._pending += (-output, left, 0, -output, right, 0, output, -left, -right, 0)
        return output

    def or_(self, left: int, right: int) -> int:
        return -self.and_(-left, -right)

    def xor(self, left: int, right: int) -> int:
        for constant, other in ((left, right), (right, left)):
            if abs(constant) == TRUE:
                return -other if constant == TRUE else other
        if abs(left) == abs(right):
            return FALSE if left == right else TRUE
        output = self.new_variable()
        self._pending += (-output, left, right, 0, -output, -left, -right, 0)
        self._pending += (output, -left, right, 0, output, left, -right, 0)
        return output

    def reduce_or(self, literals: Iterable[int]) -> int:
        return functools.reduce(self.or_, literals, FALSE)

    def reduce_xor(self, literals: Iterable[int]) -> int:
        return functools.reduce(self.xor, literals, FALSE)

    def mux(self, condition: int, then: Word, otherwise: Word) -> Word:
        pairs = zip(then, otherwise, strict=True)
        return [self.or_(self.and_(condition, high), self.and_(-condition, low)) for high, low in pairs]

    def not_equal(self, left: Word, right: Word) -> int:
        return self.reduce_or(map(self.xor, left, right))

    def fix_word(self, word: Word, value: int) -> None:
        for position, literal in enumerate(word):
            self.add_clause(literal if value >> position & 1 else -literal)

    def ripple_add(self, left: Word, right: Word) -> Word:
        """A ripple-carry adder, one bit wider than its wider input."""
        total, carry = [], FALSE
        for first, second in itertools.zip_longest(left, right, fillvalue=FALSE):
            half = self.xor(first, second)
            total.append(self.xor(half, carry))
            carry = self.or_(self.and_(first, second), self.and_(half, carry))
        return [*total, carry]

    def prefix_add(self, left: Word, right: Word) -> Word:
        """A Kogge-Stone adder of two equally wide words."""
        halves, carries = list(map(self.xor, left, right)), list(map(self.and_, left, right))
        propagates, span = halves.copy(), 1
        while span < len(left):
            carries[span:] = map(self.or_, carries[span:], list(map(self.and_, propagates[span:], carries)))
            propagates[span:] = list(map(self.and_, propagates[span:], propagates))
            span *= 2
        return list(map(self.xor, [*halves, FALSE], [FALSE, *carries]))

    def multiply(self, left: Word, right: Word) -> Word:
        """A shift-and-add multiplier, as wide as both inputs together."""
        total: Word = []
        for shift, bit in enumerate(right):
            total[shift:] = self.ripple_add(total[shift:], [self.and_(bit, other) for other in left])
        return total

    def add_gates(self, inputs: Word, gates: list[Gate], rewritten: bool = False) -> Word:
        """The inputs, then each gate's output. If `rewritten`, other gates compute the same functions."""
        wires = list(inputs)
        for is_xor, *numbers in gates:
            left, right = (wires[number - 1] if number > 0 else -wires[-number - 1] for number in numbers)
            if not rewritten:
                wires.append(self.xor(left, right) if is_xor else self.and_(left, right))
            elif is_xor:
                wires += self.mux(left, [-right], [right])
            else:
                wires.append(self.and_(left, -self.xor(left, right)))
        return wires


def draw_gates(rng: np.random.Generator, inputs: int, count: int, xor_share: float) -> list[Gate]:
    """Gates that each read two of the `inputs` wires before them, so that the circuit keeps its width."""
    first = rng.integers(inputs, size=count)
    second = (first + rng.integers(1, inputs, size=count)) % inputs
    left, right = (np.stack([first, second]) + np.arange(1, count + 1)) * rng.choice([-1, 1], (2, count))
    return list(zip((rng.random(count) < xor_share).tolist(), left.tolist(), right.tolist(), strict=True))


def unroll_circuit(step: Circuit, state: Word, next_state: Word, bad: int, steps: int) -> Cnf:
    """Encode that `bad` holds in one of `steps` copies of `step`, chained from the all-false state."""
    # Fresh variables replace the outputs, since a constant cannot be shifted to another copy.
    outputs = step.new_word(len(next_state) + 1)
    for output, literal in zip(outputs, [*next_state, bad], strict=True):
        step.add_parity([output, literal], odd=False)
    cnf = Cnf()
    shifts: Literals = cnf.new_variables(steps, step.variable_count)[:, :1] - 1
    literals = step.to_literals().astype(np.int64)
    # Each row is one copy without its final 0, which `add_rows` appends.
    cnf.add_rows(np.where(literals == 0, 0, literals + np.where(literals > 0, shifts, -shifts))[:, :-1])
    states, results = np.array(state) + shifts, np.array(outputs) + shifts
    cnf.add_columns(-states[0])
    for sign in (1, -1):
        cnf.add_columns(sign * states[1:], -sign * results[:-1, :-1])
    cnf.add_rows(results[:, -1])
    return cnf
