import csv
import io
import random

import pytest

from problems.errors import InputError
from problems.spreadsheet import read_sheet


def split_with_csv_module(text, delimiter):
    """(line, cells) for each non-empty row below the header, or the error message's prefix."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            if line > 1 and "".join(row).strip():
                rows.append((line, row))
            line = reader.line_num + 1
    except csv.Error:
        return f"line {line}"
    return rows


def split_with_read_sheet(text, delimiter):
    try:
        sheet = read_sheet(text.encode(), delimiter, 0)
    except InputError as error:
        return str(error).partition(":")[0]
    return list(zip(sheet.lines, sheet.rows, strict=True))


@pytest.mark.parametrize("delimiter", [",", "\t", "§"])
def test_cells_are_split_as_by_the_csv_module(delimiter):
    rng = random.Random(0)
    pieces = [*"ab0 \t\n\r\0\x1c\u00a0\u3000¦é\U0001f600", "\r\n", '"', '""', f'"x{delimiter}\r\n"', *[delimiter] * 6]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        assert split_with_read_sheet(text, delimiter) == split_with_csv_module(text, delimiter)


@pytest.mark.parametrize("extra", [0, 1])
def test_the_longest_cell_is_counted_in_characters(extra):
    text = "title\n" + "é" * (csv.field_size_limit() + extra)
    assert split_with_read_sheet(text, ",") == split_with_csv_module(text, ",")


def test_short_rows_have_empty_cells():
    sheet = read_sheet(b"a,b,c\n1 ,0,x\n2\n3,00,,,\n4,,0,,y", ",", 0)
    assert sheet.get_columns([0, 2]) == ["1", "2", "3", "4", "x", "", "", "0"]
    assert sheet.find_wider_rows(3) == [3]
    nonzero, cells = sheet.find_nonzero([1, 2])
    assert (nonzero.offsets.tolist(), nonzero.items.tolist(), cells.decode_all()) == (
        [0, 1, 1, 2, 2],
        [1, 0],
        ["x", "00"],
    )
