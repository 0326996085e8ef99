"""Model enumeration with CaDiCaL and blocking clauses. It suits hard formulas with few models."""

from typing import NamedTuple

import numpy as np

from problems.count.answer import Count
from problems.kernels import Int64s
from problems.sat.formula import Formula
from solvers.count.variant import PROJECTED, Variant
from solvers.engines.loading import load_engine

_MAX_MODELS = 1_000  # each blocking clause slows the search


class Enumeration(NamedTuple):
    model_count: int
    conflict_count: int
    is_complete: bool


def count_models(formula: Formula, variant: Variant) -> Count | None:
    """`variant` must have no weights."""
    result = enumerate_models(formula, _MAX_MODELS, projection=np.flatnonzero(variant.roles == PROJECTED))
    return Count(result.model_count) if result.is_complete else None


def enumerate_models(
    formula: Formula, max_models: int, max_conflicts: int | None = None, projection: Int64s | None = None
) -> Enumeration:
    variables = range(formula.variable_count) if projection is None else projection.tolist()
    engine, model_count = load_engine("cadical", formula.clauses), 0
    if max_conflicts:
        engine.configure({"preprocesslight": 0})  # preprocessing ignores the conflict budget
    while True:
        if max_conflicts:
            engine.conf_budget(max(1, max_conflicts - engine.accum_stats()["conflicts"]))
        satisfiable = engine.solve_limited() if max_conflicts else engine.solve()
        if not satisfiable or model_count == max_models:
            return Enumeration(model_count, engine.accum_stats()["conflicts"], satisfiable is False)
        model_count += 1
        model = engine.get_model()
        engine.add_clause([-model[variable] for variable in variables])
        engine.configure({"lucky": 0})  # otherwise each call retries the same trivial assignments
