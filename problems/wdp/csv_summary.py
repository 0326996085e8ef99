"""Rows of an auction table that are totals, not bids."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from problems.diagnostics import Warn
from problems.errors import ErrorCode, InputError
from problems.kernels import Int64s
from problems.wdp.csv_goods import is_unmarked, parse_quantity, read_incidence_matrix
from problems.wdp.csv_header import LABEL_ROLES, Role
from problems.wdp.csv_limits import LIMITS_HINT, SUMMARY_WORD, LimitRows
from problems.wdp.csv_table import Table
from problems.wdp.money import normalize_amounts
from problems.wdp.prices import read_prices

_AMOUNT_NOUNS = re.compile(r"(?: (?:of|all|(?:price|bid|offer|amount|value|revenue|cost)s?))+:?\Z", re.IGNORECASE)
_LABEL_STEMS = ("total", "sum", "average", "mean")  # a prefilter for the patterns of labels
_LABEL_CHARACTERS = 12  # the suffix of a possibly long goods list that `_SUMMARY_LABEL` needs
_SUMMARY_LABEL = re.compile(r"(?:\b(?:sub)?totals?|\A(?:sum|average|mean)):?\Z", re.IGNORECASE)


def read_bid_rows(
    full_table: Table, limit_rows: LimitRows, decimal: str | None, warn: Warn
) -> tuple[Table, Sequence[str], dict[str, str]]:
    """The table with only its bids, their prices, and the reserves, which have the prices' notation."""
    table = full_table.drop_rows(limit_rows.rows) if limit_rows.rows else full_table
    if max(limit_rows.limits.values(), default=1) > 1:
        table = replace(table, has_quantities=True)
    totals = _find_labeled_totals(table)
    bids = table.drop_rows(totals) if totals else table
    header, currency, bid_count = bids.header, bids.header.currency, len(bids.sheet)

    def create_error(index: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None) -> InputError:
        source, row = (bids, index) if index < bid_count else (full_table, limit_rows.reserve_row)
        return source.create_error(row, cause, code=code, option=option)

    cells = [*bids.get_column(Role.PRICE), *limit_rows.reserves.values()]
    currencies = [cell or currency for cell in bids.get_column(Role.CURRENCY)]
    currencies += [currency] * (len(cells) - len(currencies))
    amounts = normalize_amounts(cells, currencies, decimal, header.delimiter, create_error)
    prices, reserves = amounts[:bid_count], dict(zip(limit_rows.reserves, amounts[bid_count:], strict=True))
    if sums := _find_summed_totals(bids, prices):
        prices = [price for row, price in enumerate(prices) if row not in sums]
        lines = {bids.sheet.lines[row] for row in sums}
        totals |= {row for row, line in enumerate(table.sheet.lines) if line in lines}
    _check_total_counts(table, totals)
    if totals:
        first_line = table.sheet.lines[min(totals)]
        warn(f"rows of totals that were not read as bids: {len(totals):,}, the first in line {first_line}")
    return table.drop_rows(totals) if totals else table, prices, reserves


def _find_labeled_totals(table: Table) -> set[int]:
    """Rows identified as totals by their label, regardless of their price."""
    rows = set()
    for row in _find_rows(table, SUMMARY_WORD, *LABEL_ROLES):
        names = table.get_cells(row, Role.ID, Role.BIDDER)
        labels = [name for name in names if name] or table.get_cells(row, Role.NOTE)
        has_price, has_goods = bool(table.get_column(Role.PRICE)[row]), _has_goods(table, row)
        if has_price:
            # An id beside the bidder "Total", or the bidder "Total Energies", may be a bid.
            is_total = not has_goods and all(_SUMMARY_LABEL.search(_AMOUNT_NOUNS.sub("", name)) for name in labels)
        else:
            # Counts in goods' columns are validated by `_check_total_counts`.
            is_total = not has_goods or (Role.ITEM in table.header.roles and all(map(SUMMARY_WORD.search, labels)))
        if is_total:
            rows.add(row)
    return rows


