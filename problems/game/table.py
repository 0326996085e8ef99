"""Games as CSV tables with one row per profile, in any order."""

import re
import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from problems.diagnostics import Warn, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.game.game import Game
from problems.game.layout import Layout
from problems.game.limits import PAYOFFS
from problems.game.precision import build_game
from problems.game.table_header import TABLE_FORM, TableHeader, assign_columns, iterate_rows
from problems.game.table_numbers import normalize_numbers
from problems.game.tokens import make_syntax, scan_tokens
from problems.kernels import Int64s

_SYNTAX = make_syntax()
_HEAD_BYTES = 1 << 20
_NUMBERS_LINE = re.compile(rb"[-+./\de \t,;]++", re.IGNORECASE)


@dataclass(frozen=True)
class _Rows:
    lines: Int64s  # the line number of each row
    actions: Int64s  # [row, player]: indices into `action_names`
    action_names: list[list[str]]
    payoff_cells: bytes  # keeps the upload's line numbers, for error messages


def read_table(data: bytes, header: TableHeader, decimal: str | None, warn: Warn) -> Game:
    if not header.labeled_payoff_columns and _has_row_labels(data, header):
        raise make_matrix_error(header.line)
    action_columns, payoff_columns = assign_columns(header)
    rows = _read_rows(data, header, action_columns, payoff_columns)
    player_names = None if header.is_profile else [header.cells[index] for index in action_columns]
    text = normalize_numbers(rows.payoff_cells, header.delimiter, decimal)
    layout = Layout(list(map(len, rows.action_names)), player_names, rows.action_names)
    order = _sort_profiles(rows, layout)
    tokens = scan_tokens(text, 0, _SYNTAX, layout.payoff_count)
    if (count := tokens.numbers.size) < layout.payoff_count:
        raise tokens.make_number_error(count, f"the payoff of {layout.format_player(count % layout.player_count)}")
    if header.has_title:
        warn("the text above the table was skipped")
    if 1 in layout.action_counts:
        player = layout.format_player(layout.action_counts.index(1))
        warn(f"{player} has only one action: check that no rows are missing")
    if any("\ufffd" in "".join(names) for names in [header.cells, *rows.action_names]):
        warn("some names are not UTF-8 text, so their unreadable characters were replaced")
    return build_game(tokens, layout, lambda items: items.reshape(-1, layout.player_count)[order].T)


def is_number_matrix(data: bytes) -> bool:
    """Whether all numeric lines have the same field count. In a .gam file, the first lines hold only the sizes."""
    if b"{" in data[:_HEAD_BYTES]:  # a malformed .nfg header
        return False
    lines = data[:_HEAD_BYTES].splitlines()[: -1 if len(data) > _HEAD_BYTES else None]
    widths = (len(re.findall(rb"[^\s,;]+", line)) for line in lines if _NUMBERS_LINE.fullmatch(line))
    nonempty_widths = filter(None, widths)
    first, second = next(nonempty_widths, 0), next(nonempty_widths, 0)
    return first == second > 1 and all(width == first for width in nonempty_widths)


def make_matrix_error(line: int | None = None) -> InputError:
    cause = "this looks like a payoff matrix, which does not specify the player of each payoff"
    advice = f'{TABLE_FORM}. Or send a matrix for each player as JSON: {{"payoffs": [A, B]}}'
    return InputError(f"{cause}: {advice}", code=ErrorCode.UNSUPPORTED_FORMAT, line=line)


def _has_row_labels(data: bytes, header: TableHeader) -> bool:
    """Whether the first column is unique, which in a profile table requires all opponents to have one action."""
    labels = set()
    for _, cells in _iterate_profiles(data, header):
        label = next(filter(None, cells))
        if label in labels:
            return False
        labels.add(label)
    return True


def _iterate_profiles(data: bytes, header: TableHeader) -> Iterator[tuple[int, list[str]]]:
    """The rows below the title, without the header and its repetitions."""
    for line, cells in iterate_rows(data, header.delimiter):
        if line >= header.line and (header.is_profile or cells != header.cells):
            yield line, cells


