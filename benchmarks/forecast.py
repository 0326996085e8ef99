"""Time the forecast of all solvers, and the plan, from precomputed features.

Run: python -m benchmarks.forecast
"""

import numpy as np

from benchmarks.service import measure_median_ms
from predictor.kinds.registry import KINDS
from predictor.model import artifact
from predictor.planning.plan import Objective
from predictor.workers.warmup import load_kernels
from training.data.dataset import build_dataset
from training.data.loading import load_records

INSTANCE_COUNT = 200


def main() -> None:
    load_kernels()
    for name, kind in KINDS.items():
        strategy, data = (
            artifact.load_artifact(artifact.find_artifact(name, None)).strategy,
            build_dataset(kind, load_records(name, [])),
        )
        times_ms = []
        for row in range(INSTANCE_COUNT):
            forecast_inputs = data.get_features(row), data.solvers
            plan_inputs = (
                strategy.model.forecast(*forecast_inputs),
                data.get_runnable(row),
                data.prior,
                Objective(50),
            )
            times_ms.append(
                [
                    measure_median_ms(3, strategy.model.forecast, *forecast_inputs),
                    measure_median_ms(
                        3, lambda *inputs: inputs[0].choose_plan(*inputs[1:]).steps, strategy.portfolio, *plan_inputs
                    ),
                ]
            )
        (forecast_ms, plan_ms), (slowest_ms, _) = np.median(times_ms, axis=0), np.max(times_ms, axis=0)
        print(f"{name}: forecast {forecast_ms:.2f} ms (slowest {slowest_ms:.2f}), plan {plan_ms:.2f} ms")


if __name__ == "__main__":
    main()
