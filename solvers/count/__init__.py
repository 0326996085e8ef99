"""Model counters. Each runs on the reduced formula, and declines the weights or projection that it would ignore."""

from collections.abc import Callable

from problems.count.answer import Count
from problems.count.variant import VariantFormula
from problems.sat.formula import Formula
from solvers.count import enumeration, ganak, preprocessing, search, sweep, tables
from solvers.count.decomposition import CoreCounter, count_reduced
from solvers.count.reduction import Reduction, get_reduction
from solvers.count.variant import EXISTENTIAL
from solvers.solver import Solver

_Report = Callable[[Count], None]


def _wrap_counter(count_core: CoreCounter) -> Callable[[Formula, _Report], None]:
    def solve(formula: Formula, report: _Report) -> None:
        if count := count_reduced(formula, count_core):
            report(count)

    return solve


def _wrap_check(get_reason: Callable[[Reduction], str | None]) -> Callable[[Formula], str | None]:
    return lambda formula: get_reason(get_reduction(formula)) if isinstance(formula, VariantFormula) else None


def _decline_weights(reduction: Reduction) -> str | None:
    return "it does not support weights" if reduction.variant.weights else None


def _decline_projection(reduction: Reduction) -> str | None:
    return "it does not support a projection" if (reduction.extended_variant.roles == EXISTENTIAL).any() else None


def _solve_with_ganak(formula: Formula, report: _Report) -> None:
    """Ganak gets the whole core and the original projection, from which its preprocessor starts."""
    reduction = get_reduction(formula)
    known = reduction.core_models
    count = ganak.count_models(reduction.core, reduction.variant) if known is None else Count(known)
    report(reduction.extend_count(count))


_ENUMERATION = Solver(
    "enumeration",
    "1",
    _wrap_counter(enumeration.count_models),
    is_complete=False,
    get_unsupported_reason=_wrap_check(_decline_weights),
)
_GANAK = Solver(
    "ganak",
    ganak.VERSION or "",
    _solve_with_ganak,
    get_unsupported_reason=_wrap_check(lambda reduction: ganak.get_unsupported_reason(reduction.variant)),
)

# Collection runs them in this order, and caps a run once another solver has been much faster.
SOLVERS: tuple[Solver[Formula, Count], ...] = (
    Solver("tables", "1", _wrap_counter(tables.count_models), get_unsupported_reason=_wrap_check(_decline_projection)),
    _ENUMERATION,
    Solver("components", "1", _wrap_counter(search.count_models)),
    Solver("sweep", "1", _wrap_counter(sweep.count_models), get_unsupported_reason=_wrap_check(_decline_projection)),
    Solver("components-guided", "1", _wrap_counter(search.count_guided)),
    Solver("preprocessed", "1", _wrap_counter(preprocessing.count_models)),
    *([_GANAK] if ganak.VERSION else []),
)
