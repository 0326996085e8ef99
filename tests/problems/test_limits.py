import json
import time
import tracemalloc
from pathlib import Path

import pytest

from predictor.kinds.registry import KINDS
from problems.errors import InputError, TooLargeError
from problems.limits import LIMITS, set_limits
from problems.spreadsheet import count_rows, read_sheet
from problems.upload import decode_json

SAMPLES = Path(__file__).with_name("samples")
ITEM_COUNT = 2_000_000


@pytest.fixture(autouse=True)
def _restore_limits():
    defaults = {name: limit.maximum for name, limit in LIMITS.items()}
    yield
    set_limits(defaults)


def read_instance(kind, data):
    return KINDS[kind].read(data, {"bidding": "xor"} if kind == "wdp" else {}, lambda warning: None)


def measure_rejection_peak_bytes(kind, data, error, message):
    tracemalloc.start()
    try:
        with pytest.raises(error, match=message):
            read_instance(kind, data)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


SIZES = [
    ("sat", "dimacs/plain.cnf", {"variables": 5, "clauses": 8}),
    ("sat", "dimacs/headless.cnf", {"variables": 2, "clauses": 4}),
    ("sat", "sat-json/plain.json", {"variables": 4, "clauses": 6, "json_depth": 3}),
    ("wdp", "cats/plain.txt", {"bids": 6, "goods": 5}),
    ("wdp", "lau-guo/plain.txt", {"bids": 6, "goods": 5}),
    ("wdp", "auction-csv/lists.csv", {"bids": 6, "goods": 4}),
    ("wdp", "auction-csv/european.csv", {"bids": 3}),
    ("wdp", "auction-csv/marks.csv", {"goods": 3}),
    ("wdp", "auction-json/plain.json", {"bids": 6, "goods": 4, "json_depth": 4}),
    ("game", "gamut/unordered.game", {"players": 3, "actions": 2, "payoffs": 12}),
    ("game", "game-json/plain.json", {"players": 2, "actions": 3, "payoffs": 12, "json_depth": 4}),
    *(
        ("game", name, {"players": 2, "actions": 3, "payoffs": 12})
        for name in (
            "nfg-payoffs/plain.nfg",
            "nfg-outcomes/plain.nfg",
            "gamut/simple.game",
            "gamut/two-player.game",
            "gametracer/plain.gam",
        )
    ),
]


@pytest.mark.parametrize(
    ("kind", "sample", "name", "size"),
    [(kind, sample, name, size) for kind, sample, sizes in SIZES for name, size in sizes.items()],
)
def test_a_limit_is_inclusive(kind, sample, name, size):
    data = (SAMPLES / sample).read_bytes()
    expected = KINDS[kind].write(read_instance(kind, data))
    set_limits({f"max_{name}": size})
    assert KINDS[kind].write(read_instance(kind, data)) == expected
    set_limits({f"max_{name}": size - 1})
    with pytest.raises(TooLargeError, match=f"over the limit of {size - 1} {LIMITS[f'max_{name}'].unit[:4]}"):
        read_instance(kind, data)


@pytest.mark.parametrize(
    ("kind", "head", "unit", "tail", "copies"),
    [
        ("sat", b"p cnf 1 1000000\n", b"1 0\n", b"", 0),
        ("sat", b'{"clauses": [', b"[1],", b"[1]]}", 0),
        ("wdp", b'{"bids": [', b'{"price":1,"goods":[]},', b"{}]}", 0),
        ("wdp", b"price,goods\n", b"1,a\n", b"", 0),
        ("game", b'{"payoffs": [[', b"1,", b"1]]}", 0),
        ("game", b"# Actions: 40 40\n", b"[1 1]:[1 1]\n", b"", 0),
        ("game", b'{"payoffs": ', b"[[", b"", 0),
        # The scanner copies the text, and reserves pages that it never writes to.
        ("wdp", b"1 1\n", b"1 1\n", b"", 6),
    ],
)
def test_oversized_input_is_rejected_before_allocation(kind, head, unit, tail, copies):
    set_limits({"max_clauses": 1000, "max_bids": 1000, "max_payoffs": 1000})
    data = head + unit * ITEM_COUNT + tail
    assert measure_rejection_peak_bytes(kind, data, TooLargeError, "over the limit") < copies * len(data) + 3_500_000


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("sat", b"p cnf 190000000 490000000\n1 0\n", "truncated"),
        ("sat", b"p cnf 190000000 1\nx1 0\n", "spare"),
        ("sat", b'{"variables": 190000000, "clauses": []}', "spare"),
        ("wdp", b"goods 999999999999\nbids 999999999999\n0 1 999999999999", "truncated"),
        ("wdp", b"999999999999 999999999999\n1 999999999999", "truncated"),
        ("game", b'NFG 1 R "" { "" "" } { 9999 9999 } 1 2', "missing"),
        ("game", b'NFG 1 R "" { "" "" } { 9999 9999 } { { "" 1 2 } } 1', "missing"),
        ("game", b"[9999 9999] : [1 2]", "missing"),
        ("game", b"// Actions: 9999 9999\n(1, 2)", "9,999 pairs"),
        ("game", b"2\n9999 9999\n1 2", "missing"),
    ],
)
def test_declared_sizes_allocate_no_memory(kind, data, message):
    assert measure_rejection_peak_bytes(kind, data, InputError, message) < 100_000


def test_a_wrong_clause_count_past_the_limit_is_still_read():
    assert KINDS["sat"].read(b"p cnf 1 999999999999\n1 0\n", {"ignore_header": True}, print).clause_count == 1


def test_brackets_in_strings_are_not_nesting():
    names = ['\\"' + "[" * 200, "\\", "{" * 200]
    assert decode_json(json.dumps(names).encode(), list[str]) == names


def test_the_maximum_player_count_fits_the_json_depth():
    table = "[" * 64 + "1" + "]" * 64
    assert read_instance("game", f'{{"payoffs": [{",".join([table] * 64)}]}}'.encode()).player_count == 64


@pytest.mark.parametrize(
    "rows", ['1,"a\n""b""\nc"\n2,d', '1,5" pipe\r\n,\r\n \r\n"",""\r\n2, "x\ny"\r\n', "1,a\r2,b\r\r"]
)
def test_rows_are_counted_as_they_are_read(rows):
    data = f'A "title\nprice,goods\n{rows}'.encode()
    assert count_rows(data, ",", 1) == len(read_sheet(data, ",", 1).rows) == 2


def test_whitespace_after_the_dimacs_terminator_takes_linear_time():
    started = time.process_time()
    with pytest.raises(InputError, match="more follows"):
        read_instance("sat", b"p cnf 1 1\n1 0\n%" + b" " * 200_000 + b"x")
    assert time.process_time() - started < 1


def test_a_count_of_thousands_of_digits_is_not_repeated_in_the_message():
    with pytest.raises(TooLargeError, match=r"^the formula is over the limit of 200,000,000 variables$"):
        read_instance("sat", b'{"clauses": [], "variables": %b}' % (b"9" * 4000))
