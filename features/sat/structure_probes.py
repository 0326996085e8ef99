"""Structure that clause learning cannot use: parity and exactly-one constraints, pigeonholes and symmetries.

Each probe measures how much structure it found, and decides the formula where that is enough.
"""

import math

import numpy as np

from features.group import Measurement
from features.sat.probe import compute_work_budget, get_formula_size, make_probe_group
from features.statistics import divide_or_nan
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.sat.automorphisms import Symmetries
from solvers.sat.cdcl import read_verdict
from solvers.sat.exactly_one import refute_exactly_one
from solvers.sat.parity import find_equations, solve_equations
from solvers.sat.pigeons import find_matchings
from solvers.sat.symmetry import MIN_SYMMETRIC_SHARE, bound_symmetric_share, get_symmetries, load_with_symmetry_breaking

_MAX_SIZE = 500_000
_MIN_PARITY_SHARE = 0.25  # of the clauses; with fewer, the equations alone seldom decide anything
_ELIMINATION_WORK = 30_000_000
_EXACTLY_ONE_FAILED_WORK = 5_000
_EXACTLY_ONE_WORK = 200_000
_MAX_EXACTLY_ONE_SIZE = 50_000  # the `cardinality` solver takes larger formulas
_MAX_SYMMETRY_SIZE = 150_000
_SYMMETRY_WORK = 15_000_000
_MIN_LOG_SYMMETRIES = 4  # fewer seldom turn a hard formula into one that a probe can decide
_SYMMETRY_CONFLICT_BUDGET = 500


def _measure_parity(formula: Formula) -> Measurement[Verdict]:
    equations = find_equations(formula)
    share, count, members = equations.clause_count / formula.clause_count, equations.odd.size, equations.variables.items
    variables = int(np.count_nonzero(np.bincount(members)))
    found = (share, variables / formula.variable_count, divide_or_nan(members.size, count))
    result = (
        solve_equations(equations, formula.variable_count, _ELIMINATION_WORK) if share >= _MIN_PARITY_SHARE else None
    )
    if result is None:
        return Measurement((*found, math.nan, math.nan))
    values = (*found, result.rank / count, variables - result.rank)
    if result.values is None:
        return Measurement(values, UNSATISFIABLE)
    return Measurement(values, Verdict(result.values) if share == 1 else None)


def _measure_pigeons(formula: Formula) -> Measurement[Verdict]:
    matchings = find_matchings(formula, compute_work_budget(formula, 50_000, 30, 1_000_000))
    if not matchings:
        return Measurement((0, math.nan, math.nan, math.nan))
    first = matchings[0]
    values = (
        first.literal_count / formula.variable_count,
        first.literal_count / first.pigeons,
        first.literal_count / first.holes,
        min(matching.holes / matching.pigeons for matching in matchings),
    )
    return Measurement(values, UNSATISFIABLE if any(each.matched < each.pigeons for each in matchings) else None)


def _measure_exactly_one(formula: Formula) -> Measurement[Verdict]:
    result = refute_exactly_one(formula, _EXACTLY_ONE_FAILED_WORK, _EXACTLY_ONE_WORK)
    return Measurement(
        (result.constraint_count / formula.variable_count,), UNSATISFIABLE if result.is_refuted else None
    )


def _measure_symmetry(formula: Formula) -> Measurement[Verdict]:
    symmetric_share = bound_symmetric_share(formula)
    if symmetric_share < MIN_SYMMETRIC_SHARE or get_formula_size(formula) > _MAX_SYMMETRY_SIZE:
        return Measurement((symmetric_share, *(math.nan,) * 5))
    symmetries = get_symmetries(formula, _SYMMETRY_WORK)
    log_count = sum(math.log10(orbit.size) for orbit in symmetries.orbits)
    moved = np.zeros(formula.variable_count, np.bool_)
    for literals, _ in symmetries.generators:
        moved[literals >> 1] = True
    group_size = (symmetries.log_bound, log_count, log_count / moved.size)
    verdict = _probe_with_symmetry_breaking(formula, symmetries) if log_count >= _MIN_LOG_SYMMETRIES else None
    return Measurement((symmetric_share, *group_size, len(symmetries.generators), moved.mean()), verdict)


def _probe_with_symmetry_breaking(formula: Formula, symmetries: Symmetries) -> Verdict | None:
    engine = load_with_symmetry_breaking(formula, symmetries)
    engine.configure({"preprocesslight": 0})
    engine.conf_budget(_SYMMETRY_CONFLICT_BUDGET)
    satisfiable = engine.solve_limited()
    return None if satisfiable is None else read_verdict(engine, satisfiable, formula)


PARITY_PROBE = make_probe_group(
    "parity",
    ("clause_share", "variable_share", "mean_length", "rank_share", "free_variables"),
    _measure_parity,
    _MAX_SIZE,
)
PIGEON_PROBE = make_probe_group(
    "pigeons",
    ("places_per_variable", "places_per_pigeon", "places_per_hole", "holes_per_pigeon"),
    _measure_pigeons,
    _MAX_SIZE,
)
EXACTLY_ONE_PROBE = make_probe_group(
    "exactly_one", ("constraints_per_variable",), _measure_exactly_one, _MAX_EXACTLY_ONE_SIZE
)
SYMMETRY_PROBE = make_probe_group(
    "symmetry",
    ("alike_share", "log_bound", "log_count", "log_count_per_variable", "generators", "moved_share"),
    _measure_symmetry,
    _MAX_SIZE,
)
