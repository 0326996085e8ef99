"""Replies as CSV, a row for each file."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import click

from hardcast.backends.backend import Operation, Reply
from hardcast.output.terminal import escape_unprintable, to_json
from predictor.kinds.declarations import DECLARATIONS

_COLUMNS = {
    "predict": "model_version chosen_solver settled_by p10_s p50_s p90_s horizon_s p_within_deadline "
    "p_within_deadline_at_least unfamiliar explanation",
    "solve": "status solver elapsed_s solution",
    "features": "",
}
# Where a spreadsheet would see a formula start. In many countries it splits a line at semicolons.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@].)')


def print_csv(replies: Iterable[Reply], operation: Operation, with_features: bool) -> None:
    """Print each row when its file finishes, unless it has features: their columns depend on all files' kinds."""
    columns = _list_columns(operation)
    if not with_features:
        _print_rows(columns, replies)
        return
    collected: list[Reply] = []
    try:
        collected.extend(replies)
    finally:  # on Ctrl-C too
        names = dict.fromkeys(name for reply in collected for name in reply.get("features", {}))
        _print_rows([*columns, *names], collected)


def _list_columns(operation: Operation) -> list[str]:
    columns = ["file", "kind", *_COLUMNS[operation].split(), "warnings", "error"]
    indices: dict[str, int] = {}
    for declaration in DECLARATIONS.values():
        indices |= {"predict": declaration.predict_columns, "solve": declaration.solve_columns}.get(operation, {})
    for name in sorted(indices, key=indices.__getitem__):
        columns.insert(indices[name], name)
    return columns


def _print_rows(columns: list[str], replies: Iterable[Reply]) -> None:
    _print_row(columns)
    for reply in replies:
        fields = reply.get("features", {}) | reply.get("runtime", {}) | (reply.get("solution") or {}) | reply
        fields["warnings"] = " | ".join(reply.get("warnings", []))
        _print_row([fields.get(column) for column in columns])


def _print_row(values: Sequence[object]) -> None:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_format_cell, values))
    click.echo(line.getvalue().encode(), nl=False)


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, int | float):
        return to_json(value)
    return _FORMULA_START.sub("'", escape_unprintable(value) if isinstance(value, str) else to_json(value))
