"""Reading a formula in DIMACS or JSON format."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from problems.diagnostics import Warn
from problems.errors import ErrorCode, InputError
from problems.sat.dimacs import read_dimacs
from problems.sat.formula import Formula
from problems.sat.json_format import read_json
from problems.sat.proof_output import proof_fd
from problems.upload import is_json

EXAMPLES = {
    "text/plain": "p cnf 3 3\n1 -2 0\n2 3 0\n-1 -3 0\n",
    "application/json": '{"clauses": [[1, -2], [2, 3], [-1, -3]]}',
}


def read_formula(data: bytes, options: Mapping[str, Any], warn: Warn) -> Formula:
    formula = read_json(data) if is_json(data) else read_dimacs(data, warn, options.get("ignore_header", False))
    if not options.get("certify"):
        return formula
    if formula.xor_literals.size and proof_fd.get() is not None:
        message = "an LRAT file cannot refer to XOR clauses; --certify without --proof checks their refutation"
        raise InputError(message, code=ErrorCode.INVALID_OPTION, option="proof")
    return replace(formula, requires_proof=True)
