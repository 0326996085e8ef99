"""A verdict on a formula, and its check."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from problems.errors import WrongAnswerError
from problems.kernels import Bools, Int32s, kernel
from problems.sat.formula import Formula


@dataclass(frozen=True, eq=False)
class Verdict:
    values: Bools | None  # one for each of the formula's `variable_count` variables; None if unsatisfiable
    is_certified: bool = False  # set only by `LratChecker`
    proven: bool = True  # False for a refutation that lacks a required proof


UNSATISFIABLE = Verdict(None)


def accept_verdict(formula: Formula, verdict: Verdict, best: Verdict | None) -> Verdict:
    """Check an assignment against the uploaded clauses. If a proof is required, no other refutation counts."""
    if verdict.values is None and formula.requires_proof and not verdict.is_certified:
        return best or Verdict(None, proven=False)
    if verdict.values is not None:
        if verdict.values.shape != (formula.variable_count,):
            raise WrongAnswerError("the assignment does not give each variable one value")
        assignment = _build_assignment(formula, verdict.values)
        if clause := _find_false_xor(formula.xor_literals, assignment):
            raise WrongAnswerError(f"the assignment falsifies XOR clause {clause}")
        if clause := _find_false_clause(formula.uploaded, assignment):
            raise WrongAnswerError(f"the assignment falsifies clause {clause}")
    return verdict


def is_satisfiable(verdict: Verdict) -> bool:
    return verdict.values is not None


def describe_verdict(formula: Formula, verdict: Verdict) -> dict[str, Any]:
    if verdict.values is None:
        return {"satisfiable": False} | ({"certified": verdict.is_certified} if formula.requires_proof else {})
    assignment = _build_assignment(formula, verdict.values)[: formula.uploaded_variable_count]
    return {"satisfiable": True, "assignment": assignment.tolist()}


def _build_assignment(formula: Formula, values: Bools) -> Int32s:
    """One DIMACS literal for each declared variable; those that do not matter are false."""
    literals = -np.arange(1, formula.declared_variables + 1, dtype=np.int32)
    literals[formula.dimacs_numbers[values] - 1] *= -1
    return literals


@kernel
def _find_false_clause(uploaded: Int32s, assignment: Int32s) -> int:
    """The 1-based index of the first clause in `uploaded` that `assignment` (DIMACS literals) falsifies, or 0."""
    clause, satisfied = 1, False
    for literal in uploaded:
        if literal != 0:
            satisfied |= assignment[abs(literal) - 1] == literal
        elif satisfied:
            clause, satisfied = clause + 1, False
        else:
            return clause
    return 0


@kernel
def _find_false_xor(xor_literals: Int32s, assignment: Int32s) -> int:
    """The 1-based index of the first XOR clause with an even number of true literals, or 0."""
    clause, is_odd = 1, False
    for literal in xor_literals:
        if literal != 0:
            is_odd ^= assignment[abs(literal) - 1] == literal
        elif is_odd:
            clause, is_odd = clause + 1, False
        else:
            return clause
    return 0
