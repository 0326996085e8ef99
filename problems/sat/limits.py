"""Size limits of a formula."""

from problems.limits import Limit, register_limit

VARIABLES = register_limit("max_variables", Limit(200_000_000, "the formula", "variables"))
CLAUSES = register_limit("max_clauses", Limit(500_000_000, "the formula", "clauses"))
