"""A CaDiCaL that passes its LRAT proof to a callback during the search, with no file, pipe, thread or process.

These are direct calls, so check `native.is_available` first.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from typing import Any

from solvers.engines import bindings

_BUFFER_BYTES = 1 << 16
_FULL_BUFFERING = 0  # _IOFBF
_STRICT_PARSING = 1
# Bounded variable addition (`factor`) would need new variables and RAT steps.
_OPTIONS = {"lrat": 1, "binary": 1, "factor": 0, "quiet": 1}
_WriteFunction = ctypes.CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, c_size_t)


class _CookieFunctions(ctypes.Structure):
    _fields_ = (("read", c_void_p), ("write", _WriteFunction), ("seek", c_void_p), ("close", c_void_p))


def solve_with_proof(dimacs: bytes, consume: Callable[[bytes], None]) -> list[int] | None:
    """Return a model, or None once `consume` has had the whole binary proof. If `consume` raises, so does this.

    CaDiCaL parses `dimacs` itself, since only then does it reserve the IDs from 1 on for the formula's clauses.
    """
    engine, errors = bindings.ENGINE_CLASSES["cadical"](), list[BaseException]()
    engine.configure(_OPTIONS)

    def write_chunk(cookie: int, address: int, size: int) -> int:
        try:
            if not errors:
                consume(ctypes.string_at(address, size))
        except BaseException as error:  # it cannot propagate through C
            errors.append(error)
        if errors and engine.cadical:
            bindings.call_cadical(engine, "9terminateEv", None)
        return size

    functions, buffer = _CookieFunctions(write=_WriteFunction(write_chunk)), ctypes.create_string_buffer(_BUFFER_BYTES)
    stream = _open_stream("fopencookie", None, b"w", functions)
    try:
        bindings.call_function("setvbuf", c_int, stream, buffer, _FULL_BUFFERING, c_size_t(_BUFFER_BYTES))
        bindings.call_cadical(engine, "11trace_proofEP8_IO_FILEPKc", None, stream, b"proof")
        _read_dimacs(engine, dimacs)
        model = engine.get_model() or [] if engine.solve() else None
        bindings.call_cadical(engine, "17close_proof_traceEb", None, False)
        bindings.call_function("fflush", c_int, stream)
    finally:
        engine.delete()
        bindings.call_function("fclose", c_int, stream)
    if errors:
        raise errors[0]
    return model


def _read_dimacs(engine: Any, dimacs: bytes) -> None:
    stream = _open_stream("fmemopen", dimacs, c_size_t(len(dimacs)), b"r")
    arguments = stream, b"formula", ctypes.byref(c_int()), _STRICT_PARSING
    error = bindings.call_cadical(engine, "11read_dimacsEP8_IO_FILEPKcRii", c_char_p, *arguments)
    bindings.call_function("fclose", c_int, stream)
    if error:
        raise ValueError(f"CaDiCaL cannot parse the formula: {error.decode()}")


def _open_stream(function: str, *arguments: object) -> c_void_p:
    if not (address := bindings.call_function(function, c_void_p, *arguments)):
        raise MemoryError(f"{function} failed")
    return c_void_p(address)
