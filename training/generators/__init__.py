"""Seeded instance generators, by kind."""
