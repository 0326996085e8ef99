"""The shortest open clauses at a node, and the literal weights and candidate variables that they suggest.

The weights are the recursive ones of Mijnders, de Wilde and Heule (2010): a literal scores high if it is in short
clauses whose other literals are likely to be false, and it is likely to be false if its negation scores high.
"""

from typing import NamedTuple

import numpy as np

from problems.kernels import Floats, Int64s, UInt32s, inline_kernel, to_int64
from problems.sat.formula import Formula
from solvers.sat.lookahead_trail import TRUE_SIZE, Trail, is_free

# Tuned on generated random formulas with clauses of 3, 4 and 7 literals.
_CLAUSES_PER_VARIABLE = 3.5  # clauses of over three literals are weighed only to reach this many
_PAIR_WEIGHT, _LONGER_FACTOR = 3.5, 0.25  # a clause of three literals weighs 1
_MIN_SCORE, _MAX_FALSITY = 0.1, 20.0
_MIN_CANDIDATES, _MAX_CANDIDATES, _VARIABLES_PER_CANDIDATE = 7, 64, 10


class ResidualFormula(NamedTuple):
    open_clauses: UInt32s
    chosen_clauses: UInt32s
    literals: UInt32s  # the free ones of the shortest open clauses, by increasing clause size
    ends: Int64s  # where the clauses of each size end in `literals`
    free_variables: UInt32s


class Weights(NamedTuple):
    falsity: Floats  # for each literal, how likely it is to be false, with a mean near 1
    scores: Floats  # for each literal
    long_scores: Floats  # the part that is due to clauses of over three literals
    candidates: UInt32s  # the true literals of the most promising variables, best first
    ranks: Floats  # of the candidates


def allocate_residual(formula: Formula) -> ResidualFormula:
    return ResidualFormula(
        open_clauses=np.zeros(formula.clause_count + 1, np.uint32),
        chosen_clauses=np.zeros(formula.clause_count + 1, np.uint32),
        literals=np.zeros(formula.clauses.items.size + 1, np.uint32),
        ends=np.zeros(TRUE_SIZE, np.int64),
        free_variables=np.zeros(formula.variable_count + 1, np.uint32),
    )


def make_uniform_weights(formula: Formula) -> Weights:
    literal_count = 2 * formula.variable_count + 2
    return Weights(
        falsity=np.ones(literal_count),
        scores=np.zeros(literal_count),
        long_scores=np.zeros(literal_count),
        candidates=np.zeros(_MAX_CANDIDATES + 1, np.uint32),
        ranks=np.zeros(_MAX_CANDIDATES + 1),
    )


@inline_kernel
def collect_residual(trail: Trail, residual: ResidualFormula) -> int:
    """List the free variables, and the open clauses up to a size that gives enough of them. Returns the variables."""
    free_count, open_count = 0, 0
    for variable in range(residual.free_variables.size - 1):
        residual.free_variables[np.uint32(free_count)] = variable
        free_count += is_free(trail.is_true, 2 * variable)
    for clause in range(trail.sizes.size):
        residual.open_clauses[np.uint32(open_count)] = clause
        open_count += trail.sizes[clause] < TRUE_SIZE
    missing_count = min(open_count, to_int64(_CLAUSES_PER_VARIABLE * free_count))
    for size in range(2, TRUE_SIZE):
        residual.ends[size] = residual.ends[size - 1]
        if size <= 3 or missing_count > 0:
            missing_count -= _copy_clauses(trail, residual, open_count, size)
    trail.work[0] += trail.sizes.size // 2 + residual.free_variables.size
    return free_count


