import random

import pytest

from problems.errors import ErrorCode, InputError
from problems.sparse import get_row_sizes
from problems.wdp.reader import is_auction, read_auction

LIST_TABLE = "id,bidder,price,goods\na,Ann,1200.50,x;y\nb,Bo,7,y\nc,Cy,30,z\n"
MATRIX_TABLE = "Bid ID,Bidder,x,y,unsold,z,Bid\na,Ann,1,1,0,0,1200.50\nb,Bo,0,1,0,0,7\nc,Cy,0,0,0,1,30\n"


def read_text(text, **options):
    warnings = []
    return read_auction(text.encode(), options, warnings.append), warnings


def build_price_table(*cells, delimiter=";"):
    return f"price{delimiter}goods\n" + "".join(f'"{cell}"{delimiter}x\n' for cell in cells)


def build_goods_table(*cells):
    return "price,goods\n" + "".join(f'1,"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    "text",
    [
        LIST_TABLE,
        "Bids 2026\n" + LIST_TABLE,
        LIST_TABLE.replace("\n", "\r").replace(",", ", "),
        LIST_TABLE.replace(",", "\t").replace("x;y", "x y"),
        LIST_TABLE.replace("x;y", '"x, y"').replace("id,bidder,price,goods", "Bid,BIDDER,Price (EUR),Items"),
        LIST_TABLE.replace("x;y", "\"['x', 'y']\""),
        LIST_TABLE.replace("x;y", '"x\ny"'),
        LIST_TABLE.replace("x;y", "x + y"),
        "sep=;\n" + LIST_TABLE.replace("x;y", "x|y").replace(",", ";").replace("1200.50", "1.200,50 €"),
        'Spring "auction,,,\nPrice,EUR,,\n,,,\n' + LIST_TABLE + ",,,\n\n",
        "".join(f",{line},,\n" for line in LIST_TABLE.splitlines()),
        "".join(f"{index or ''},{line}\n" for index, line in enumerate(LIST_TABLE.splitlines())),
        LIST_TABLE.replace("goods", "goods,notes").replace("x;y", "x;y,by phone"),
        LIST_TABLE + "Total,,1237.50,\n",
        LIST_TABLE + ",,1237.50,\n",
        LIST_TABLE + ",,1237.50,Total\n",
        LIST_TABLE.replace("b,Bo", ",Ann Total,1200.50,\nb,Bo"),
        MATRIX_TABLE,
        MATRIX_TABLE.replace(",0", ",").replace(",1,", ",X,"),
        MATRIX_TABLE.replace(",0", ",FALSE").replace(",1,", ",1.0,"),
        MATRIX_TABLE.replace(",0", ",."),
        MATRIX_TABLE + "Supply,,1,1,1,1,\n",
        MATRIX_TABLE + "Total,,1,2,0,1,\n",
        MATRIX_TABLE.replace("c,Cy", "Subtotal,,1,2,0,0,\nc,Cy") + "Subtotal,,0,0,0,1,\nTotal,,1,2,0,1,1237.50\n",
        LIST_TABLE + "Total available,,,x;y;z\n",
        LIST_TABLE + "Total revenue,,1237.50,\n",
        MATRIX_TABLE + "Total,,1,2,0,1,1237.50\n",
        MATRIX_TABLE + ",,1,2,0,1,1237.50\n",
    ],
)
def test_format_variants_give_the_same_auction(text):
    auction, _ = read_text(text)
    assert (auction.ids, auction.prices, auction.decimals) == (["a", "b", "c"], [120050, 700, 3000], 2)
    assert (auction.bundles.offsets.tolist(), auction.bundles.items.tolist()) == ([0, 2, 3, 4], [0, 1, 1, 2])
    assert auction.good_count == 3
    assert is_auction(text.encode())


def test_plain_tables_give_no_warning_and_a_total_gives_one():
    assert read_text(LIST_TABLE)[1] == read_text(MATRIX_TABLE)[1] == []
    assert "line 5" in read_text(LIST_TABLE + "Total,,1237.50,\n")[1][0]


