"""Algorithms, library adapters and the runner that limits them."""
