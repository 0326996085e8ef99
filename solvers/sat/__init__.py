"""SAT solvers."""

from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.sat import lookahead, probsat, weighting
from solvers.sat.cardinality import CARDINALITY
from solvers.sat.cdcl import PLAIN_KISSAT, make_cdcl_solver
from solvers.sat.simulation import SIMULATION
from solvers.sat.symmetry import SYMMETRY
from solvers.solver import Solver

# Collection races them in this order, and stops a run early once another has been much faster.
SOLVERS: tuple[Solver[Formula, Verdict], ...] = (
    CARDINALITY,
    PLAIN_KISSAT,
    Solver("lookahead", "1", lookahead.solve_lookahead),
    SYMMETRY,
    SIMULATION,
    Solver("local-search", "2", probsat.solve_probsat, is_complete=False),
    Solver("weighting", "1", weighting.solve_weighting, is_complete=False),
    *map(make_cdcl_solver, ("cadical", "kissat", "glucose", "minisat")),
)
