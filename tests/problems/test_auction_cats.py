import random
from itertools import pairwise

import pytest

from problems.errors import ErrorCode, InputError, TooLargeError
from problems.wdp.cats import write_cats
from problems.wdp.reader import EXAMPLES, is_auction, read_auction

PLAIN = "goods 3\nbids 3\ndummy 1\n0 10.5 0 1 3 #\n1 7 2 3 #\n2 9.25 1 #\n"


def read_text(text, **options):
    warnings = []
    return read_auction(text.encode(), options, warnings.append), warnings


def get_contents(auction):
    bundles = [auction.bundles.items[start:end].tolist() for start, end in pairwise(auction.bundles.offsets)]
    return list(auction.ids), [auction.format_amount(price) for price in auction.prices], bundles


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.upper().replace(" ", "\t"),
        PLAIN.replace("\n", "\r\n") + "\x1a",
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", " ").replace(" #", "#"),
        PLAIN.replace(" ", "\n"),
        "%% goods 9 #\n\n" + PLAIN.replace("\n", " % 5 #\n"),
        PLAIN.replace("0 1 3", "3 0 1").replace("10.5", "1.05e+01").replace("9.25", "925E-2"),
    ],
)
def test_format_variants_give_the_same_auction(text):
    auction, warnings = read_text(text)
    assert get_contents(auction) == ([0, 1, 2], ["10.50", "7.00", "9.25"], [[0, 1, 3], [2, 3], [1]])
    assert (auction.good_count, warnings) == (4, [])
    assert is_auction(text.encode())


