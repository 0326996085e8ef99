"""The progress of a long loop, on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_TERMINAL_INTERVAL_S = 0.2
_FILE_INTERVAL_S = 10
_SPEED_WINDOW_S = 3_600  # rich's default is shorter than one solver run may be

Item = TypeVar("Item")


class ProgressBar:
    """A bar on a terminal, and otherwise a line at intervals. It starts no thread, since its callers fork."""

    def __init__(self, description: str, total: int) -> None:
        self._console = Console(file=sys.stderr, markup=False, soft_wrap=True)
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.fields[status]}", markup=False),
            console=self._console,
            auto_refresh=False,
            speed_estimate_period=_SPEED_WINDOW_S,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._progress.add_task(description, total=total, status="")
        self._rendered_at, self._cleanup = time.monotonic(), ExitStack()

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            stderr = sys.stderr
            self._cleanup.enter_context(self._progress)  # replaces sys.stderr with a proxy that prints above the bar
            self._console.show_cursor()  # a signal may end the process before rich restores it
            for handler in logging.root.handlers:
                if isinstance(handler, logging.StreamHandler) and handler.stream is stderr:
                    self._cleanup.callback(handler.setStream, stderr)
                    handler.setStream(sys.stderr)
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def update(self, completed: int, total: int | None = None, status: str = "") -> None:
        self._progress.update(self._task, completed=completed, total=total, status=status)
        is_interactive = self._console.is_interactive
        if time.monotonic() >= self._rendered_at + (_TERMINAL_INTERVAL_S if is_interactive else _FILE_INTERVAL_S):
            self._rendered_at = time.monotonic()
            if is_interactive:
                self._progress.refresh()
            else:
                self._console.print(self._progress)

    def track(self, items: Iterable[Item]) -> Iterator[Item]:
        for completed, item in enumerate(items, 1):
            yield item
            self.update(completed)

    @contextmanager
    def suspend(self) -> Iterator[None]:
        """Erase the bar while the caller writes to standard output, which may be the same terminal."""
        self.__exit__()
        yield
        self.__enter__()
