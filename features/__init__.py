"""Feature groups, by kind."""
