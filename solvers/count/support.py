"""Independent supports: variables whose values determine those of all projected variables in a model."""

import numpy as np

from problems.kernels import Bools
from problems.sat.formula import Formula
from problems.sparse import Rows, get_row_sizes
from solvers.count.definitions import find_gate_inputs, project_gate_outputs
from solvers.count.variant import EXISTENTIAL, PROJECTED, WEIGHTED, Variant
from solvers.engines.loading import load_engine

_CONFLICTS_PER_TEST = 300
_MAX_CONFLICTS = 20_000
_MAX_PROPAGATIONS = 10_000_000


class _DefinabilityOracle:
    """Padoa's method: a set defines a variable if no two models agree on the set and differ on that variable."""

    def __init__(self, formula: Formula) -> None:
        self._variable_count, (offsets, literals) = formula.variable_count, formula.clauses
        copied_literals = literals + np.uint32(2 * formula.variable_count)
        both = Rows(np.append(offsets, offsets[1:] + offsets[-1]), np.append(literals, copied_literals))
        self._engine = load_engine("minisat", both)

    @property
    def is_exhausted(self) -> bool:
        statistics = self._engine.accum_stats()
        return bool(statistics["conflicts"] > _MAX_CONFLICTS or statistics["propagations"] > _MAX_PROPAGATIONS)

    def add_selector(self, variable: int) -> int:
        """Return a literal that makes both models agree on `variable`."""
        first, second, selector = (variable + 1 + copy * self._variable_count for copy in range(3))
        self._engine.append_formula([[-selector, first, -second], [-selector, -first, second]])
        return selector

    def add_input(self, variable: int) -> None:
        self._engine.add_clause([self.add_selector(variable)])

    def is_defined(self, variable: int, selectors: list[int]) -> bool:
        """By the inputs and the variables of `selectors`. False if the test exceeds its conflict budget."""
        self._engine.conf_budget(_CONFLICTS_PER_TEST)
        assumptions = [variable + 1, -(variable + 1 + self._variable_count), *selectors]
        return self._engine.solve_limited(assumptions) is False


def find_support(formula: Formula, variant: Variant) -> Bools:
    """Start from the inputs of the gates, and remove each unweighted one that the others define."""
    is_input, oracle = find_gate_inputs(formula, variant), _DefinabilityOracle(formula)
    for variable in np.flatnonzero(variant.roles == WEIGHTED).tolist():
        oracle.add_input(variable)
    candidates = np.flatnonzero(is_input & (variant.roles == PROJECTED))
    occurrence_counts = get_row_sizes(formula.occurrences).reshape(-1, 2).sum(axis=1)
    # Variables with few occurrences are tested first, since they are the cheapest to eliminate.
    stack = candidates[np.argsort(-occurrence_counts[candidates], kind="stable")].tolist()
    selectors = [*map(oracle.add_selector, stack)]
    while stack and not oracle.is_exhausted:
        variable, _ = stack.pop(), selectors.pop()
        if oracle.is_defined(variable, selectors):
            is_input[variable] = False
        else:
            oracle.add_input(variable)
    return is_input


def project_defined_variables(formula: Formula, variant: Variant) -> Variant:
    """Add to the projection the variables that it defines, so that the search may branch on them."""
    roles = project_gate_outputs(formula, variant).roles.copy()
    if (roles == EXISTENTIAL).any():
        oracle = _DefinabilityOracle(formula)
        for variable in np.flatnonzero(roles != EXISTENTIAL).tolist():
            oracle.add_input(variable)
        for variable in np.flatnonzero(roles == EXISTENTIAL).tolist():
            if not oracle.is_exhausted and oracle.is_defined(variable, []):
                roles[variable] = PROJECTED
                oracle.add_input(variable)
    return Variant(roles, variant.weights)
