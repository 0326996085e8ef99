"""Depth-first branch-and-bound on bids, bounded by the LP (after Gonen and Lehmann 2000)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int32Matrix, Int32s, Int64s, in_place_kernel, inline_kernel, to_int64
from problems.wdp.packing import Packing
from problems.wdp.program import Program
from solvers.search_status import FINISHED, FOUND, PAUSED
from solvers.tree_progress import TreePosition, compute_binary_open_fraction
from solvers.wdp.bounds import NO_BOUND, compute_dual_bound
from solvers.wdp.general_rows import compute_general_bound, propagate_rows
from solvers.wdp.relaxation import Relaxation
from solvers.wdp.search import UNLIMITED, BidsT, Search
from solvers.wdp.simplex import (
    FREE,
    FREE_VARIABLES,
    OBJECTIVE,
    TIGHT_ROWS,
    UNFINISHED,
    Simplex,
    fix_variable,
    get_coefficient,
    get_value,
    has_general_rows,
    refine_solution,
    run_dual_simplex,
)

DEPTH, LEVEL, NODES, LAST_ROUNDED = range(4)  # in `Tree.counters`

_SNAPSHOT_BYTES = 192 << 20
_ROOT_SNAPSHOT, _TRIAL_SNAPSHOT, _FIRST_LEVEL = range(3)  # snapshot indices
_INT_TOLERANCE = 1e-6  # for integrality
_TRIAL_PIVOTS = 15
_TRIALS_PER_NODE = 6
_RELIABILITY_THRESHOLD = 1
_INDICATOR_PRIORITY = 1e30  # the factor of an indicator's score: its weak link to its bids hides its effect from the LP


class Tree(NamedTuple):
    """The path to the current node. The up branch (bid = 1) is first, so each 1 on the path is an open level."""

    weights: Int64s
    magnitudes: Int64s  # positive: the scale of each bid's pseudocosts
    first_indicator: int
    counters: Int64s
    path_bids: Int32s
    path_values: Int32s
    open_depths: Int32s  # by level: the depth of a node whose down branch is pending
    open_bounds: Int64s
    # LP snapshots of the deepest levels. An overwritten one is rebuilt from the root's.
    saved_reals: FloatMatrix
    saved_integers: Int32Matrix
    saved_levels: Int32s
    # Pseudocosts by [value, bid]: the gain (decrease of the objective) per unit change of the bid's LP value.
    gain_totals: FloatMatrix
    gain_counts: FloatMatrix
    branch_gains: Floats  # by value: the total gain over all branches
    last_branch: Floats  # the objective before it, and the change of its bid's LP value
    surpluses: Int64s
    winners: Int32s


def create_lp_search(relaxation: Relaxation, tree: Tree) -> Search[Packing]:
    return _create_search(relaxation.packing, relaxation.lp, tree)


def create_program_search(program: Program, lp: Simplex) -> Search[Program]:
    magnitudes = np.abs(program.weights)
    magnitudes[magnitudes == 0] = max(1, int(magnitudes.mean()))
    first_indicator = int(np.searchsorted(program.bids, program.first_indicator))
    return _create_search(program, lp, _create_tree(lp, program.weights, magnitudes, first_indicator))


def _create_search(bids: BidsT, lp: Simplex, tree: Tree) -> Search[BidsT]:
    lp.work[0] = 0

    def get_open_bound() -> int:
        # The current node is below the first open level, or else is bounded by the root alone.
        return int(tree.open_bounds[0]) if tree.counters[LEVEL] else NO_BOUND

    def get_position(target: int) -> TreePosition:
        is_up_branch = (tree.path_values[: tree.counters[DEPTH]] == 1).tolist()
        gap = max(1, get_open_bound() - target) if get_open_bound() < NO_BOUND else None
        return TreePosition("lp", compute_binary_open_fraction(is_up_branch, _estimate_up_fraction(tree)), gap)

    return Search(
        bids,
        partial(search_tree, lp, tree),
        tree.winners,
        lambda: int(lp.work[0]),
        get_position,
        get_open_bound,
    )


def create_tree(relaxation: Relaxation) -> Tree:
    weights = relaxation.packing.weights
    return _create_tree(relaxation.lp, weights, weights, weights.size)


def _create_tree(lp: Simplex, weights: Int64s, magnitudes: Int64s, first_indicator: int) -> Tree:
    bid_count = weights.size
    state_bytes = lp.reals.nbytes + lp.integers.nbytes
    snapshot_count = _FIRST_LEVEL + max(1, min(lp.basis.size, _SNAPSHOT_BYTES // state_bytes))
    tree = Tree(
        weights=weights,
        magnitudes=magnitudes,
        first_indicator=first_indicator,
        counters=np.array([0, 0, 0, -1]),
        path_bids=np.zeros(bid_count, np.int32),
        path_values=np.zeros(bid_count, np.int32),
        open_depths=np.zeros(bid_count, np.int32),
        open_bounds=np.zeros(bid_count, np.int64),
        saved_reals=np.empty((snapshot_count, lp.reals.size)),
        saved_integers=np.empty((snapshot_count, lp.integers.size), np.int32),
        saved_levels=np.zeros(snapshot_count, np.int32),
        # The last column aggregates all bids, per unit of weight.
        gain_totals=np.zeros((2, bid_count + 1)),
        gain_counts=np.zeros((2, bid_count + 1)),
        branch_gains=np.zeros(2),
        last_branch=np.zeros(2),
        surpluses=np.zeros(lp.costs.size, np.int64),
        winners=np.zeros(bid_count, np.int32),
    )
    _save_lp(lp, tree, _ROOT_SNAPSHOT)
    return tree


def get_mean_gains(tree: Tree) -> list[float]:
    """The mean gain of a down branch (bid = 0) and of an up branch (bid = 1)."""
    gains: list[float] = (tree.branch_gains / np.maximum(1, tree.gain_counts[:, -1])).tolist()
    return gains


def _estimate_up_fraction(tree: Tree) -> float:
    """The up branch's fraction of a subtree, if size is exponential in the gap (Le Bodic and Nemhauser 2017)."""
    down_gain, up_gain = (max(gain, 1e-9) for gain in get_mean_gains(tree))
    low, high = 0.0, 1.0
    for _ in range(20):
        fraction = (low + high) / 2
        low, high = (low, fraction) if fraction + fraction ** (down_gain / up_gain) > 1 else (fraction, high)
    return fraction