def test_ids_default_to_positions_and_bidders_need_bidding():
    text = "Bidder,Bid,Item_1,Item_2\nA,100,0,1\nA,120,0,0\nB,140,1,1"
    auction, _ = read_text(text, bidding="xor")
    assert (list(auction.ids), auction.bundles.items.tolist()) == ([0, 1, 2], [1, 2, 2, 0, 1])
    with pytest.raises(InputError, match="bidding=xor"):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "options", "amounts"),
    [
        (build_price_table("1.234", delimiter=","), {}, ["1.234"]),
        (build_price_table("1.234"), {"decimal": "point"}, ["1.234"]),
        (build_price_table("1.234"), {"decimal": "comma"}, ["1234"]),
        (build_price_table("1.234", "2,5"), {}, ["1234.0", "2.5"]),
        (build_price_table("1.234", "0.500"), {}, ["1.234", "0.500"]),
        (build_price_table("1,234", "1,000,000"), {}, ["1234", "1000000"]),
        (build_price_table("$1,234", "($5)", "-$6", "7 USD"), {}, ["1234", "-5", "-6", "7"]),
        (build_price_table("1\u202f234,5 €", "EUR 2", "1,5E+02"), {}, ["1234.5", "2.0", "150.0"]),
        (
            build_price_table("1.234,50 €", "9.876,21 €", "(0,70 €)", "(0,35 €)"),
            {},
            ["1234.50", "9876.21", "-0.70", "-0.35"],
        ),
        (build_price_table("CHF 1'234.5", "12,34,567"), {}, ["1234.5", "1234567.0"]),
    ],
)
def test_formatted_amounts_are_parsed(text, options, amounts):
    auction, _ = read_text(text, **options)
    assert [auction.format_amount(price) for price in auction.prices] == amounts


@pytest.mark.parametrize(
    ("cells", "sizes", "good_count"),
    [
        (["New York; Boston", "New Haven"], [2, 1], 3),
        (["Lot 1;", "Lot 2"], [1, 1], 2),
        (["north south", "south east"], [2, 2], 3),
        (["x1\u00a0x2", "x2\u3000 x1"], [2, 2], 2),
        (["Île 1\u00a0;\u2003;b", "Île 1"], [2, 1], 2),
        (["x1 x2", "x1 x3", ""], [2, 2, 0], 3),
    ],
)
def test_spaces_separate_goods_only_without_another_separator(cells, sizes, good_count):
    auction, _ = read_text(build_goods_table(*cells))
    assert (get_row_sizes(auction.bundles).tolist(), auction.good_count) == (sizes, good_count)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (build_price_table("5", "1.234"), "line 3: .*may be 1.234 or 1234: set decimal=point"),
        (build_price_table("1,234", delimiter=","), "line 2: .*may be 1234 or 1.234"),
        (build_price_table("1.5", "2.5", "1,5"), "line 4: .*decimal point.*'1,5'"),
        (build_price_table("$5", "5 €"), "line 3: .*mix the currencies"),
        ("price,currency,goods\n1,EUR,x\n2,USD,y\n", "line 3: .*mix the currencies"),
        ("price_eur,goods\n$1,x\n", "line 2: .*mix the currencies"),
        *[
            (build_price_table("1", cell), "line 3: expected a price")
            for cell in ["", "NaN", "5k", "5%", "1 2", "(5", "--5"]
        ],
        (build_goods_table("Lot 1", "Lot 2"), "line 2: 'Lot 1' may be one good or several"),
        (build_goods_table("a;b", "a b"), "line 3: 'a b' may be one good or several"),
        (build_goods_table("R1;R3", "R1 R2"), "line 3: 'R1 R2' may be one good or several"),
        (build_goods_table("", ""), "line 1: the goods column is empty"),
        (build_goods_table("a;b", "a,c"), "line 3: .*one separator"),
        *[(build_goods_table(cell), "line 2: .*quantit") for cell in ["2x a;b", "a x2;b", "a:2 b", "a (2);b", "a;a"]],
        (LIST_TABLE.replace("goods", "goods,Qty"), "line 1: .*quantities"),
        (LIST_TABLE.replace("goods", "goods,tier"), "line 1: the column 'tier' is not supported"),
        (LIST_TABLE.replace("goods", "goods,value"), "line 1: .*both give the price"),
        (LIST_TABLE.replace("x;y", "x,y"), "line 2: 'y' is after"),
        (LIST_TABLE.replace("x;y", '"x;y'), "line 2: .*quote"),
        (LIST_TABLE.replace("x;y", '"x\ny"').replace("c,Cy", "a,Cy"), "line 5: the bid id 'a' is repeated"),
        (LIST_TABLE.replace("Bo", ""), "line 3: the bidder is blank"),
        (LIST_TABLE.replace("b,Bo", ",Bo"), "line 3: the bid has no id"),
        (LIST_TABLE.replace("Bo", "Total"), "line 3: .*a total or a bid"),
        (LIST_TABLE.replace("Bo", "Reserve"), "line 3: .*one row labeled 'Reserve'"),
        (LIST_TABLE + "Summe,Alle,1237.50,\n", "line 5: .*sum of those above"),
        (LIST_TABLE[:-4], "line 4: .*truncated"),
        ("z,Zed,5,x\n" + LIST_TABLE, "line 1: a bid is above the header"),
        (MATRIX_TABLE.replace("Bo,0,1", "Bo,0,2"), "line 3: the column 'y' contains '2'.*quantities"),
        (MATRIX_TABLE.replace("unsold", "x"), "line 1: the good 'x' has two columns"),
        (MATRIX_TABLE.replace("unsold", "X"), "line 1: .*letter case"),
        (MATRIX_TABLE.replace("unsold", "Round"), "line 1: the column 'Round'"),
        (MATRIX_TABLE.replace(",y,", ",,"), "line 2: .*no title"),
        ("bid,x,y,z\n5,0,1\n6,1,0,0\n", "line 2: the row has 3 cells"),
    ],
)
def test_errors_name_the_line(text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        *[
            (MATRIX_TABLE + row, "supplies or demands", 5)
            for row in [
                "Total,,4,4,4,4,\n",
                "Total,,4,4,4,4,1237.50\n",
                ",,4,4,4,4,1237.50\n",
                "Bestand,,4,4,4,4,\n",
            ]
        ],
        ("Supply,,4,4,4,4,\n" + MATRIX_TABLE, "above the header", 1),
        (LIST_TABLE + "Total supply,,,x=4;y=2\n", "supplies or demands", 5),
        ("Reserve,,4,4,4,4,\n" + MATRIX_TABLE, "above the header", 1),
    ],
)
def test_unclear_supplies_and_reserves_are_rejected(text, cause, line):
    assert is_auction(text.encode())
    with pytest.raises(InputError, match=cause) as caught:
        read_text(text)
    assert (caught.value.code, caught.value.line) == (ErrorCode.UNSUPPORTED_PROBLEM, line)


