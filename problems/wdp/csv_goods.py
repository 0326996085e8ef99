"""The goods of a spreadsheet's bids: a list in one cell, or a column of quantities for each good."""

import re
from collections.abc import Sequence

import numpy as np

from problems.diagnostics import Warn, quote_excerpt
from problems.kernels import Bools, Int64s, Text, UInt32s, in_place_kernel, inline_kernel
from problems.scanning import get_whitespace_size, peek_byte
from problems.spans import CELL_END, Spans, factorize_spans
from problems.sparse import Rows, filter_items, get_row_sizes, take_rows
from problems.wdp.csv_header import Role
from problems.wdp.csv_table import NO_GOODS_COLUMN, Table
from problems.wdp.limits import GOODS, MAX_QUANTITY
from problems.wdp.names import create_literal_names_error, find_bid, merge_spellings, remap_goods_to_bids
from problems.wdp.plain_names import CONJUNCTIONS, check_plain_names
from problems.wdp.prices import ErrorFactory

_MARKED = re.compile(r"1(?:[.,]0*)?|x|y|yes|true|[✓✔]", re.IGNORECASE)
_UNMARKED = re.compile(r"|0(?:[.,]0*)?|[-.\u2013\u2014\u00b7]|n|no|false", re.IGNORECASE)
_COUNT = re.compile(r"(\d{1,18})(?:[.,](?!000\Z)0+)?", re.ASCII)
_THOUSAND = re.compile(r"1[.,]000")
_CODE = re.compile(r"\w|\S*\d\S*")  # unlikely to be a word of a longer name
_MULTIPLIER = re.compile(r"x\d+")
_BRACKETED = re.compile(r"[(\[{][^()\[\]{}\r]*+[)\]}]")
_BRACKETS = ("[]", "{}", "()")
_SPACE, _NEWLINE, _CELL_END = b" \n" + CELL_END.encode()


def is_marked(cell: str) -> bool:
    return _MARKED.fullmatch(cell) is not None


def is_unmarked(cell: str) -> bool:
    return _UNMARKED.fullmatch(cell) is not None


def parse_quantity(cell: str) -> int | None:
    """None for an invalid cell. "1,000" is invalid, as it may be one or a thousand."""
    if match := _COUNT.fullmatch(cell):
        return int(match[1]) if int(match[1]) <= MAX_QUANTITY else None
    return 0 if is_unmarked(cell) else 1 if is_marked(cell) and not _THOUSAND.fullmatch(cell) else None


def read_incidence_matrix(table: Table) -> tuple[Rows, list[str], Int64s | None]:
    """Bundles, the names of their goods, and their quantities unless all are 1, from a column for each good."""
    columns = table.header.find_columns(Role.ITEM)
    titles = [table.header.titles[column] for column in columns]
    marked, cells = table.sheet.find_nonzero(columns)
    codes, spellings = factorize_spans(cells)
    words = [word.strip() for word in spellings.decode_all()]
    # Among marks alone, "1.000" is a mark too.
    are_marks = not table.has_quantities and all(is_marked(word) or is_unmarked(word) for word in words)
    parsed = [int(is_marked(word)) if are_marks else parse_quantity(word) for word in words]
    values = np.array([-1 if value is None else value for value in parsed], np.int32)[codes]
    if values.min(initial=0) < 0:
        position = int(values.argmin())
        title, cell = titles[marked.items[position]], words[codes[position]]
        cause = (
            f"the column {quote_excerpt(title)} contains {quote_excerpt(cell)}, but {NO_GOODS_COLUMN}, so each other "
            f"column is one good and must be 0 or 1, or a quantity of at most {MAX_QUANTITY:,} without separators"
        )
        raise table.create_error(find_bid(marked, position), f"{cause}: rename or remove the column")
    positions = np.flatnonzero(values)
    bundles = Rows(np.searchsorted(positions, marked.offsets).astype(np.uint32), marked.items[positions])
    used = np.bincount(bundles.items, minlength=len(titles)) > 0
    GOODS.check(int(used.sum()))
    if not used.all():
        bundles = filter_items(bundles, used)
    quantities = values[positions].astype(np.int64) if values.max(initial=0) > 1 else None
    return bundles, [title for title, is_used in zip(titles, used, strict=True) if is_used], quantities


