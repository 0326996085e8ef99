"""Solvers for winner determination."""

from importlib.metadata import version
from importlib.util import find_spec

from problems.wdp.answer import AuctionAnswer
from problems.wdp.auction import Auction
from problems.wdp.program import Program
from solvers.solver import Solver
from solvers.wdp import libraries, methods
from solvers.wdp.applicability import (
    Check,
    check_bid_count,
    check_good_count,
    check_no_payments,
    check_packing,
    create_range_check,
)
from solvers.wdp.driver import Driver
from solvers.wdp.incumbent import Incumbent
from solvers.wdp.program_highs import solve_program_with_highs
from solvers.wdp.program_search import search_program
from solvers.wdp.program_solving import ProgramMethod
from solvers.wdp.relaxation import MAX_ROWS
from solvers.wdp.state import get_solver_state


def _search_or_use_highs(program: Program, incumbent: Incumbent) -> None:
    """A program for core payments has no presolve, so it may be too large although its auction's components are not."""
    (search_program if program.limits.size <= MAX_ROWS else solve_program_with_highs)(program, incumbent)


_OWN_SEARCH = ProgramMethod(_search_or_use_highs, max_link_rows=0)
_HIGHS = ProgramMethod(solve_program_with_highs, max_link_rows=100_000)


def _combine_checks(*checks: Check) -> Check:
    return lambda auction: next(filter(None, (check(auction) for check in checks)), None)


def _create_solver(
    name: str, release: str, method: methods.Method, *checks: Check, program_method: ProgramMethod | None = None
) -> Solver[Auction, AuctionAnswer]:
    """Without `program_method`, the solver takes only set packing."""
    get_reason = _combine_checks(*checks) if program_method else _combine_checks(check_packing, *checks)
    return Solver(name, release, Driver(method, program_method or _OWN_SEARCH).solve, get_unsupported_reason=get_reason)


_check_float_range = create_range_check(libraries.FLOAT_RANGE)
_OPTIONAL_SOLVERS = (
    ("scip", "pyscipopt", libraries.solve_with_scip, _check_float_range),
    ("cp-sat", "ortools", libraries.solve_with_cp_sat, create_range_check(libraries.INTEGER_RANGE)),
)

SOLVERS: tuple[Solver[Auction, AuctionAnswer], ...] = (
    _create_solver("lp-branch", "1", methods.solve_with_lp_branching, check_good_count, program_method=_OWN_SEARCH),
    _create_solver("clique", "1", methods.solve_with_cliques, check_bid_count),
    _create_solver("branch-cut", "1", methods.solve_with_branch_and_cut, check_good_count, check_bid_count),
    _create_solver("cass", "1", methods.solve_with_cass, check_good_count, check_bid_count),
    _create_solver("lp-fixing", version("highspy"), libraries.solve_with_fixing, check_good_count, _check_float_range),
    _create_solver("highs", version("highspy"), libraries.solve_with_highs, _check_float_range, program_method=_HIGHS),
    Solver(
        "annealing",
        "1",
        lambda auction, report: get_solver_state(auction).solve_by_annealing(report),
        is_complete=False,
        get_unsupported_reason=_combine_checks(check_packing, check_no_payments),
    ),
    *(
        _create_solver(name, version(package), method, check)
        for name, package, method, check in _OPTIONAL_SOLVERS
        if find_spec(package)
    ),
)
