import csv
import datetime
import io
import random
import zipfile
from decimal import Decimal

import openpyxl
import pytest

from problems.errors import InputError, TooLargeError
from problems.game.reader import read_game
from problems.upload import unpack_upload
from problems.wdp.reader import read_auction

MAX_BYTES = 1 << 30
SHEET = "xl/worksheets/sheet1.xml"


def build_workbook(*sheets):
    """Each sheet is a list of rows, or a dict of values by cell reference."""
    workbook, output = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for index, content in enumerate(sheets):
        sheet = workbook.create_sheet(f"S{index}")
        if isinstance(content, dict):
            for reference, value in content.items():
                sheet[reference] = value
        else:
            for row in content:
                sheet.append(row)
    workbook.save(output)
    return output.getvalue()


def edit_part(body, name, old, new):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as source, zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as target:
        parts = {member: source.read(member) for member in source.namelist()}
        assert old in parts[name]
        for member, content in (parts | {name: parts[name].replace(old, new)}).items():
            target.writestr(member, content)
    return output.getvalue()


def build_cells(xml):
    """A workbook with this content in its <sheetData>."""
    return edit_part(build_workbook([[7]]), SHEET, b'<row r="1"><c r="A1" t="n"><v>7</v></c></row>', xml.encode())


def read_rows(body):
    return list(csv.reader(io.StringIO(unpack_upload(body, MAX_BYTES).decode())))


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("1.0", "1"),
        ("-0", "0"),
        ("1E-7", "0.0000001"),
        ("1E+22", "1" + "0" * 22),
        ("1234567890123451", "1234567890123451"),
        ("12345678901234.56", "12345678901234.56"),
        ("0.30000000000000004", "0.3"),
        ("19.989999999999998", "19.99"),
        ("1.234", "1.2340"),
    ],
)
def test_a_number_is_written_as_a_plain_decimal(stored, expected):
    assert read_rows(build_cells(f"<row><c><v>{stored}</v></c></row>")) == [[expected]]


def test_decimals_of_up_to_15_digits_keep_their_value():
    rng = random.Random(0)
    values = [
        Decimal(rng.randint(-(10**15), 10**15) // 10 ** rng.randrange(15)).scaleb(rng.randint(-20, 5))
        for _ in range(500)
    ]
    body = build_cells("".join(f"<row><c><v>{float(value):.17g}</v></c></row>" for value in values))
    assert [Decimal(text) for (text,) in read_rows(body)] == values


def test_rows_keep_their_numbers_and_empty_sheets_are_skipped():
    cells = {"B3": 'a,"é"', "C3": True, "B5": "007", "C5": datetime.date(2020, 1, 2)}
    assert read_rows(build_workbook([], cells, [[" "]])) == [[], [], ['a,"é"', "TRUE"], ["", ""], ["007", "2020-01-02"]]


@pytest.mark.parametrize(("other_price", "options"), [("2,50", {}), (2, {"decimal": "comma"})])
def test_a_stored_point_is_never_a_thousands_separator(other_price, options):
    body = build_workbook([["price", "goods"], [1.234, "x"], [other_price, "y"]])
    with pytest.raises(InputError, match="expected a price with a decimal"):
        read_auction(unpack_upload(body, MAX_BYTES), options, print)


def test_cached_formula_values_are_read():
    body = build_cells('<row><c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c><c><v>0</v></c></row>')
    assert read_rows(body) == [["2", "", "0"]]


@pytest.mark.parametrize(
    ("build", "message", "line"),
    [
        (lambda: build_workbook([[1]], [[2]]), "2 non-empty sheets.*'S0', 'S1'", None),
        (lambda: build_workbook({"B2": 1, "C4": "#N/A"}), "C4.*#N/A", 4),
        (lambda: build_workbook({"A1": 1, "AB2": "=A1"}), "AB2 has a formula", 2),
        (lambda: build_cells("<row><c><f>1+1</f><v>0</v></c></row>"), "A1 has a formula", 1),
        (lambda: build_workbook([]), "empty", None),
        (lambda: build_workbook([[1]])[:-30], "damaged", None),
        (lambda: build_cells("<row>"), "damaged", None),
    ],
)
def test_a_workbook_that_would_lose_data_is_refused(build, message, line):
    with pytest.raises(InputError, match=message) as raised:
        unpack_upload(build(), MAX_BYTES)
    assert raised.value.line == line


@pytest.mark.parametrize("reference", ["XFD1048576", "C1048576", "XFD5000"])
def test_a_distant_cell_is_refused_before_the_sheet_is_allocated(reference):
    with pytest.raises(TooLargeError, match=reference):
        unpack_upload(build_workbook({"A1": 1, reference: 1}), MAX_BYTES)


def test_a_distant_cell_without_a_value_is_ignored():
    assert read_rows(build_cells('<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576" s="0"/></row>')) == [
        ["1"]
    ]


def test_expansion_is_limited_for_xml_and_shared_strings():
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        unpack_upload(build_cells(" " * 100_000), 100_000)
    with pytest.raises(TooLargeError, match="bytes of text for each"):
        unpack_upload(build_cells("<row>" + "<c/>" * 1_000_000 + "</row>"), MAX_BYTES)
    body = build_cells('<row><c t="s"><v>0</v></c></row>' * 10_000)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as target, zipfile.ZipFile(io.BytesIO(body)) as source:
        for name in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            target.writestr(name, source.read(name), zipfile.ZIP_DEFLATED)
        target.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
    with pytest.raises(TooLargeError, match="bytes of text for each"):
        unpack_upload(buffer.getvalue(), MAX_BYTES)


def test_a_game_is_read_from_a_workbook():
    rows = [["Row", "Column", "Row payoff", "Column payoff"], [1, "x", 1.234, -2], [2, "x", 1e-7, 1000]]
    game = read_game(unpack_upload(build_workbook(rows), MAX_BYTES), {}, print)
    assert game.payoffs.tolist() == [[1.234, 1e-7], [-2, 1000]]


def test_a_tender_with_quantities_is_read_from_a_workbook():
    rows = [["Carrier", "Cost", "A", "B"], ["Alder", 10.5, 2, None], ["Birch", 7, 1000, 1], ["Demand", None, 1002, 1]]
    auction = read_auction(unpack_upload(build_workbook(rows), MAX_BYTES), {"direction": "reverse"}, print)
    assert (auction.quantities.tolist(), auction.good_limits.tolist()) == ([2, 1000, 1], [1002, 1])