def read_goods_lists(
    cells: Sequence[str], literal_names: bool, create_error: ErrorFactory, warn: Warn
) -> tuple[Rows, list[str]]:
    """Bundles and the names of their goods, from cells that list them."""
    cells = [_strip_brackets(cell) if cell.endswith(("]", "}", ")")) else cell for cell in cells]
    column = CELL_END.join([*cells, ""])
    separator = _find_separator(column, literal_names, create_error)
    bundles, goods = _split_column(column, len(cells), separator or ("\n" if literal_names else " "))
    if not (separator or literal_names) and (get_row_sizes(bundles) > 1).any():
        bundles, goods = merge_spellings(bundles, goods, False, create_error)
        if not _is_word_list(bundles, goods, create_error, warn):
            bundles, goods = _split_column(column, len(cells), "\n")
    bundles, goods = merge_spellings(bundles, goods, literal_names, create_error)
    if not literal_names:
        has_lists = separator is not None or bool((get_row_sizes(bundles) > 1).any())
        check_plain_names(goods, has_lists, remap_goods_to_bids(bundles, create_error), in_cells=True)
    return bundles, goods


def _split_column(column: str, cell_count: int, separator: str) -> tuple[Rows, list[str]]:
    names, offsets = Spans.allocate(column.encode()), np.zeros(cell_count + 1, np.uint32)
    _split_lists(names, ord(separator), offsets)
    codes, spellings = factorize_spans(names.take(slice(offsets[-1])), GOODS)
    return Rows(offsets, codes), spellings.decode_all()


@in_place_kernel
def _split_lists(names: Spans, separator: int, offsets: UInt32s) -> None:
    """Fill `names` with the stripped names in `names.text`, and `offsets` with each cell's first index into them.

    A newline is always a separator. If `separator` is a space, so is any white space.
    """
    text, starts, ends = names
    position, cell, count = 0, 0, 0
    while position < text.size:
        byte = peek_byte(text, position)
        if byte == _CELL_END:
            cell += 1
            offsets[cell] = count
        if byte == separator or get_whitespace_size(text, position):
            position += max(get_whitespace_size(text, position), 1)
        else:
            end = _find_name_end(text, position, separator)
            starts[np.uint64(count)], ends[np.uint64(count)] = position, end
            position, count = end + (peek_byte(text, end) == separator), count + 1


@inline_kernel
def _find_name_end(text: Text, position: int, separator: int) -> int:
    end = position
    while True:
        byte = peek_byte(text, position)
        if byte == separator:
            return end
        space = 0 if _SPACE < byte < 0x80 else get_whitespace_size(text, position)
        if not space:
            position = end = position + 1
        elif separator == _SPACE or byte in (_NEWLINE, _CELL_END):
            return end
        else:
            position += space


def _strip_brackets(cell: str) -> str:
    """Programs write a list as "['a', 'b']" or "{a, b}"."""
    if cell[:1] + cell[-1:] in _BRACKETS and cell[0] not in cell[1:]:
        return re.sub(r"""(?:\A|(?<=[\s,]))['"]|['"](?=[\s,]|\Z)""", "", cell[1:-1])
    return cell


def _find_separator(column: str, literal_names: bool, create_error: ErrorFactory) -> str | None:
    """The column's single separator of goods, or None for white space."""
    separators = [mark for mark in ";|," if mark in column]
    if literal_names and separators == [","]:
        # A comma in brackets belongs to a name, so it cannot be the separator as well.
        outside = _BRACKETED.sub("", column)
        if "," not in outside:
            separators = []
        elif outside.count(",") < column.count(","):
            bid = next(
                bid for bid, cell in enumerate(column.split(CELL_END)) if "," in "".join(_BRACKETED.findall(cell))
            )
            raise create_error(
                bid, "a comma in brackets is part of a name, but other commas separate goods: separate with ';'"
            )
    if len(separators) > 1 and not literal_names:
        first, second, *_ = sorted(separators, key=column.index)
        bid, cell = next((bid, cell) for bid, cell in enumerate(column.split(CELL_END)) if second in cell)
        cause = f"the goods are separated by '{first}', but {quote_excerpt(cell)} has '{second}'"
        raise create_literal_names_error(
            create_error, bid, f"{cause}: use one separator, unless only '{separators[0]}' separates goods"
        )
    if separators:
        return separators[0]
    if "+" in column and re.search(r"\w ?\+ ?\w", column):
        return "+"
    return "\n" if "\n" in column else None


