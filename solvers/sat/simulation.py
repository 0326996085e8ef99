"""Exhaustive, bit-parallel simulation of a circuit with few inputs.

Its time depends only on the numbers of inputs and gates. So it decides multiplier miters and noisy parity problems,
on which clause learning is slower than enumeration.
"""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from problems.sat.answer import UNSATISFIABLE, Verdict
from problems.sat.formula import Formula
from solvers.sat.circuit import Circuit
from solvers.sat.circuit_compiler import BLOCK_INPUTS, CompiledCircuit
from solvers.sat.definitions import Definitions, find_definitions
from solvers.sat.probsat import has_empty_clause
from solvers.solver import Solver
from solvers.tree_progress import TreePosition, TreeReporter

_MAX_LITERALS = 150_000
_MAX_WORK = 10**15  # literals times assignments; about a minute
_GATES_PER_CALL = 20_000_000  # Python sees signals only between calls

_definition_cache = WeakKeyDictionary[Formula, Definitions | None]()


def solve_by_simulation(formula: Formula, report: Callable[[Verdict], None]) -> None:
    if has_empty_clause(formula):
        report(UNSATISFIABLE)
        return
    definitions = _get_definitions(formula)
    assert definitions is not None
    circuit = Circuit(formula, definitions)
    compiled, reporter = CompiledCircuit(circuit), TreeReporter()
    block_count, step = 1 << max(circuit.input_count - BLOCK_INPUTS, 0), 1 + _GATES_PER_CALL // len(circuit.gates)
    for start in range(0, block_count, step):
        # The assignments are the leaves of a binary tree, which the lookahead solver's estimate fits.
        reporter.report_position(TreePosition("lookahead", 1 - start / block_count))
        if (assignment := compiled.find_assignment(start, min(start + step, block_count))) is not None:
            report(Verdict(circuit.compute_values(assignment)))
            return
    report(UNSATISFIABLE)


def _get_definitions(formula: Formula) -> Definitions | None:
    if formula not in _definition_cache:
        max_inputs = (_MAX_WORK // max(formula.clauses.items.size, 1)).bit_length() - 1
        _definition_cache[formula] = find_definitions(formula, max_inputs)
    return _definition_cache[formula]


def _get_unsupported_reason(formula: Formula) -> str | None:
    if formula.clauses.items.size > _MAX_LITERALS:
        return f"it has more than {_MAX_LITERALS:,} literals"
    return None if _get_definitions(formula) else "it is no circuit with few inputs"


SIMULATION = Solver("simulation", "1", solve_by_simulation, get_unsupported_reason=_get_unsupported_reason)
