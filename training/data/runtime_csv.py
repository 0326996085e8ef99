"""Parsing a user's runtime CSV, which has one row per run."""

import math
import re
from dataclasses import dataclass

from problems.diagnostics import Warn, quote_excerpt
from problems.errors import InputError
from problems.spreadsheet import (
    NOTATIONS,
    create_line_error,
    decode_head_lines,
    find_header_candidates,
    normalize_number,
    normalize_title,
    read_sheet,
    split_row,
)
from solvers.runner import Outcome

_IN_SECONDS = r"(?:(?:in)?[(\[]?(?:s|secs?|seconds)[)\]]?)?"
_COLUMNS = {  # patterns for `normalize_title`
    "instance": r"(?:instance|benchmark|problem)?(?:file|path|filename|filepath)|(?:instance|benchmark)(?:id|name)?",
    "solver": r"(?:solver|algorithm)(?:name)?",
    "seconds": rf"secs?|seconds|(?:run|cpu|solve)?time{_IN_SECONDS}|cpu{_IN_SECONDS}",
    "status": r"(?:run)?status|result|outcome",
    "cutoff": rf"(?:cutoff(?:time)?|timeout|timelimit|cap){_IN_SECONDS}",
    "family": r"family",
}
_REQUIRED = ("instance", "solver", "seconds", "status")
_HEADER_WORDS = ("instance", "file", "solver", "algorithm", "status", "time", "second")

_TRUTHS = {"sat": True, "satisfiable": True, "unsat": False, "unsatisfiable": False}
_STATUS_WORDS = {
    Outcome.SOLVED: (*_TRUTHS, "solved", "ok", "success", "optimal", "optimum", "optimumfound", "done"),
    Outcome.TIMEOUT: ("timeout", "timedout", "timelimit", "outoftime", "to", "tle", "unsolved"),
    Outcome.MEMORY_LIMIT: ("memout", "memoryout", "memlimit", "memorylimit", "outofmemory", "oom", "mo", "mle"),
    Outcome.CRASHED: ("crash", "crashed", "error", "fail", "failed", "abort", "aborted", "segfault", "killed"),
    Outcome.GAVE_UP: ("unknown", "gaveup", "indet", "indeterminate", "other", "notapplicable"),
    Outcome.WRONG_ANSWER: ("wrong", "wronganswer", "incorrect"),
}
_OUTCOMES = {word: outcome for outcome, words in _STATUS_WORDS.items() for word in words}
_MISSING_TIMES = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "inf", "infinity"}
_UNIT = re.compile(r"\s*(?:s|secs?|seconds)\Z", re.IGNORECASE)

_Cells = dict[str, str]  # by the keys of `_COLUMNS`


@dataclass(frozen=True)
class Row:
    line: int
    instance: str
    family: str  # may be empty
    solver: str
    outcome: Outcome
    truth: bool | None
    seconds: float
    cutoff_s: float


def read_rows(data: bytes, warn: Warn) -> list[Row]:
    delimiter, cells = _read_cells(data, warn)
    times = _read_times(cells, delimiter)
    longest_s = max(times.values(), default=0)
    return [
        _parse_row(line, row, times.get((line, "seconds")), times.get((line, "cutoff")), longest_s)
        for line, row in cells.items()
    ]


def _read_cells(data: bytes, warn: Warn) -> tuple[str, dict[int, _Cells]]:
    """The delimiter, and the rows by line number."""
    headers = find_header_candidates(decode_head_lines(data), _HEADER_WORDS)
    header_index, delimiter, titles = max(
        headers, key=lambda header: len({*_identify_columns(header[2])} - {""}), default=(0, ",", [])
    )
    names = _identify_columns(titles)
    if missing := [name for name in _REQUIRED if name not in names]:
        cause = f"expected the header 'instance,solver,seconds,status,cutoff', found no column for the {missing[0]}"
        raise create_line_error(header_index + 1, cause)
    for name in _COLUMNS:
        if (
            len(matches := [quote_excerpt(title) for title, other in zip(titles, names, strict=True) if other == name])
            > 1
        ):
            cause = f"the columns {matches[0]} and {matches[1]} may both give the {name}: keep one"
            raise create_line_error(header_index + 1, cause)
    if ignored := [quote_excerpt(title) for title, name in zip(titles, names, strict=True) if title and not name]:
        warn(f"columns that were not read: {', '.join(ignored[:10])}")
    sheet = read_sheet(data, delimiter, header_index)
    for line, text in enumerate(sheet.title_lines, 1):
        if normalize_title(dict(zip(names, split_row([text], delimiter), strict=False)).get("status", "")) in _OUTCOMES:
            raise create_line_error(line, "a run is above the header: move the header to the top")
    cells = {}
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        if extra := "".join(row[len(names) :]).strip():
            cause = f"{quote_excerpt(extra)} is after the last column: quote a cell that contains {delimiter!r}"
            raise create_line_error(line, cause)
        if list(map(str.strip, row[: len(titles)])) != titles:  # concatenated files repeat the header
            cells[line] = dict.fromkeys(_COLUMNS, "") | dict(zip(names, map(str.strip, row), strict=False))
    if not cells:
        raise create_line_error(header_index + 1, "there are no runs below the header")
    return delimiter, cells


