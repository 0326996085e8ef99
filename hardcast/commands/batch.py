"""Processing a command's files sequentially."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from hardcast.backends.backend import UNREADABLE_FILE, Backend, FileError, Reply, StreamInterruptedError
from hardcast.output.progress import show_progress_bars
from hardcast.output.terminal import print_error
from problems.errors import InputError


def iterate_replies(backend: Backend, files: Sequence[str], is_solve: bool) -> Iterator[Reply]:
    """A reply for each file, with its name as `file`. A failed file's reply has only `file` and `error`.

    On Ctrl-C, a solve yields its best answer so far before KeyboardInterrupt is raised.
    """
    for file_index, path in enumerate(files):
        name, partial_result = click.format_filename(path), _PartialResult()
        try:
            body = _read_file(backend, path)
            with show_progress_bars(name, file_index, len(files), partial_result.handle_event) as on_event:
                partial_result.started = time.monotonic()
                reply = backend.execute(body, on_event)
        except KeyboardInterrupt:
            if is_solve:
                yield {"file": name, **partial_result.build_reply("interrupted", [])}
            raise
        except (FileError, InputError) as error:
            if isinstance(error, StreamInterruptedError) and partial_result.solution is not None:
                reply = partial_result.build_reply("failed", [str(error)])
            else:
                print_error(error, name)
                reply = {"error": str(error)}
        yield {"file": name, **reply}


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Raise KeyboardInterrupt on SIGTERM and SIGINT, even in a script's background job, which ignores SIGINT."""
    previous_handlers = {
        signal.SIGINT: signal.signal(signal.SIGINT, signal.default_int_handler),
        # Forwarded as SIGINT, whose asyncio handler cancels a solve cleanly.
        signal.SIGTERM: signal.signal(signal.SIGTERM, _raise_sigint),
    }
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _raise_sigint(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # `timeout` sends it twice: to the process, and to its group
    signal.raise_signal(signal.SIGINT)


def _read_file(backend: Backend, path: str) -> bytes:
    try:
        file: Any = click.open_file(path, "rb")
    except OSError as error:
        raise FileError(str(error.strerror), UNREADABLE_FILE) from None
    with file:
        return backend.read(file)


class _PartialResult:
    """The state accumulated from a solve's events, which becomes its reply if it is interrupted."""

    def __init__(self) -> None:
        self.started: float | None = None
        self.solution: Any = None
        self._kind: str | None = None
        self._prediction: Reply | None = None

    def handle_event(self, event: str, data: Any) -> None:
        if event == "prediction":
            self._prediction = {"chosen_solver": data["chosen_solver"], "runtime": data["runtime"]}
        elif data.get("solution") is not None:
            self._kind, self.solution = data.get("kind"), data["solution"]

    def build_reply(self, status: str, warnings: list[str]) -> Reply:
        return {
            "kind": self._kind,
            "status": status,
            "solver": None,
            "elapsed_s": round(time.monotonic() - self.started, 3) if self.started else 0,
            "solution": msgspec.json.decode(msgspec.json.encode(self.solution)),  # a local worker's is encoded
            "prediction": self._prediction,
            "attempts": [],
            "warnings": warnings,
        }
