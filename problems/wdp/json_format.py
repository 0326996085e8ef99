"""Auctions as JSON: {"bids": [{"id": "a", "price": "10.50", "goods": ["x", "y"], "bidder": "Acme"}]}."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, Raw, UnsetType

from problems.errors import ErrorCode, InputError
from problems.kernels import Int64s, UInt32s, in_place_kernel
from problems.scanning import find_string_end, peek_byte
from problems.spans import Spans, factorize_spans
from problems.sparse import Rows, build_sparse_rows, get_row_sizes
from problems.upload import decode_json, reject_duplicate_keys
from problems.wdp.limits import BIDS, GOODS, MAX_QUANTITY
from problems.wdp.names import Name, merge_spellings, remap_goods_to_bids
from problems.wdp.options import Bidding, Direction
from problems.wdp.parsed_auction import ParsedAuction
from problems.wdp.plain_names import check_plain_names

_OPEN, _CLOSE, _BRACE, _QUOTE, _COMMA, _SPACE = b'[]{", '

_Goods = TypeVar("_Goods")
_Quantities = dict[str, Annotated[int, msgspec.Meta(ge=0, le=MAX_QUANTITY)]]


class _Bid(msgspec.Struct, Generic[_Goods], forbid_unknown_fields=True, gc=False):
    price: Raw  # undecoded, so that a JSON number never becomes a float
    goods: _Goods
    id: Name | UnsetType | None = UNSET
    bidder: Name | UnsetType | None = UNSET


class _Document(msgspec.Struct, Generic[_Goods], forbid_unknown_fields=True):
    bids: list[_Bid[_Goods]]
    reserves: dict[str, Raw] | None = None
    supply: _Quantities | None = None
    demand: _Quantities | None = None
    start: list[Name] | None = None
    bidding: Bidding | None = None
    direction: Direction | None = None
    max_winners: Annotated[int, msgspec.Meta(ge=1, le=MAX_QUANTITY)] | None = None


# An object for each good of each bid would take most of the time and memory.
_WithRawGoods = _Document[Raw]


def read_json(data: bytes, options: Mapping[str, Any]) -> ParsedAuction:
    document = decode_json(data, _WithRawGoods, record_limit=BIDS)
    bids, reserves = document.bids, document.reserves or {}
    options, limits = _merge_options(document, options), document.supply or document.demand or {}
    literal_names, quantities, quantity_key_count = bool(options.get("literal_names")), None, 0
    try:
        raw_bundles, spellings = _read_goods([bid.goods for bid in bids])
    except (msgspec.DecodeError, UnicodeDecodeError):
        # Some bids have quantities, or else this raises an error with the JSON path.
        goods_by_bid = [bid.goods for bid in decode_json(data, _Document[tuple[Name, ...] | _Quantities]).bids]
        raw_bundles, spellings, quantities = _read_quantities(goods_by_bid)
        quantity_key_count = sum(len(each) for each in goods_by_bid if isinstance(each, dict))
    bundles, goods = merge_spellings(raw_bundles, spellings, literal_names, _create_error)
    if not literal_names and any(isinstance(good, str) for good in goods):
        has_lists = bool((get_row_sizes(bundles) > 1).any())
        check_plain_names(list(map(str, goods)), has_lists, remap_goods_to_bids(bundles, _create_error))
    ids, bidders = [bid.id for bid in bids], [bid.bidder for bid in bids]
    bid_key_count = 4 * len(bids) - ids.count(UNSET) - bidders.count(UNSET)
    field_count = sum(value is not None for value in msgspec.structs.astuple(document))
    reject_duplicate_keys(data, field_count + bid_key_count + quantity_key_count + len(reserves) + len(limits))
    return ParsedAuction(
        ids=[position if name is None or name is UNSET else name for position, name in enumerate(ids)],
        prices=_decode_prices([bid.price for bid in bids]),
        bundles=bundles,
        goods=goods,
        create_error=_create_error,
        bidders=[None if name is None or name is UNSET else str(name) for name in bidders],
        reserves=dict(zip(reserves, _decode_prices(reserves.values()), strict=True)),
        quantities=quantities,
        limits=limits,
        options=options,
        start=document.start,
    )


def _merge_options(document: _WithRawGoods, query: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(query)
    for name in ("bidding", "direction", "max_winners"):
        if (value := getattr(document, name)) is not None and options.setdefault(name, value) != value:
            cause = f"the option {name} is {query[name]} in the request, but {value} in the JSON"
            raise InputError(cause, code=ErrorCode.INVALID_OPTION, option=name)
    direction = options.get("direction")
    if document.demand is not None and direction != "reverse":
        code = ErrorCode.INVALID_OPTION if direction else ErrorCode.OPTION_REQUIRED
        raise InputError("the key 'demand' needs direction=reverse; a sale has 'supply'", code=code, option="direction")
    if document.supply is not None and direction == "reverse":
        raise InputError("with direction=reverse, give 'demand' in place of 'supply'")
    return options


def _read_quantities(goods_by_bid: list[tuple[Name, ...] | dict[str, int]]) -> tuple[Rows, list[Name], Int64s]:
    """Like `_read_goods`, with the quantity of each item. A good with the quantity 0 is not in the bundle."""
    codes: dict[Name, int] = {}
    items, quantities, sizes = [], [], []
    for goods in goods_by_bid:
        pairs: list[tuple[Name, int]] = (
            [pair for pair in goods.items() if pair[1]] if isinstance(goods, dict) else [(good, 1) for good in goods]
        )
        items += [codes.setdefault(good, len(codes)) for good, _ in pairs]
        quantities += [quantity for _, quantity in pairs]
        sizes.append(len(pairs))
    GOODS.check(len(codes))
    return build_sparse_rows(sizes, items), list(codes), np.array(quantities, np.int64)


def _create_error(bid: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None) -> InputError:
    return InputError(f"{cause} - at `$.bids[{bid}]`", code=code, option=option)


def _decode_prices(prices: Iterable[Raw]) -> list[str]:
    texts = b"\0".join([*prices, b""]).decode(errors="replace").split("\0")[:-1]  # JSON contains no NUL byte
    return [text.strip('"') for text in texts]


def _read_goods(arrays: list[Raw]) -> tuple[Rows, list[Name]]:
    """Bundles of codes, one code per distinct spelling of a good, and the spelling of each code."""
    names, offsets = Spans.allocate(b"".join(arrays)), np.zeros(len(arrays) + 1, np.uint32)
    if not _split_arrays(names, offsets):
        raise msgspec.ValidationError("the goods are not a flat array")
    codes, spellings = factorize_spans(names.take(slice(offsets[-1])), GOODS)
    return Rows(offsets, codes), msgspec.json.decode(b"[%b]" % bytes(spellings.join_with(",")[:-1]), type=list[Name])


@in_place_kernel
def _split_arrays(items: Spans, offsets: UInt32s) -> bool:
    """Fill `items` from the concatenated valid JSON arrays in `items.text`, and `offsets` with each array's start.

    Returns False for a nested value or a value that is not an array.
    """
    text, starts, ends = items
    position, count = 0, 0
    for array in range(1, offsets.size):
        if peek_byte(text, position) != _OPEN:
            return False
        position += 1
        while True:
            while peek_byte(text, position) == _COMMA or peek_byte(text, position) <= _SPACE:
                position += 1
            byte, start = peek_byte(text, position), position
            if byte == _CLOSE:
                break
            if byte in (_OPEN, _BRACE):
                return False
            if byte == _QUOTE:
                position = find_string_end(text, position)
            else:
                while byte > _SPACE and byte not in (_COMMA, _CLOSE):
                    position += 1
                    byte = peek_byte(text, position)
            starts[np.uint64(count)], ends[np.uint64(count)] = start, position
            count += 1
        offsets[array], position = count, position + 1
    return True
