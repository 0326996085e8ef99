"""Reading another program's answer to a formula that `write_dimacs` wrote, which keeps the upload's numbers."""

import msgspec
import numpy as np

from problems.errors import InputError, WrongAnswerError
from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from problems.upload import decode_json


class _Solution(msgspec.Struct):
    satisfiable: bool
    assignment: list[int] | None = None


def read_solution(formula: Formula, data: bytes) -> Verdict:
    """Omitted variables are false. Variables above `declared_variables` (a solver's auxiliaries) are ignored."""
    solution = decode_json(data, _Solution)
    if not solution.satisfiable:
        return UNSATISFIABLE
    if solution.assignment is None:
        raise InputError("a satisfiable formula's solution needs an assignment")
    literals = np.array([literal for literal in solution.assignment if abs(literal) <= formula.declared_variables], int)
    values = np.zeros(formula.declared_variables + 1, np.bool_)
    values[literals[literals > 0]] = True
    if values[-literals[literals < 0]].any():
        raise WrongAnswerError("the assignment makes a variable both true and false")
    return Verdict(values[formula.dimacs_numbers])
