"""CATS's regions and arbitrary distributions: bundles grow along links between goods that complement each other."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np

from problems.kernels import FloatMatrix, Floats, Int64s, UInt64s, inline_kernel, kernel
from solvers.randomness import create_rng_state, draw_fraction
from training.generators.generator import ENTRY_LIMIT, Parameters
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int
from training.generators.wdp.bids import Bidder, Bids
from training.generators.wdp.dominance import take_undominated

_MAX_VALUE = 100
_BUDGET_FACTOR = 1.5
_RESALE_FACTOR = 0.5

Jump = Annotated[float, Meta("probability that a bundle grows by any good, linked or not", 0, 1)]


def round_to_square(goods: int) -> int:
    """Goods beyond the square grid would have no neighbors."""
    return max(round(math.sqrt(goods)), 7) ** 2


def sample_arbitrary(rng: np.random.Generator, goods: int) -> Parameters:
    return {
        "substitutes": draw_int(rng, 1, 10),
        # The work grows with the square of a bundle's size, so large auctions have a lower limit.
        "growth": draw_float(rng, 0.5, 0.99 if goods <= 400 else 0.9),
        "jump": draw_float(rng, 0, 0.2),
        "additivity": draw_float(rng, -0.2, 1),
        "spread": draw_float(rng, 0.001, 1),
        "deviation": draw_float(rng, 5, 50),
    }


def sample_regions(rng: np.random.Generator, goods: int) -> Parameters:
    return {"omission": draw_float(rng, 0, 0.5), "diagonal": draw_float(rng, 0, 1), **sample_arbitrary(rng, goods)}


def build_regions(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    omission: Annotated[float, Meta("probability that two plots side by side are not linked", 0, 0.9)] = 0.1,
    diagonal: Annotated[float, Meta("probability of a diagonal link in a block of four plots", 0, 1)] = 0.2,
    jump: Jump = 0.05,
    **options: Any,
) -> Bids:
    """Adjacent plots of land or spectrum on a grid, with substitute bids."""
    ENTRY_LIMIT.check(goods**2)
    links = _draw_grid_links(rng, goods, omission, diagonal)
    return take_undominated(generate_bidders(rng, links, jump, **options), goods, bids)


def build_arbitrary(rng: np.random.Generator, goods: int, bids: int, jump: Jump = 0, **options: Any) -> Bids:
    """Goods that complement each other to random degrees, with substitute bids."""
    ENTRY_LIMIT.check(2 * goods**2)
    links = np.triu(rng.random((goods, goods)), 1)
    return take_undominated(generate_bidders(rng, links + links.T, jump, **options), goods, bids)


def _draw_grid_links(rng: np.random.Generator, goods: int, omission: float, diagonal: float) -> FloatMatrix:
    side = math.isqrt(goods)
    cells = np.arange(side * side).reshape(side, side)
    links = np.zeros((goods, goods))

    def join(sources: Int64s, targets: Int64s, probability: float) -> None:
        joined = rng.random(sources.shape) < probability
        links[sources[joined], targets[joined]] = links[targets[joined], sources[joined]] = 1

    while side > 1 and not links[: cells.size].any(axis=1).all():
        join(cells[:-1], cells[1:], 1 - omission)
        join(cells[:, :-1], cells[:, 1:], 1 - omission)
        is_antidiagonal = rng.integers(2, size=(side - 1, side - 1))
        join(cells[:-1, :-1] + is_antidiagonal, cells[1:, 1:] - is_antidiagonal, diagonal)
    return links


def generate_bidders(
    rng: np.random.Generator,
    links: FloatMatrix,
    jump: float,
    substitutes: Annotated[int, Meta("maximum substitute bids of a bidder", 0)] = 5,
    growth: Annotated[float, Meta("probability of one more good", 0, 0.999)] = 0.9,
    additivity: Annotated[float, Meta("a bundle's premium is its size to the power of 1 plus this", -1, 3)] = 0.2,
    spread: Annotated[float, Meta("range of uniform private values, over the maximum common value", 0.001)] = 0.5,
    deviation: Annotated[float, Meta("standard deviation of normal private values", 0.001)] = 30,
    normal_chance: Annotated[float, Meta("probability of normal private values (CATS: npv 1, upv 0)", 0, 1)] = 0.5,
) -> Iterator[Bidder]:
    """Private values are normal with `deviation` or uniform within `spread`; one draw decides for all bidders."""
    goods = len(links)
    common = rng.uniform(1, _MAX_VALUE, goods)
    is_normal = draw_bool(rng, normal_chance)
    rng_state = create_rng_state(int(rng.integers(2**63)))
    lowest = 0.0 if is_normal else -spread * _MAX_VALUE
    while True:
        private = rng.normal(0, deviation, goods) if is_normal else rng.uniform(lowest, -lowest, goods)
        lowest = min(lowest, private.min())
        preferences, values = private - lowest, common + private
        size = min(rng.geometric(1 - growth), goods)
        (original,) = _grow_bundles(links, preferences, np.array([-1]), size, size - 1, jump, rng_state)
        original = original[original >= 0]
        size = original.size
        premium = size ** (1 + additivity)
        price = values[original].sum() + premium
        if price <= 0:
            continue
        # A bundle with no available neighbor grows only by a jump, so the attempts are bounded.
        candidates = _grow_bundles(links, preferences, original, size, 20 * size, jump, rng_state)
        candidates = np.sort(candidates[candidates[:, -1] >= 0])
        prices = values[candidates].sum(axis=1) + premium
        valid = (prices >= 0) & (prices <= _BUDGET_FACTOR * price)
        valid &= common[candidates].sum(axis=1) >= _RESALE_FACTOR * common[original].sum()
        offers = dict(zip(map(tuple, candidates[valid].tolist()), prices[valid].tolist(), strict=True))
        bundle = tuple(sorted(original.tolist()))
        offers.pop(bundle, None)
        yield [(bundle, price), *sorted(offers.items(), key=lambda offer: -offer[1])[:substitutes]]


@kernel
def _grow_bundles(
    links: FloatMatrix, preferences: Floats, starts: Int64s, size: int, attempts: int, jump: float, rng_state: UInt64s
) -> Int64s:
    """A bundle of `size` goods for each good in `starts` (-1 for a random one). An incomplete bundle ends in -1.

    `links` has the weight of each pair of goods, `preferences` the bidder's weight of each good.
    """
    bundles = np.empty((starts.size, size), np.int64)
    available, weights = np.empty(preferences.size), np.empty(preferences.size)
    for row in range(starts.size):
        for good in range(available.size):
            available[good], weights[good] = 1, 0
        for index in range(size):
            bundles[row, index] = -1
        added = starts[row] if starts[row] >= 0 else _draw_weighted(preferences, available, rng_state)
        count = 0
        for _ in range(attempts + 1):
            if added >= 0:
                bundles[row, count], available[added] = added, 0
                count += 1
                if count == size:
                    break
                for good in range(available.size):
                    weights[good] += links[added, good] * preferences[good]
            added = _draw_weighted(available if draw_fraction(rng_state) < jump else weights, available, rng_state)
    return bundles


@inline_kernel
def _draw_weighted(weights: Floats, available: Floats, rng_state: UInt64s) -> int:
    """A good with `available` 1, drawn in proportion to `weights`, or -1 if their total is 0."""
    total = 0.0
    for good in range(available.size):
        total += weights[good] * available[good]
    remaining = total * draw_fraction(rng_state)
    for good in range(available.size):
        remaining -= weights[good] * available[good]
        if remaining < 0:
            return good
    return -1
