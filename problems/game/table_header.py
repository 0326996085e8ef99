"""The header of a CSV table with one row per profile: the delimiter, and each player's action and payoff column."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.game.layout import check_player_count

TABLE_FORM = (
    "a CSV table needs a header and one row per profile, with an action column and a payoff column for each player, "
    "such as 'row,column,row payoff,column payoff'"
)

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 1 << 15
_MAX_HEAD_ROWS = 12  # ten title rows, the header and one profile
_NUMBER = re.compile(r"[-+\u2212(]?[$€£]?[.,]?\d[-+\d.,/eE' ]*[%)$€£]?")
_WORD = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[^\W\d_]+|\d+")
_PAYOFF_WORD = re.compile(r"pay ?(?:off|out)s?|utility|utilities|profits?|rewards?|scores?|^u(?= \w)")
_ANNOTATION_LABEL = re.compile(r"(?:note|remark|comment|description|outcome|profile)s?|id|index", re.IGNORECASE)
_COST_WORD = re.compile(r"\b(?:costs?|loss|losses|penalty|penalties|years)\b")
_STOP_WORD = re.compile(r"\b(?:actions?|strategy|strategies|moves?|choices?|player|of|for|to)\b|^[aps](?= \d)| s\b")


@dataclass(frozen=True)
class TableHeader:
    delimiter: str
    line: int
    cells: list[str]
    is_profile: bool  # True if the table has no header, and `cells` is its first profile
    has_title: bool

    @property
    def columns(self) -> list[int]:
        """The column indices, excluding unlabeled and annotation columns."""
        return [index for index, cell in enumerate(self.cells) if cell and not _ANNOTATION_LABEL.fullmatch(cell)]

    @property
    def labeled_payoff_columns(self) -> list[int]:
        return [index for index in self.columns if not self.is_profile and _is_payoff_label(self.cells[index])]


def iterate_rows(data: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the stripped cells of each row that is neither empty nor a comment."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace", newline="")
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and cells[-1] in ("", "\x1a"):  # DOS files may end with Ctrl-Z
                cells.pop()
            # An action may be named '#1', so a comment is a row that does not end with a number.
            if cells and not (cells[0].startswith("#") and not _NUMBER.fullmatch(cells[-1])):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"malformed CSV: {error}", line=reader.line_num) from None


def find_table_header(data: bytes) -> TableHeader | None:
    """The candidate header, over all delimiters, with the most payoff labels and then the most columns."""
    candidates: list[TableHeader] = []
    head = data[:_HEAD_BYTES]
    for delimiter in (delimiter for delimiter in _DELIMITERS if delimiter.encode() in head):
        with suppress(InputError):
            candidates += _find_candidates(head, delimiter)
    return max(candidates, key=lambda header: (len(header.labeled_payoff_columns), len(header.columns)), default=None)


def _find_candidates(head: bytes, delimiter: str) -> Iterator[TableHeader]:
    rows = islice(iterate_rows(head, delimiter), _MAX_HEAD_ROWS)
    for index, ((line, cells), (_, next_cells)) in enumerate(pairwise([*rows, (0, [])])):
        is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells if cell]
        half = len(is_number) // 2
        is_profile = any(is_number) and all(is_number[half:])
        header = TableHeader(delimiter, line, cells, is_profile, index > 0)
        if all(is_number) and half:
            return
        if half and (
            2 * len(header.labeled_payoff_columns) >= len(header.columns) > 0 or len(next_cells) == len(cells) > 2
        ):
            yield header
            if is_profile:
                return


def assign_columns(header: TableHeader) -> tuple[list[int], list[int]]:
    """The action column and the payoff column of each player. Without payoff labels, the payoffs come last."""
    columns = header.columns
    payoffs = header.labeled_payoff_columns or columns[len(columns) // 2 :]
    actions = [index for index in columns if index not in payoffs]
    if len(actions) != len(payoffs):
        labels = ", ".join(quote_excerpt(header.cells[index]) for index in columns[:8])
        raise InputError(
            f"the columns {labels} are not one action and one payoff per player: {TABLE_FORM}", line=header.line
        )
    check_player_count(len(actions))
    if header.is_profile:
        return actions, payoffs
    for index in payoffs:
        if _COST_WORD.search(_normalize_label(header.cells[index])):
            cause = (
                f"the column {quote_excerpt(header.cells[index])} holds costs, but players maximize: negate the values"
            )
            raise InputError(
                f"{cause} and label the column 'payoff'", code=ErrorCode.UNSUPPORTED_PROBLEM, line=header.line
            )
    # A payoff column belongs to the player that it names, in any order. The other columns keep their order.
    matches: dict[int, int] = {}
    for action in actions:
        key = _extract_player_key(header.cells[action])
        same_key = [index for index in payoffs if key and _extract_player_key(header.cells[index]) == key]
        if len(same_key) == 1:
            matches[action] = payoffs.pop(payoffs.index(same_key[0]))
    return actions, [matches[action] if action in matches else payoffs.pop(0) for action in actions]


def _is_payoff_label(label: str) -> bool:
    return _PAYOFF_WORD.search(_normalize_label(label)) is not None


def _normalize_label(label: str) -> str:
    return " ".join(_WORD.findall(label)).casefold()


def _extract_player_key(label: str) -> list[str]:
    """The words that identify the player: ['2'] for each of 'Player 2', 'a2' and 'payoff_p2'."""
    without_payoff = " ".join(_PAYOFF_WORD.sub("", _normalize_label(label)).split())
    return _STOP_WORD.sub("", without_payoff).split()
