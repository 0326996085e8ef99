"""A short run of probSAT, the algorithm of the `local-search` solver."""

from features.group import Measurement
from features.sat.probe import compute_work_budget, make_probe_group
from features.statistics import divide_or_nan
from problems.sat.answer import Verdict
from problems.sat.formula import Formula
from solvers.sat.probsat import compute_flip_weights, run_probsat
from solvers.sat.walk import start_walk


def _measure_probsat(formula: Formula) -> Measurement[Verdict]:
    walk, flip_weights = start_walk(formula, seed=1), compute_flip_weights(formula)
    half = compute_work_budget(formula, base=80_000, passes=6, maximum=800_000) // 2
    # The first half is mostly the descent from a random assignment, so the mean leaves it out.
    early_flips, early_min_false, _ = run_probsat(walk, flip_weights, half, half)
    flips, min_false, total_false = run_probsat(walk, flip_weights, half, half)
    values = (
        min(early_min_false, min_false) / formula.clause_count,
        total_false / max(flips, 1) / formula.clause_count,
        divide_or_nan(early_flips + flips, formula.variable_count),
    )
    return Measurement(values, None if walk.false_count[0] else Verdict(walk.values))


PROBSAT_PROBE = make_probe_group(
    "probsat", ("best_false_share", "mean_false_share", "flips_per_variable"), _measure_probsat
)
