"""Loading clauses into an engine."""

from itertools import islice
from typing import Any

import numpy as np

from problems.kernels import Int32s, UInt32s
from problems.sparse import Rows
from solvers.engines import bindings, native


def load_engine(name: str, clauses: Rows, engine: Any = None) -> Any:
    """A python-sat solver, new unless one is given, that holds the clauses. It is freed with its last reference."""
    engine = engine or bindings.ENGINE_CLASSES[name]()
    if native.is_available():
        bindings.add_clauses(name, engine, clauses)
    else:
        numbers = iter(to_dimacs_literals(clauses.items).data)
        for size in np.diff(clauses.offsets).data:
            engine.add_clause(list(islice(numbers, size)))
    return engine


def to_dimacs_literals(literals: Int32s | UInt32s) -> Int32s:
    """Convert literal codes to the engines' signed, 1-based literals."""
    codes = literals.view(np.int32)
    numbers: Int32s = ((codes >> 1) + 1) * (1 - 2 * (codes & 1))
    return numbers
