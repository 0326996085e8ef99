"""Live progress bars, on standard error if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hardcast.backends.backend import OnEvent, Reply
from hardcast.output.formatting import format_duration, format_number
from hardcast.output.terminal import escape_unprintable

_STAGE_LABELS = {"queue": "waiting", "read": "reading", "features": "measuring", "solve": "solving"}
_NAME_WIDTH = 24


@contextmanager
def show_progress_bars(name: str, file_index: int, file_count: int, on_event: OnEvent) -> Iterator[OnEvent]:
    """Show one file's progress, and erase it afterwards. Yields `on_event`, wrapped to update the bar."""
    if not sys.stderr.isatty():
        yield on_event
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.text import Text

    console, status = Console(stderr=True), Text(style="dim")
    label = TextColumn("{task.description}", markup=False)
    bars = Progress(label, BarColumn(30), TaskProgressColumn(), console=console)
    if file_count > 1:
        bars.add_task(f"file {file_index + 1} of {file_count}", total=file_count, completed=file_index)
    name = escape_unprintable(name)
    bar = Progress(label, BarColumn(30), TaskProgressColumn(), TimeElapsedColumn(), console=console)
    task = bar.add_task(name if len(name) <= _NAME_WIDTH else "..." + name[3 - _NAME_WIDTH :], total=None)

    def update_bar(event: str, data: Any) -> None:
        on_event(event, data)
        if event == "progress":
            status.plain = escape_unprintable(format_status_line(data))
            share = data["share_done"]
            # `update` cannot reset the total to None, which makes the bar indeterminate.
            bar.tasks[task].total, bar.tasks[task].completed = None if share is None else 1, share or 0

    # Standard output is not redirected, since it may be a pipe.
    with Live(Group(bars, bar, status), console=console, transient=True, redirect_stdout=False, refresh_per_second=5):
        yield update_bar


def format_status_line(progress: Reply) -> str:
    summary = [
        f"{name.replace('_', ' ')} {format_number(value)}" for name, value in (progress["summary"] or {}).items()
    ]
    activity = progress["solver"] or _STAGE_LABELS.get(progress["stage"], progress["stage"])
    return ", ".join(filter(None, [activity, _format_remaining_time(progress["remaining"]), *summary]))


def _format_remaining_time(remaining: Reply) -> str | None:
    low, median, high = (remaining[quantile] for quantile in ("p10_s", "p50_s", "p90_s"))
    if low is None:
        return None
    if median is None:
        return f"over {format_duration(low)} left"
    upper_end = "or more" if high is None else f"to {format_duration(high)}"
    return f"about {format_duration(median)} left ({format_duration(low)} {upper_end})"
