"""Deciding a tiny formula by lookahead."""

from features.sat.probe import get_formula_size
from features.tiny import create_tiny_probe
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.sat.lookahead import OPEN, REFUTED, create_tree, get_verdict, search_tree
from solvers.sat.lookahead_trail import assign_units

_MAX_SIZE = 1_000
_WORK_BUDGET = 300_000


def _decide_formula(formula: Formula) -> Verdict | None:
    tree = create_tree(formula)
    outcome = search_tree(tree, _WORK_BUDGET, False) if assign_units(tree.trail) else REFUTED
    return None if outcome == OPEN else get_verdict(tree, outcome)


TINY_PROBE = create_tiny_probe(lambda formula: get_formula_size(formula) <= _MAX_SIZE, _decide_formula)
