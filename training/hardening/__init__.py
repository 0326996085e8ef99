"""Inducing distributions of instances that are hard, take a given time, or score well (Nudelman 2005, 2.4.3)."""
