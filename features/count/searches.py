"""Probes that measure the progress of short runs of the search-based counters."""

import math

from features.count.reduction import create_core_probe, to_count
from features.count.widths import get_elimination
from features.group import Measurement
from features.sat.probe import compute_work_budget, get_formula_size
from features.statistics import divide_or_nan, prefix_names
from problems.count.answer import Count
from problems.sat.formula import Formula
from solvers.count.branching import DECISIONS, DEPTH, HITS, LARGEST, TABLES
from solvers.count.enumeration import enumerate_models
from solvers.count.learning import CONFLICTS
from solvers.count.search import Search, compute_priorities

_SEARCH_FEATURES = (
    "decisions",
    "conflicts_per_decision",
    "hits_per_decision",
    "tables_per_decision",
    "depth",
    "largest_counted",
    "largest_counted_share",
    "log_decisions_in_all",
)
_MAX_MODELS = 8
_MAX_CONFLICTS = 600
_CONFLICT_WORK = 10_000_000  # a conflict takes longer in a larger formula


def _run_probe(search: Search, core: Formula, max_work: int) -> Measurement[Count]:
    models = search.run(max_work)
    counters = search.tree.counters.tolist()
    decisions, largest = counters[DECISIONS], counters[LARGEST]
    rates = (
        divide_or_nan(count, decisions)
        for count in (search.trail.counters[CONFLICTS], counters[HITS], counters[TABLES])
    )
    log_total = math.log2(decisions + 1) - (search.estimate_log_progress() if models is None else 0)
    values = (decisions, *rates, counters[DEPTH] + 1, largest, largest / core.variable_count, log_total)
    return Measurement(values, to_count(models))


def _measure_search(core: Formula) -> Measurement[Count]:
    return _run_probe(Search(core), core, compute_work_budget(core, base=600_000, passes=40, maximum=4_000_000))


def _measure_guided(core: Formula) -> Measurement[Count]:
    search = Search(core, compute_priorities(get_elimination(core)))
    return _run_probe(search, core, compute_work_budget(core, base=2_000_000, passes=60, maximum=6_000_000))


def _measure_enumeration(core: Formula) -> Measurement[Count]:
    result = enumerate_models(core, _MAX_MODELS, min(_MAX_CONFLICTS, _CONFLICT_WORK // get_formula_size(core)))
    values = (result.model_count, result.conflict_count, result.conflict_count / (result.model_count + 1))
    return Measurement(values, Count(result.model_count) if result.is_complete else None)


SEARCH_PROBE = create_core_probe("search", prefix_names("search", _SEARCH_FEATURES), _measure_search)
GUIDED_PROBE = create_core_probe("guided", prefix_names("guided", _SEARCH_FEATURES), _measure_guided)
ENUMERATION_PROBE = create_core_probe(
    "enumeration", prefix_names("enumeration", ("models", "conflicts", "conflicts_per_model")), _measure_enumeration
)