@in_place_kernel
def _save_lp(lp: Simplex, tree: Tree, snapshot: int) -> None:
    """Copy the LP's state to row `snapshot` of the tree's saved arrays."""
    _copy_state(lp, lp.reals, lp.integers, tree.saved_reals[snapshot], tree.saved_integers[snapshot])


@in_place_kernel
def _restore_lp(lp: Simplex, tree: Tree, snapshot: int) -> None:
    _copy_state(lp, tree.saved_reals[snapshot], tree.saved_integers[snapshot], lp.reals, lp.integers)
    lp.shift[:] = 0


@in_place_kernel
def _assign_bid(lp: Simplex, bid: int, value: int) -> None:
    """Fix `bid` to `value`. In set packing, the value 1 also fixes all conflicting bids to 0."""
    if has_general_rows(lp):
        fix_variable(lp, bid, value)
        propagate_rows(lp, bid)
        return
    if value:
        for row in lp.columns.items[lp.columns.offsets[bid] : lp.columns.offsets[bid + 1]]:
            for other in lp.rows.items[lp.rows.offsets[row] : lp.rows.offsets[row + 1]]:
                if lp.fixed[other] == FREE and other != bid:
                    fix_variable(lp, other, 0)
    fix_variable(lp, bid, value)


@in_place_kernel
def _choose_bid(lp: Simplex, tree: Tree, target: int) -> int:
    """Reliability branching: the bid with the best pseudocost score, initialized by strong branching. -1 if none."""
    for _ in range(_TRIALS_PER_NODE):
        bid = _find_best_candidate(lp, tree)
        if bid < 0 or min(tree.gain_counts[0, bid], tree.gain_counts[1, bid]) >= _RELIABILITY_THRESHOLD:
            break
        objective, lp_value = lp.totals[OBJECTIVE], get_value(lp, bid)
        _save_lp(lp, tree, _TRIAL_SNAPSHOT)
        for value in range(2):
            _assign_bid(lp, bid, value)
            run_dual_simplex(lp, float(target), to_int64(_TRIAL_PIVOTS), to_int64(UNLIMITED))
            _update_pseudocost(tree, bid, value, objective - lp.totals[OBJECTIVE], abs(value - lp_value))
            _restore_lp(lp, tree, to_int64(_TRIAL_SNAPSHOT))
    bid = _find_best_candidate(lp, tree)
    # With rounded weights or an unsolved LP, the subtree of an integral node may still have a better allocation.
    if bid < 0:
        for other in lp.free[: lp.counters[FREE_VARIABLES]]:
            is_free_bid = other < tree.weights.size and lp.fixed[other] == FREE
            if is_free_bid and (bid < 0 or get_value(lp, other) > get_value(lp, bid)):
                bid = to_int64(other)
    return bid