@inline_kernel
def _copy_clauses(trail: Trail, residual: ResidualFormula, open_count: int, size: int) -> int:
    """Append the free literals of the open clauses of one size. Returns how many clauses those are."""
    count, end, work = 0, residual.ends[size], open_count
    for index in range(open_count):
        clause = residual.open_clauses[index]
        residual.chosen_clauses[np.uint32(count)] = clause
        count += trail.sizes[clause] == size
    for index in range(count):
        clause = residual.chosen_clauses[index]
        start, stop = trail.clauses.offsets[clause], trail.clauses.offsets[clause + 1]
        for position in range(start, stop):
            literal = trail.clauses.items[position]
            residual.literals[np.uint32(end)] = literal
            end += 1 - to_int64(trail.is_true[literal ^ 1])
        work += to_int64(stop - start)
    residual.ends[size] = end
    trail.work[0] += work
    return count


@inline_kernel
def get_ternary_clause(residual: ResidualFormula, start: int) -> tuple[np.uint32, np.uint32, np.uint32]:
    literals = residual.literals
    return literals[np.uint32(start)], literals[np.uint32(start + 1)], literals[np.uint32(start + 2)]


@inline_kernel
def refine_weights(residual: ResidualFormula, weights: Weights, free_count: int) -> None:
    """One round of the recursion. It starts from the last node's weights, which are close to the fixed point."""
    for literal in range(weights.scores.size):
        weights.long_scores[literal] = 0.0
    _add_long_scores(residual, weights)
    for literal in range(weights.scores.size):
        weights.scores[literal] = weights.long_scores[literal] + _MIN_SCORE
    _add_short_scores(residual, weights)
    total = 0.0
    for index in range(free_count):
        literal = 2 * residual.free_variables[index]
        total += weights.scores[literal] + weights.scores[literal + 1]
    scale = 2 * free_count / total
    for index in range(free_count):
        literal = 2 * residual.free_variables[index]
        weights.falsity[literal] = min(scale * weights.scores[literal + 1], _MAX_FALSITY)
        weights.falsity[literal + 1] = min(scale * weights.scores[literal], _MAX_FALSITY)


@inline_kernel
def _add_short_scores(residual: ResidualFormula, weights: Weights) -> None:
    literals, falsity, scores = residual.literals, weights.falsity, weights.scores
    for start in range(0, residual.ends[2], 2):
        first, second = literals[np.uint32(start)], literals[np.uint32(start + 1)]
        scores[first] += _PAIR_WEIGHT * falsity[second]
        scores[second] += _PAIR_WEIGHT * falsity[first]
    for start in range(residual.ends[2], residual.ends[3], 3):
        first, second, third = get_ternary_clause(residual, start)
        first_falsity, second_falsity, third_falsity = falsity[first], falsity[second], falsity[third]
        scores[first] += second_falsity * third_falsity
        scores[second] += first_falsity * third_falsity
        scores[third] += first_falsity * second_falsity


@inline_kernel
def _add_long_scores(residual: ResidualFormula, weights: Weights) -> None:
    share = 1.0
    for size in range(4, TRUE_SIZE):
        share *= _LONGER_FACTOR
        for start in range(residual.ends[size - 1], residual.ends[size], size):
            product = share
            for position in range(start, start + size):
                product *= weights.falsity[residual.literals[np.uint32(position)]]
            for position in range(start, start + size):
                literal = residual.literals[np.uint32(position)]
                weights.long_scores[literal] += product / weights.falsity[literal]


@inline_kernel
def preselect_candidates(residual: ResidualFormula, weights: Weights, free_count: int) -> int:
    """Select the variables with the highest product of literal scores. Returns their count."""
    count = min(free_count, _MIN_CANDIDATES + free_count // _VARIABLES_PER_CANDIDATE, _MAX_CANDIDATES)
    for index in range(count):
        weights.ranks[index] = -1.0
    for index in range(free_count):
        literal = 2 * residual.free_variables[index]
        rank, slot = weights.scores[literal] * weights.scores[literal + 1], count
        while slot > 0 and weights.ranks[np.uint32(slot - 1)] < rank:
            weights.ranks[np.uint32(slot)] = weights.ranks[np.uint32(slot - 1)]
            weights.candidates[np.uint32(slot)] = weights.candidates[np.uint32(slot - 1)]
            slot -= 1
        weights.ranks[np.uint32(slot)], weights.candidates[np.uint32(slot)] = rank, literal
    return count
