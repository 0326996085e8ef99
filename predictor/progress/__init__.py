"""The events of a running solve, and its remaining time."""
