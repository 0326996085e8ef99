"""A graph of AND and XOR gates that is true for exactly those values of a formula's inputs that extend to a model.

A signal is twice its node's index, plus 1 if it is negated. Node 0 is the constant false; the inputs follow.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import and_, or_, xor

import numpy as np

from problems.kernels import Bools
from problems.sat.formula import Formula
from solvers.sat.definitions import FORCED, INPUT, Definitions, make_truth_table

FALSE, TRUE = 0, 1
AND, XOR, LEAF = range(3)
_MAX_TABLE_VARIABLES = 8

Gate = tuple[int, int, int]  # the operation, and the signals of its operands
Conditions = list[list[int]]  # a disjunction of conjunctions of signals


class Circuit:
    """Equal gates are shared, and constants are folded."""

    def __init__(self, formula: Formula, definitions: Definitions) -> None:
        self.input_count = definitions.input_count
        self.gates: list[Gate] = [(LEAF, FALSE, FALSE)] * (1 + self.input_count)
        self.constraints: list[int] = []  # the signals that must be true
        self._signal_by_gate: dict[Gate, int] = {}
        self._signals = [FALSE] * formula.variable_count
        inputs, sides = iter(range(2, 2 * len(self.gates), 2)), definitions.sides.tolist()
        for variable, clauses in _group_ready_clauses(formula, definitions):
            conditions: tuple[Conditions, Conditions] = [], []  # under which it is forced to be true, and false
            for clause in clauses:
                falsified = [self._signals[each >> 1] ^ (each & 1) ^ 1 for each in clause if each >> 1 != variable]
                conditions[2 * variable + 1 in clause].append(falsified)
            if sides[variable] == INPUT:
                self._signals[variable] = signal = next(inputs)
                for negated in (0, 1):
                    self._forbid([[*terms, signal ^ negated ^ 1] for terms in conditions[negated]])
            else:
                self._signals[variable] = self._define_signal(conditions, sides[variable])

    def compute_values(self, inputs: int) -> Bools:
        """The values of the formula's variables, where bit `i` of `inputs` is the value of input `i`."""
        values = [0, *(inputs >> index & 1 for index in range(self.input_count))]
        for operation, first, second in self.gates[len(values) :]:
            operands = values[first >> 1] ^ (first & 1), values[second >> 1] ^ (second & 1)
            values.append(and_(*operands) if operation == AND else xor(*operands))
        return np.array([values[signal >> 1] ^ (signal & 1) for signal in self._signals], np.bool_)

    def _define_signal(self, conditions: tuple[Conditions, Conditions], side: int) -> int:
        """The signal of a variable that is no input. It adds the constraint that not both values are forced."""
        negated = side & 1 if side != FORCED else int(sum(map(len, conditions[1])) < sum(map(len, conditions[0])))
        nodes = sorted({signal >> 1 for each in conditions for terms in each for signal in terms} - {0})
        may_conflict, is_forced = True, None
        if len(nodes) <= _MAX_TABLE_VARIABLES:
            columns = {node: make_truth_table(index, len(nodes)) for index, node in enumerate(nodes)} | {0: 0}
            all_rows = (1 << (1 << len(nodes))) - 1
            tables = [_compute_truth_table(each, columns, all_rows) for each in conditions]
            may_conflict = bool(tables[0] & tables[1])
            if (difference := reduce(xor, columns.values(), tables[negated])) in (0, all_rows):
                is_forced = reduce(self._add_xor, (2 * node for node in nodes), TRUE if difference else FALSE)
        if is_forced is None:
            is_forced = self._add_disjunction(conditions[negated])
        if may_conflict:
            self._forbid([[is_forced, self._add_disjunction(conditions[1 - negated])]])
        return is_forced ^ negated

    def _forbid(self, conditions: Conditions) -> None:
        if (signal := self._add_disjunction(conditions)) != FALSE:
            self.constraints.append(signal ^ 1)

    def _add_disjunction(self, conditions: Conditions) -> int:
        return self._add_conjunction(self._add_conjunction(terms) ^ 1 for terms in conditions) ^ 1

    def _add_conjunction(self, signals: Iterable[int]) -> int:
        return reduce(self._add_and, sorted(signals), TRUE)

    def _add_and(self, first: int, second: int) -> int:
        first, second = sorted((first, second))
        if first in (FALSE, second ^ 1):
            return FALSE
        if first in (TRUE, second):
            return second
        operation, left, right = self.gates[first >> 1]
        if first & second & 1 and operation == AND and self.gates[second >> 1] == (AND, left ^ 1, right ^ 1):
            return self._add_xor(left, right)  # neither both true nor both false
        return self._add_gate((AND, first, second))

    def _add_xor(self, first: int, second: int) -> int:
        negated = (first ^ second) & 1
        first, second = sorted((first & ~1, second & ~1))
        if first == second:
            return FALSE ^ negated
        return (second if first == FALSE else self._add_gate((XOR, first, second))) ^ negated

    def _add_gate(self, gate: Gate) -> int:
        if gate not in self._signal_by_gate:
            self._signal_by_gate[gate] = 2 * len(self.gates)
            self.gates.append(gate)
        return self._signal_by_gate[gate]


def _group_ready_clauses(formula: Formula, definitions: Definitions) -> Iterator[tuple[int, list[list[int]]]]:
    """Each variable in order, with the clauses in which it comes last. No clause may be empty."""
    ranks, literals = np.argsort(definitions.order).tolist(), formula.clauses.items.tolist()
    groups: list[list[list[int]]] = [[] for _ in ranks]
    for start, end in pairwise(formula.clauses.offsets.tolist()):
        groups[max(ranks[literal >> 1] for literal in literals[start:end])].append(literals[start:end])
    return zip(definitions.order.tolist(), groups, strict=True)


def _compute_truth_table(conditions: Conditions, columns: dict[int, int], all_rows: int) -> int:
    tables = (reduce(and_, (columns[each >> 1] ^ -(each & 1) for each in terms), all_rows) for terms in conditions)
    return reduce(or_, tables, 0)
