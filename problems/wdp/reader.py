"""Format detection and reading for auctions."""

from collections.abc import Mapping
from typing import Any, get_args

from problems.diagnostics import Warn, create_error_at, quote_excerpt, quote_token_at
from problems.errors import ErrorCode, InputError
from problems.upload import is_json
from problems.wdp.auction import Auction
from problems.wdp.cats import is_cats, read_cats
from problems.wdp.csv_format import read_csv
from problems.wdp.csv_header import find_header
from problems.wdp.json_format import read_json
from problems.wdp.lau_guo import is_lau_guo, read_lau_guo
from problems.wdp.options import Bidding, DecimalMark, Direction, PaymentRule, Ties
from problems.wdp.parsed_auction import ParsedAuction, build_auction

EXAMPLES = {
    "text/plain": "goods 3\nbids 3\ndummy 0\n0 10.50 0 1 #\n1 7 1 2 #\n2 4.25 0 #\n",
    "application/json": (
        '{"bids": [{"id": "a", "price": "10.50", "goods": ["x", "y"]}, {"id": "b", "price": "7", "goods": ["y", "z"]}, '
        '{"id": "c", "price": "4.25", "goods": ["x"]}]}'
    ),
}

_CHOICES = {
    "bidding": get_args(Bidding),
    "ties": get_args(Ties),
    "decimal": get_args(DecimalMark),
    "direction": get_args(Direction),
    "payments": get_args(PaymentRule),
}


def is_auction(data: bytes) -> bool:
    return not is_json(data) and (is_cats(data) or find_header(data) is not None)


def read_auction(data: bytes, options: Mapping[str, Any], warn: Warn) -> Auction:
    for name, choices in _CHOICES.items():
        if name in options and options[name] not in choices:
            cause = f"the option '{name}' is {' or '.join(choices)}, not {quote_excerpt(options[name])}"
            raise InputError(cause, code=ErrorCode.INVALID_OPTION, option=name)
    if options.get("gap") and (options.get("payments") or options.get("ties") == "canonical"):
        cause = "the option gap cannot be combined with payments or ties=canonical, which need a proven optimum"
        raise InputError(cause, code=ErrorCode.INVALID_OPTION, option="gap")
    return build_auction(_parse_auction(data, options, warn), options, warn)


def _parse_auction(data: bytes, options: Mapping[str, Any], warn: Warn) -> ParsedAuction:
    header = None if is_json(data) or is_cats(data) else find_header(data)
    if header:
        return read_csv(data, header, options, warn)
    if options.get("decimal") == "comma":
        cause = "the option decimal=comma is only for CSV files; other formats have a decimal point"
        raise InputError(cause, code=ErrorCode.INVALID_OPTION, option="decimal")
    ignore_header = bool(options.get("ignore_header"))
    if is_json(data):
        return read_json(data, options)
    if is_cats(data):
        return read_cats(data, ignore_header, options.get("direction") == "reverse", warn)
    if is_lau_guo(data):
        return read_lau_guo(data, ignore_header, warn)
    raise create_error_at(
        data,
        len(data) - len(data.lstrip()),
        "expected a CSV header with a price column and goods (such as 'id,bidder,price,goods'), a CATS header "
        f"('goods N', 'bids N'), or a Lau-Guo line of two sizes, found {quote_token_at(data, 0)}",
    )
