"""CATS's matching distribution: take-off and landing slots at four airports."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from problems.wdp.limits import BIDS
from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_choice, draw_float, draw_int
from training.generators.wdp.bids import Bidder, Bids
from training.generators.wdp.dominance import take_undominated

_AIRPORTS = ((-87.75, 41.9833), (-77.0333, 38.85), (-73.7833, 40.65), (-73.8667, 40.7667))
_DISTANCES = {
    (origin, destination): math.dist(_AIRPORTS[origin], _AIRPORTS[destination])
    for origin, destination in itertools.permutations(range(len(_AIRPORTS)), 2)
    if {origin, destination} != {2, 3}  # both serve New York
}


def round_to_steps(goods: int) -> int:
    return goods - goods % len(_AIRPORTS)


def sample_matching(rng: np.random.Generator, goods: int) -> Parameters:
    steps = goods // len(_AIRPORTS)
    early, late = int(0.05 * steps + 0.5), max(1, int(0.1 * steps + 0.5))
    early_takeoff = late_landing = 0
    while early_takeoff == late_landing == 0:
        early_takeoff, late_landing = draw_int(rng, 0, early), draw_int(rng, 0, late)
    return {
        "early_takeoff": early_takeoff,
        "late_takeoff": draw_int(rng, 0, late),
        "late_landing": late_landing,
        "spread": draw_float(rng, 0, 1),
        "delay_factor": draw_float(rng, 0.5, 0.95),
        "lateness_factor": draw_float(rng, 0.5, 0.95),
    }


def build_matching(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    early_takeoff: Annotated[int, Meta("maximum time steps that a take-off may be early", 0)] = 1,
    late_takeoff: Annotated[int, Meta("maximum time steps that a take-off may be late", 0)] = 2,
    late_landing: Annotated[int, Meta("maximum time steps that a landing may be late", 0)] = 2,
    spread: Annotated[float, Meta("maximum relative deviation from the common value", 0, 1)] = 0.5,
    delay_factor: Annotated[float, Meta("price factor for each extra step of flight time", 0, 1)] = 0.9,
    lateness_factor: Annotated[float, Meta("divides the price for each step that a landing is early", 0.1, 1)] = 0.75,
) -> Bids:
    """Airlines that each bid for one pair of take-off and landing slots."""
    airports = len(_AIRPORTS)
    steps = goods // airports
    require(steps >= 2, f"{airports} airports need at least {2 * airports} goods")
    # Bounds the bids of a single airline.
    BIDS.check(min(early_takeoff + late_takeoff + 1, steps) * min(early_takeoff + late_landing + 1, steps) // 2)
    costs = rng.uniform(0, 5, airports).tolist()
    steps_per_distance = min(10, steps - 1) / max(_DISTANCES.values())

    def generate_airlines() -> Iterator[Bidder]:
        while True:
            origin = draw_int(rng, 0, airports - 1)
            destination = draw_choice(rng, [end for start, end in _DISTANCES if start == origin])
            value = rng.uniform(1 - spread, 1 + spread) * (costs[origin] + costs[destination])
            flight = round(steps_per_distance * _DISTANCES[origin, destination])
            preferred = draw_int(rng, 0, steps - flight - 1)
            # As in CATS, the lateness factor rewards an early landing and does not penalize a late one.
            yield [
                (
                    (airports * takeoff + origin, airports * landing + destination),
                    value
                    * delay_factor ** (landing - takeoff - flight)
                    * lateness_factor ** min(landing - preferred - flight, 0),
                )
                for takeoff in range(max(0, preferred - early_takeoff), min(steps, preferred + late_takeoff + 1))
                for landing in range(takeoff + flight, min(steps, preferred + flight + late_landing + 1))
            ]

    return take_undominated(generate_airlines(), goods, bids)
