"""Counting after the elimination of variables outside an independent support (Lagniez, Lonca and Marquis 2016)."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from pysat.solvers import Cadical153

from problems.count.answer import Count
from problems.sat.formula import Formula, build_formula
from solvers.count import search, tables
from solvers.count.decomposition import count_reduction
from solvers.count.elimination import find_elimination
from solvers.count.reduction import Reduction, reduce_formula
from solvers.count.support import find_support, project_defined_variables
from solvers.count.variant import EXISTENTIAL, Variant, VariantTracker
from solvers.engines.loading import load_engine, to_dimacs_literals

_ROUNDS = 3
_PROJECTED_ROUNDS = 12  # later rounds add more clauses, which pays only for existential variables
_MAX_REMAINING_SHARE = 0.8  # of the variables; with more, preprocessing is not repeated
_MAX_LOG_ROWS, _MAX_WEIGHTED_LOG_ROWS = 26, 24
_UNSATISFIABLE = 20
_CONFLICTS_PER_TEST = 1_000
_MAX_CONFLICTS = 20_000
_MAX_PROPAGATIONS = 10_000_000


def count_models(formula: Formula, variant: Variant) -> Count | None:
    def count_eliminated(core: Formula, core_variant: Variant) -> Count | None:
        reduction = _eliminate_variables(core, core_variant)
        is_repeated = reduction.core.variable_count <= _MAX_REMAINING_SHARE * core.variable_count
        return count_reduction(reduction, count_models if is_repeated else _count_preprocessed)

    return count_reduction(_assert_backbone(formula, variant), count_eliminated)


def _count_preprocessed(formula: Formula, variant: Variant) -> Count | None:
    variant, elimination = project_defined_variables(formula, variant), find_elimination(formula, search.ORDERING_WORK)
    max_log_rows = _MAX_WEIGHTED_LOG_ROWS if variant.weights else _MAX_LOG_ROWS
    if elimination.remaining_count or elimination.log_rows > max_log_rows or (variant.roles == EXISTENTIAL).any():
        return search.count_models(formula, variant, search.compute_priorities(elimination))
    return tables.count_by_elimination(formula, variant, elimination)


def _assert_backbone(formula: Formula, variant: Variant) -> Reduction:
    units = np.array([(literal, 0) for literal in _find_backbone(formula)], np.int32).ravel()
    clauses = np.insert(to_dimacs_literals(formula.clauses.items), formula.clauses.offsets[1:].astype(np.intp), 0)
    return reduce_formula(build_formula(np.append(clauses, units)), variant)


def _find_backbone(formula: Formula) -> list[int]:
    """Return DIMACS literals that are true in every model, as many as the work limits allow."""
    engine, backbone = load_engine("minisat", formula.clauses), []
    engine.conf_budget(_MAX_CONFLICTS)
    if not engine.solve_limited():
        return []
    candidates = np.array(engine.get_model())
    while candidates.size:
        statistics = engine.accum_stats()
        if statistics["conflicts"] > _MAX_CONFLICTS or statistics["propagations"] > _MAX_PROPAGATIONS:
            break
        literal, candidates = int(candidates[0]), candidates[1:]
        engine.conf_budget(_CONFLICTS_PER_TEST)
        if (is_satisfiable := engine.solve_limited([-literal])) is False:
            backbone.append(literal)
            engine.add_clause([literal])
        elif is_satisfiable:
            candidates = candidates[np.array(engine.get_model())[abs(candidates) - 1] == candidates]
            engine.set_phases((-candidates).tolist())
    return backbone


def _eliminate_variables(formula: Formula, variant: Variant) -> Reduction:
    """CaDiCaL's simplifications preserve the models' projection on the variables that remain.

    Its later versions also add variables, which the support would not define.
    """
    is_kept = find_support(formula, variant)
    literals = to_dimacs_literals(formula.clauses.items).tolist()
    engine = Cadical153(literals[start:end] for start, end in pairwise(formula.clauses.offsets.tolist()))
    rounds = _PROJECTED_ROUNDS if (variant.roles == EXISTENTIAL).any() else _ROUNDS
    status, clauses = engine.process(rounds=rounds, freeze=(np.flatnonzero(is_kept) + 1).tolist())
    clauses = [[]] if status == _UNSATISFIABLE else clauses
    simplified = build_formula(np.fromiter(chain.from_iterable((*clause, 0) for clause in clauses), np.int32))
    tracker, variables = VariantTracker(variant, None), simplified.dimacs_numbers.astype(np.int64) - 1
    is_kept[variables] = True
    tracker.roles[~is_kept] = EXISTENTIAL
    tracker.keep_variables(variables)
    reduction = reduce_formula(simplified, Variant(tracker.roles, tracker.weights), tracker.compute_weight())
    return replace(reduction, free_count=reduction.free_count + tracker.free_count)
