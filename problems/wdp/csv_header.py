"""Detecting the header row of a bid table, and the role of each column."""

import re
from dataclasses import dataclass
from enum import Enum

from problems.errors import ErrorCode, InputError
from problems.spreadsheet import decode_head_lines, find_header_candidates, normalize_title
from problems.wdp.money import CURRENCY


class Role(Enum):
    """A column's role. The value is a pattern for its normalized titles: lower case, without word separators."""

    ID = r"id|(bid|offer)(id|no|nr|number|name|ref|#)|no|nr|#"
    BIDDER = r"(bidder|buyer|agent|participant|company|customer)(id|name|no|number)?"
    PRICE = r"(bid|offer|bundle|package|total)?(price|amount|value)|bid|offer|valuation"
    GOODS = r"(good|item|lot)(s|\(s\))?(list|ids?|names?)?|bundle|package"
    CURRENCY = r"currency"
    NOTE = r"notes?|comments?|remarks?|description|date|time|timestamp|submitted(at|on)?|email"
    QUANTITY = r".*(quantity|quantities|qty).*|(no|number|num)?(of)?units|count|volume|supply|capacity"
    # These suggest a tender, in which the lowest prices win.
    COST = r"(bid|total|unit|bundle|package)?costs?|ask(ing)?(price)?|(bid|freight)?rate|quot(e|ation|edprice)"
    SELLER = r"(seller|supplier|vendor|carrier|haulier|(sub)?contractor|tenderer)(id|name|no|number)?"
    LANES = r"lanes?(ids?)?"
    # These would change the auction, and in an incidence matrix could be mistaken for goods.
    UNSUPPORTED = (
        r"reserve(price)?s?|(unit|min|minimum)price|priceper.*|budget|round|total|sum"
        r"|(xor|or)(group|id)?|group|status|active|valid|withdrawn|winner|won"
    )
    BLANK = r"|unnamed:\d+"
    ITEM = r"(?!)"  # one good of a 0/1 table: any title that matches no other role


LABEL_ROLES = (Role.ID, Role.BIDDER, Role.NOTE)
TENDER_ROLES = {Role.COST: Role.PRICE, Role.SELLER: Role.BIDDER, Role.LANES: Role.GOODS}
"""What each role that suggests a tender is, once the direction is given."""

_KNOWN_ROLES = {Role.ID, Role.BIDDER, Role.SELLER, Role.GOODS, Role.LANES}
_ROLES = re.compile("|".join(f"(?P<{role.name}>{role.value})" for role in Role), re.DOTALL)
_PRICE_WORDS = ("price", "amount", "valu", "bid", "offer", "cost", "ask", "rate", "quot")
_PRICE_WORD = re.compile("|".join(_PRICE_WORDS))
_PRICE_UNIT = re.compile(rf"(?<=[a-zA-Z])[\s_]*+(?:in\s|/\s*+)?[(\[]?(?:in\s)?({CURRENCY})[)\]]?\s*+\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    delimiter: str
    lines_above: int
    titles: list[str]
    roles: list[Role]

    def find_columns(self, role: Role) -> list[int]:
        return [column for column, other in enumerate(self.roles) if other is role]

    def create_error(
        self, _: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None
    ) -> InputError:
        """An error in the header's line, whichever column it concerns."""
        return InputError(cause, code=code, line=self.lines_above + 1, option=option)

    @property
    def currency(self) -> str:
        """As in the title "Price (EUR)", or empty."""
        unit = _PRICE_UNIT.search(self.titles[self.roles.index(Role.PRICE)])
        return unit[1].upper() if unit else ""


def find_header(data: bytes) -> Header | None:
    """The row that names a price column and goods. A title line may too, but has fewer known columns or cells."""
    lines, headers = decode_head_lines(data), []
    for index, delimiter, titles in find_header_candidates(lines, _PRICE_WORDS):
        roles = _assign_roles(titles)
        present = set(roles)
        has_known_column = not present.isdisjoint(_KNOWN_ROLES)
        # "source,target,cost" is an edge list, so a cost alone does not mark an auction.
        has_price = Role.PRICE in present or (Role.COST in present and has_known_column)
        if has_price and (
            Role.GOODS in present or ((has_known_column or Role.ITEM in present) and _has_rows(lines, index, delimiter))
        ):
            headers.append(Header(delimiter, index, titles, roles))
    return max(headers, key=_score_header, default=None)


def _has_rows(lines: list[str], header_index: int, delimiter: str) -> bool:
    """Whether table rows follow. Any word can name a good, so a comment in another format could match as a header."""
    if lines[header_index].startswith(("c ", "%", "NFG ")):
        return False
    below = [line for line in lines[header_index + 1 :] if line.strip()]
    # An unmatched quote belongs to a multiline cell, so the delimiter may be on the next line.
    return not below or any(delimiter in line for line in below[: 1 + below[0].count('"') % 2])


def _assign_roles(titles: list[str]) -> list[Role]:
    keys = [normalize_title(title) for title in titles]
    roles = [_match_role(key) for key in keys]
    for column, title in enumerate(titles):
        may_have_unit = _PRICE_WORD.search(keys[column]) and roles[column] is Role.ITEM
        if may_have_unit and _match_role(key := normalize_title(_PRICE_UNIT.sub("", title[:80]))) in (
            Role.PRICE,
            Role.COST,
        ):
            keys[column], roles[column] = key, _match_role(key)
    # "Bid" is the price in some tables, and the bid's id in those that have a "Price" too.
    if "bid" in keys and any(
        role is Role.COST or (role is Role.PRICE and "price" in key) for key, role in zip(keys, roles, strict=True)
    ):
        roles[keys.index("bid")] = Role.ID
    return roles


def _match_role(key: str) -> Role:
    match = _ROLES.fullmatch(key)
    return Role[str(match.lastgroup)] if match else Role.ITEM


def _score_header(header: Header) -> tuple[bool, int, bool, int]:
    has_goods = not {Role.GOODS, Role.ITEM, Role.SELLER, Role.LANES}.isdisjoint(header.roles)
    known = _KNOWN_ROLES.intersection(header.roles)
    return has_goods, len(known), Role.PRICE in header.roles, len(header.roles) - header.roles.count(Role.BLANK)
