"""Compares each direct call of `bindings` with python-sat's wrapper, in a child process, since it may crash."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from time import monotonic
from typing import Any

import numpy as np
import psutil

from problems.sparse import Rows
from solvers.engines import bindings, lrat_stream
from solvers.solver import Solver
from solvers.supervisor import RunLimits, run_solver

_CPU_LIMIT_S = 2
_TIMEOUT_S = 30
_EXTRA_MEMORY_BYTES = 256 << 20
_PIGEON_COUNT = 5


@dataclass(frozen=True)
class _Result:
    failure: str | None
    proven: bool = True


def run_self_test() -> str | None:
    """Return the cause of the failure, or None if every check passes."""
    bindings.load_kernels()  # before the fork, so that compiling does not count against the limits
    results: list[_Result] = []

    def accept(result: _Result) -> bool:
        results.append(result)
        return True

    limits = RunLimits(psutil.Process().memory_info().rss + _EXTRA_MEMORY_BYTES, _CPU_LIMIT_S, monotonic() + _TIMEOUT_S)
    run = run_solver(Solver("self-test", "1", _run_checks), None, limits, accept)
    return results[0].failure if results else f"its process ended with the outcome {run.outcome}"


def _run_checks(instance: None, report: Callable[[_Result], None]) -> None:
    try:
        for name in bindings.ENGINE_CLASSES:
            _check_loading(name)
        _check_kissat_options()
        _check_cadical_proof_and_statistics()
        _check_lrat_stream()
    except Exception as error:  # such as a missing symbol or a changed signature
        report(_Result(f"{type(error).__name__}: {error}"))
    else:
        report(_Result(None))


def _check_loading(name: str) -> None:
    for hole_count in (_PIGEON_COUNT, _PIGEON_COUNT - 1):  # satisfiable, then unsatisfiable
        direct, wrapped = bindings.ENGINE_CLASSES[name](), bindings.ENGINE_CLASSES[name]()
        _load_and_solve(name, direct, wrapped, hole_count)


def _check_kissat_options() -> None:
    """The wrapper cannot set options, so the value is read back."""
    direct, wrapped = (bindings.ENGINE_CLASSES["kissat"]() for _ in range(2))
    bindings.configure_kissat(direct, {"stable": 2})
    _require_equal("kissat's option", [bindings.read_kissat_option(e, "stable") for e in (direct, wrapped)], [2, 1])
    _load_and_solve("kissat", direct, wrapped, _PIGEON_COUNT - 1)


def _check_cadical_proof_and_statistics() -> None:
    direct, wrapped = bindings.ENGINE_CLASSES["cadical"](), bindings.ENGINE_CLASSES["cadical"](with_proof=True)
    trace = bindings.ProofTrace(direct)
    _load_and_solve("cadical", direct, wrapped, _PIGEON_COUNT - 1)
    for name in ("conflicts", "decisions"):
        _require_equal(f"cadical's {name}", bindings.read_cadical_statistic(direct, name), wrapped.accum_stats()[name])
    for name in ("ticks", "fixed"):  # which the wrapper lacks
        _require_equal(f"the sign of cadical's {name}", bindings.read_cadical_statistic(direct, name) > 0, True)
    # Every literal here takes one byte. Deletions are left out, since the always-true clause adds one.
    steps = [step[1:] for step in trace.read_steps().split(b"\0") if step.startswith(b"a")]
    lines = [line.split()[:-1] for line in wrapped.get_proof() if not line.startswith("d")]
    expected = [bytes(2 * abs(literal) + (literal < 0) for literal in map(int, line)) for line in lines]
    _require_equal("cadical's proof", steps, expected)
    trace.discard_steps()
    direct.delete()
    trace.close()


def _check_lrat_stream() -> None:
    """The wrapper cannot write LRAT, so the proof is compared with the only one: clause 3 is empty, by 1 and 2."""
    chunks: list[bytes] = []
    model = lrat_stream.solve_with_proof(b"p cnf 1 2\n1 0\n-1 0\n", chunks.append)
    _require_equal("cadical's LRAT proof", (model, b"".join(chunks)), (None, b"a\x06\x00\x02\x04\x00"))


def _load_and_solve(name: str, direct: Any, wrapped: Any, hole_count: int) -> None:
    """Give both engines a pigeonhole formula, one by direct calls, and compare their answers."""
    variables = np.arange(1, _PIGEON_COUNT * hole_count + 1).reshape(_PIGEON_COUNT, hole_count)
    clauses = variables.tolist() + [[*pair] for hole in (-variables.T).tolist() for pair in combinations(hole, 2)]
    offsets = np.cumsum([0, *map(len, clauses)], dtype=np.uint32)
    codes = np.array([2 * (abs(literal) - 1) + (literal < 0) for clause in clauses for literal in clause], np.uint32)
    bindings.add_clauses(name, direct, Rows(offsets, codes))
    wrapped.append_formula(clauses)
    _require_equal(f"{name}'s answer", (direct.solve(), direct.get_model()), (wrapped.solve(), wrapped.get_model()))


def _require_equal(subject: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise ValueError(f"{subject} differs from the expected value")