@pytest.mark.parametrize(
    "text",
    [
        LIST_TABLE + "d,Total Energies,,x\n",
        LIST_TABLE + "d,Total Energies,5,\n",
        LIST_TABLE + "d,Total,5,\n",
        LIST_TABLE + "d,Total,1237.50,x;y;z\n",
        LIST_TABLE.replace("goods", "goods,notes") + "d,Di,,x,sum to follow\n",
        MATRIX_TABLE + "d,Mean Well,1,0,0,0,\n",
        MATRIX_TABLE + "d,Total,1,1,0,1,1237.50\n",
    ],
)
def test_a_possible_bid_is_never_skipped_as_a_total(text):
    with pytest.raises(InputError) as caught:
        read_text(text)
    assert caught.value.line == 5


def test_bidders_may_have_names_like_labels():
    auction, warnings = read_text(LIST_TABLE.replace("Ann", "Total Energies").replace("Bo", "Capacity Partners"))
    assert (auction.prices, warnings) == ([120050, 700, 3000], [])


@pytest.mark.parametrize("text", ["id,bidder,price\na,Ann,5\n", "id,price,slots\na,5,x;y\n", "id,price,slot\na,5,3\n"])
def test_a_missing_goods_column_is_named(text):
    assert is_auction(text.encode())
    with pytest.raises(InputError, match="no goods column"):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "option", "line"),
    [(build_price_table("5", "1.234"), "decimal", 3), (LIST_TABLE.replace("Bo", "Ann"), "bidding", None)],
)
def test_errors_name_the_required_option(text, option, line):
    with pytest.raises(InputError) as caught:
        read_text(text)
    assert (caught.value.code, caught.value.option, caught.value.line) == (ErrorCode.OPTION_REQUIRED, option, line)


def test_text_must_be_utf8():
    with pytest.raises(InputError, match=r"line 3: .*UTF-8"):
        read_auction(LIST_TABLE.replace("Bo", "Bø").encode("latin-1"), {}, print)


@pytest.mark.parametrize(
    "text", [LIST_TABLE, MATRIX_TABLE, "goods 2\nbids 2\n0 1.5 0 1 #\n1 2 1 #\n", "2 2\n1.5 1 2\n2 1\n"]
)
def test_mutated_files_are_read_or_rejected(text):
    rng, read_count = random.Random(0), 0
    pieces = [*'\n\r\t ,;"#%-.e0$(é', "", "Total", "price"]
    for _ in range(300):
        mutated = text
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text))
            mutated = mutated[:start] + rng.choice(pieces) + mutated[start + rng.choice([0, 1, 3, 99]) :]
        try:
            auction, _ = read_text(mutated, bidding="xor")
        except InputError:
            continue
        assert len(auction.ids) == len(auction.prices) == auction.bundles.offsets.size - 1
        assert set(auction.bundles.items.tolist()) == set(range(auction.good_count))
        read_count += 1
    assert 0 < read_count < 300


@pytest.mark.parametrize("text", ['Bidder,Bid,x,y\n"Ann\nLee",5,1,1\n', 'Bidder,Bid,x,"y\nwing"\nAnn,5,1,1\n'])
def test_an_incidence_matrix_may_start_with_a_multiline_cell(text):
    auction, _ = read_text(text)
    assert is_auction(text.encode())
    assert (auction.prices, auction.good_count) == ([5], 2)
