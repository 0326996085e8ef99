"""Generating instances, collecting runs and fitting models."""
