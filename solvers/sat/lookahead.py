"""DPLL with lookahead, in the line of satz, kcnfs and march (Heule and van Maaren 2009).

Each node tries both values of the most promising variables. A failed literal fixes its variable, and the search
branches on the variable whose two values both shorten the most clauses.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from problems.kernels import Int64s, UInt64s, in_place_kernel, inline_kernel, to_int64
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.randomness import create_rng_state, draw_below
from solvers.sat.lookahead_propagation import FAILED, LookaheadState, create_state, index_short_clauses, look_ahead
from solvers.sat.lookahead_trail import Trail, assign_literal, assign_units, create_trail, is_free, undo_assignments
from solvers.sat.lookahead_weights import (
    ResidualFormula,
    Weights,
    allocate_residual,
    collect_residual,
    make_uniform_weights,
    preselect_candidates,
    refine_weights,
)
from solvers.tree_progress import TreePosition, TreeReporter, compute_binary_open_fraction

OPEN, REFUTED, SATISFIED, DEAD_END = -1, -2, -3, -4  # negative, so that none is a literal
_CLOSED = -1
_WEIGHT_ROUNDS = 2
_MIN_EFFECT = 0.01  # so that a side without effect does not hide the other's
_WORK_PER_CALL = 20_000_000  # Python sees signals only between calls
_MAX_NODE_WORK = 500_000  # above it, a node branches on its best candidate so far
_FIRST_SIDE_SHARE = 0.6  # of a node's tree: the likelier side is the harder to refute


class Path(NamedTuple):
    """The branches from the root to the node that is next to be examined."""

    depth: Int64s
    trail_lengths: Int64s  # before each branch
    alternatives: Int64s  # the literal of each branch's other side, or `_CLOSED`
    nodes: Int64s  # examined so far
    depth_work: Int64s  # done so far at each depth
    generator: UInt64s  # for dives


class Tree(NamedTuple):
    trail: Trail
    residual: ResidualFormula
    weights: Weights
    lookahead: LookaheadState
    path: Path


def solve_lookahead(formula: Formula, report: Callable[[Verdict], None]) -> None:
    tree, watch = create_tree(formula), TreeReporter()
    outcome = OPEN if assign_units(tree.trail) else REFUTED
    while outcome == OPEN:
        outcome = search_tree(tree, _WORK_PER_CALL, False)
        if watch.is_enabled and outcome == OPEN:
            watch.report_position(TreePosition("lookahead", estimate_open_share(tree)))
    report(get_verdict(tree, outcome))


def create_tree(formula: Formula) -> Tree:
    """A search at its root, which needs `assign_units` first."""
    trail = create_trail(formula)
    path = Path(
        depth=np.zeros(1, np.int64),
        trail_lengths=np.zeros(formula.variable_count, np.int64),
        alternatives=np.zeros(formula.variable_count, np.int64),
        nodes=np.zeros(1, np.int64),
        depth_work=np.zeros(formula.variable_count + 1, np.int64),
        generator=create_rng_state(0),
    )
    return Tree(trail, allocate_residual(formula), make_uniform_weights(formula), create_state(formula, trail), path)


def get_verdict(tree: Tree, outcome: int) -> Verdict:
    """The answer of a search that is no longer open."""
    return Verdict(tree.trail.is_true[:-2:2].astype(np.bool_)) if outcome == SATISFIED else UNSATISFIABLE


def estimate_open_share(tree: Tree) -> float:
    """The share of an open search's tree that is not yet refuted."""
    return compute_binary_open_fraction(
        (tree.path.alternatives[: tree.path.depth[0]] != _CLOSED).tolist(), _FIRST_SIDE_SHARE
    )


