import csv
import io
import json
import random
import unicodedata
from itertools import combinations, pairwise
from pathlib import Path

import pytest

from problems.errors import ErrorCode, InputError
from problems.wdp.reader import read_auction

COMPOSED, DECOMPOSED = (unicodedata.normalize(template, "Zürich") for template in ("NFC", "NFD"))
PLAIN_NAMES = [
    *["New York", "LHR-JFK 08:15", "JFK 8:15", "2027-01-08T08:15:30", COMPOSED, "lot_3", "A/B", "1-3", "R&D", "4x4"],
    *[
        "東京(羽田)",
        "Москва",
        "नई दिल्ली",
        "القاهرة",
        "กรุงเทพฯ",
        "Paris (CDG)",
        "Block A (700 MHz)",
        "St. John's",
        "C++",
    ],
    *["Trinidad and Tobago", "10 Downing Street", "zone:north", "#7", "3.5 GHz", "101", "🍎"],
]


def encode_cells(cells):
    text = io.StringIO()
    csv.writer(text).writerows([("price", "goods"), *((1, cell) for cell in cells)])
    return text.getvalue().encode()


def encode_csv(bundles):
    return encode_cells(map(";".join, bundles))


def encode_json(bundles):
    return json.dumps({"bids": [{"price": 1, "goods": bundle} for bundle in bundles]}).encode()


def encode_matrix(bundles):
    goods = list(dict.fromkeys(good for bundle in bundles for good in bundle))
    text = io.StringIO()
    csv.writer(text).writerows([["price", *goods], *([1, *(int(g in bundle) for g in goods)] for bundle in bundles)])
    return text.getvalue().encode()


def read_bundles(data, **options):
    auction = read_auction(data, options, lambda warning: None)
    names = [auction.good_names[good] for good in auction.bundles.items]
    return [names[start:end] for start, end in pairwise(auction.bundles.offsets)]


def find_conflicts(bundles):
    return [bool(set(first) & set(second)) for first, second in combinations(bundles, 2)]


@pytest.mark.parametrize("encode", [encode_csv, encode_json, encode_matrix])
def test_ordinary_names_are_plain(encode):
    for bundles in [[PLAIN_NAMES], *([[name, "west"], [name]] for name in PLAIN_NAMES)]:
        assert read_bundles(encode(bundles)) == bundles


@pytest.mark.parametrize(
    "cells",
    [["LHR-JFK 08:15", "JFK-LHR 09:00"], ["CHI-DAL", "DAL-ATL"], ["lot_3", "lot_4"], ["A/B", "C"], ["box1", "box2"]],
)
def test_cells_with_one_name_need_no_separator(cells):
    assert read_bundles(encode_cells(cells)) == [[cell] for cell in cells]


UNAMBIGUOUS_NAMES = [
    *[[name] for name in ["Monet (1899)", "Sofa (3 seats)", "Poster 50 x 70", '27" monitor', "«Север»"]],
    ["Chicago -> Dallas", "Dallas -> Atlanta"],
    ["ORD→DFW", "DFW→ATL"],
    ["slot[0]", "slot[1]"],
    ["Poster 50x70", "Poster 50x90"],
    ["BMW X3", "BMW X5"],
    ["room with view", "room with balcony"],
    ["Q1/2027", "Q2/2027"],
    ["1", "1.1", "1.2"],
]
DELIMITED_NAMES = [
    ["26 GHz", "28 GHz"],
    ["5 GHz", "6 GHz"],
    ["12 Main St", "14 Main St"],
    ["20 ft container", "40 ft container"],
    ["Lot (1)", "Lot (2)"],
    ["North", "East", "North East"],
    ["Terminal", "Terminal 2"],
    ["Chicago, IL", "Peoria, IL"],
]


@pytest.mark.parametrize("encode", [encode_json, encode_matrix])
@pytest.mark.parametrize("names", UNAMBIGUOUS_NAMES + DELIMITED_NAMES)
def test_delimited_names_are_plain(encode, names):
    for bundles in [[name] for name in names], [[*names, "west"]]:
        assert read_bundles(encode(bundles)) == bundles


@pytest.mark.parametrize("names", UNAMBIGUOUS_NAMES)
def test_unambiguous_names_are_plain_in_cells(names):
    assert read_bundles(encode_csv([[*names, "west"]])) == [[*names, "west"]]


def assert_needs_literal_names(data, bundles):
    with pytest.raises(InputError, match=r"line [123]: |bids\[[01]\]") as caught:
        read_bundles(data)
    assert (caught.value.code, caught.value.option) == (ErrorCode.OPTION_REQUIRED, "literal_names")
    assert read_bundles(data, literal_names=True) == bundles


@pytest.mark.parametrize("encode", [encode_csv, encode_json])
@pytest.mark.parametrize(
    "names",
    [
        *[[name, "b"] for name in ["R1=2", "R1:2", "R1:20", "R1: 2", "2x a", "pen x2", "b (2)", "a*2", "a (2 units)"]],
        *[[name, "b"] for name in ["\x1b[32ma\x1b[0m", "a\u200b", "'b'", "-", "all", "Lot 1 x 2", "2\u00d7a"]],
        *[[name, "3"] for name in ["3 and 4", "3 und 4", "3/4", "3&4", "3、4", "1-4", "1..4", "1 to 4", "3.0", "03"]],
        ["frozenset({1, 2})", "frozenset({2, 3})"],
        ["11100", "00110"],
        ["11100", "110"],
        ["AB", "BC"],
        ["A/B", "B/C"],
        ["A/B", "A/C"],
        ["R1R2", "R2R3", "R1"],
        ["R1R2", "R2R3"],
        ["1-3", "2-5"],
        ["A-C", "B"],
        ["2 chairs", "3 chairs"],
        ["north (2)", "north (3)", "east (1)"],
        ["R1x2", "R1"],
        ["Lot 1", "lot 1"],
    ],
)
def test_ambiguous_names_need_literal_names(encode, names):
    bundles = [[name] for name in names]
    assert_needs_literal_names(encode(bundles), bundles)