def _read_rows(data: bytes, header: TableHeader, action_columns: list[int], payoff_columns: list[int]) -> _Rows:
    lines, actions, payoff_cells, previous_line = array("q"), array("q"), bytearray(), 1
    indices: list[dict[str, int]] = [{} for _ in action_columns]
    columns = header.columns
    for line, cells in _iterate_profiles(data, header):
        if not columns[-1] < len(cells) <= len(header.cells) or not all(cells[index] for index in columns):
            raise _make_row_error(header, line, cells)
        for index_by_name, column in zip(indices, action_columns, strict=True):
            name = unicodedata.normalize("NFC", cells[column])
            actions.append(index_by_name.setdefault(name, len(index_by_name)))
        payoffs = ";".join([cells[index] for index in payoff_columns])
        if payoffs.count(";") >= len(payoff_columns) or "\n" in payoffs:
            raise InputError(f"a payoff cell holds more than one value: {quote_excerpt(payoffs)}", line=line)
        payoff_cells += b"\n" * (line - previous_line) + payoffs.encode()
        lines.append(previous_line := line)
        PAYOFFS.check(len(actions))
    if not lines:
        raise InputError("the table has a header but no profiles", code=ErrorCode.TRUNCATED_FILE, line=header.line)
    return _Rows(
        np.array(lines), np.array(actions).reshape(len(lines), -1), list(map(list, indices)), bytes(payoff_cells)
    )


def _make_row_error(header: TableHeader, line: int, cells: list[str]) -> InputError:
    if len(cells) > len(header.cells):
        hint = ": put a number with a decimal comma in quotes" if header.delimiter == "," else ""
        return InputError(
            f"the row has {len(cells):,} cells, but the table has {len(header.cells):,} columns{hint}", line=line
        )
    index = next(index for index in header.columns if index >= len(cells) or not cells[index])
    column = f"{index + 1}" + ("" if header.is_profile else f" ({quote_excerpt(header.cells[index])})")
    cause = f"column {column} is empty in the row that starts with {quote_excerpt(next(filter(None, cells)))}"
    return InputError(f"{cause}: each row needs an action and a payoff for every player", line=line)


def _sort_profiles(rows: _Rows, layout: Layout) -> Int64s:
    """The row of each profile. Each must occur exactly once."""
    counts = np.array(layout.action_counts)
    strides = np.cumprod(counts) // counts
    profiles = rows.actions @ strides
    order = np.argsort(profiles, kind="stable")
    profiles = profiles[order]

    def format_profile(profile: int) -> str:
        names = (rows.action_names[player][action] for player, action in enumerate(profile // strides % counts))
        return f"the profile ({', '.join(map(quote_excerpt, names))})"

    if (repeated := np.flatnonzero(profiles[1:] == profiles[:-1])).size:
        first_line, line = rows.lines[order[repeated[0] :][:2]].tolist()
        raise InputError(
            f"{format_profile(profiles[repeated[0]])} is listed twice, first on line {first_line}", line=line
        )
    if profiles.size < layout.profile_count:
        missing = int(np.count_nonzero(profiles == np.arange(profiles.size)))
        cause = f"the table lists {profiles.size:,} of the {layout.profile_count:,} profiles of {layout}"
        cause += _describe_rarest_action(rows)
        if any(len({name.casefold() for name in names}) < len(names) for names in rows.action_names):
            cause += "; names that differ in letter case are different actions"
        raise InputError(f"{format_profile(missing)} is missing: {cause}")
    return order


def _describe_rarest_action(rows: _Rows) -> str:
    """A misspelled name is an action with a single row, among actions with more."""
    for actions, names in zip(rows.actions.T, rows.action_names, strict=True):
        row_counts = np.bincount(actions)
        if row_counts.min() == 1 < row_counts.max():
            row = np.flatnonzero(row_counts[actions] == 1)[-1]
            return f"; {quote_excerpt(names[actions[row]])} occurs only on line {rows.lines[row]}"
    return ""
