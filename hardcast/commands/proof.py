"""Writing the checked proof of a local solve to the file that `--proof` names."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from hardcast.backends.backend import Reply
from hardcast.commands.runner import Printer, run_files
from problems.errors import ErrorCode, InputError
from problems.sat.proof_output import proof_fd


def run_solve(files: Sequence[str], options: dict[str, Any], printer: Printer, proof_path: Path | None) -> int:
    """Return the exit code. `proof_path` is written only for a certified verdict, before that is printed."""
    if proof_path is None:
        return run_files("solve", files, options, printer)
    if len(files) > 1 or options["server"] is not None:
        raise click.UsageError("--proof takes one formula, and cannot be combined with --server")
    if proof_path.exists() and any(Path(file).exists() and proof_path.samefile(file) for file in files):
        raise click.UsageError("--proof names the formula's own file")
    # The file has no name, so a killed process leaves nothing behind. A proof may be too large for a /tmp in memory.
    directory = proof_path.parent if proof_path.is_file() or not proof_path.exists() else None
    with _report_write_error(proof_path):
        temporary = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115 (the solve's errors are not write errors)

    def save_proof(replies: Iterable[Reply]) -> Iterator[Reply]:
        for reply in replies:
            if (reply.get("solution") or {}).get("certified"):
                temporary.seek(0)
                with _report_write_error(proof_path), proof_path.open("wb") as output:
                    shutil.copyfileobj(temporary, output)
            yield reply

    with temporary:
        token = proof_fd.set(temporary.fileno())
        try:
            return run_files("solve", files, options | {"certify": True}, lambda replies: printer(save_proof(replies)))
        finally:
            proof_fd.reset(token)


@contextmanager
def _report_write_error(proof_path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"the proof cannot be written to {click.format_filename(proof_path)}: {error.strerror}"
        raise InputError(message, code=ErrorCode.INVALID_OPTION, option="proof") from None
