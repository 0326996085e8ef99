"""Clause-weighting local search, for structured satisfiable formulas.

Flip the variable that most lowers the weight of the false clauses, and where none does, increase their weights.
Two searches with different rules alternate, since each solves families that the other cannot:

- In PAWS (Thornton, Pham, Bain and Ferreira 2004), weights increase additively and decrease periodically.
  It suits coloring.
- In DDFW (Ishtaiwi, Thornton, Sattar and Pham 2005), a false clause takes weight from a true neighbor, here in the
  linear amounts of Chowdhury, Codel and Heule (2023). It suits quasigroups and Ramsey-type formulas.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from problems.kernels import Bools, Int64s, UInt32s, in_place_kernel, inline_kernel, to_int64
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from problems.sparse import Rows, take_rows
from solvers.randomness import draw_below, draw_fraction
from solvers.sat.lookahead_trail import assign_units, create_trail
from solvers.sat.walk import Walk, count_occurrences, get_true_count, start_walk
from solvers.sat.weighting_scores import (
    START_WEIGHT,
    Scores,
    add_weight,
    create_scores,
    flip_weighted,
    select_best_variable,
)

_FLAT_PROBABILITY, _DECREASE_PERIOD = 0.15, 4  # what PAWS's authors use for coloring
# Tuned on generated formulas. A donor that is above the start weight transfers a share of its weight plus a constant.
_INITIAL_TRANSFER, _TRANSFER_SHARE, _BASE_TRANSFER = 250, 0.12, 80
_RANDOM_DONOR_PROBABILITY, _MAX_DRAWS = 0.1, 100
_WORK_PER_SLICE = 2_000_000


class PawsState(NamedTuple):
    """The number of weight increases, and the clauses whose weights can decrease."""

    increase_count: Int64s
    weighted: UInt32s  # the first `heavy_count[0]` entries are the clauses above the start weight
    weighted_count: Int64s


def solve_weighting(formula: Formula, report: Callable[[Verdict], None]) -> None:
    """Never ends on an unsatisfiable formula, unless unit propagation refutes it."""
    trail = create_trail(formula)
    if not assign_units(trail):
        report(UNSATISFIABLE)
        return
    is_true = trail.is_true[:-2].astype(np.bool_)
    values = _find_model(_simplify_formula(formula, is_true))
    report(Verdict(is_true[::2] | (values & ~is_true[1::2])))


def _simplify_formula(formula: Formula, is_true: Bools) -> Formula:
    """The formula without its true clauses and false literals. Variables keep their numbers."""
    if not is_true.any():
        return formula
    offsets, literals = formula.clauses
    satisfied = np.logical_or.reduceat(is_true[literals], offsets[:-1].astype(np.intp))
    offsets, literals = take_rows(formula.clauses, np.flatnonzero(~satisfied))
    free = ~is_true[literals ^ 1]
    return replace(formula, clauses=Rows(np.append(0, free.cumsum())[offsets].astype(np.uint32), literals[free]))


def _find_model(formula: Formula) -> Bools:
    searches = cycle(start_search(formula, paws) for paws in (False, True))
    while True:
        walk, scores, paws_state, paws = next(searches)
        run_search(walk, scores, paws_state, paws, _WORK_PER_SLICE)
        if not walk.false_count[0]:
            return walk.values


def start_search(formula: Formula, paws: bool) -> tuple[Walk, Scores, PawsState, bool]:
    """The arguments of `run_search`, at a random assignment. No clause may be empty."""
    walk = start_walk(formula, seed=int(paws))
    paws_state = PawsState(np.zeros(1, np.int64), np.zeros(formula.clause_count, np.uint32), np.zeros(1, np.int64))
    return walk, create_scores(walk), paws_state, paws


@in_place_kernel
def run_search(walk: Walk, scores: Scores, paws_state: PawsState, paws: bool, max_work: int) -> None:
    """Continue PAWS or DDFW until no clause is false or `max_work` clauses are touched."""
    work = 0
    while walk.false_count[0] and work < max_work:
        variable = select_best_variable(scores)
        if variable < 0 and paws and draw_fraction(walk.generator) < _FLAT_PROBABILITY:
            variable = _select_flat_move(walk, scores)
        if variable >= 0:
            flip_weighted(walk, scores, variable)
            work += to_int64(count_occurrences(walk, variable))
        elif paws:
            work += _increase_weights(walk, scores, paws_state)
        else:
            for index in range(walk.false_count[0]):
                work += _transfer_weight(walk, scores, to_int64(walk.false_clauses[index]))


@inline_kernel
def _select_flat_move(walk: Walk, scores: Scores) -> int:
    """The least recently flipped variable of a false clause with zero gain. -1 if there is none."""
    best = -1
    for index in range(walk.false_count[0]):
        clause = walk.false_clauses[index]
        for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
            variable = to_int64(walk.clauses.items[position] >> 1)
            if scores.gains[variable] == 0 and (best < 0 or scores.last_flips[variable] < scores.last_flips[best]):
                best = variable
    return best


@inline_kernel
def _increase_weights(walk: Walk, scores: Scores, paws_state: PawsState) -> int:
    """Increase false clauses' weights, and periodically decrease all raised weights. Returns the work."""
    work = 0
    for index in range(walk.false_count[0]):
        clause = to_int64(walk.false_clauses[index])
        if scores.weights[clause] == START_WEIGHT:
            paws_state.weighted[paws_state.weighted_count[0]] = clause
            paws_state.weighted_count[0] += 1
        add_weight(walk, scores, clause, START_WEIGHT)
        work += to_int64(walk.clauses.offsets[clause + 1] - walk.clauses.offsets[clause])
    paws_state.increase_count[0] += 1
    if paws_state.increase_count[0] % _DECREASE_PERIOD == 0:
        work += paws_state.weighted_count[0]
        _decrease_weights(walk, scores, paws_state)
    return work


