"""Width features for the two dynamic programming counters, which also count the formula if its width is small."""

import math
from weakref import WeakKeyDictionary

from features.count.reduction import create_core_probe, to_count
from features.group import Measurement
from features.sat.probe import compute_work_budget, get_formula_size
from features.statistics import prefix_names
from problems.count.answer import Count
from problems.sat.formula import Formula
from solvers.count import tables
from solvers.count.elimination import Elimination, find_elimination
from solvers.count.sweep import run_sweep
from solvers.count.sweep_order import find_sweep_order

_MAX_PROBED_LOG_ROWS = 20
_MAX_PROBED_VARIABLES = 1_000
_MAX_PROBED_WRITES = 1 << 31  # each clause may write to every row of the widest table
_MAX_SWEPT_SIZE = 30_000
_MAX_SWEPT_FRONTIER = 64
_SWEEP_WORK = 2_500_000

_eliminations = WeakKeyDictionary[Formula, Elimination]()


def get_elimination(core: Formula) -> Elimination:
    if core not in _eliminations:
        _eliminations[core] = find_elimination(
            core, compute_work_budget(core, base=2_000_000, passes=100, maximum=20_000_000)
        )
    return _eliminations[core]


def _measure_treewidth(core: Formula) -> Measurement[Count]:
    result, variables = get_elimination(core), core.variable_count
    remaining = result.remaining_count
    values = (result.width, result.width / variables, result.log_rows, remaining / variables, result.depths.max())
    is_narrow = not remaining and result.log_rows <= _MAX_PROBED_LOG_ROWS and variables <= _MAX_PROBED_VARIABLES
    is_narrow = is_narrow and core.clause_count << result.width <= _MAX_PROBED_WRITES
    return Measurement(values, Count(tables.count_in_order(core, result.order)) if is_narrow else None)


def _measure_sweep(core: Formula) -> Measurement[Count]:
    order = find_sweep_order(core)
    widths = (order.frontiers.max(), order.frontiers.mean(), order.log_cost)
    if get_formula_size(core) > _MAX_SWEPT_SIZE or order.frontiers.max() > _MAX_SWEPT_FRONTIER:
        return Measurement((*widths, *(math.nan,) * 4))
    result = run_sweep(core, order.variables, _SWEEP_WORK)
    log_states = math.log2(result.state_count + 1)
    # Extrapolate: assume that log(states) stays proportional to the frontier size.
    rate = log_states / max(1, int(order.frontiers[max(0, result.step_count - 1)]))
    values = (*widths, result.step_count / core.variable_count, log_states, rate, rate * order.frontiers.max())
    return Measurement(values, to_count(result.model_count))


_TREEWIDTH_NAMES = ("treewidth", *prefix_names("treewidth", ("per_variable", "log_rows", "unordered_share", "depth")))
_FRONTIER_NAMES = ("frontier_max", "frontier_mean", "log_cost")
_STATE_NAMES = ("share_done", "log_states", "state_growth", "log_peak_states")
TREEWIDTH = create_core_probe("treewidth", _TREEWIDTH_NAMES, _measure_treewidth)
SWEEP_PROBE = create_core_probe("sweep", prefix_names("sweep", _FRONTIER_NAMES + _STATE_NAMES), _measure_sweep)
