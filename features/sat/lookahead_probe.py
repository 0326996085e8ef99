"""Random dives of the lookahead solver, which estimate the work of its whole tree (Knuth 1975)."""

import math

import numpy as np

from features.group import Measurement
from features.sat.probe import make_probe_group
from features.statistics import divide_or_nan, summarize_spread
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.sat.lookahead import DEAD_END, OPEN, Tree, create_tree, get_verdict, return_to_root, search_tree
from solvers.sat.lookahead_trail import assign_units

_WORK_BUDGET = 3_500_000
_MAX_DIVES = 16
_MAX_SIZE = 200_000  # on larger formulas, the budget would cover only a few nodes
_STATISTICS = (
    "log_work",
    "mean_depth",
    "depth_variation",
    "dives",
    "log_node_work",
    "root_share",
    "literals_per_branch",
)


def _measure_lookahead(formula: Formula) -> Measurement[Verdict]:
    tree = create_tree(formula)
    if not assign_units(tree.trail):
        return Measurement((math.nan,) * len(_STATISTICS), UNSATISFIABLE)
    outcome, dives = _run_dives(tree)
    log_works, depths, branched_literals = np.array(dives).T
    log_work = (np.logaddexp2.reduce(log_works) - math.log2(len(dives))) * math.log10(2)
    values = (
        log_work,
        *summarize_spread(depths)[:2],
        len(dives),
        math.log10(max(tree.trail.work[0], 1) / max(tree.path.nodes[0], 1)),
        tree.trail.length[0] / formula.variable_count if outcome == OPEN else math.nan,
        divide_or_nan(branched_literals.sum(), depths.sum()),
    )
    if outcome == OPEN and log_work < math.log10(_WORK_BUDGET):
        outcome = search_tree(tree, _WORK_BUDGET - int(tree.trail.work[0]), False)
    return Measurement(values, None if outcome == OPEN else get_verdict(tree, outcome))


def _run_dives(tree: Tree) -> tuple[int, list[tuple[float, int, int]]]:
    """The outcome, and the dives. An open tree is left at its root.

    A dive that exhausts the budget counts only if it is the first, and then gives a lower bound.
    """
    dives: list[tuple[float, int, int]] = []
    outcome = DEAD_END
    while outcome == DEAD_END and len(dives) < _MAX_DIVES:
        tree.path.depth_work[:] = 0
        outcome = search_tree(tree, _WORK_BUDGET - int(tree.trail.work[0]), True)
        if outcome != OPEN or not dives:
            dives.append(_describe_dive(tree))
        if outcome not in (OPEN, DEAD_END):
            return outcome, dives
        return_to_root(tree.trail, tree.path)
    return OPEN, dives


def _describe_dive(tree: Tree) -> tuple[float, int, int]:
    """The log2 of the tree's work if all nodes of a depth were like the dive's; its depth; the literals it set."""
    depth = int(tree.path.depth[0])
    log_work = np.logaddexp2.reduce(np.log2(tree.path.depth_work[: depth + 1] + 1) + np.arange(depth + 1))
    return float(log_work), depth, int(tree.trail.length[0] - tree.path.trail_lengths[0]) if depth else 0


LOOKAHEAD_PROBE = make_probe_group("lookahead", _STATISTICS, _measure_lookahead, _MAX_SIZE)
