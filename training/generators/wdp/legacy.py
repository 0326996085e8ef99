"""CATS's legacy distributions: a bid draws a size, then a price, then that many goods uniformly."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from problems.kernels import Floats, Int64s, UInt32s, UInt64s, kernel
from problems.sparse import build_sparse_rows
from solvers.randomness import create_rng_state, draw_below
from training.generators.generator import ENTRY_LIMIT, Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_float, draw_int
from training.generators.wdp.bids import Bids
from training.generators.wdp.dominance import draw_undominated

SizeSampler = Callable[[int], Int64s]
PriceSampler = Callable[[Int64s], Floats]

Low = Annotated[float, Meta("the lowest price of a bundle", 0)]
High = Annotated[float, Meta("the highest price of a bundle", 0)]
UnitLow = Annotated[float, Meta("the lowest price for each good", 0)]
UnitHigh = Annotated[float, Meta("the highest price for each good", 0)]


def sample_flat(rng: np.random.Generator, goods: int) -> Parameters:
    return {"low": draw_float(rng, 0, 0.999), "high": 1}


def sample_linear(rng: np.random.Generator, goods: int) -> Parameters:
    low = draw_float(rng, 0, 0.999)
    return {"low": low, "high": round(2 - low, 3)}


def build_flat(rng: np.random.Generator, goods: int, bids: int, low: Low = 0, high: High = 1000) -> Bids:
    """Bundles of any size, at prices that ignore the size.

    Most bids are dominated, so they are kept: CATS finishes this distribution only with its check turned off.
    """
    return _draw_bids(rng, goods, rng.integers(1, goods + 1, bids), _make_flat_prices(rng, low, high))


def build_linear(rng: np.random.Generator, goods: int, bids: int, low: UnitLow = 1, high: UnitHigh = 1000) -> Bids:
    """Bundles of any size, at prices that grow with the size."""
    draw_prices = _make_linear_prices(rng, low, high)
    return _draw_undominated(rng, goods, bids, lambda count: rng.integers(1, goods + 1, count), draw_prices)


def sample_constant(rng: np.random.Generator, goods: int) -> Parameters:
    return {"size": min(draw_int(rng, 3, 10), goods), **sample_flat(rng, goods)}


def build_constant(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    size: Annotated[int, Meta("goods in a bundle", 1)] = 3,
    low: Low = 0,
    high: High = 1000,
) -> Bids:
    """Bundles that all have the same size."""
    require(size <= goods, f"size must be at most the {goods:,} goods")
    return _draw_undominated(rng, goods, bids, lambda count: np.full(count, size), _make_flat_prices(rng, low, high))


def sample_decay(rng: np.random.Generator, goods: int) -> Parameters:
    return {"growth": draw_float(rng, 0.5, 0.95), **sample_linear(rng, goods)}


def build_decay(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    growth: Annotated[float, Meta("probability of one more good", 0, 0.999)] = 0.55,
    low: UnitLow = 1,
    high: UnitHigh = 1000,
) -> Bids:
    """Bundles of geometrically distributed sizes."""
    draw_prices = _make_linear_prices(rng, low, high)
    return _draw_undominated(
        rng, goods, bids, lambda count: rng.geometric(1 - growth, count).clip(max=goods), draw_prices
    )


def sample_normal(rng: np.random.Generator, goods: int) -> Parameters:
    size, price = min(draw_int(rng, 2, 10), goods), draw_int(rng, 10, 20)
    return {
        "size": size,
        "size_deviation": draw_float(rng, 0.001, size),
        "price": price,
        "price_deviation": draw_float(rng, 0.001, 2 * price),
    }


def build_normal(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    size: Annotated[float, Meta("the mean size of a bundle", 1)] = 4,
    size_deviation: Annotated[float, Meta("standard deviation of the sizes", 0, 1_000)] = 1,
    price: Annotated[float, Meta("the mean price")] = 16,
    price_deviation: Annotated[float, Meta("standard deviation of the prices", 0)] = 3,
    truncate: Annotated[bool, Meta("round negative sizes toward 0, as CATS does: fewer bundles are empty")] = False,
) -> Bids:
    """Normally distributed sizes and prices, which may give empty bundles and negative prices.

    An empty bundle dominates every cheaper bid, so dominated bids are kept, as in L1.
    """
    require(size <= goods, f"size must be at most the {goods:,} goods")

    def draw_rounded(count: int) -> Int64s:
        drawn = rng.normal(size, size_deviation, count)
        return (drawn + 0.5 if truncate else np.rint(drawn)).astype(np.int64)

    sizes = np.maximum(_resample_invalid(draw_rounded, goods)(bids), 0)
    return _draw_bids(rng, goods, sizes, lambda sizes: rng.normal(price, price_deviation, sizes.size))


def sample_exponential(rng: np.random.Generator, goods: int) -> Parameters:
    return {"scale": round(1 / rng.uniform(0.5, 1), 3), **sample_linear(rng, goods)}


def build_exponential(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    scale: Annotated[float, Meta("the mean of the exponential distribution", 0, 1_000)] = 5,
    low: UnitLow = 1,
    high: UnitHigh = 1000,
) -> Bids:
    """Bundles of exponentially distributed sizes."""
    draw_sizes = _resample_invalid(lambda count: 1 + rng.exponential(scale, count).astype(np.int64), goods)
    return _draw_undominated(rng, goods, bids, draw_sizes, _make_linear_prices(rng, low, high))


def sample_binomial(rng: np.random.Generator, goods: int) -> Parameters:
    return {"share": draw_float(rng, 0.005, 0.4), **sample_linear(rng, goods)}


def build_binomial(
    rng: np.random.Generator,
    goods: int,
    bids: int,
    share: Annotated[float, Meta("probability that a bundle holds a good", 0.0001, 1)] = 0.2,
    low: UnitLow = 1,
    high: UnitHigh = 1000,
) -> Bids:
    """Bundles that hold each good with the same probability."""
    draw_sizes = _resample_invalid(lambda count: rng.binomial(goods, share, count), goods)
    return _draw_undominated(rng, goods, bids, draw_sizes, _make_linear_prices(rng, low, high))


def _make_flat_prices(rng: np.random.Generator, low: float, high: float) -> PriceSampler:
    require(low <= high, "low must be at most high")
    return lambda sizes: rng.uniform(low, high, sizes.size)


def _make_linear_prices(rng: np.random.Generator, low: float, high: float) -> PriceSampler:
    draw_unit_prices = _make_flat_prices(rng, low, high)
    return lambda sizes: sizes * draw_unit_prices(sizes)


def _resample_invalid(draw_sizes: SizeSampler, goods: int) -> SizeSampler:
    """Wrap `draw_sizes` to resample sizes that are 0 or above `goods`."""

    def resample(count: int) -> Int64s:
        drawn = np.zeros(count, np.int64)
        while (invalid := np.flatnonzero((drawn == 0) | (drawn > goods))).size:
            drawn[invalid] = draw_sizes(invalid.size)
        return drawn

    return resample


def _draw_undominated(
    rng: np.random.Generator, goods: int, bids: int, draw_sizes: SizeSampler, draw_prices: PriceSampler
) -> Bids:
    return draw_undominated(lambda count: _draw_bids(rng, goods, draw_sizes(count), draw_prices), goods, bids)


def _draw_bids(rng: np.random.Generator, goods: int, sizes: Int64s, draw_prices: PriceSampler) -> Bids:
    ENTRY_LIMIT.check(int(sizes.sum()))
    items = np.empty(sizes.sum(), np.uint32)
    _fill_bundles(np.arange(goods, dtype=np.uint32), sizes, create_rng_state(int(rng.integers(2**63))), items)
    return Bids(build_sparse_rows(sizes, items), draw_prices(sizes), np.arange(sizes.size))


@kernel
def _fill_bundles(goods: UInt32s, sizes: Int64s, rng_state: UInt64s, items: UInt32s) -> None:
    """Fill `items` with consecutive bundles of `sizes`, drawn from `goods`, a permutation of all goods.

    Each is a partial Fisher-Yates shuffle, which is uniform for any initial order. `rng_state` is the RNG's state.
    """
    position = 0
    for size in sizes:
        for index in range(size):
            other = index + draw_below(rng_state, goods.size - index)
            goods[index], goods[other] = goods[other], goods[index]
            items[position] = goods[index]
            position += 1