def _identify_columns(titles: list[str]) -> list[str]:
    """Each column's key in `_COLUMNS`, or "" if its title is not recognized."""
    keys = map(normalize_title, titles)
    return [next((name for name in _COLUMNS if re.fullmatch(_COLUMNS[name], key)), "") for key in keys]


def _read_times(cells: dict[int, _Cells], delimiter: str) -> dict[tuple[int, str], float]:
    """The times by line and column, in the one notation that fits them all."""
    texts = {
        (line, column): _UNIT.sub("", row[column])
        for line, row in cells.items()
        for column in ("seconds", "cutoff")
        if row[column].lower() not in _MISSING_TIMES
    }
    parses = [[_parse_number(text, notation) for text in texts.values()] for notation in NOTATIONS]
    valid = [parse for parse in parses if math.inf not in parse]

    def create_error(index: int, cause: str) -> InputError:
        line, column = list(texts)[index]
        return create_line_error(line, f"{quote_excerpt(cells[line][column])} in the column for the {column} {cause}")

    if not valid:
        # Report the first error under the notation that parses the most leading cells.
        index = max(parse.index(math.inf) for parse in parses)
        raise create_error(index, "is not a number of seconds, from 0 up and with the table's decimal mark")
    if valid[0] != valid[-1] and delimiter != ",":  # spreadsheets use commas only beside a decimal point
        index, (point, comma) = next(pair for pair in enumerate(zip(*valid, strict=True)) if len({*pair[1]}) > 1)
        raise create_error(index, f"may be {point:g} or {comma:g}: use four decimals, or no thousands separator")
    return dict(zip(texts, valid[0], strict=True))


def _parse_number(text: str, notation: str) -> float:
    """Returns infinity if `text` is not a number in `notation`."""
    try:
        return float(normalize_number(text, notation))
    except ValueError:
        return math.inf


def _parse_row(line: int, cells: _Cells, seconds: float | None, cutoff_s: float | None, longest_s: float) -> Row:
    for name in ("instance", "solver", "status"):
        if not cells[name]:
            raise create_line_error(line, f"the {name} is blank")
    if not cells["solver"].isprintable():
        raise create_line_error(
            line, f"the solver's name {quote_excerpt(cells['solver'])} contains a control character"
        )
    status = normalize_title(cells["status"])
    if (outcome := _OUTCOMES.get(status)) is None:
        words = "solved, sat, unsat, timeout, memout, crash or unknown"
        raise create_line_error(line, f"the status {quote_excerpt(cells['status'])} is not known: write {words}")
    if seconds is None and (outcome is Outcome.SOLVED or not cutoff_s):
        raise create_line_error(line, "the run has no time in seconds")
    cutoff_s = cutoff_s or (seconds if outcome is Outcome.TIMEOUT else None) or longest_s
    if outcome is not Outcome.SOLVED or seconds is None:
        seconds = min(seconds or cutoff_s, cutoff_s)  # a timeout is often written as ten times the cutoff
    elif seconds > 2 * cutoff_s + 1:
        cause = f"the run is solved after {seconds:g} s, far past its cutoff of {cutoff_s:g} s: give both in seconds"
        raise create_line_error(line, cause)
    solver, truth = cells["solver"].lower(), _TRUTHS.get(status)
    return Row(line, cells["instance"], cells["family"], solver, outcome, truth, seconds, max(seconds, cutoff_s))
