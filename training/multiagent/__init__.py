"""Learning in repeated two-player games (Nudelman 2005, section 6.3.2)."""
