"""Measuring features and runtimes, locally or on a cluster."""
