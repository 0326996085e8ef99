"""Fitting a runtime model and a portfolio to runs."""
