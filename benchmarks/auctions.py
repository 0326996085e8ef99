"""Time features and /predict on each distribution at 256 goods and 1,000 bids, and serve 100,000 bids.

Run: python -m benchmarks.auctions
"""

import time
from decimal import Decimal
from statistics import median

from benchmarks.service import measure_median_ms, run_server
from features.wdp import structure
from predictor.workers.warmup import load_kernels
from problems.wdp.auction import Auction
from problems.wdp.cats import write_cats
from problems.wdp.packing import Packing
from training.generators.registry import GENERATORS

SEEDS = range(900_000, 900_003)  # disjoint from the training seeds
TIMEOUT_S = 10


def generate_auction(name: str, goods: int, bids: int, seed: int) -> Auction:
    """With CATS's default parameters."""
    auction: Auction = GENERATORS["wdp"][name].build_instance(seed, {"goods": goods, "bids": bids})
    return auction


def compute_static_features(auction: Auction) -> None:
    packing = Packing.from_auction(auction)
    structure.compute_bid_good_features(packing)
    structure.compute_price_features(packing)
    structure.compute_bid_graph_features(packing)


def time_usual_sizes() -> None:
    """Prints each distribution's slowest seed."""
    all_ms = []
    with run_server() as server:
        for name in GENERATORS["wdp"]:
            auctions = [generate_auction(name, 256, 1000, seed) for seed in SEEDS]
            features_ms = max(measure_median_ms(3, compute_static_features, auction) for auction in auctions)
            predict_ms = [measure_median_ms(3, server.post, "/predict", write_cats(auction)) for auction in auctions]
            all_ms += predict_ms
            print(f"{name}: 25 features {features_ms:.1f} ms, /predict {max(predict_ms):.0f} ms", flush=True)
    print(f"/predict over all distributions: median {median(all_ms):.0f} ms")


def time_large_auction(name: str, goods: int) -> None:
    body = write_cats(generate_auction(name, goods, 100_000, SEEDS[0]))
    with run_server() as server:
        predict_ms = measure_median_ms(1, server.post, "/predict", body)
        with server.sample_memory() as samples:
            started = time.perf_counter()
            result = server.post(f"/solve?timeout_s={TIMEOUT_S}", body)
            solve_s = time.perf_counter() - started
    bound_fraction = Decimal(result["solution"]["revenue"]) / Decimal(result["solution"]["upper_bound"])
    print(
        f"{name}, {goods} goods, 100,000 bids: /predict {predict_ms:.0f} ms; /solve {result['status']} "
        f"after {solve_s:.2f} s at {bound_fraction:.1%} of the bound; server peak {max(samples):.0f} MB",
        flush=True,
    )


def main() -> None:
    load_kernels()
    time_usual_sizes()
    for name, goods in (("L3", 1000), ("L4", 10_000), ("L6", 2000), ("L7", 256), ("matching", 4000)):
        time_large_auction(name, goods)


if __name__ == "__main__":
    main()
