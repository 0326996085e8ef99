"""The kinds of problem: their record, their registry, and a module for each."""
