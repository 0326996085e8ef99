"""Size limits for auctions."""

from problems.limits import Limit, register_limit

BIDS = register_limit("max_bids", Limit(5_000_000, "the auction", "bids"))
GOODS = register_limit("max_goods", Limit(5_000_000, "the auction", "goods"))

MAX_QUANTITY = 10**9
"""Of a quantity, supply or demand. A row's sum over all bids then stays below 2 ** 53, so floats hold it exactly."""
