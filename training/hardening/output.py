"""The output directory for hardened instances, with its index."""

import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from problems.errors import InputError

INDEX_NAME = "index.jsonl"


def prepare_directory(directory: Path) -> None:
    """Called before the search, so that an unwritable `directory` fails early."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(not path.name.startswith(".") for path in directory.iterdir()):
            raise InputError(f"{directory} already holds files; name a new or empty directory")
    except OSError as error:
        raise InputError(f"{directory} cannot be used as a directory: {error.strerror}") from None
    if not os.access(directory, os.W_OK | os.X_OK):
        raise InputError(f"{directory} cannot be written to")


def add_instance(directory: Path, body: bytes, entry: Mapping[str, Any]) -> None:
    """Neither SIGINT nor a full disk leaves a partial file, or a file without its index entry."""
    path, line = directory / entry["file"], msgspec.json.encode(entry) + b"\n"
    try:
        with _defer_sigint(), ExitStack() as rollback:
            with path.open("xb") as file:
                rollback.callback(path.unlink)
                file.write(body)
            with (directory / INDEX_NAME).open("ab") as index:
                index.write(line)
            rollback.pop_all()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None


@contextmanager
def _defer_sigint() -> Iterator[None]:
    received = []
    handler = signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)
