"""A random map of cities and roads, and the shortest routes on it."""

import heapq
import math
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from problems.kernels import FloatMatrix

_MAX_EXPANSIONS = 2_000  # a dead end can hold exponentially many partial routes
_LARGE_CITY_COUNT = 1_400

Road = tuple[int, int]


class RoadMap:
    """A road's ID is its index in `roads`, and does not change when other roads are removed."""

    def __init__(self, distances: FloatMatrix, roads: list[Road]) -> None:
        self.distances = distances
        self.roads = roads
        self.restrict_to(range(len(roads)))

    @classmethod
    def draw_random(cls, rng: np.random.Generator, cities: int, neighbors: int, density: float) -> "RoadMap":
        """A connected map: each city is joined to its nearest, then random pairs until the density is reached."""
        while True:
            points = rng.random(cities) + 1j * rng.random(cities)
            distances = np.abs(points[:, None] - points)
            nearest = np.argsort(distances)[:, 1 : neighbors + 1].tolist()
            roads = {(min(city, other), max(city, other)) for city in range(cities) for other in nearest[city]}
            while (missing := min(math.ceil(cities * density), math.comb(cities, 2)) - len(roads)) > 0:
                pairs = np.sort(rng.integers(cities, size=(missing, 2))).tolist()
                roads.update((city, other) for city, other in pairs if city != other)
            if connected_components(_build_length_matrix(distances, list(roads)), directed=False)[0] == 1:
                return cls(distances, sorted(roads))
            # Unless enough random roads bridge the clusters, a large map may never be connected.
            if neighbors >= density or cities > _LARGE_CITY_COUNT:
                density *= 1.02

    def restrict_to(self, road_ids: Iterable[int]) -> None:
        """Route only over `road_ids` from now on."""
        roads = {road_id: self.roads[road_id] for road_id in sorted(road_ids)}
        self._adjacency: list[list[tuple[int, int, float]]] = [[] for _ in self.distances]
        for road_id, (city, other) in roads.items():
            length = float(self.distances[city, other])
            self._adjacency[city].append((other, road_id, length))
            self._adjacency[other].append((city, road_id, length))
        self._shortest = dijkstra(_build_length_matrix(self.distances, list(roads.values())), directed=False)

    def find_routes(self, start: int, goal: int, limit: float, max_count: int) -> list[tuple[tuple[int, ...], float]]:
        """The roads and lengths of the shortest loop-free routes under `limit`, by A* search."""
        if self._shortest[goal, start] >= limit:
            return []
        heuristic = self._shortest[goal].tolist()
        routes = []
        frontier: list[tuple[float, float, int, int, tuple[int, ...]]] = [(0.0, 0.0, start, 1 << start, ())]
        for _ in range(_MAX_EXPANSIONS):
            _, cost, city, visited, route = heapq.heappop(frontier)
            if city == goal:
                routes.append((route, cost))
            else:
                for other, road, length in self._adjacency[city]:
                    estimate = cost + length + heuristic[other]
                    if estimate < limit and not visited >> other & 1:
                        entry = (estimate, cost + length, other, visited | 1 << other, (*route, road))
                        heapq.heappush(frontier, entry)
            if len(routes) == max_count or not frontier:
                break
        return routes


def _build_length_matrix(distances: FloatMatrix, roads: list[Road]) -> csr_array:
    ends = tuple(np.transpose(roads))
    return csr_array((distances[ends], ends), distances.shape)