def _find_summed_totals(table: Table, prices: Sequence[str]) -> set[int]:
    """Rows identified as totals only by their price. Raises if a row may be either a total or a bid."""
    last = len(prices) - 1
    candidates = _find_rows(table, SUMMARY_WORD, Role.ID, Role.BIDDER)
    labeled = _find_rows(table, _SUMMARY_LABEL, Role.ID, Role.BIDDER, Role.GOODS)
    labeled |= {row for row in candidates if not _has_goods(table, row)}
    is_unnamed = last >= 2 and _is_unnamed(table, last)
    if not (labeled or is_unnamed or (last >= 2 and (last in candidates or not _has_goods(table, last)))):
        return set()
    units, _ = read_prices(prices, table.create_error)
    is_sum = last >= 1 and units[last] == sum(units[:last])
    if ambiguous := labeled - ({last} if is_sum else set()):
        raise table.create_error(min(ambiguous), "the row may be a total or a bid: delete it, or give it another name")
    if is_sum and (not (labeled or is_unnamed) or (Role.GOODS in table.header.roles and _has_goods(table, last))):
        raise table.create_error(last, "the price is the sum of those above: delete a total, or move a real bid up")
    return {last} if is_sum else set()


def _check_total_counts(table: Table, totals: set[int]) -> None:
    """A total's counts must be column sums of the bids above it, or since the last total. Others are supplies."""
    rows = [row for row in sorted(totals) if Role.ITEM in table.header.roles and _has_goods(table, row)]
    if not rows:
        return
    bundles, goods, quantities = read_incidence_matrix(table.drop_rows(totals))

    def sum_columns(entries: slice) -> Int64s:
        weights = None if quantities is None else quantities[entries]
        return np.bincount(bundles.items[entries], weights, len(goods)).astype(np.int64)

    titles = [table.header.titles[column] for column in table.header.find_columns(Role.ITEM)]
    cumulative, start, checked = np.zeros(len(goods), np.int64), 0, set(rows)
    for total_count, row in enumerate(sorted(totals)):
        end = int(bundles.offsets[row - total_count])
        if end > start or row in checked:
            subtotal = sum_columns(slice(start, end))
            cumulative, start = cumulative + subtotal, end
        if row not in checked:
            continue
        declared = dict(zip(titles, map(parse_quantity, table.get_cells(row, Role.ITEM)), strict=True))
        candidates = [cumulative, subtotal] + [sum_columns(slice(None))] * (row == total_count)
        label = " ".join(table.get_cells(row, *LABEL_ROLES)).lower()
        actual = [dict(zip(goods, counts.tolist(), strict=True)) for counts in candidates]
        if any(all(count == sums.get(good, 0) for good, count in declared.items()) for sums in actual):
            continue
        if ("average" in label or "mean" in label) and None in declared.values():
            continue  # fractions, which are neither marks nor supplies
        if all(count in (0, 1) for count in declared.values()):
            has_price = bool(table.get_column(Role.PRICE)[row])
            if all(declared.values()) and not has_price and _SUMMARY_LABEL.search(label.strip()):
                continue  # a supply of 1 for every good
            raise table.create_error(row, "the row may be a total or a bid: delete it, or rename and price it")
        cause = f"the row's counts are not the sums of their columns, so they may be supplies or demands: {LIMITS_HINT}"
        raise table.create_error(row, cause, code=ErrorCode.UNSUPPORTED_PROBLEM)


def _find_rows(table: Table, label: re.Pattern[str], *roles: Role) -> set[int]:
    """The rows that match `label` in a column with one of `roles`."""
    rows = set()
    for role in roles:
        cells = table.get_column(role)
        if role is Role.GOODS:
            cells = [cell[-_LABEL_CHARACTERS:] for cell in cells]
        text = "\n".join(cells).lower()
        if any(stem in text for stem in _LABEL_STEMS):
            rows |= {row for row, cell in enumerate(cells) if label.search(cell)}
    return rows


def _has_goods(table: Table, row: int) -> bool:
    if Role.GOODS in table.header.roles:
        cell = table.get_column(Role.GOODS)[row]
        return bool(cell) and not (_SUMMARY_LABEL.search(cell) and len(cell) <= _LABEL_CHARACTERS)
    return not all(map(is_unmarked, table.get_cells(row, Role.ITEM)))


def _is_unnamed(table: Table, row: int) -> bool:
    """Whether a row has neither an id nor a bidder, though the first has."""
    first, current = (any(table.get_cells(index, Role.ID, Role.BIDDER)) for index in (0, row))
    return first and not current and not (Role.GOODS in table.header.roles and _has_goods(table, row))
