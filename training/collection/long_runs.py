"""Selecting long runs, which matter most to forecasts and are the most expensive to measure."""

from predictor.kinds.registry import KINDS
from predictor.planning.plan import Objective
from predictor.workers.warmup import load_kernels
from training.collection.collector import CollectionTask
from training.data.dataset import build_dataset
from training.data.records import InstanceRecord
from training.data.sources import Source
from training.fitting.fit import fit_model


def plan_long_runs(
    kind: str, sources: list[Source], records: list[InstanceRecord], count: int, cap_s: float
) -> list[CollectionTask]:
    """Tasks that run the most promising solver on unsolved instances, until `count` have a cutoff of `cap_s`.

    Instances with the longest cutoffs come first, so that increasing caps extend the same sample. Ties are in key
    order, which is pseudorandom: preferring the instances that are likely to be solved would bias the model.
    """
    load_kernels(kinds=())
    data = build_dataset(KINDS[kind], records)
    forecasts = fit_model(data, seed=0).held_out_forecasts
    by_key = {source.record.key: source for source in sources}
    longest_s = {record.key: max((run.cutoff_s for run in record.runs), default=0) for record in records}
    rows = [
        row
        for row, key in enumerate(data.keys)
        if key in by_key
        and longest_s[key] < cap_s
        and data.get_runnable(row)
        and not (data.solved[row].any() or data.settled[row])
    ]
    count = max(0, count - sum(cutoff_s >= cap_s for cutoff_s in longest_s.values()))
    tasks = []
    for row in sorted(rows, key=lambda row: -longest_s[str(data.keys[row])])[:count]:
        forecast, runnable = forecasts[row], data.get_runnable(row)
        candidates = [name for name in runnable if name in data.complete_solvers] or runnable
        costs = {
            name: Objective(cap_s).compute_cost(forecast.get_runtimes(name)) @ forecast.weights for name in candidates
        }
        tasks.append(CollectionTask(by_key[data.keys[row]], [min(costs, key=costs.__getitem__)], cap_s))
    return tasks
