"""Wraps a CATS distribution in a generator that also samples the auction's size."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from problems.wdp.auction import Auction
from problems.wdp.limits import BIDS, GOODS
from training.generators.generator import Generator, ParameterMap, Parameters
from training.generators.parameter import Meta, inspect_parameters
from training.generators.sampling import draw_bool, draw_int, draw_log_int
from training.generators.wdp.bids import Bids

_DEFAULTS_RATE = 1 / 3
_INTEGER_PRICES_RATE = 0.25
_LARGE_RATE = 0.02
_MAX_TYPICAL_GOODS, _MAX_TYPICAL_BIDS = 400, 2_000


def make_generator(
    name: str,
    sample_options: Callable[[np.random.Generator, int], Parameters],
    generate: Callable[..., Bids],
    log_rate: float = 0.25,
    max_size: tuple[int, int] = (2_000, 30_000),
    round_goods: Callable[[int], int] = int,
    forwarded_to: Sequence[Callable[..., object]] = (),
) -> Generator[Auction]:
    """`sample_options` draws parameters for a number of goods; without them, `generate` uses CATS's defaults.

    Sizes are log-uniform with probability `log_rate`. `max_size` is the maximum goods and bids that generate quickly.
    `forwarded_to` has the functions that receive the `**kwargs` of `generate`.
    """

    def sample(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
        if draw_bool(rng, _LARGE_RATE):
            goods, bids = draw_log_int(rng, _MAX_TYPICAL_GOODS, max_size[0]), draw_log_int(rng, 3_000, max_size[1])
        else:
            draw_size = draw_log_int if draw_bool(rng, log_rate) else draw_int
            goods, bids = draw_size(rng, 40, _MAX_TYPICAL_GOODS), draw_size(rng, 50, _MAX_TYPICAL_BIDS)
        goods = fixed.get("goods", round_goods(max(goods, math.ceil(fixed.get("size", 0)))))
        options = {} if draw_bool(rng, _DEFAULTS_RATE) else sample_options(rng, goods)
        if ("low" in fixed) != ("high" in fixed):  # keep low <= high when only one is fixed
            options |= {"low": 0} if "high" in fixed else {"high": 2 * fixed["low"] + 1}
        return {"goods": goods, "bids": bids, "integer_prices": draw_bool(rng, _INTEGER_PRICES_RATE), **options}

    def build(
        rng: np.random.Generator,
        goods: Annotated[int, Meta("goods, without the dummies", 2)],
        bids: Annotated[int, Meta("bids; the last bidder may add some", 1)],
        integer_prices: Annotated[bool, Meta("multiply prices by 1,000 and round them")] = False,
        **options: object,
    ) -> Auction:
        GOODS.check(goods)
        BIDS.check(bids)
        return generate(rng, goods, bids, **options).to_auction(integer_prices)

    build.__doc__ = generate.__doc__
    return Generator(name, sample, build, inspect_parameters(build, generate, *forwarded_to), is_typical=_is_typical)


def _is_typical(sampled: ParameterMap) -> bool:
    return bool(sampled.get("bids", 0) <= _MAX_TYPICAL_BIDS and sampled.get("goods", 0) <= _MAX_TYPICAL_GOODS)
