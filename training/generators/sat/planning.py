"""Planning as satisfiability, with a bounded number of parallel steps."""

import math
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_float, draw_int
from training.generators.sat.cnf import Cnf, check_size


def sample_robots(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    side = fixed.get("side", max(draw_int(rng, 3, 7), math.isqrt(fixed.get("count", 0)) + 1))
    # Denser grids need longer plans.
    occupancy = draw_float(rng, 0.35, max(0.35, min(0.9, 4.2 / side)))
    if "count" in fixed:
        occupancy = min(fixed["count"] / side**2, 1)
    steps = round(side * draw_float(rng, 0.8, 1.4) / (1.1 - occupancy))
    return {"side": side, "count": round(occupancy * side**2), "steps": steps}


def encode_robots(
    rng: np.random.Generator,
    side: Annotated[int, Meta("side length of the square grid", 2)],
    count: Annotated[int, Meta("robots", 1)],
    steps: Annotated[int, Meta("maximum moves of each robot", 1)],
) -> Cnf:
    """Move robots to their goals on a crowded grid, as in a sliding puzzle with several gaps."""
    require(count <= side**2, f"count must be at most the {side**2:,} cells of a grid of side {side}")
    check_size((steps + 1) * count * side**2 * (side**2 + count) / 2, 2)
    cnf = Cnf()
    cells = side**2
    location, occupied = cnf.new_variables(steps + 1, count, cells), cnf.new_variables(steps, 1, cells)
    for step in (0, steps):
        cnf.add_columns(location[step, np.arange(count), rng.permutation(cells)[:count]])
    cnf.add_exactly_one(location)
    cnf.add_at_most_one(location.swapaxes(1, 2))
    rows, columns = np.divmod(np.arange(cells), side)
    for cell in range(cells):
        neighbors = np.flatnonzero(abs(rows - rows[cell]) + abs(columns - columns[cell]) <= 1)
        for source, target in ((location[:-1], location[1:]), (location[1:], location[:-1])):
            cnf.add_rows(np.concatenate([-source[..., [cell]], target[..., neighbors]], axis=-1))
    # A robot enters only a cell that was empty, so that two cannot swap cells.
    cnf.add_columns(-location[:-1], occupied)
    cnf.add_columns(-location[1:], -occupied, location[:-1])
    return cnf
