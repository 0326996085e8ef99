"""Running an external program on an instance."""

import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from solvers.solver import AnswerT, InstanceT, Solver

INSTANCE_PLACEHOLDER = "{instance}"

_CHUNK_BYTES = 1 << 16
_STDERR_TAIL_BYTES = 1000
_POLL_S = 0.05


class CommandError(Exception):
    """A program failed, or its output violates its protocol."""


@dataclass(frozen=True)
class CommandSolver(Solver[InstanceT, AnswerT]):
    """A solver that starts other processes. The runner limits them together, and removes their temporary files."""


class Command:
    """One run of a program. Only a `CommandSolver` may create one: this class neither stops it nor cleans up."""

    def __init__(self, arguments: Sequence[str], working_directory: Path, instance: bytes, suffix: str) -> None:
        # A named file, since programs detect the format by suffix, and wrappers forward paths but not descriptors.
        path = Path(tempfile.gettempdir(), f"instance{suffix}")
        path.write_bytes(instance)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # an ignored signal would stay ignored in the program
        has_placeholder = any(INSTANCE_PLACEHOLDER in argument for argument in arguments)
        with (Path(os.devnull) if has_placeholder else path).open("rb") as standard_input:
            self._process = subprocess.Popen(
                [argument.replace(INSTANCE_PLACEHOLDER, str(path)) for argument in arguments],
                stdin=standard_input,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=working_directory,
                env={name: value for name, value in os.environ.items() if not name.upper().startswith("HARDCAST_")},
                start_new_session=True,  # a wrapper's `kill 0` must reach only its own processes
            )
        self.stderr_tail = b""

    def read_lines(self) -> Iterator[bytes]:
        """Stream the lines of standard output."""
        pending = bytearray()
        for chunk in self._read_chunks():
            pending += chunk
            if b"\n" in chunk:
                *lines, rest = bytes(pending).split(b"\n")
                pending[:] = rest
                yield from lines
        yield bytes(pending)

    def check_exit(self, *allowed_codes: int) -> None:
        code = self._process.wait()
        if code not in allowed_codes:
            raise CommandError(f"it was killed by signal {-code}" if code < 0 else f"it exited with code {code}")

    def _read_chunks(self) -> Iterator[bytes]:
        with selectors.DefaultSelector() as selector:
            for stream in filter(None, (self._process.stdout, self._process.stderr)):
                selector.register(stream, selectors.EVENT_READ)
            while selector.get_map():
                has_exited = self._process.poll() is not None
                ready = selector.select(_POLL_S)
                if has_exited and not ready:  # its background processes keep the pipes open
                    return
                for key, _ in ready:
                    if not (chunk := os.read(key.fd, _CHUNK_BYTES)):
                        selector.unregister(key.fileobj)
                    elif key.fileobj is self._process.stdout:
                        yield chunk
                    else:
                        self.stderr_tail = (self.stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]
