"""Running a command that takes instances: selecting the backend, printing the replies, and the exit code."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

import click

from hardcast.backends.backend import Backend, Operation, Reply
from hardcast.garbage_collection import suspend_gc
from predictor.kinds.declaration import PROVEN_STATUSES

BAD_FILE_EXIT_CODE, _UNSOLVED_EXIT_CODE, INTERRUPTED_EXIT_CODE = 1, 3, 130

Printer = Callable[[Iterable[Reply]], None]


def print_each(print_reply: Callable[[Reply], None]) -> Printer:
    def print_replies(replies: Iterable[Reply]) -> None:
        for reply in replies:
            print_reply(reply)

    return print_replies


def skip_errors(printer: Printer) -> Printer:
    """A failed file's error has already been printed to standard error."""
    return lambda replies: printer(reply for reply in replies if "error" not in reply)


def run_files(
    operation: Operation,
    files: Sequence[str],
    options: dict[str, Any],
    printer: Printer,
    create_backend: Callable[..., Backend] | None = None,
) -> int:
    """Print the reply for each file, and return the exit code. `create_backend` replaces the default backends."""
    from hardcast.commands.batch import interrupt_on_signals, iterate_replies

    if not files and sys.stdin.isatty():
        raise click.UsageError("give a file, or pipe one in")
    if files.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    exit_codes = set()

    def record_exit_code(reply: Reply) -> Reply:
        if "error" in reply:
            exit_codes.add(BAD_FILE_EXIT_CODE)
        elif reply.get("status", "solved") not in PROVEN_STATUSES:
            exit_codes.add(_UNSOLVED_EXIT_CODE)
        return reply

    try:
        with (
            interrupt_on_signals(),
            closing((create_backend or _create_backend)(operation, len(files) <= 1, **options)) as backend,
        ):
            printer(map(record_exit_code, iterate_replies(backend, files or ["-"], is_solve=operation == "solve")))
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT_CODE
    return min(exit_codes, default=0)


def _create_backend(
    operation: Operation,
    is_single_file: bool,
    server: str | None,
    max_wait_s: float,
    preferred_s: int | None = None,
    **options: Any,
) -> Backend:
    if server is not None:
        from hardcast.backends.remote import RemoteBackend

        return RemoteBackend(operation, options, server, max_wait_s, preferred_s)
    with suspend_gc():
        from hardcast.backends.local import LocalBackend

    return LocalBackend(operation, options, is_single_file)
