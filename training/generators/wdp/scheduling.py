"""CATS's scheduling distribution: jobs that compete for time on one machine."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from training.generators.generator import ENTRY_LIMIT, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int
from training.generators.wdp.bids import Bidder, Bids
from training.generators.wdp.dominance import take_undominated


def sample_scheduling(rng: np.random.Generator, goods: int) -> Parameters:
    return {
        "longest": draw_int(rng, 3, max(3, goods // 2)),
        "spread": draw_float(rng, 0, 1),
        "extension": draw_float(rng, 0, 1),
        "additivity": draw_float(rng, -0.2, 1),
    }


def build_scheduling(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    longest: Annotated[int, Meta("time slots of the longest job", 1)] = 10,
    spread: Annotated[float, Meta("maximum relative deviation from the common value", 0, 1)] = 0.5,
    extension: Annotated[float, Meta("probability of one more deadline", 0, 1)] = 0.7,
    additivity: Annotated[float, Meta("a job's value is its length to the power of 1 plus this", -1, 3)] = 0.2,
) -> Bids:
    """Jobs that each bid for one interval of time slots, and pay less after each deadline."""
    ENTRY_LIMIT.check((bids + goods) * min(longest, goods) // 2)

    def generate_jobs() -> Iterator[Bidder]:
        while True:
            length = draw_int(rng, 1, min(longest, goods))
            # CATS allows a first deadline of 0, and then writes 0 / 0 as the price.
            deadlines = [draw_int(rng, max(length - 1, 1), goods - 1)]
            while deadlines[-1] < goods - 1 and draw_bool(rng, extension):
                deadlines.append(draw_int(rng, deadlines[-1] + 1, goods - 1))
            value = rng.uniform(1 - spread, 1 + spread) * length ** (1 + additivity)
            yield [
                (range(end - length + 1, end + 1), value * deadlines[0] / deadline)
                for previous, deadline in zip([length - 2, *deadlines], deadlines, strict=False)
                for end in range(previous + 1, deadline + 1)
            ]

    return take_undominated(generate_jobs(), goods, bids)
