"""Finding the variables that gates define from other variables."""

import numpy as np

from problems.kernels import Bools, Int64s, UInt8s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.formula import Formula
from problems.sparse import Rows
from solvers.count.truth_table import TRUE_ROWS, WORD_VARIABLES
from solvers.count.variant import EXISTENTIAL, PROJECTED, WEIGHTED, Variant

_WORK_PER_LITERAL = 100


def project_gate_outputs(formula: Formula, variant: Variant) -> Variant:
    """Add to the projection the variables that gates define from it, which preserves the count."""
    if not (variant.roles == EXISTENTIAL).any():
        return variant
    roles = variant.roles.copy()
    _propagate_definitions(formula, roles, np.zeros(0, np.int64))
    return Variant(roles, variant.weights)


def find_gate_inputs(formula: Formula, variant: Variant) -> Bools:
    """Return a mask of projected variables from which gates define the others. It has all weighted ones."""
    is_output, marks = np.zeros(formula.variable_count, np.bool_), np.zeros(2 * formula.variable_count, np.bool_)
    _mark_conjunctions(formula.clauses, formula.occurrences, np.ones(formula.clause_count, np.uint32), marks, is_output)
    is_input: Bools = variant.roles == WEIGHTED
    candidates = np.flatnonzero(variant.roles == PROJECTED)
    candidates = candidates[np.argsort(is_output[candidates], kind="stable")]
    _propagate_definitions(formula, np.where(is_input, WEIGHTED, EXISTENTIAL).astype(np.uint8), candidates)
    is_input[candidates[candidates >= 0]] = True
    return is_input


def _propagate_definitions(formula: Formula, roles: UInt8s, seeds: Int64s) -> None:
    """Project each defined variable in `roles`, or else the next of `seeds`. A defined seed becomes -1."""
    clauses = formula.clauses
    is_open = roles[clauses.items >> 1] == EXISTENTIAL
    open_sizes = np.add.reduceat(is_open, clauses.offsets[:-1].astype(np.intp), dtype=np.uint32)
    queue, is_queued = np.arange(roles.size, dtype=np.uint32), np.ones(roles.size, np.bool_)
    marks, inputs = np.zeros(2 * roles.size, np.bool_), np.empty(WORD_VARIABLES, np.uint32)
    _project_outputs(clauses, formula.occurrences, roles, seeds, open_sizes, queue, is_queued, marks, inputs)


@in_place_kernel
def _mark_conjunctions(clauses: Rows, occurrences: Rows, open_sizes: UInt32s, marks: Bools, is_output: Bools) -> None:
    for literal in range(marks.size):
        is_output[literal >> 1] |= _is_conjunction(clauses, occurrences, open_sizes, literal, marks)


@in_place_kernel
def _project_outputs(
    clauses: Rows,
    occurrences: Rows,
    roles: UInt8s,
    seeds: Int64s,
    open_sizes: UInt32s,
    queue: UInt32s,
    is_queued: Bools,
    marks: Bools,
    inputs: UInt32s,
) -> None:
    """`open_sizes` counts each clause's existential variables. `queue` is a ring buffer of candidate outputs."""
    head, tail, work, seed_index = 0, queue.size, 0, 0
    while True:
        is_seed = head == tail or work > _WORK_PER_LITERAL * clauses.items.size
        if not is_seed:
            output = to_int64(queue[head % queue.size])
            is_queued[output], head = False, head + 1
        elif seed_index == seeds.size:
            return
        else:
            output = seeds[seed_index]
            seeds[seed_index] = output if roles[output] == EXISTENTIAL else -1
            seed_index += 1
        incident = occurrences.items[occurrences.offsets[2 * output] : occurrences.offsets[2 * output + 2]]
        work += incident.size
        if roles[output] == EXISTENTIAL and (
            is_seed
            or _is_conjunction(clauses, occurrences, open_sizes, 2 * output, marks)
            or _is_conjunction(clauses, occurrences, open_sizes, 2 * output + 1, marks)
            or _is_small_function(clauses, incident, open_sizes, output, inputs)
        ):
            roles[output] = PROJECTED
            for clause in incident:
                open_sizes[clause] -= 1
                if open_sizes[clause] == 1:
                    for literal in clauses.items[clauses.offsets[clause] : clauses.offsets[clause + 1]]:
                        if roles[literal >> 1] == EXISTENTIAL and not is_queued[literal >> 1]:
                            queue[tail % queue.size], is_queued[literal >> 1] = literal >> 1, True
                            tail += 1


@inline_kernel
def _is_conjunction(clauses: Rows, occurrences: Rows, open_sizes: UInt32s, output: int, marks: Bools) -> bool:
    """Whether the literal `output` is in a clause whose other literals it falsifies through binary clauses."""
    negative = occurrences.items[occurrences.offsets[output ^ 1] : occurrences.offsets[(output ^ 1) + 1]]
    _mark_binary_clauses(clauses, negative, marks, True)
    is_defined = False
    for clause in occurrences.items[occurrences.offsets[output] : occurrences.offsets[output + 1]]:
        if open_sizes[clause] == 1:
            is_falsified = True
            for literal in clauses.items[clauses.offsets[clause] : clauses.offsets[clause + 1]]:
                is_falsified &= literal == output or marks[literal ^ 1]
            is_defined |= is_falsified
    _mark_binary_clauses(clauses, negative, marks, False)
    return is_defined


@inline_kernel
def _mark_binary_clauses(clauses: Rows, indices: UInt32s, marks: Bools, value: bool) -> None:
    for clause in indices:
        start = clauses.offsets[clause]
        if clauses.offsets[clause + 1] == start + 2:
            marks[clauses.items[start]] = marks[clauses.items[start + 1]] = value


@inline_kernel
def _is_small_function(clauses: Rows, incident: UInt32s, open_sizes: UInt32s, output: int, inputs: UInt32s) -> bool:
    """Whether no assignment of the first six projected neighbors allows both values of the variable `output`."""
    input_count, undefined_rows = 0, ~np.uint64(0)
    for clause in incident:
        if open_sizes[clause] != 1:
            continue
        satisfied = np.uint64(0)
        for literal in clauses.items[clauses.offsets[clause] : clauses.offsets[clause + 1]]:
            if literal >> 1 != output:
                column = 0
                while column < input_count and inputs[column] != literal >> 1:
                    column += 1
                if column == WORD_VARIABLES:
                    satisfied = ~np.uint64(0)
                    break
                inputs[column], input_count = literal >> 1, max(input_count, column + 1)
                satisfied |= TRUE_ROWS[2 * column + (literal & 1)]
        undefined_rows &= satisfied
    return not undefined_rows
