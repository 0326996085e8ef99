"""CATS's paths distribution: the goods are the roads of a map."""

from typing import Annotated

import networkx as nx
import numpy as np

from training.generators.generator import ENTRY_LIMIT, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_float, draw_int
from training.generators.wdp.bids import Bidder, Bids
from training.generators.wdp.road_map import RoadMap

_MAX_MAPS = 4


def sample_paths(rng: np.random.Generator, goods: int) -> Parameters:
    return {
        "neighbours": draw_int(rng, 1, 5),
        "density": draw_float(rng, 1.5, 5),
        "cost_factor": draw_float(rng, 1.2, 2),
        "most_routes": draw_int(rng, 2, 12),
    }


def build_paths(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    neighbours: Annotated[int, Meta("nearest cities that each has a road to", 1, 100)] = 2,
    density: Annotated[float, Meta("roads for each city", 1.5, 100)] = 3,
    cost_factor: Annotated[float, Meta("maximum ratio of route length to straight distance", 1.01, 10)] = 1.5,
    most_routes: Annotated[int, Meta("maximum bids of a shipper", 1)] = 5,
) -> Bids:
    """Shippers that each bid for one of the short routes between two cities.

    Dominated bids stay, as in CATS whenever a bidder may have several routes.
    """
    cities = max(int(1.2 * goods / density), 3)
    ENTRY_LIMIT.check(4 * cities**2)  # distances, straight and by road
    for _ in range(_MAX_MAPS):
        road_map = RoadMap.draw_random(rng, cities, neighbours, density)
        shippers, is_complete = _draw_shippers(rng, road_map, goods, bids, cost_factor, most_routes)
        if is_complete:
            break
        # CATS adds one city per attempt, with no limit. Larger increments reach a similar size in a few attempts.
        cities += 1 + cities // 8
    return Bids.from_bidders(shippers, bids)


def _draw_shippers(
    rng: np.random.Generator, road_map: RoadMap, goods: int, bids: int, cost_factor: float, max_routes: int
) -> tuple[list[Bidder], bool]:
    """The bidders, and whether they use `goods` connected roads. Once they do, all other roads are removed."""
    shippers: list[Bidder] = []
    used: set[int] = set()
    count, is_complete = 0, False
    cities = len(road_map.distances)
    while count < bids:
        start_draw, offset, markup = rng.random(3).tolist()
        start = int(start_draw * cities)
        goal = (start + 1 + int(offset * (cities - 1))) % cities
        limit = (1 + markup * (cost_factor - 1)) * float(road_map.distances[start, goal])
        if not (routes := road_map.find_routes(start, goal, limit, max_routes)):
            continue
        # As in CATS, a route's length is not subtracted from its price, so all of a bidder's bids tie.
        price = routes[-1][1] if len(routes) == max_routes else limit
        shipper = []
        for route, _ in routes:
            shipper.append((route, price))
            used.update(route)
            if not is_complete and len(used) >= goods:
                break
        shippers.append(shipper)
        count += len(shipper)
        if not is_complete and len(used) >= goods:
            shippers, used = _find_largest_component(shippers)
            count = sum(map(len, shippers))
            if is_complete := len(used) >= goods:
                road_map.restrict_to(used)
    return shippers, is_complete


def _find_largest_component(shippers: list[Bidder]) -> tuple[list[Bidder], set[int]]:
    """The bidders and the roads of the largest connected component of the conflict graph."""
    graph = nx.Graph()
    for shipper in shippers:
        nx.add_star(graph, {road for route, _ in shipper for road in route})
    roads = max(nx.connected_components(graph), key=len)
    return [shipper for shipper in shippers if shipper[0][0][0] in roads], roads
