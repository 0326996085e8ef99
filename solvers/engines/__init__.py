"""The clause-learning engines of python-sat, which SAT, counting and coloring all use."""
