"""How the solvers treat a formula with `certify`: `cadical` gives a checked proof, and the others decline it."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from problems.sat.answer import Verdict
from problems.sat.dimacs import write_dimacs
from problems.sat.formula import Formula
from problems.sat.lrat import LratChecker
from problems.sat.proof_output import proof_fd
from solvers.engines.lrat_stream import solve_with_proof
from solvers.solver import Solver

_CERTIFYING_SOLVER = "cadical"


def add_certification(solver: Solver[Formula, Verdict]) -> Solver[Formula, Verdict]:
    """The same solver for a formula without `requires_proof`."""

    def solve(formula: Formula, report: Callable[[Verdict], None]) -> None:
        if formula.requires_proof:
            report(solve_certified(formula))
        else:
            solver.solve(formula, report)

    def get_unsupported_reason(formula: Formula) -> str | None:
        return get_no_proof_reason(formula) or solver.get_unsupported_reason(formula)

    if solver.name == _CERTIFYING_SOLVER:
        return replace(solver, solve=solve)
    return replace(solver, get_unsupported_reason=get_unsupported_reason)


def get_no_proof_reason(formula: Formula) -> str | None:
    """Why a solver that writes no proof cannot take `formula`."""
    reason = f"the option certify requires a proof of unsatisfiability, which only {_CERTIFYING_SOLVER} gives"
    return reason if formula.requires_proof else None


def solve_certified(formula: Formula) -> Verdict:
    """CaDiCaL gets the uploaded clauses rather than the clean ones, so that its proof holds for the user's file."""
    checker = LratChecker(formula)
    with ExitStack() as stack:
        output = None if (fd := proof_fd.get()) is None else stack.enter_context(os.fdopen(fd, "wb", closefd=False))

        def consume(chunk: bytes) -> None:
            checker.check_chunk(chunk)
            if output:
                output.write(chunk)

        consume(_refute_by_empty_clause(formula))
        model = solve_with_proof(write_dimacs(formula), consume)
    if model is None:
        return checker.finish()
    return Verdict(np.isin(formula.dimacs_numbers, model))


def _refute_by_empty_clause(formula: Formula) -> bytes:
    """The one-step proof from an uploaded empty clause, if there is one. CaDiCaL writes none."""
    clause_ends = np.flatnonzero(formula.uploaded == 0)
    empty_indices = np.flatnonzero(np.diff(clause_ends, prepend=-1) == 1)
    if not empty_indices.size:
        return b""
    return b"a%b\0%b\0" % (_encode_varint(2 * (clause_ends.size + 1)), _encode_varint(2 * (int(empty_indices[0]) + 1)))


def _encode_varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _encode_varint(number >> 7)
