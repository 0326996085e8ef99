"""Combinatorial auctions, whose winners are to be determined."""
