"""The generators of auctions that models are trained on: the distributions of CATS 2.1, as it implements them."""

from problems.wdp.auction import Auction
from training.generators.generator import Generator
from training.generators.wdp import legacy, matching, paths, regions, scheduling
from training.generators.wdp.factory import make_generator

_HARD_LOG_RATE = 0.8  # the probability of log-uniform sizes where most uniform sizes are intractable
_DENSE_MAX_SIZE = (800, 10_000)  # maximum goods and bids where bundle sizes are proportional to the goods
_LINKED_MAX_SIZE = (1_000, 10_000)  # maximum goods and bids where a matrix links all pairs of goods

GENERATORS: tuple[Generator[Auction], ...] = (
    make_generator("paths", paths.sample_paths, paths.build_paths, max_size=(1_200, 20_000)),
    make_generator(
        "regions",
        regions.sample_regions,
        regions.build_regions,
        _HARD_LOG_RATE,
        _LINKED_MAX_SIZE,
        regions.round_to_square,
        [regions.generate_bidders],
    ),
    make_generator(
        "arbitrary",
        regions.sample_arbitrary,
        regions.build_arbitrary,
        _HARD_LOG_RATE,
        _LINKED_MAX_SIZE,
        forwarded_to=[regions.generate_bidders],
    ),
    make_generator("matching", matching.sample_matching, matching.build_matching, round_goods=matching.round_to_steps),
    make_generator("scheduling", scheduling.sample_scheduling, scheduling.build_scheduling, max_size=(1_000, 20_000)),
    make_generator("L1", legacy.sample_flat, legacy.build_flat, max_size=_DENSE_MAX_SIZE),
    make_generator("L2", legacy.sample_linear, legacy.build_linear, max_size=_DENSE_MAX_SIZE),
    make_generator("L3", legacy.sample_constant, legacy.build_constant, _HARD_LOG_RATE),
    make_generator("L4", legacy.sample_decay, legacy.build_decay),
    make_generator("L5", legacy.sample_normal, legacy.build_normal, _HARD_LOG_RATE),
    make_generator("L6", legacy.sample_exponential, legacy.build_exponential),
    make_generator("L7", legacy.sample_binomial, legacy.build_binomial, max_size=_DENSE_MAX_SIZE),
)
