"""Whether direct calls into python-sat's solvers work on this build, and what probes get if they do not."""

import logging
import math
from functools import cache
from typing import Any

import pysat.solvers

from solvers.engines import bindings
from solvers.engines.self_test import run_self_test

log = logging.getLogger(__name__)


@cache
def is_available() -> bool:
    """The first call runs the self-test. Processes that are forked after it inherit the result."""
    if failure := run_self_test():
        log.warning(
            "Direct calls into python-sat %s failed the self-test (%s). Falling back to its wrapper: clauses load more "
            "slowly, and certify, kissat-plain and some cdcl features are unavailable. "
            "requirements.lock has a tested version.",
            pysat.__version__,
            failure,
        )
    return failure is None


class TracedCadical(pysat.solvers.Cadical300):  # type: ignore[misc]
    """A CaDiCaL whose proof can be read as it grows. Without direct calls, the proof is empty."""

    _trace: bindings.ProofTrace | None = None

    def __init__(self) -> None:
        super().__init__()
        if is_available():
            self._trace = bindings.ProofTrace(self)

    def read_proof_steps(self) -> bytes:
        return self._trace.read_steps() if self._trace else b""

    def discard_proof(self) -> None:
        if self._trace:
            self._trace.discard_steps()

    def delete(self) -> None:
        super().delete()
        if self._trace:
            self._trace.close()
            self._trace = None


def get_cadical_statistic(engine: Any, name: str) -> float:
    """NaN without direct calls."""
    return bindings.read_cadical_statistic(engine, name) if is_available() else math.nan
