"""The size limits of a game."""

from problems.limits import Limit, register_limit

PLAYERS = register_limit(
    "max_players", Limit(64, "the game", "players", ceiling=64)
)  # an array has at most 64 dimensions
ACTIONS = register_limit("max_actions", Limit(100_000, "the game", "actions for one player"))
PAYOFFS = register_limit("max_payoffs", Limit(200_000_000, "the game", "payoffs (players times profiles)"))