@in_place_kernel
def search_tree(lp: Simplex, tree: Tree, target: int, max_work: int) -> tuple[int, int]:
    """Resume the search. With FOUND, also returns the length of a prefix of `winners` of weight `target` or more."""
    max_pivots = 100 + 4 * lp.basis.size
    while lp.work[0] < max_work:
        status = run_dual_simplex(lp, target * (1 - 1e-9 * np.sign(target)), max_pivots, to_int64(UNLIMITED))
        if tree.last_branch[1] > _INT_TOLERANCE:
            depth, gain = tree.counters[DEPTH] - 1, tree.last_branch[0] - lp.totals[OBJECTIVE]
            _update_pseudocost(tree, tree.path_bids[depth], tree.path_values[depth], gain, tree.last_branch[1])
            tree.last_branch[1] = 0
        bound = _compute_bound(lp, tree, status)
        if bound >= target and (lp.totals[OBJECTIVE] < target or status == UNFINISHED):
            refine_solution(lp)
            bound = _compute_bound(lp, tree, run_dual_simplex(lp, -np.inf, max_pivots, to_int64(UNLIMITED)))
        bid = -1
        if bound >= target:
            is_first_visit = tree.counters[LAST_ROUNDED] != tree.counters[NODES]
            if is_first_visit:
                tree.counters[LAST_ROUNDED] = tree.counters[NODES]
                count, weight = _round_solution(lp, tree)
                if weight >= target:
                    return FOUND, count
            # Fixing may leave no free bid, so with general rows it needs an LP solution that was rounded.
            if bound < NO_BOUND and (is_first_visit or not has_general_rows(lp)):
                _fix_by_surplus(lp, tree, bound - target)
            bid = _choose_bid(lp, tree, target)
        tree.counters[NODES] += 1
        if bid >= 0:
            _push_level(lp, tree, bid, bound)
        elif not _backtrack(lp, tree, target):
            return FINISHED, 0
    return PAUSED, 0


@inline_kernel
def _compute_bound(lp: Simplex, tree: Tree, status: int) -> int:
    if has_general_rows(lp):
        return compute_general_bound(lp, tree.weights, tree.surpluses, status == UNFINISHED)
    return compute_dual_bound(lp, tree.weights, tree.surpluses)


@inline_kernel
def _copy_state(lp: Simplex, reals: Floats, integers: Int32s, to_reals: Floats, to_integers: Int32s) -> None:
    used = reals.size - lp.inverse.size + integers[TIGHT_ROWS] * lp.basis.size
    for index in range(used):
        to_reals[index] = reals[index]
    for index in range(integers.size):
        to_integers[index] = integers[index]
    lp.work[0] += used + integers.size // 2


@inline_kernel
def _push_level(lp: Simplex, tree: Tree, bid: int, bound: int) -> None:
    level = tree.counters[LEVEL]
    tree.open_depths[level], tree.open_bounds[level] = tree.counters[DEPTH], bound
    tree.counters[LEVEL] += 1
    _save_lp(lp, tree, _get_snapshot(tree, level))
    tree.saved_levels[_get_snapshot(tree, level)] = level
    _apply_branch(lp, tree, tree.counters[DEPTH], bid, 1)


