"""Formatting and printing results."""
