"""CaDiCaL on a formula with clauses added that rule out all but a few of each set of symmetric assignments.

They keep the greatest in one order of the literals (Crawford, Ginsberg, Luks and Roy 1996), and are encoded as by
Devriendt, Bogaerts, Bruynooghe and Denecker (2016).
"""

from collections.abc import Callable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from problems.sparse import get_row_sizes
from solvers.engines.loading import load_engine, to_dimacs_literals
from solvers.sat.automorphisms import Symmetries, find_symmetries, iterate_literal_colors
from solvers.sat.cdcl import ENGINES, read_verdict
from solvers.solver import Solver

MAX_LITERALS = 1_000_000
MIN_SYMMETRIC_SHARE = 0.9  # circuits have many small symmetries, and breaking those gains nothing
_COLOR_ROUNDS = 6
_MAX_WORK = 60_000_000
_MAX_COMPARED = 100  # literals of one symmetry

_share_cache = WeakKeyDictionary[Formula, float]()
_symmetry_cache = WeakKeyDictionary[Formula, Symmetries]()


def bound_symmetric_share(formula: Formula) -> float:
    """A quick upper bound on the share of literals that symmetries move. It is not refined once it is low."""
    if formula not in _share_cache:
        share = 0.0
        for _, colors in zip(range(_COLOR_ROUNDS), iterate_literal_colors(formula), strict=False):
            repeats = np.unique(colors, return_counts=True)[1]
            share = int(repeats[repeats > 1].sum()) / max(colors.size, 1)
            if share < MIN_SYMMETRIC_SHARE:
                break
        _share_cache[formula] = share
    return _share_cache[formula]


def get_symmetries(formula: Formula, max_work: int) -> Symmetries:
    """A search that finishes within `max_work` is cached per formula, so the solver reuses the probe's."""
    symmetries = _symmetry_cache.get(formula) or find_symmetries(formula, max_work)
    if symmetries.finished:
        _symmetry_cache[formula] = symmetries
    return symmetries


def load_with_symmetry_breaking(formula: Formula, symmetries: Symmetries) -> Any:
    engine = load_engine("cadical", formula.clauses)
    for clause in generate_breaking_clauses(symmetries):
        engine.add_clause(clause)
    return engine


def generate_breaking_clauses(symmetries: Symmetries) -> Iterator[list[int]]:
    """DIMACS clauses, with new variables, that the greatest of each set of symmetric assignments can satisfy."""
    for orbit in symmetries.orbits:
        first, *others = to_dimacs_literals(orbit).tolist()
        yield from ([first, -other] for other in others)
    prefix_equal = symmetries.order.size  # the newest variable, which is true if all pairs compared so far are equal
    for generator in symmetries.generators:
        guard: list[int] = []
        compared = set[tuple[int, int]]()
        for number, image in zip(
            *(to_dimacs_literals(side[:_MAX_COMPARED]).tolist() for side in generator), strict=True
        ):
            if image == -number:
                yield [*guard, number]
                break
            if (image, number) not in compared and (-image, -number) not in compared:
                compared.add((number, image))
                prefix_equal += 1
                yield from ([*guard, number, -image], [*guard, number, prefix_equal], [*guard, -image, prefix_equal])
                guard = [-prefix_equal]


def _solve_with_symmetry_breaking(formula: Formula, report: Callable[[Verdict], None]) -> None:
    searchable = formula.clause_count and get_row_sizes(formula.clauses).all()
    engine = (
        load_with_symmetry_breaking(formula, get_symmetries(formula, _MAX_WORK))
        if searchable
        else load_engine("cadical", formula.clauses)
    )
    report(read_verdict(engine, engine.solve(), formula))


def _get_unsupported_reason(formula: Formula) -> str | None:
    if formula.clauses.items.size > MAX_LITERALS:
        return f"it has more than {MAX_LITERALS:,} literals"
    return "it has too little symmetry" if bound_symmetric_share(formula) < MIN_SYMMETRIC_SHARE else None


SYMMETRY = Solver(
    "symmetry", f"1-{ENGINES['cadical']}", _solve_with_symmetry_breaking, get_unsupported_reason=_get_unsupported_reason
)