@inline_kernel
def _decrease_weights(walk: Walk, scores: Scores, paws_state: PawsState) -> None:
    kept = 0
    for index in range(paws_state.weighted_count[0]):
        clause = to_int64(paws_state.weighted[index])
        add_weight(walk, scores, clause, -START_WEIGHT)
        paws_state.weighted[kept] = clause
        kept += scores.weights[clause] > START_WEIGHT
    paws_state.weighted_count[0] = kept


@inline_kernel
def _transfer_weight(walk: Walk, scores: Scores, clause: int) -> int:
    """Move weight to a false clause. Returns the work."""
    donor, work = -1, 1
    if draw_fraction(walk.generator) >= _RANDOM_DONOR_PROBABILITY:
        donor, work = _find_max_weight_neighbor(walk, scores, clause)
    if donor < 0:
        donor = _sample_donor(walk, scores)
    if donor < 0:
        # A few clauses hold all the weight. Without new weight, the search would never leave this local minimum.
        add_weight(walk, scores, clause, _INITIAL_TRANSFER)
        return work + _MAX_DRAWS
    weight = scores.weights[donor]
    amount = _INITIAL_TRANSFER if weight == START_WEIGHT else to_int64(_TRANSFER_SHARE * weight) + _BASE_TRANSFER
    add_weight(walk, scores, donor, -amount)
    add_weight(walk, scores, clause, amount)
    return work


@inline_kernel
def _find_max_weight_neighbor(walk: Walk, scores: Scores, clause: int) -> tuple[int, int]:
    """The true clause of maximum weight that shares a literal (-1 if all are below `START_WEIGHT`), and the work."""
    offsets, clause_indices = walk.occurrences
    best, max_weight, work = -1, START_WEIGHT - 1, 0
    for position in range(walk.clauses.offsets[clause], walk.clauses.offsets[clause + 1]):
        literal = walk.clauses.items[position]
        for index in range(offsets[literal], offsets[literal + 1]):
            neighbor = to_int64(clause_indices[index])
            if scores.weights[neighbor] > max_weight and get_true_count(walk, neighbor):
                best, max_weight = neighbor, scores.weights[neighbor]
        work += to_int64(offsets[literal + 1] - offsets[literal])
    return best, work


@inline_kernel
def _sample_donor(walk: Walk, scores: Scores) -> int:
    """A true clause of at least `START_WEIGHT`, or -1 if `_MAX_DRAWS` samples find none."""
    for _ in range(_MAX_DRAWS):
        clause = to_int64(draw_below(walk.generator, scores.weights.size))
        if scores.weights[clause] >= START_WEIGHT and get_true_count(walk, clause):
            return clause
    return -1
