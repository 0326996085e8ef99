"""Where a proof of unsatisfiability is written. It is no request option, so a server's clients cannot write files."""

from contextvars import ContextVar

proof_fd = ContextVar[int | None]("proof_fd", default=None)
"""The descriptor of a temporary file. The command line sets it before it forks, and the solver inherits it."""
