"""The policy of a solve, and its simulation."""
