"""Scenarios of ASlib, the algorithm selection library (Bischl et al. 2016)."""
