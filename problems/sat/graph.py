"""The variable graph, which joins two variables when a clause holds both."""

import numpy as np

from problems.named_graph import NamedGraph, build_clique_union
from problems.sat.formula import Formula
from problems.sparse import Rows


def build_variable_graph(formula: Formula) -> NamedGraph:
    """Of the clean formula, so without tautologies and the variables that no other clause holds."""
    offsets, literals = formula.clauses
    return NamedGraph(
        "variables",
        formula.dimacs_numbers,
        lambda: build_clique_union(Rows(offsets, literals >> np.uint32(1)), formula.variable_count),
    )
