"""Printing a solution as its kind formats it."""

import sys

from hardcast.backends.backend import Reply
from hardcast.output.formatting import format_number
from hardcast.output.terminal import print_line, print_table, to_json
from predictor.kinds.declaration import ItemList, Table
from predictor.kinds.declarations import DECLARATIONS

_MAX_TERMINAL_ITEMS = 200


def print_solution(kind: str, solution: Reply) -> None:
    if kind not in DECLARATIONS:  # a newer server has more kinds, and an older one's progress events have none
        for name, value in solution.items():
            print_line(f"{name}: {to_json(value)}")
        return
    limit = _MAX_TERMINAL_ITEMS if sys.stdout.isatty() else sys.maxsize
    for block in DECLARATIONS[kind].format_solution(solution):
        if isinstance(block, Table):
            print_table([block.header, *([_format_value(cell, limit) for cell in row] for row in block.rows[:limit])])
            if len(block.rows) > limit:
                print_line(_format_ellipsis(len(block.rows)))
        else:
            print_line(_format_value(block, limit))


def _format_value(value: object, limit: int) -> str:
    if not isinstance(value, ItemList):
        return format_number(value)
    items = [*value.items[:limit], _format_ellipsis(len(value.items))] if len(value.items) > limit else value.items
    text = value.separator.join(map(str, items))
    return value.label + (text or "none") if value.label else text


def _format_ellipsis(item_count: int) -> str:
    return f"... ({item_count:,} in all; a pipe or --json gets every one)"
