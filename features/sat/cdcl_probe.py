"""The start of CaDiCaL's search, in two stages. The `cadical` solver resumes that search.

Of the bundled solvers, only CaDiCaL respects a budget, reports statistics and can resume.
"""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from features.group import Measurement
from features.sat.probe import make_probe_group
from features.statistics import divide_or_nan
from problems.kernels import Int64s
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.engines.loading import load_engine
from solvers.engines.native import TracedCadical, get_cadical_statistic
from solvers.sat.cdcl import probed_engines, read_verdict

CONFLICT_BUDGET = 250
_LATER_CONFLICTS = 1_000
_MAX_SIZE = 500_000
# A conflict can take thousands of propagations, which CaDiCaL cannot limit. So a stage measures their rate in its
# first conflicts, and then lowers the conflict budget to fit `_PROPAGATION_BUDGET`.
_TRIAL_CONFLICTS = 25
_PROPAGATION_BUDGET = 120_000

_SEARCH_STATISTICS = (
    "conflicts",
    "decisions_per_conflict",
    "propagations_per_conflict",
    "restarts_per_conflict",
    "propagations_per_decision",
    "propagated_share_per_conflict",
    "ticks_per_conflict",
    "clause_growth",
    "fixed_share",
    "learned_size_mean",
    "learned_size_low",
    "learned_size_variation",
    "learned_short_share",
    "learned_size_per_variable",
)
_TRENDS = ("decisions_per_conflict", "propagations_per_conflict", "learned_size_mean", "learned_size_low")


@dataclass(frozen=True)
class _Stage:
    features: dict[str, float]
    verdict: Verdict | None


_first_stage_cache = WeakKeyDictionary[Formula, _Stage]()  # for engines that have run only the first stage


def _measure_first_stage(formula: Formula) -> Measurement[Verdict]:
    engine = load_engine("cadical", formula.clauses, TracedCadical())
    # Preprocessing is outside the conflict budget, and would cost several times as much as the search.
    engine.configure({"preprocesslight": 0})
    stage = _run_stage(engine, formula, CONFLICT_BUDGET)
    probed_engines[formula], _first_stage_cache[formula] = engine, stage
    return Measurement(tuple(stage.features.values()), stage.verdict)


def _measure_later_stage(formula: Formula) -> Measurement[Verdict]:
    if formula not in _first_stage_cache or formula not in probed_engines:
        _measure_first_stage(formula)
    first = _first_stage_cache.pop(formula)
    if first.verdict:
        return Measurement((math.nan,) * len(CDCL_LATER_PROBE.feature_names), first.verdict)
    later = _run_stage(probed_engines[formula], formula, _LATER_CONFLICTS)
    trends = (divide_or_nan(later.features[name], first.features[name]) for name in _TRENDS)
    newly_fixed = later.features["fixed_share"] - first.features["fixed_share"]
    return Measurement((*later.features.values(), *trends, newly_fixed), later.verdict)


def _run_stage(engine: Any, formula: Formula, conflicts: int) -> _Stage:
    before = _read_counters(engine)
    satisfiable = _solve_within_budget(engine, conflicts)
    counts = {name: count - before[name] for name, count in _read_counters(engine).items()}
    values = (
        counts["conflicts"],
        *(divide_or_nan(counts[name], counts["conflicts"]) for name in ("decisions", "propagations", "restarts")),
        divide_or_nan(counts["propagations"], counts["decisions"]),
        divide_or_nan(counts["propagations"], counts["conflicts"] * formula.variable_count),
        divide_or_nan(counts["ticks"], counts["conflicts"]),
        engine.nof_clauses() / formula.clause_count,
        get_cadical_statistic(engine, "fixed") / formula.variable_count,
        *_describe_sizes(parse_learned_sizes(engine.read_proof_steps()), formula.variable_count),
    )
    verdict = None if satisfiable is None else read_verdict(engine, satisfiable, formula)
    return _Stage(dict(zip(_SEARCH_STATISTICS, values, strict=True)), verdict)


def _solve_within_budget(engine: Any, conflicts: int) -> bool | None:
    before = engine.accum_stats()["propagations"]
    engine.conf_budget(_TRIAL_CONFLICTS)
    satisfiable: bool | None = engine.solve_limited()
    engine.configure({"lucky": 0})  # or each call would try the same simple assignments again
    propagations = max(engine.accum_stats()["propagations"] - before, 1)
    remaining = min(conflicts, _TRIAL_CONFLICTS * _PROPAGATION_BUDGET // propagations) - _TRIAL_CONFLICTS
    if satisfiable is None and remaining > 0:
        engine.conf_budget(remaining)
        satisfiable = engine.solve_limited()
    return satisfiable


def _read_counters(engine: Any) -> dict[str, float]:
    return {**engine.accum_stats(), "ticks": get_cadical_statistic(engine, "ticks")}


def parse_learned_sizes(proof: bytes) -> Int64s:
    """The sizes of the clauses that a binary DRAT proof adds, except units, most of which are only propagated.

    A step is `a` or `d`, literals and a zero. A literal's last byte is the only one under 128.
    """
    codes = np.frombuffer(proof, np.uint8)
    codes = codes[codes < 128]
    bounds = np.append(0, np.flatnonzero(codes == 0) + 1)
    sizes: Int64s = np.diff(bounds)[codes[bounds[:-1]] == ord("a")] - 2
    return sizes[sizes > 1]


def _describe_sizes(sizes: Int64s, variable_count: int) -> tuple[float, ...]:
    if not sizes.size:
        return (math.nan,) * 5
    mean, low = float(sizes.mean()), float(np.sort(sizes)[sizes.size // 10])
    return mean, low, float(sizes.std()) / mean, float((sizes <= 3).mean()), mean / variable_count


CDCL_PROBE = make_probe_group("cdcl", _SEARCH_STATISTICS, _measure_first_stage, _MAX_SIZE)
CDCL_LATER_PROBE = make_probe_group(
    "cdcl_later",
    (*_SEARCH_STATISTICS, *(f"{name}_trend" for name in _TRENDS), "newly_fixed_share"),
    _measure_later_stage,
    _MAX_SIZE,
)
