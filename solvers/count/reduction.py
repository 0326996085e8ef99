"""Count-preserving simplifications: unit propagation, equivalent literal substitution and unused gate removal."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from problems.count.answer import Count, multiply_counts
from problems.count.arithmetic import Weight
from problems.kernels import Bools, Int64s, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula, build_formula
from problems.sparse import Rows, get_row_sizes
from solvers.count.definitions import project_gate_outputs
from solvers.count.truth_table import TRUE_ROWS, WORD_VARIABLES
from solvers.count.variant import EXISTENTIAL, PROJECTED, Variant, VariantTracker, build_variant
from solvers.disjoint_sets import find_root, unite_sets
from solvers.engines.loading import to_dimacs_literals

_MAX_MERGE_ROUNDS = 4
_MAX_GATE_OCCURRENCES = 200


@dataclass(frozen=True)
class Reduction:
    core: Formula  # the reduced formula; each clause has at least two literals
    variant: Variant  # of `core`
    weight: Weight | None  # the factor of the removed weighted variables
    free_count: int  # projected, unweighted variables that no longer occur in any clause
    fixed_count: int
    merged_count: int
    gate_count: int
    core_models: int | None  # 0 after a conflict, 1 if no clause remains, otherwise None

    @cached_property
    def extended_variant(self) -> Variant:
        """A variant with the same count and fewer existential variables. It may be plain."""
        return project_gate_outputs(self.core, self.variant)

    def extend_count(self, core_count: Count) -> Count:
        return multiply_counts([core_count, Count(1 << self.free_count, self.weight)])


_reductions = WeakKeyDictionary[Formula, Reduction]()


def get_reduction(formula: Formula) -> Reduction:
    """Cached, since the features and all solvers share it."""
    if formula not in _reductions:
        _reductions[formula] = reduce_formula(formula, *build_variant(formula))
    return _reductions[formula]


def reduce_formula(formula: Formula, variant: Variant, weight: Weight | None = None) -> Reduction:
    """`weight` is a factor of the count."""
    core, fixed, merged, gates, tracker = formula, 0, 0, 0, VariantTracker(variant, weight)

    def build_reduction(core: Formula, core_models: int | None) -> Reduction:
        variant = Variant(tracker.roles, tracker.weights)
        return Reduction(core, variant, tracker.compute_weight(), tracker.free_count, fixed, merged, gates, core_models)

    def rebuild_core(literals: UInt32s, ends: Int64s) -> Formula:
        rebuilt, variables = compact_formula(literals, ends)
        tracker.keep_variables(variables)
        return rebuilt

    if units := [2 * variable + (not pair[0]) for variable, pair in variant.weights.items() if not all(pair)]:
        ends: Int64s = np.append(core.clauses.offsets[1:], core.clauses.items.size + 1 + np.arange(len(units)))
        core = rebuild_core(np.append(core.clauses.items, np.array(units, np.uint32)), ends)
    for round_index in range(_MAX_MERGE_ROUNDS + 1):
        is_true, kept = np.zeros(2 * core.variable_count, np.bool_), np.ones(core.clause_count, np.bool_)
        queue = np.empty(core.variable_count + core.clauses.items.size, np.uint32)
        sizes, inputs = get_row_sizes(core.clauses), np.empty(WORD_VARIABLES, np.uint32)
        if not _propagate_units(core.clauses, core.occurrences, sizes.astype(np.uint32), is_true, kept, queue):
            break
        fixed += int(np.count_nonzero(is_true))
        tracker.assign_literals(is_true)
        gates += _drop_outputs(core.clauses, core.occurrences, is_true, kept, tracker.roles, queue, inputs)
        literal_mask = np.repeat(kept, sizes) & ~is_true[core.clauses.items ^ 1]
        ends = np.append(0, literal_mask.cumsum())[core.clauses.offsets[1:][kept]]
        core = rebuild_core(core.clauses.items[literal_mask], ends)
        pairs = _find_equivalences(core)
        if round_index == _MAX_MERGE_ROUNDS or not pairs.size:
            return build_reduction(core, None if core.clause_count else 1)
        roots = np.arange(2 * core.variable_count, dtype=np.uint32)
        _merge_literals(pairs, roots)
        if (roots[::2] == roots[1::2]).any():
            break
        merged += tracker.merge_variables(roots[::2])
        core = rebuild_core(roots[core.clauses.items], core.clauses.offsets[1:].astype(np.int64))
    tracker = VariantTracker(Variant(np.zeros(0, np.uint8), {}), None)
    return build_reduction(build_formula(np.zeros(0, np.int32)), 0)


def compact_formula(literals: UInt32s, ends: Int64s) -> tuple[Formula, Int64s]:
    """Build a formula from `literals` and the clause `ends`. Also return the old index of each of its variables."""
    is_used = np.bincount(literals >> 1) > 0
    numbers = np.cumsum(is_used, dtype=np.uint32) - np.uint32(1)
    formula = build_formula(np.insert(to_dimacs_literals(2 * numbers[literals >> 1] + (literals & 1)), ends, 0))
    return formula, np.flatnonzero(is_used)[formula.dimacs_numbers - 1]


def _find_equivalences(formula: Formula) -> UInt32s:
    """Return the flattened literal pairs of the binary clauses (a, b) for which (-a, -b) is also a clause."""
    starts = formula.clauses.offsets[:-1][get_row_sizes(formula.clauses) == 2]
    first, second = formula.clauses.items[starts], formula.clauses.items[starts + 1]
    keys = np.sort(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))
    complements = keys ^ (1 << 32 | 1)
    paired: Int64s = keys[keys.take(keys.searchsorted(complements), mode="clip") == complements]
    return paired.view(np.uint32)


@in_place_kernel
def _merge_literals(pairs: UInt32s, roots: UInt32s) -> None:
    """Unite a with -b in the union-find `roots` for all `pairs`. They are symmetric, so root(-a) = -root(a)."""
    for index in range(0, pairs.size, 2):
        unite_sets(roots, find_root(roots, to_int64(pairs[index])), to_int64(pairs[index + 1]) ^ 1)
    for literal in range(roots.size):
        roots[literal] = roots[roots[literal]]


@in_place_kernel
def _propagate_units(
    clauses: Rows, occurrences: Rows, open_sizes: UInt32s, is_true: Bools, kept: Bools, queue: UInt32s
) -> bool:
    """Set `is_true` for implied literals, and clear `kept` for satisfied clauses. Return False on a conflict.

    `open_sizes` counts each clause's non-false literals, and `queue` holds the pending unit clauses.
    """
    queued = 0
    for clause in range(kept.size):
        if open_sizes[clause] == 0:
            return False
        if open_sizes[clause] == 1:
            queue[queued] = clause
            queued += 1
    while queued:
        queued -= 1
        unit = queue[queued]
        for position in range(clauses.offsets[unit], clauses.offsets[unit + 1]):
            literal = to_int64(clauses.items[position])
            if kept[unit] and not is_true[literal ^ 1]:
                is_true[literal] = True
                for index in range(occurrences.offsets[literal], occurrences.offsets[literal + 1]):
                    kept[occurrences.items[index]] = False
                for index in range(occurrences.offsets[literal ^ 1], occurrences.offsets[(literal ^ 1) + 1]):
                    shortened = occurrences.items[index]
                    open_sizes[shortened] -= 1
                    if open_sizes[shortened] == 0:
                        return False
                    if open_sizes[shortened] == 1:
                        queue[queued] = shortened
                        queued += 1
    return True


@in_place_kernel
def _drop_outputs(
    clauses: Rows, occurrences: Rows, is_true: Bools, kept: Bools, roles: UInt8s, queue: UInt32s, inputs: UInt32s
) -> int:
    """Clear `kept` for the clauses of each unused gate, and count the gates. `queue` and `inputs` hold variables.

    A weighted output is kept, and so is a projected one with an existential input. A dropped one becomes existential.
    """
    queued, dropped = is_true.size // 2, 0
    for index in range(queued):
        queue[index] = index
    while queued:
        queued -= 1
        variable = to_int64(queue[queued])
        start, end = to_int64(occurrences.offsets[2 * variable]), to_int64(occurrences.offsets[2 * variable + 2])
        if end - start <= _MAX_GATE_OCCURRENCES and not (is_true[2 * variable] or is_true[2 * variable + 1]):
            input_count = _find_gate_inputs(clauses, occurrences, is_true, kept, variable, inputs)
            is_removable = roles[variable] == PROJECTED
            for index in range(input_count):
                is_removable &= roles[inputs[index]] != EXISTENTIAL
            if input_count and (is_removable or roles[variable] == EXISTENTIAL):
                dropped += 1
                roles[variable] = EXISTENTIAL
                for index in range(start, end):
                    kept[occurrences.items[index]] = False
                for index in range(input_count):
                    queue[queued + index] = inputs[index]
                queued += input_count
    return dropped


@inline_kernel
def _find_gate_inputs(
    clauses: Rows, occurrences: Rows, is_true: Bools, kept: Bools, output: int, inputs: UInt32s
) -> int:
    """If its clauses define `output` as a function of at most six variables, fill `inputs` and count them; else 0."""
    input_count, is_defined = 0, np.uint64(0)
    for output_literal in range(2 * output, 2 * output + 2):
        may_be_false = ~np.uint64(0)
        for index in range(occurrences.offsets[output_literal], occurrences.offsets[output_literal + 1]):
            clause, satisfied = occurrences.items[index], np.uint64(0)
            if not kept[clause]:
                continue
            for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
                literal, column = to_int64(clauses.items[position]), 0
                if literal != output_literal and not is_true[literal ^ 1]:
                    while column < input_count and inputs[column] != literal >> 1:
                        column += 1
                    if column == WORD_VARIABLES:
                        return 0
                    inputs[column], input_count = literal >> 1, max(input_count, column + 1)
                    satisfied |= TRUE_ROWS[2 * column + (literal & 1)]
            may_be_false &= satisfied
        is_defined ^= may_be_false
    return 0 if ~is_defined else input_count
