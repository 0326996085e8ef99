"""Printing results. Control characters from a file or a server are escaped, so the terminal never acts on them."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from hardcast.backends.backend import BackendError
from problems.errors import InputError

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")

# JSON allows these unescaped, but they control a terminal, break a line or reorder it.
_CONTROLS_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escape_unprintable(text: str) -> str:
    """Escape control and invisible characters, as in \\x1b."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def print_line(text: str, *, err: bool = False, bold: bool = False, color: str | None = None) -> None:
    """The style shows only on a terminal."""
    click.secho(escape_unprintable(text), err=err, bold=bold or None, fg=color)


def to_json(value: object) -> str:
    import msgspec  # not imported for --help

    return _CONTROLS_IN_JSON.sub(lambda control: f"\\u{ord(control[0]):04x}", msgspec.json.encode(value).decode())


def print_json(value: object) -> None:
    click.echo(to_json(value).encode())


def print_error(error: InputError | BackendError, file_name: str | None = None) -> None:
    """Print to standard error: as one line of JSON if the command has --json."""
    if click.get_current_context().params.get("as_json"):
        fields = {
            "file": file_name,
            "code": error.code,
            "detail": str(error),
            "line": error.line,
            "option": error.option,
        }
        click.echo(to_json({name: value for name, value in fields.items() if value is not None}).encode(), err=True)
    else:
        print_line(f"Error: {file_name}: {error}" if file_name else f"Error: {error}", err=True, color="red")


def print_table(rows: Iterable[Sequence[str]], has_header: bool = True) -> None:
    """Fitted to the width on a terminal; in a pipe, a line for each row."""
    table = [[*map(escape_unprintable, row)] for row in rows]
    if table and sys.stdout.isatty():
        _draw_table(table, has_header)
        return
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    if widths:
        widths[-1] = 0  # padding every row to one long last cell would take quadratic time
    for row in table:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {click.format_filename(path)}: {error.strerror}") from None


def _draw_table(rows: list[list[str]], has_header: bool) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text  # rich parses no markup in Text

    columns = (Column(Text(cell), overflow="fold") for cell in rows[0])
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=has_header, show_edge=False, padding=(0, 1, 0, 0))
    for row in rows[has_header:]:
        table.add_row(*map(Text, row))
    Console().print(table)
