"""Statistics of GSAT and SAPS over several short runs from random assignments."""

import math
from functools import partial

import numpy as np

from features.group import Measurement
from features.sat.probe import compute_work_budget, get_formula_size, make_probe_group
from features.statistics import divide_or_nan, prefix_names, summarize_spread
from problems.kernels import Bools, Floats, Int64s
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.sat.greedy import make_unit_scores, run_descent
from solvers.sat.walk import restart_walk, start_walk

_MAX_RUNS = 10
_MAX_STALL_STEPS = 50
_MAX_STEPS = 100_000
_MAX_SIZE = 1_000_000  # on larger formulas, a run would end long before its first local minimum
_MOMENTS = ("mean", "variation")
_STATISTICS = (
    *prefix_names("best_false_share", _MOMENTS),
    *prefix_names("steps_to_best", (*_MOMENTS, "p10", "median", "p90")),
    *prefix_names("improvement_per_step", _MOMENTS),
    *prefix_names("first_minimum_share", _MOMENTS),
    "minima_variation_mean",
)


def _measure_local_search(formula: Formula, saps: bool) -> Measurement[Verdict]:
    walk = start_walk(formula, seed=2 + saps)
    false_counts, at_minimum = np.empty(_MAX_STEPS, np.int64), np.empty(_MAX_STEPS, np.bool_)
    remaining_work = compute_work_budget(formula, base=80_000, passes=20, maximum=2_400_000)
    run_work = remaining_work // 2  # variation needs two runs
    runs = []
    while True:
        steps, work = run_descent(
            walk, make_unit_scores(walk), saps, _MAX_STALL_STEPS, run_work, false_counts, at_minimum
        )
        runs.append(describe_run(false_counts[: steps + 1], at_minimum[: steps + 1]))
        remaining_work -= work + get_formula_size(formula)
        if not walk.false_count[0] or len(runs) == _MAX_RUNS or (len(runs) > 1 and remaining_work < work):
            break
        restart_walk(walk)
    best, steps_to_best, improvement, first_share, minima_variation = np.array(runs).T
    values = (
        *_compute_moments(best / formula.clause_count),
        *_compute_moments(steps_to_best),
        *np.interp((0.1, 0.5, 0.9), np.linspace(0, 1, len(runs)), np.sort(steps_to_best)).tolist(),
        *_compute_moments(improvement),
        *_compute_moments(first_share),
        _compute_moments(minima_variation)[0],
    )
    return Measurement(values, None if walk.false_count[0] else Verdict(walk.values))


def describe_run(false_counts: Int64s, at_minimum: Bools) -> tuple[float, ...]:
    """A run's best, steps to it, improvement per step, share of that by the first minimum, and variation of minima."""
    best_step = int(false_counts.argmin())
    start, best = int(false_counts[0]), int(false_counts[best_step])
    minima = false_counts[at_minimum]
    first_share = divide_or_nan(start - minima[0], start - best) if minima.size else math.nan
    return best, best_step, divide_or_nan(start - best, best_step), first_share, summarize_spread(minima)[1]


def _compute_moments(values: Floats) -> tuple[float, ...]:
    return summarize_spread(values[~np.isnan(values)])[: len(_MOMENTS)]


SAPS_PROBE = make_probe_group("saps", _STATISTICS, partial(_measure_local_search, saps=True), _MAX_SIZE)
GSAT_PROBE = make_probe_group("gsat", _STATISTICS, partial(_measure_local_search, saps=False), _MAX_SIZE)