@in_place_kernel
def search_tree(tree: Tree, max_work: int, dive: bool) -> int:
    """Continue until the formula is decided, or a node ends with `max_work` more done. Returns the outcome.

    A dive takes a random side of each branch, and returns `DEAD_END` where a search would backtrack.
    """
    trail, path = tree.trail, tree.path
    work_limit = trail.work[0] + max_work
    while trail.work[0] < work_limit:
        work_before = trail.work[0]
        literal = _process_node(trail, tree.residual, tree.weights, tree.lookahead)
        path.depth_work[path.depth[0]] += trail.work[0] - work_before
        if literal == SATISFIED:
            return SATISFIED
        if literal == OPEN:
            continue
        path.nodes[0] += 1
        if literal != REFUTED:
            literal ^= dive * to_int64(draw_below(path.generator, 2))
            depth = path.depth[0]
            path.trail_lengths[depth], path.alternatives[depth] = trail.length[0], literal ^ 1
            path.depth[0] += 1
        while literal == REFUTED or not assign_literal(trail, literal):
            if dive and path.depth[0]:
                return DEAD_END
            literal = _backtrack(trail, path)
            if literal == REFUTED:
                return REFUTED
    return OPEN


@in_place_kernel
def return_to_root(trail: Trail, path: Path) -> None:
    """Undo every decision. Root-level assignments are kept."""
    if path.depth[0]:
        undo_assignments(trail, path.trail_lengths[0])
    path.depth[0] = 0


@inline_kernel
def _backtrack(trail: Trail, path: Path) -> int:
    """Backtrack to the last branch with an open side. Returns that side's literal, or `REFUTED`."""
    for depth in range(path.depth[0] - 1, -1, -1):
        literal: int = path.alternatives[depth]
        if literal != _CLOSED:
            undo_assignments(trail, path.trail_lengths[depth])
            path.alternatives[depth], path.depth[0] = _CLOSED, depth + 1
            return literal
    return REFUTED


@inline_kernel
def _process_node(trail: Trail, residual: ResidualFormula, weights: Weights, state: LookaheadState) -> int:
    """Assign the negations of a node's failed literals. Returns as `_select_branch` does, or `SATISFIED`."""
    free_count = collect_residual(trail, residual)
    if not free_count:
        return SATISFIED
    for _ in range(_WEIGHT_ROUNDS):
        refine_weights(residual, weights, free_count)
    index_short_clauses(residual, state)
    trail.work[0] += 4 * residual.ends[-1] + 16 * free_count + 2 * trail.is_true.size
    return _select_branch(trail, state, weights, preselect_candidates(residual, weights, free_count))


@inline_kernel
def _select_branch(trail: Trail, state: LookaheadState, weights: Weights, candidate_count: int) -> int:
    """Run lookahead on each candidate until none fails.

    Returns the literal to branch on first, or `REFUTED`, or `OPEN` if the node needs new candidates.
    """
    best, best_score = OPEN, 0.0
    index, untried, work_limit = 0, candidate_count, trail.work[0] + _MAX_NODE_WORK
    while untried and trail.work[0] < work_limit:
        literal = to_int64(weights.candidates[index])
        index = index + 1 if index + 1 < candidate_count else 0
        untried -= 1
        if not is_free(trail.is_true, literal):
            continue
        literal, score = _score_variable(trail, state, weights, candidate_count, literal)
        if score == FAILED:
            if not assign_literal(trail, literal):
                return REFUTED
            best, best_score, untried = OPEN, 0.0, candidate_count
        elif score > best_score:
            best, best_score = literal, score
    return best


@inline_kernel
def _score_variable(
    trail: Trail, state: LookaheadState, weights: Weights, candidate_count: int, literal: int
) -> tuple[int, float]:
    """A variable's literal that is likelier to be true, and its score for branching: `FAILED` if the other fails."""
    # The lower-scoring literal is more likely to fail, so it is tested first.
    literal ^= weights.scores[literal] > weights.scores[literal ^ 1]
    score, effect, last_effect = 1.0, 0.0, 0.0
    for side in range(2):
        last_effect, effect = effect, look_ahead(trail, state, weights, candidate_count, literal ^ side)
        if effect == FAILED:
            return literal ^ side ^ 1, FAILED
        score *= effect + _MIN_EFFECT
    return literal ^ (effect < last_effect), score
