"""Breadth-first counting: assign the variables in a fixed order, and merge assignments with equal residual formulas.

A state is the set of suffixes of the partially assigned, unsatisfied clauses, as in Motter and Markov (2002). Only
reachable states are stored, so tight constraints allow a far wider frontier than a dense table could.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from problems.bitsets import has_bit, to_bit_mask
from problems.count.answer import Count
from problems.kernels import BitMatrix, Int64s, UInt32s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import get_row_sizes
from solvers.count.floats import FLOAT_HEADER, add_product, decode_float, encode_floats
from solvers.count.limbs import add_multiple, count_limbs, to_int
from solvers.count.precision import FloatCount, count_weighted
from solvers.count.sweep_order import find_sweep_order
from solvers.count.variant import Variant

_NO_SLOT = 0  # a bit that is never set
_EMPTY = -1
_MAX_STATES = 1 << 28
_STATE_WORK, _STEP_WORK = 12, 8_000


class SweepResult(NamedTuple):
    step_count: int
    state_count: int
    model_count: int | None


class _Transition(NamedTuple):
    """The effect of assigning one variable, for each choice of its false literal."""

    moves: tuple[list[int], list[int]]  # slot triples: a suffix, its tail, and the tail's negation
    masks: list[int]  # the freed slots; then, per literal, the conflicting slots and the slots to set
    slot_count: int


class _Layer(NamedTuple):
    states: BitMatrix  # a bitset of slots per row
    counts: UInt32s  # the number of assignments that reach each state, in `limb_count` limbs; with weights, a float
    limb_count: int


def count_models(formula: Formula, variant: Variant) -> Count | None:
    """`variant` must have no existential variable."""
    order = find_sweep_order(formula).variables
    if not variant.weights:
        models = run_sweep(formula, order).model_count
        return None if models is None else Count(models)

    def count_at_precision(precision: int) -> FloatCount:
        _, layer, work = _compute_last_layer(formula, order, math.inf, variant.weights, precision)
        return FloatCount(*decode_float(layer.counts[: layer.limb_count]), work)

    return count_weighted(variant, count_at_precision)


def run_sweep(formula: Formula, order: Int64s, max_work: float = math.inf) -> SweepResult:
    step_count, layer, work = _compute_last_layer(formula, order, max_work, {}, 0)
    return SweepResult(
        step_count, len(layer.states), None if work > max_work else to_int(layer.counts[: layer.limb_count])
    )


def _compute_last_layer(
    formula: Formula, order: Int64s, max_work: float, weights: dict[int, tuple[int, int]], precision: int
) -> tuple[int, _Layer, int]:
    """Return the number of steps, their last layer and the work. Counts are integers if `precision` is 0."""
    one = encode_floats([1], precision) if precision else np.ones(1, np.uint32)
    layer, work, used_limbs = _Layer(np.zeros((1, 1), np.uint64), one, one.size), 0, one.size
    factors, scratch = np.zeros(0, np.uint32), np.empty(2 * one.size, np.uint32)
    for step_count, transition in enumerate(_generate_transitions(formula, order)):
        rows, words = len(layer.states), transition.slot_count // 64 + 1
        work += _STEP_WORK + rows * (2 * (_STATE_WORK + words + used_limbs) + sum(map(len, transition.moves)) // 3)
        if work > max_work:
            return step_count, layer, work
        if rows > _MAX_STATES:
            raise MemoryError(f"the sweep has {rows:,} states, over the limit of {_MAX_STATES:,}")
        masks = np.frombuffer(bytearray().join(mask.to_bytes(8 * words, "little") for mask in transition.masks), "<u8")
        moves = np.array(transition.moves[0] + transition.moves[1], np.uint32)
        size = one.size if precision else used_limbs + 1
        successor = _Layer(np.empty((2 * rows + 1, words), np.uint64), np.zeros((2 * rows + 1) * size, np.uint32), size)
        if precision:
            factors = encode_floats(weights.get(int(order[step_count]), (1, 1))[::-1], precision)
        hash_table = np.zeros(2 << (2 * rows).bit_length(), np.uint32)
        rows, used_limbs = _apply_transition(
            layer, successor, masks, moves, len(transition.moves[0]), hash_table, factors, scratch
        )
        layer = successor._replace(states=successor.states[:rows])
        if not rows:
            return step_count + 1, layer, work
    return order.size, layer, work


def _generate_transitions(formula: Formula, order: Int64s) -> Iterator[_Transition]:
    literals = 2 * np.argsort(order)[formula.clauses.items >> 1] + (formula.clauses.items & 1)
    clause_indices = np.repeat(np.arange(formula.clause_count), get_row_sizes(formula.clauses))
    literals = np.sort(clause_indices << 32 | literals) & 0xFFFFFFFF
    offsets = formula.clauses.offsets.astype(np.int64)
    by_first = np.argsort(literals[offsets[:-1]], kind="stable")
    ends = np.searchsorted(literals[offsets[by_first]], np.arange(2 * order.size + 1)).tolist()
    spans = np.column_stack([offsets[by_first] + 1, offsets[by_first + 1]])
    suffixes = _SuffixTable()
    for rank in range(order.size):
        moves: tuple[list[int], list[int]] = ([], [])
        masks, freed = [0] * 5, []
        for sign in (0, 1):
            literal = 2 * rank + sign
            for start, end in spans[ends[literal] : ends[literal + 1]].tolist():
                suffix = suffixes.intern_suffix(literals[start:end].tolist())
                masks[2 + 2 * sign] |= 1 << suffixes.assign_slot(suffix)
                masks[1 + 2 * sign] |= 1 << suffixes.get_negated_slot(suffix)
            for slot, suffix in suffixes.pop_suffixes(literal):
                freed.append(slot)
                masks[0] |= 1 << slot
                if suffix == _EMPTY:
                    masks[1 + 2 * sign] |= 1 << slot
                else:
                    moves[sign].extend((slot, suffixes.assign_slot(suffix), suffixes.get_negated_slot(suffix)))
        suffixes.free_slots += freed
        yield _Transition(moves, masks, suffixes.slot_count)


class _SuffixTable:
    """Interns clause suffixes. Each has a slot, a bit of the state, until its first variable is assigned."""

    def __init__(self) -> None:
        self.slot_count = _NO_SLOT + 1
        self.free_slots: list[int] = []
        self._ids: dict[tuple[int, int], int] = {}
        self._nodes: list[tuple[int, int]] = []  # by suffix ID: its first literal and the ID of its tail
        self._slots: dict[int, int] = {}
        self._by_first: dict[int, list[int]] = {}

    def intern_suffix(self, literals: list[int]) -> int:
        suffix = _EMPTY
        for literal in reversed(literals):
            node = literal, suffix
            suffix = self._ids.setdefault(node, len(self._nodes))
            if suffix == len(self._nodes):
                self._nodes.append(node)
        return suffix

    def assign_slot(self, suffix: int) -> int:
        if suffix not in self._slots:
            if not self.free_slots:
                self.free_slots.append(self.slot_count)
                self.slot_count += 1
            self._slots[suffix] = self.free_slots.pop()
            self._by_first.setdefault(self._nodes[suffix][0], []).append(suffix)
        return self._slots[suffix]

    def get_negated_slot(self, suffix: int) -> int:
        """Return the slot of the unit clause that negates `suffix`, so that a state with both is pruned early."""
        literal, tail = self._nodes[suffix]
        negation = self._ids.get((literal ^ 1, _EMPTY)) if tail == _EMPTY else None
        return _NO_SLOT if negation is None else self._slots.get(negation, _NO_SLOT)

    def pop_suffixes(self, literal: int) -> list[tuple[int, int]]:
        """Remove the suffixes that start with `literal`, and return the slot and the tail of each."""
        return [(self._slots.pop(suffix), self._nodes[suffix][1]) for suffix in self._by_first.pop(literal, ())]


@in_place_kernel
def _apply_transition(
    old: _Layer,
    new: _Layer,
    masks: UInt64s,
    moves: UInt32s,
    split: int,
    hash_table: UInt32s,
    factors: UInt32s,
    scratch: UInt32s,
) -> tuple[int, int]:
    """Fill `new` from `old`. Return its state count, and the maximum number of limbs that its counts use.

    `masks` and `moves` are a flattened `_Transition`, and the second literal's moves start at `split`. `factors` has
    the weights of the false and the true value as floats, or is empty if counts are integers.
    """
    (states, counts, size), (new_states, new_counts, new_size) = old, new
    rows, words, used_limbs = 0, new_states.shape[1], 0
    for row in range(len(states)):
        for sign in range(2):
            state, conflict = new_states[rows], np.uint64(0)
            for word in range(words):
                bits = states[row, word] if word < states.shape[1] else np.uint64(0)
                conflict |= bits & masks[(1 + 2 * sign) * words + word]
                state[word] = bits | masks[(2 + 2 * sign) * words + word]
            if conflict or not _apply_moves(state, moves[split:] if sign else moves[:split]):
                continue
            for word in range(words):
                state[word] &= ~masks[word]
            target = _find_or_insert(new_states, rows, hash_table)
            rows += target == rows
            if factors.size:
                weight = factors[sign * size :]
                add_product(new_counts, target * size, counts[row * size :], weight, size - FLOAT_HEADER, scratch)
            else:
                add_multiple(new_counts, target * new_size, counts, row * size, min(size, new_size), 1)
    for row in range(rows):
        used_limbs = max(used_limbs, count_limbs(new_counts, row * new_size, new_size))
    return rows, used_limbs


@inline_kernel
def _apply_moves(state: UInt64s, moves: UInt32s) -> bool:
    """Return whether `state` is still free of conflicts."""
    conflict = False
    for move in range(0, moves.size, 3):
        present, target = has_bit(state, to_int64(moves[move])), to_int64(moves[move + 1])
        conflict |= present & has_bit(state, to_int64(moves[move + 2]))
        state[target >> 6] |= to_bit_mask(target) * np.uint64(present)
    return not conflict


@inline_kernel
def _find_or_insert(states: BitMatrix, row: int, hash_table: UInt32s) -> int:
    """Return the first row equal to `states[row]`. `hash_table` holds row indices plus 1, with linear probing."""
    digest = np.uint64(0)
    for bits in states[row]:
        digest = (digest ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(32)
    bucket = to_int64(digest * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)) & (hash_table.size - 1)
    while hash_table[bucket]:
        other, differing = to_int64(hash_table[bucket]) - 1, np.uint64(0)
        for word in range(states.shape[1]):
            differing |= states[other, word] ^ states[row, word]
        if not differing:
            return other
        bucket = (bucket + 1) & (hash_table.size - 1)
    hash_table[bucket] = row + 1
    return row