@inline_kernel
def _backtrack(lp: Simplex, tree: Tree, target: int) -> bool:
    level = tree.counters[LEVEL] - 1
    while level >= 0 and tree.open_bounds[level] < target:
        level -= 1
    if level < 0:
        return False
    tree.counters[LEVEL], depth = level, tree.open_depths[level]
    is_saved = tree.saved_levels[_get_snapshot(tree, level)] == level
    _restore_lp(lp, tree, _get_snapshot(tree, level) if is_saved else _ROOT_SNAPSHOT)
    for ancestor in range(0 if is_saved else depth):
        _assign_bid(lp, to_int64(tree.path_bids[ancestor]), to_int64(tree.path_values[ancestor]))
    _apply_branch(lp, tree, depth, to_int64(tree.path_bids[depth]), 0)
    tree.last_branch[1] *= is_saved
    return True


@inline_kernel
def _get_snapshot(tree: Tree, level: int) -> int:
    return _FIRST_LEVEL + level % (tree.saved_levels.size - _FIRST_LEVEL)


@inline_kernel
def _apply_branch(lp: Simplex, tree: Tree, depth: int, bid: int, value: int) -> None:
    tree.path_bids[depth], tree.path_values[depth], tree.counters[DEPTH] = bid, value, depth + 1
    tree.last_branch[0], tree.last_branch[1] = lp.totals[OBJECTIVE], abs(value - get_value(lp, bid))
    _assign_bid(lp, bid, to_int64(value))


@inline_kernel
def _round_solution(lp: Simplex, tree: Tree) -> tuple[int, int]:
    """Fill `winners` with the bids above 0.5. Returns their count and weight, or `-NO_BOUND` if they are infeasible."""
    count, weight = 0, 0
    lp.inverse_row[:] = 0
    for bid in range(tree.weights.size):
        if lp.fixed[bid] == 1 or (lp.fixed[bid] == FREE and get_value(lp, bid) > 0.5 + _INT_TOLERANCE):
            for entry in range(lp.columns.offsets[bid], lp.columns.offsets[bid + 1]):
                lp.inverse_row[lp.columns.items[entry]] += get_coefficient(lp.column_coefficients, entry)
            tree.winners[count] = bid
            count, weight = count + 1, weight + tree.weights[bid]
    for row, limit in enumerate(lp.limits):
        if lp.inverse_row[row] > limit:
            return 0, -NO_BOUND
    return count, weight


@inline_kernel
def _fix_by_surplus(lp: Simplex, tree: Tree, margin: int) -> None:
    """Reduced-cost fixing: to 0 for a surplus below `-margin`, and with general rows to 1 for one above `margin`."""
    for bid in lp.free[: lp.counters[FREE_VARIABLES]]:
        if bid < tree.weights.size and lp.fixed[bid] == FREE and lp.positions[bid] < 0:
            if -tree.surpluses[bid] > margin and lp.values[bid] == 0:
                fix_variable(lp, bid, 0)
            elif has_general_rows(lp) and tree.surpluses[bid] > margin and lp.values[bid] == 1:
                fix_variable(lp, bid, 1)


@inline_kernel
def _find_best_candidate(lp: Simplex, tree: Tree) -> int:
    best, best_score = -1, -1.0
    for position, bid in enumerate(lp.basis):
        lp_value = lp.basic_values[position]
        if bid < tree.weights.size and lp.fixed[bid] == FREE and _INT_TOLERANCE < lp_value < 1 - _INT_TOLERANCE:
            score = lp_value * _get_pseudocost(tree, bid, 0) * (1 - lp_value) * _get_pseudocost(tree, bid, 1)
            score *= _INDICATOR_PRIORITY if bid >= tree.first_indicator else 1.0
            if score > best_score:
                best, best_score = to_int64(bid), score
    return best


@inline_kernel
def _get_pseudocost(tree: Tree, bid: int, value: int) -> float:
    """The bid's pseudocost, shrunk toward the mean for its weight."""
    prior = tree.magnitudes[bid] * (tree.gain_totals[value, -1] + 0.1) / (tree.gain_counts[value, -1] + 1)
    return float((tree.gain_totals[value, bid] + 0.3 * prior) / (tree.gain_counts[value, bid] + 0.3))


@inline_kernel
def _update_pseudocost(tree: Tree, bid: int, value: int, gain: float, distance: float) -> None:
    tree.branch_gains[value] += max(0.0, gain)
    gain = max(0.0, gain) / distance
    tree.gain_totals[value, bid] += gain
    tree.gain_counts[value, bid] += 1
    tree.gain_totals[value, -1] += gain / tree.magnitudes[bid]
    tree.gain_counts[value, -1] += 1