def _is_word_list(bundles: Rows, words: list[str], create_error: ErrorFactory, warn: Warn) -> bool:
    """Whether spaces separate goods, as in "north south", or are part of names, as in "Lot 1".

    Raises if the words are not a plain list and cells share one, since the two parses then have different conflicts.
    """

    def quote_cell(bid: int) -> str:
        return quote_excerpt(
            " ".join(words[word] for word in bundles.items[bundles.offsets[bid] : bundles.offsets[bid + 1]])
        )

    is_number = np.array([not any(map(str.isalpha, word)) for word in words])
    is_code = np.array([_CODE.fullmatch(word) is not None for word in words])
    is_connective = np.array([word in CONJUNCTIONS or word == "AND" for word in words]) | (is_number & ~is_code)
    has_multiplier = not is_code.all() and any(map(_MULTIPLIER.fullmatch, words))
    is_mixed = has_multiplier or (is_number.any() and not is_number.all())
    if is_code.all() and not (is_mixed or is_connective.any()):
        return True
    distinct = _deduplicate_rows(bundles)
    is_shared = np.bincount(distinct.items) > 1
    is_multiword = get_row_sizes(bundles) > 1
    if is_mixed or is_connective.any():
        if not is_shared.any():
            return False
        is_ambiguous = is_connective if is_connective.any() else is_shared
    else:
        is_ambiguous = _find_name_words(distinct, words, is_shared & ~is_code)
    if is_ambiguous.any():
        positions = is_ambiguous[bundles.items] & np.repeat(is_multiword, get_row_sizes(bundles))
        cause = "may be one good or several: put ';' between goods, or, if every cell is one name, after any one"
        bid = find_bid(bundles, int(positions.argmax()))
        raise create_literal_names_error(create_error, bid, f"{quote_cell(bid)} {cause}")
    bid = int(is_multiword.argmax())
    warn(
        f"{quote_cell(bid)} was read as {get_row_sizes(bundles)[bid]} goods; if names have "
        "spaces, separate goods by ';'"
    )
    return True


def _find_name_words(distinct: Rows, words: list[str], is_shared: Bools) -> Bools:
    """The shared words that appear to be parts of multi-word names. `distinct` has each distinct cell once."""
    sizes = get_row_sizes(distinct)
    in_phrase = np.repeat(sizes > 1, sizes)
    positions = np.where(in_phrase, np.arange(distinct.items.size) - np.repeat(distinct.offsets[:-1], sizes), -1)
    any_position = np.empty(len(words), np.int64)
    any_position[distinct.items] = positions
    # "New" in "New York" and "New Haven" has a fixed position and never occurs alone.
    has_fixed_positions = not is_shared[distinct.items[positions != any_position[distinct.items]]].any()
    # "West Virginia" beside "Virginia" is capitalized, and has a word that no other cell has.
    phrase_words = distinct.items[in_phrase]
    has_proper_names = (
        np.bincount(phrase_words).max() == 1
        and not is_shared[phrase_words].all()
        and all(words[word].istitle() for word in phrase_words.tolist())
    )
    return is_shared if has_fixed_positions or has_proper_names else np.zeros_like(is_shared)


def _deduplicate_rows(rows: Rows) -> Rows:
    byte_offsets = rows.offsets * np.uint32(rows.items.itemsize)
    codes, _ = factorize_spans(
        Spans(np.frombuffer(rows.items.tobytes(), np.uint8), byte_offsets[:-1], byte_offsets[1:])
    )
    return take_rows(rows, np.unique(codes, return_index=True)[1])
