"""Detailed routing of an FPGA, after Nam, Aloul, Sakallah and Rutenbar (2004)."""

from collections import defaultdict
from typing import Annotated

import numpy as np

from training.generators.generator import ParameterMap, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_choice, draw_int, draw_log_int
from training.generators.sat.cardinality import AT_MOST_ONE
from training.generators.sat.cnf import Cnf, check_size

Segment = tuple[bool, int, int]  # whether it is vertical, its channel, and its position along the channel


def sample_tracks(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    # One net more than the tracks embeds a pigeonhole problem, whose cost is exponential in the tracks.
    overloaded = draw_bool(rng, 0.4)
    tracks = draw_int(rng, 4, 9) if overloaded else draw_int(rng, 6, 16)
    if "load" in fixed:
        tracks = max(fixed["load"] - overloaded, 2)
    tracks = fixed.get("tracks", tracks)
    return {
        "side": draw_log_int(rng, 4, 16),
        "reach": draw_int(rng, 3, 8),
        "tracks": tracks,
        "load": tracks + 1 if overloaded else max(tracks - draw_int(rng, 0, 2), 1),
        "encoding": draw_choice(rng, list(AT_MOST_ONE)),
    }


def encode_tracks(
    rng: np.random.Generator,
    side: Annotated[int, Meta("side length of the grid of channels", 2)],
    reach: Annotated[int, Meta("maximum extent of a net in each direction", 1)],
    tracks: Annotated[int, Meta("tracks in a channel", 2)],
    load: Annotated[int, Meta("maximum nets in a segment", 1)],
    encoding: Annotated[str, Meta("at-most-one encoding", choices=AT_MOST_ONE)],
) -> Cnf:
    """Give each net of an FPGA a track that no other net uses in any channel segment on its route."""
    check_size(2 * side**2 * load * tracks * ((load + tracks / reach) / 2 if encoding == "pairwise" else 3), 2)
    routes = draw_routes(rng, side, reach, load)
    cnf = Cnf()
    uses = cnf.new_variables(len(routes), tracks)
    cnf.add_rows(uses)
    AT_MOST_ONE[encoding](cnf, uses)
    segment_nets = defaultdict(list)
    for net, route in enumerate(routes):
        for segment in route:
            segment_nets[segment].append(net)
    for nets in segment_nets.values():
        AT_MOST_ONE[encoding](cnf, uses[nets].T)
    return cnf


def draw_routes(rng: np.random.Generator, side: int, reach: int, load: int) -> list[list[Segment]]:
    """Routes with one bend between nearby points. One that would put over `load` nets in a segment is skipped."""
    starts = rng.integers(side, size=(2 * load * side**2 // reach, 2))
    ends = rng.integers(np.maximum(starts - reach, 0), np.minimum(starts + reach + 1, side))
    routes = []
    loads: dict[Segment, int] = defaultdict(int)
    for (x, y), (end_x, end_y) in zip(starts.tolist(), ends.tolist(), strict=True):
        route = [(False, y, position) for position in range(*sorted((x, end_x)))]
        route += [(True, end_x, position) for position in range(*sorted((y, end_y)))]
        if route and all(loads[segment] < load for segment in route):
            routes.append(route)
            for segment in route:
                loads[segment] += 1
    return routes