@pytest.mark.parametrize(
    "cells",
    [
        ["1 2", "2 3", "4;5"],
        ["north & east", "east & west", "x;y"],
        ["north & east", "north & west", "x;y"],
        ["R1R2", "R2R3", "x;y"],
        ["10 north", "20 north", "x;y"],
        ["R1 2", "R1", "x;y"],
        ["1-2-3", "3-4"],
        ["a (2)", "b"],
        ["set()", "b"],
    ],
)
def test_ambiguous_cells_need_literal_names(cells):
    assert_needs_literal_names(encode_cells(cells), [cell.split(";") for cell in cells])


@pytest.mark.parametrize("names", [["A+B", "B+C"], ["A+B", "A"], ["R1=2", "R2"]])
def test_ambiguous_titles_need_literal_names(names):
    bundles = [[name] for name in names]
    assert_needs_literal_names(encode_matrix(bundles), bundles)


@pytest.mark.parametrize("label", ["Average price", "Mean bid:", "Sum of all bids", "Total revenue"])
def test_a_summary_row_without_goods_is_skipped(label):
    assert read_bundles(f"bidder,price,goods\nAnn,4,a\nBo,7,b\n{label},5.5,\n".encode()) == [["a"], ["b"]]


@pytest.mark.parametrize(
    "cells",
    [
        ["LHR-JFK 08:15", "CDG-FRA 08:15"],
        ["West Virginia", "Virginia"],
        ["north and east", "south and west", "north"],
        ["R1 2", "R1 3"],
    ],
)
def test_ambiguous_spaces_need_literal_names(cells):
    with pytest.raises(InputError, match=r"line 2: .*one good or several"):
        read_bundles(encode_cells(cells))
    assert read_bundles(encode_cells(cells), literal_names=True) == [[cell] for cell in cells]


def test_a_list_that_starts_with_a_number_is_not_reported_as_a_quantity():
    with pytest.raises(InputError, match="'3 and 4' may be one good or several"):
        read_bundles(encode_cells(["3 and 4", "1, 2, and 4", "1, 3"]))


def test_literal_names_keep_one_separator():
    data = encode_cells(["Dallas, TX;R1=2", "Dallas, TX"])
    assert read_bundles(data, literal_names=True) == [["Dallas, TX", "R1=2"], ["Dallas, TX"]]
    with pytest.raises(InputError, match=r"line 3: a comma in brackets"):
        read_bundles(encode_cells(["a, b", "f(a, b)"]), literal_names=True)


@pytest.mark.parametrize("goods", ["1 2 3 4 5", "A B C D E", "north east south west center"])
def test_any_list_notation_is_read_correctly_or_refused(goods):
    rng, read_count = random.Random(0), 0
    for separator in [*";,|+ /&\n\t*=~^\\、", " and ", " y ", " & ", " - ", " / ", "->", ", and "]:
        for template in ["{}", "[{}]", "set({})", "<{}>", "'{}'"] * 2:
            bundles = [sorted(rng.sample(goods.split(), rng.randint(1, 3))) for _ in range(8)]
            cells = [template.format(separator.join(bundle)) for bundle in bundles]
            try:
                actual = read_bundles(encode_cells(cells))
            except InputError:
                continue
            assert find_conflicts(actual) == find_conflicts(bundles), cells
            read_count += 1
    assert read_count >= 20


@pytest.mark.parametrize("literal_names", [False, True])
@pytest.mark.parametrize("encode", [encode_csv, encode_json])
def test_unicode_forms_are_one_good(encode, literal_names):
    data = encode([[COMPOSED, "Bern"], [DECOMPOSED]])
    assert read_bundles(data, literal_names=literal_names) == [[COMPOSED, "Bern"], [COMPOSED]]


def test_unicode_forms_are_one_bidder_id_reserve_or_column():
    def encode(key, **fields):
        bids = [{"price": 1, "goods": [], key: name} for name in (COMPOSED, DECOMPOSED)]
        return json.dumps({"bids": bids, **fields}).encode()

    assert read_auction(encode("bidder"), {"bidding": "xor"}, print).bundles.items.tolist() == [0, 0]
    reserved = json.dumps({"bids": [{"price": 1, "goods": [COMPOSED]}], "reserves": {DECOMPOSED: 2}}).encode()
    assert not read_auction(reserved, {}, print).eligible.any()
    for data, cause in [
        (encode("id"), "is repeated"),
        (encode("bidder", reserves={COMPOSED: 1, DECOMPOSED: 2}), "given twice"),
        (encode_matrix([[COMPOSED, DECOMPOSED]]), "two columns"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_auction(data, {}, print)


def test_a_bidder_with_control_characters_is_refused():
    with pytest.raises(InputError, match=r"line 3: .*control character"):
        read_auction(b"bidder,price,goods\nAcme,1,a\n\x1b[1mAcme,2,b\n", {"bidding": "xor"}, print)


@pytest.mark.parametrize("name", ["airport-slots.csv", "spectrum.csv"])
def test_the_web_examples_are_plain(name):
    data = (Path(__file__).parents[2] / "api/web/examples" / name).read_bytes()
    assert read_bundles(data, bidding="or") == read_bundles(data, bidding="or", literal_names=True)
