"""Propositional formulas in conjunctive normal form."""
