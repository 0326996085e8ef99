"""CSV as spreadsheets save it: any usual separator, a title above the header, and either decimal mark."""

import csv
import re
from collections.abc import Iterator, Sequence

import numpy as np

from problems.diagnostics import create_error_at
from problems.errors import ErrorCode, InputError
from problems.kernels import Text, in_place_kernel
from problems.sheet import Sheet, split_sheet

_MAX_TITLE_LINES = 50
_MAX_HEAD_BYTES = 1 << 18
_DELIMITERS = ",;\t|"
_QUOTE, _SPACE, _NEWLINE, _RETURN = b'" \n\r'
_WORD_BREAK = re.compile(r"[\s_.-]+")
_SEP_LINE = re.compile(r'"?sep=([^\w"\s]|\t)', re.IGNORECASE)

NOTATIONS = {
    name: re.compile(
        rf"(\d*+|[1-9]\d{{0,2}}([{group}'\u2019\s])\d{{3}}(?:\2\d{{3}})*+|[1-9]\d?(?:{group}\d\d(?!\d))++{group}\d{{3}})"
        rf"(?:{point}(\d*+))?([eE].*)?"
    )
    for name, point, group in [("point", r"\.", ","), ("comma", ",", r"\.")]
}


def decode_head_lines(data: bytes) -> list[str]:
    """The lines that are searched for a header."""
    return [line.decode(errors="replace") for line in _split_head(data)]


def _split_head(data: bytes) -> list[bytes]:
    return data[:_MAX_HEAD_BYTES].splitlines(keepends=True)[:_MAX_TITLE_LINES]


def find_header_candidates(lines: list[str], words: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    """(line index, delimiter, titles) for each line that contains one of `words`, and each delimiter in it."""
    sep_match = _SEP_LINE.match(lines[0]) if lines else None
    for index, line in enumerate(lines):
        lower = line.lower()
        if any(word in lower for word in words):
            for delimiter in sep_match[1] if sep_match else _DELIMITERS:
                if delimiter in line:
                    yield index, delimiter, split_row(lines[index:], delimiter)


def split_row(lines: list[str], delimiter: str) -> list[str]:
    """The cells of the first row, without trailing empty cells."""
    try:
        titles = [title.strip() for title in next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []
    while titles and not titles[-1]:
        titles.pop()
    return titles


def normalize_title(title: str) -> str:
    """`title` in lower case, without word separators."""
    return _WORD_BREAK.sub("", title[:80].lower()).rstrip(":*")


def count_rows(data: bytes, delimiter: str, lines_above: int) -> int:
    """The rows below the header that are not empty, without the time and memory that `read_sheet` takes."""
    start = sum(map(len, _split_head(data)[:lines_above]))
    return _count_rows(np.frombuffer(data, np.uint8)[start:], delimiter.encode()[-1]) - 1


@in_place_kernel
def _count_rows(text: Text, delimiter: int) -> int:
    """The number of non-empty rows in the CSV bytes `text`."""
    row_count, has_text, in_quotes, may_quote = 0, False, False, True
    for byte in text:
        if byte == _QUOTE and (in_quotes or may_quote):  # a doubled quote closes the cell and opens it again
            in_quotes, may_quote = not in_quotes, True
        elif not in_quotes and byte in (_NEWLINE, _RETURN):
            row_count, has_text, may_quote = row_count + has_text, False, True
        elif not in_quotes and byte == delimiter:
            may_quote = True
        elif byte > _SPACE:
            has_text, may_quote = True, False
    return row_count + has_text


def read_sheet(data: bytes, delimiter: str, lines_above: int) -> Sheet:
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        cause = "the file is not UTF-8 text: save it as 'CSV UTF-8'"
        raise create_error_at(data, error.start, cause, code=ErrorCode.UNSUPPORTED_FORMAT) from None
    # Title lines are skipped unparsed, since an unmatched quote in one would consume the table.
    return split_sheet(data, delimiter, _split_head(data)[:lines_above])


def create_line_error(line: int, cause: str) -> InputError:
    return InputError(cause, line=line)


def normalize_number(number: str, notation: str) -> str:
    """`number` with a decimal point and no grouping, or "" if it does not match `notation`."""
    match = NOTATIONS[notation].fullmatch(number)
    if match is None:
        return ""
    whole, _, fraction, exponent = match.groups("")
    return (whole if whole.isdigit() else re.sub(r"\D", "", whole)) + f".{fraction}".rstrip(".") + exponent
