"""Counting the models of a formula. The instance is SAT's `Formula`, or a `VariantFormula`."""
