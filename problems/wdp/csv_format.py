"""Auctions as spreadsheets save them: a row for each bid."""

import re
from collections.abc import Mapping
from typing import Any

from problems.diagnostics import Warn, quote_excerpt
from problems.kernels import Int64s
from problems.sparse import get_row_sizes
from problems.wdp.csv_goods import read_goods_lists, read_incidence_matrix
from problems.wdp.csv_header import Header, Role
from problems.wdp.csv_limits import LIMITS_HINT, read_limit_rows
from problems.wdp.csv_summary import read_bid_rows
from problems.wdp.csv_table import NO_GOODS_COLUMN, Table, read_table
from problems.wdp.names import find_bid
from problems.wdp.parsed_auction import ParsedAuction
from problems.wdp.plain_names import check_plain_names

_UNIT_PRICE_TITLE = re.compile(r"unit|rate", re.IGNORECASE)


def read_csv(data: bytes, header: Header, options: Mapping[str, Any], warn: Warn) -> ParsedAuction:
    literal_names, direction = bool(options.get("literal_names")), options.get("direction")
    table = read_table(data, header, literal_names, direction, warn)
    header, limit_rows = table.header, read_limit_rows(table, direction)
    table, prices, reserves = read_bid_rows(table, limit_rows, options.get("decimal"), warn)
    ids, bidders = table.get_column(Role.ID), table.get_column(Role.BIDDER)
    if any(ids) and not all(ids):
        raise table.create_error(ids.index(""), "the bid has no id, though others have")
    # A merged cell is saved in its first row only.
    if any(bidders) and not all(bidders) and options.get("bidding") != "or":
        raise table.create_error(bidders.index(""), "the bidder is blank, as in a merged cell: name one in every row")
    quantities: Int64s | None = None
    limits = limit_rows.limits
    if Role.GOODS in header.roles:
        if len(prices) > 1 and not any(table.get_column(Role.GOODS)):
            raise header.create_error(0, "the goods column is empty in every row, so every bid would win")
        bundles, goods = read_goods_lists(table.get_column(Role.GOODS), literal_names, table.create_error, warn)
    else:
        bundles, goods, quantities = read_incidence_matrix(table)
        if quantities is not None:
            position = int((quantities > 1).argmax())
            cell = f"the column {quote_excerpt(goods[bundles.items[position]])} contains '{quantities[position]}'"
            _check_quantities(table, find_bid(bundles, position), cell, has_limits=bool(limits))
        if not literal_names:
            check_plain_names(goods, bool((get_row_sizes(bundles) > 1).any()), header.create_error)
        if direction == "reverse":  # a column that no bid marks still has a demand
            limits = limits or {header.titles[column]: 1 for column in header.find_columns(Role.ITEM)}
    return ParsedAuction(
        ids if any(ids) else range(len(prices)),
        prices,
        bundles,
        goods,
        table.create_error,
        bidders=[bidder or None for bidder in bidders],
        reserves=reserves,
        quantities=quantities,
        limits=limits,
    )


def _check_quantities(table: Table, row: int, cell: str, has_limits: bool) -> None:
    """Without supplies or demands, a column of numbers may be no good at all."""
    if not has_limits:
        cause = f"{cell}, but quantities need a row of supplies or demands: {LIMITS_HINT}"
        raise table.create_error(row, f"{cause}; {NO_GOODS_COLUMN}, so if this one is not a good, rename or remove it")
    if _UNIT_PRICE_TITLE.search(title := table.header.titles[table.header.roles.index(Role.PRICE)]):
        cause = f"the column {quote_excerpt(title)} may be per unit: give each bid's total, titled 'Price' or 'Cost'"
        raise table.header.create_error(0, cause)
