"""Shop scheduling in the order encoding of Crawford and Baker (1994)."""

import itertools
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int, draw_log_int
from training.generators.sat.cnf import Cnf, check_size


def sample_shop(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    machines, open_shop = draw_int(rng, 5, 14), fixed.get("open_shop", draw_bool(rng, 0.25))
    machines = fixed.get("machines", min(machines, fixed.get("jobs", machines)))
    jobs = fixed.get("jobs", machines + draw_int(rng, 0, 1 if open_shop else 4))
    # The best schedule of a job shop is furthest from the lower bound when it has as many jobs as machines.
    optimum = 1 if open_shop else 1 + 0.24 * min(machines / jobs, jobs / machines) ** 3
    return {
        "jobs": jobs,
        "machines": machines,
        "longest": draw_log_int(rng, 8, 30),
        "slack": round(optimum * draw_float(rng, 0.97, 1.05), 3),
        "open_shop": open_shop,
    }


def encode_shop(
    rng: np.random.Generator,
    jobs: Annotated[int, Meta("jobs", 1)],
    machines: Annotated[int, Meta("machines, each of which every job visits", 1)],
    longest: Annotated[int, Meta("maximum duration of an operation", 1)],
    slack: Annotated[float, Meta("the deadline divided by its lower bound", 0.1)],
    open_shop: Annotated[bool, Meta("a job may visit the machines in any order")],
) -> Cnf:
    """Schedule a job shop or an open shop by a deadline near its lower bound."""
    check_size(jobs * machines * (jobs + open_shop * machines + 1) * (1 + slack * longest * max(jobs, machines) / 2))
    durations = rng.integers(1, longest + 1, (jobs, machines))
    deadline = round(slack * max(durations.sum(axis=0).max(), durations.sum(axis=1).max()))
    cnf = Cnf()
    starts_from = cnf.new_variables(jobs, machines, deadline + 1)  # the operation starts at this time or later
    cnf.add_columns(starts_from[..., 0])
    cnf.add_columns(-starts_from[..., 1:], starts_from[..., :-1])
    cnf.add_columns(-starts_from[np.arange(deadline + 1) + durations[..., None] > deadline])

    def add_precedence(first: tuple[int, int], second: tuple[int, int]) -> int:
        condition = cnf.new_variable()
        cnf.add_columns(-condition, -starts_from[first][: -durations[first]], starts_from[second][durations[first] :])
        return condition

    def add_no_overlap(operations: list[tuple[int, int]]) -> None:
        for first, second in itertools.combinations(operations, 2):
            cnf.add_clause(add_precedence(first, second), add_precedence(second, first))

    for machine in range(machines):
        add_no_overlap([(job, machine) for job in range(jobs)])
    for job in range(jobs):
        route = [(job, machine) for machine in rng.permutation(machines).tolist()]
        if open_shop:
            add_no_overlap(route)
        else:
            for first, second in itertools.pairwise(route):
                cnf.add_clause(add_precedence(first, second))
    return cnf
