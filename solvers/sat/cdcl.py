"""The clause-learning solvers that python-sat bundles."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.engines import bindings, native
from solvers.engines.loading import load_engine
from solvers.solver import Solver

ENGINES = {"kissat": "kissat404", "cadical": "cadical300", "glucose": "glucose42", "minisat": "minisat22"}
_PLAIN_OPTIONS = {"preprocess": 0, "lucky": 0, "simplify": 0, "stable": 2}

probed_engines = WeakKeyDictionary[Formula, native.TracedCadical]()
"""The CaDiCaL that has probed a formula, for the `cadical` solver to resume. It is freed with the formula."""


def make_cdcl_solver(name: str) -> Solver[Formula, Verdict]:
    def solve(formula: Formula, report: Callable[[Verdict], None]) -> None:
        can_resume = name == "cadical" and formula in probed_engines
        engine = _resume_engine(formula) if can_resume else load_engine(name, formula.clauses)
        # Reporting ends the process, so the engine is never destroyed.
        report(read_verdict(engine, engine.solve(), formula))

    return Solver(name, ENGINES[name], solve, resumed_groups=("cdcl", "cdcl_later") if name == "cadical" else ())


def _solve_plain_kissat(formula: Formula, report: Callable[[Verdict], None]) -> None:
    engine = load_engine("kissat", formula.clauses)
    bindings.configure_kissat(engine, _PLAIN_OPTIONS)
    report(read_verdict(engine, engine.solve(), formula))


# Simplification helps in long runs, but takes most of a short one on a large formula. Kissat stays in its stable mode,
# which suits satisfiable formulas (Oh 2015).
PLAIN_KISSAT = Solver(
    "kissat-plain",
    ENGINES["kissat"],
    _solve_plain_kissat,
    get_unsupported_reason=lambda formula: (
        None if native.is_available() else "this build of python-sat hides Kissat's options"
    ),
    short_runs_only=True,
)


def _resume_engine(formula: Formula) -> Any:
    engine = probed_engines.pop(formula)
    engine.discard_proof()
    engine.configure({"preprocesslight": 1})
    return engine


def read_verdict(engine: Any, satisfiable: bool, formula: Formula) -> Verdict:
    if not satisfiable:
        return UNSATISFIABLE
    model = np.array(engine.get_model(), np.int32)
    values = np.zeros(formula.variable_count, np.bool_)
    values[model[(model > 0) & (model <= values.size)] - 1] = True
    return Verdict(values)
