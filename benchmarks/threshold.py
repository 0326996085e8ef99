"""Repeat table 4.1 of Nudelman's thesis (2005): what explains runtime on random 3-SAT of varying ratio?

Run: python -m benchmarks.threshold RUNS.sqlite

Runs that are already in the database are reused.
"""

import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from hardcast.commands.analysis import print_explanation
from predictor.kinds.registry import KINDS
from predictor.settings import read_settings
from training.analysis.cost_of_omission import explain_hardness
from training.collection import collector
from training.data.dataset import build_dataset
from training.data.records import InstanceRecord, Recipe
from training.data.sources import Source
from training.data.store import RunStore

SAT = KINDS["sat"]
SOLVER = SAT.get_solver("cadical")
FORMULA_COUNT = 400
VARIABLE_COUNT = 200
CAP_S = 10
FEATURE_SETS = {
    "All features": [group.name for group in SAT.feature_groups],
    "The thesis's groups": [g.name for g in SAT.feature_groups if g.feature_names[0] in SAT.baseline_features],
    "Static features": [group.name for group in SAT.feature_groups if not group.is_probe],
}


def create_source(seed: int) -> Source:
    ratio = float(np.random.default_rng(seed).uniform(3.26, 5.26))
    recipe = Recipe("threshold_ksat", seed, {"width": 3, "variables": VARIABLE_COUNT, "ratio": ratio})
    return Source(InstanceRecord(recipe.compute_key(), SAT.name, f"variable_ratio/{seed}", "variable_ratio", recipe))


def main(database: Path) -> None:
    sources = [create_source(seed) for seed in range(FORMULA_COUNT)]
    with closing(RunStore(database)) as store:
        known = collector.merge_stored(sources, store.load_records(SAT.name))[:FORMULA_COUNT]
        collector.collect_locally(
            collector.plan_missing_runs(known, [SOLVER], CAP_S), store.save_record, read_settings().limits, jobs=1
        )
        stored = store.load_records(SAT.name)
    data = build_dataset(SAT, [stored[source.record.key] for source in sources])
    for title, groups in FEATURE_SETS.items():
        for quadratic in (False, True):
            print(f"\n== {title}, {'quadratic' if quadratic else 'linear'} ==")
            print_explanation(
                explain_hardness(data, SOLVER.name, groups=groups, size=4 if quadratic else None, quadratic=quadratic)
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
