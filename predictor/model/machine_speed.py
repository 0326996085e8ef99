"""A benchmark of this machine's speed, for scaling runtimes that were measured on another machine."""

import random
import time
from functools import cache
from itertools import count, islice
from statistics import median

from pysat.solvers import Minisat22

_VARIABLE_COUNT, _CLAUSE_COUNT = 300, 1_400
_CONFLICT_BUDGET = 1_000
_RUN_COUNT = 5


def time_workload() -> float:
    """CPU seconds of a fixed search: the median of `_RUN_COUNT` runs, since solver runs have the same timing noise.

    A faster processor speeds up all solvers similarly, and more than a synthetic loop. MiniSat's code is frozen.
    """
    seconds = []
    for _ in range(_RUN_COUNT):
        with Minisat22(bootstrap_with=_generate_clauses()) as solver:
            solver.conf_budget(_CONFLICT_BUDGET)
            # Under RLIMIT_CPU, Linux updates `process_time` only at scheduler ticks, which are about as long as a run.
            start_time = time.thread_time()
            solver.solve_limited()
            seconds.append(time.thread_time() - start_time)
    return median(seconds)


@cache
def _generate_clauses() -> list[list[int]]:
    # Of Python's random methods, only `random` is guaranteed to give the same numbers in every version.
    uniform = random.Random(0).random
    literals = ((1 + int(uniform() * _VARIABLE_COUNT)) * (1 if uniform() < 0.5 else -1) for _ in count())
    return [list(islice(literals, 3)) for _ in range(_CLAUSE_COUNT)]
