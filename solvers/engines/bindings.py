"""Direct calls to the solvers inside python-sat, whose wrapper takes longer over a clause than the solvers do.

They depend on the ABI of the python-sat build and may crash on another, so check `native.is_available` first.
"""

import ctypes
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pysat.solvers
import pysolvers  # type: ignore[import-not-found]
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from problems.kernels import Int32s, in_place_kernel, load_kernel, to_int64
from problems.sparse import Rows, get_row_sizes

_ADD_SYMBOLS = {
    "kissat": "kissat_add",
    "cadical": "_ZN10CaDiCaL3006Solver3addEi",
    "glucose": "_ZN10Glucose4216Solver10addClause_ERNS_3vecINS_3LitEEE",
    "minisat": "_ZN9Minisat226Solver10addClause_ERNS_3vecINS_3LitEEE",
}
_STATISTIC_SYMBOL = "_ZNK10CaDiCaL3006Solver19get_statistic_valueEPKc"
_LIBRARY = ctypes.CDLL(pysolvers.__file__)
_get_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

ENGINE_CLASSES = {
    "kissat": pysat.solvers.Kissat404,
    "cadical": pysat.solvers.Cadical300,
    "glucose": pysat.solvers.Glucose42,
    "minisat": pysat.solvers.Minisat22,
}


class ProofTrace:
    """The proof of a new CaDiCaL, readable as it grows. python-sat's own tracing leaks a C stream for each solver."""

    def __init__(self, engine: Any) -> None:
        self._fd, self._offset = os.memfd_create("proof"), 0
        self._stream = pysolvers.cadical300_tracepr(engine.cadical, self._fd)

    def read_steps(self) -> bytes:
        """The steps since the last call, in binary DRAT."""
        pysolvers.flushpr(self._stream)
        start, self._offset = self._offset, os.fstat(self._fd).st_size
        return os.pread(self._fd, max(0, self._offset - start), start)

    def discard_steps(self) -> None:
        """Tracing cannot be turned off, and a proof grows for as long as the search."""
        null_fd = os.open(os.devnull, os.O_RDWR)
        os.dup2(null_fd, self._fd)
        os.close(null_fd)

    def close(self) -> None:
        """Call this only after the engine is deleted."""
        _LIBRARY.fclose(ctypes.c_void_p(_get_capsule_pointer(self._stream, None)))


def load_kernels() -> None:
    load_kernel(_add_literals)
    load_kernel(_add_vectors)


def add_clauses(name: str, engine: Any, clauses: Rows) -> None:
    """Add `clauses` to a python-sat solver, which then searches as if they had come through its wrapper."""
    add = ctypes.cast(_LIBRARY[_ADD_SYMBOLS[name]], ctypes.c_void_p).value or 0
    solver = _get_solver_address(name, engine)
    highest = int(clauses.items.max(initial=0)) // 2 + 1
    tautology = [highest, -highest]  # which makes the wrapper declare the variables
    if name == "kissat":  # it orders variables by first occurrence
        _add_literals(add, solver, clauses)
        engine.add_clause(tautology)
        return
    engine.add_clause(tautology)
    if name == "cadical":
        _add_literals(add, solver, clauses)
    else:
        literals = np.empty(get_row_sizes(clauses).max(initial=0), np.int32)
        vector = np.array([literals.ctypes.data, literals.size << 32], np.int64).view(np.int32)
        _add_vectors(add, solver, clauses, literals, vector, vector.ctypes.data)


def read_cadical_statistic(engine: Any, name: str) -> float:
    """One of the counts of `Solver::get_statistic_value`."""
    read = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p)((_STATISTIC_SYMBOL, _LIBRARY))
    return float(read(_get_solver_address("cadical", engine), name.encode()))


def call_function(symbol: str, result_type: Any, *arguments: object) -> Any:
    """Call a function of python-sat's library, or of the C library that it links to."""
    function = _LIBRARY[symbol]
    function.restype = result_type
    return function(*arguments)


def call_cadical(engine: Any, method: str, result_type: Any, *arguments: object) -> Any:
    """`method` is the mangled name and signature of a method of CaDiCaL's `Solver`."""
    solver = ctypes.c_void_p(_get_solver_address("cadical", engine))
    return call_function(f"_ZN10CaDiCaL3006Solver{method}", result_type, solver, *arguments)


def configure_kissat(engine: Any, options: dict[str, int]) -> None:
    for name, value in options.items():
        _LIBRARY.kissat_set_option(ctypes.c_void_p(_get_solver_address("kissat", engine)), name.encode(), value)


def read_kissat_option(engine: Any, name: str) -> int:
    return int(_LIBRARY.kissat_get_option(ctypes.c_void_p(_get_solver_address("kissat", engine)), name.encode()))


def _get_solver_address(name: str, engine: Any) -> int:
    """Kissat's handle is a record that starts with the solver's address. The others are the solver."""
    handle: int = _get_capsule_pointer(getattr(engine, name), None)
    return ctypes.c_size_t.from_address(handle).value if name == "kissat" else handle


def _type_call(typing_context: Any, address: Any, solver: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 2)  # pointers and integers share registers
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64), emit


# The function is passed as an address, since numba cannot cache a kernel that names a ctypes function.
_call_address: Callable[[int, int, int], None] = intrinsic(_type_call)


@in_place_kernel
def _add_literals(add: int, solver: int, clauses: Rows) -> None:
    """Call the C function at address `add` with each DIMACS literal of `clauses`, and with 0 after each clause."""
    for clause in range(clauses.offsets.size - 1):
        for position in range(clauses.offsets[clause], clauses.offsets[clause + 1]):
            literal = to_int64(clauses.items[position])
            _call_address(add, solver, ((literal >> 1) + 1) * (1 - 2 * (literal & 1)))
        _call_address(add, solver, 0)


@in_place_kernel
def _add_vectors(add: int, solver: int, clauses: Rows, literals: Int32s, vector: Int32s, vector_address: int) -> None:
    """`vector` is MiniSat's `vec`: the address of `literals` in two halves, a size and a capacity."""
    for clause in range(clauses.offsets.size - 1):
        start = to_int64(clauses.offsets[clause])
        vector[2] = clauses.offsets[clause + 1] - start
        for index in range(vector[2]):
            literals[index] = clauses.items[start + index] + 2  # python-sat leaves variable 0 unused
        _call_address(add, solver, vector_address)