def test_sparse_good_numbers_are_compacted():
    auction, _ = read_text("goods 999999999999999\nbids 2\n7 1 99999999999999 -1 #\n3 2 5 -1 #")
    assert get_contents(auction) == ([7, 3], ["1", "2"], [[0, 2], [0, 1]])
    assert auction.good_count == 3


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (PLAIN.replace("bids 3", "bids 1"), "has 3"),
        (PLAIN.replace("dummy 1", "dummy 0"), "uses good 3"),
        (PLAIN.rstrip("#\n") + "\n", "does not end with '#'"),
        ("Spring auction\n" + PLAIN, "above the header"),
    ],
)
def test_recoverable_format_errors_give_a_warning(text, warning):
    auction, [message] = read_text(text)
    assert auction.prices == [1050, 700, 925]
    assert warning in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN[: PLAIN.index(" 3 #\n2")], "line 5: .*truncated"),
        (PLAIN + "3", "line 7: .*truncated"),
        (PLAIN.replace("2 3 #", "2 3").replace("9.25", "9"), "line 5: .*does not end with '#'"),
        (PLAIN.replace("dummy 1", "dummy 1\nmaximums 2 x 2"), "line 4: .*maximums"),
        (PLAIN.replace("bids 3\n", ""), "line 3: expected 'bids'"),
        (PLAIN.replace("2 9.25", "0 9.25"), "line 6: the bid id '0' is repeated"),
        (PLAIN.replace("0 1 3", "1 0 1"), "line 4: the good '1' is twice"),
        (PLAIN.replace("2 3 #", "2 x #"), "line 5: expected a good"),
        (PLAIN.replace("2 3 #", "9" * 30 + " #"), "line 5: expected a good"),
        (PLAIN.replace("1 7 2 3", "1"), "line 5: expected a price"),
        *[
            (PLAIN.replace(" 7 ", f" {price} "), "line 5: expected a price")
            for price in ["-nan", "inf", "7,5", ".", "1e", "1_0"]
        ],
        ("5 1 2 #\n" + PLAIN, "line 1: a bid precedes"),
        ("3 4\n10 1 2\n7 2", "line 3: .*truncated"),
        ("3 1\n10 1 2 #\n", "line 2: expected a good"),
        ("\nhello", "line 2: expected a CSV header"),
    ],
)
def test_errors_name_the_line(text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


@pytest.mark.parametrize("price", ["1e999999999", "1e-41", "1e40", "1" * 41, "1e" + "9" * 5000, "0." + "1" * 5000])
def test_prices_are_bounded(price):
    with pytest.raises(TooLargeError, match="line 5"):
        read_text(PLAIN.replace(" 7 ", f" {price} "))


def test_the_longest_price_is_exact():
    price = "1234567890" * 4 + "." + "0987654321" * 4
    auction, _ = read_text(PLAIN.replace(" 7 ", f" {price} "))
    assert auction.format_amount(auction.prices[1]) == price


def test_nonpositive_bids_are_ineligible_and_empty_bundles_are_eligible():
    auction, warnings = read_text("goods 1 bids 3 0 0 0 # 1 -2.5 0 # 2 4 #")
    assert auction.prices == [0, -25, 40]
    assert auction.eligible.tolist() == [False, False, True]
    assert "zero or negative: 2 of 3" in warnings[0]
    assert "no goods" in warnings[1]


@pytest.mark.parametrize("sizes", ["4 3", "3 4"])
def test_lau_guo_sizes_are_read_in_either_order(sizes):
    text = f"{sizes}\r\n10.5 2 1\r\n\r\n7 4\r\n3 1 3"
    auction, warnings = read_text(text)
    assert get_contents(auction) == ([0, 1, 2], ["10.5", "7.0", "3.0"], [[0, 1], [3], [0, 2]])
    assert not warnings
    assert not is_auction(text.encode())


@pytest.mark.parametrize(
    ("text", "cause", "bid_count"),
    [
        ("goods 200\nbids 3000\n", "declares 3,000 bids, but the file has 0", 0),
        (PLAIN.replace("bids 3", "bids 4"), "declares 4 bids, but the file has 3", 3),
        (PLAIN[: PLAIN.index(" 3 #\n2")], "in bid 2 of the header's 3", 2),
        (PLAIN.rstrip("#\n"), "in bid 3 of the header's 3", 3),
        ("3 4\n10 1 2\n7 2", "in bid 2 of the header's 4", 2),
    ],
)
def test_missing_bids_need_ignore_header(text, cause, bid_count):
    with pytest.raises(InputError, match=cause) as caught:
        read_text(text)
    assert (caught.value.code, caught.value.option) == (ErrorCode.TRUNCATED_FILE, "ignore_header")
    auction, warnings = read_text(text, ignore_header=True)
    assert len(auction.ids) == bid_count
    assert warnings


@pytest.mark.parametrize("header", ["goods 3 bids 6", "3 6", "6 3"])
def test_truncation_at_any_line_boundary_is_rejected(header):
    template = "{0} 5 {1} #\n" if "bids" in header else "5 {1}\n"
    lines = [header + "\n", *(template.format(bid, bid % 3 + 1) for bid in range(6))]
    assert len(read_text("".join(lines))[0].ids) == 6
    for line_count in range(1, len(lines)):
        with pytest.raises(InputError, match=f"declares 6 bids, but the file has {line_count - 1}"):
            read_text("".join(lines[:line_count]))


@pytest.mark.parametrize("seed", range(5))
def test_write_cats_round_trips(seed):
    rng = random.Random(seed)
    bids = [
        f"{bid} {rng.randint(-9, 99)}e{rng.randint(-30, 30)} {' '.join(map(str, rng.sample(range(50), bid % 5)))} #"
        for bid in range(10 * seed)
    ]
    auction, _ = read_text(f"goods 50 bids {len(bids)} " + "\n".join(bids))
    written = write_cats(auction)
    reread, _ = read_text(written.decode())
    assert get_contents(reread) == get_contents(auction)
    assert write_cats(reread) == written


def test_a_bid_below_its_reserve_is_written_so_that_it_cannot_win():
    auction, _ = read_text(
        '{"bids": [{"price": 3, "goods": ["x"]}, {"price": 1, "goods": ["y"]}], "reserves": {"x": 4}}'
    )
    assert read_text(write_cats(auction).decode())[0].prices == [0, 1]


@pytest.mark.parametrize("example", EXAMPLES.values())
def test_examples_need_no_options(example):
    auction, warnings = read_text(example)
    assert (auction.prices, warnings, auction.canonical_ties) == ([1050, 700, 425], [], False)
    assert read_text(example, ties="canonical")[0].canonical_ties


@pytest.mark.parametrize(
    "text",
    ["c goods, price, bids\nc a, b\np cnf 1 1\n1 0", "p edge 2 1\ne 1 2", 'NFG 1 R "war, price, x" {"a" "b"}\n1, 2'],
)
def test_other_kinds_are_not_auctions(text):
    assert not is_auction(text.encode())
