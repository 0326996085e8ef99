"""The names of goods and bidders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import TypeVar

import numpy as np

from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.kernels import Int64s
from problems.sparse import Rows
from problems.wdp.prices import ErrorFactory, remap_errors

Name = str | int
NameT = TypeVar("NameT", bound=Name)

QUANTITY_HINT = "give quantities as an object of goods in JSON, or in a column for each good"

NAME_END = "\0"
"""Separates joined names. One pass over the joined text is several times faster than a call for each name."""

_FORMAT_CHARACTER = r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
_INVISIBLE = re.compile(rf"{_FORMAT_CHARACTER}(?!(?<=\0.){_FORMAT_CHARACTER}*+\0)")  # never all of a name
_DASH = re.compile(r"[\u2010-\u2015\u2212]")
_FINAL_PERIODS = re.compile(r"\.(?<=[^\0.]\.)\.*+(?=\0)")
_PADDED_NUMBER = re.compile(r"\0(?=0\d|\d++\.0)(?:0(?=\d))*+(\d++)(?:\.0++)?(?=\0)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")

normalize_name = partial(unicodedata.normalize, "NFC")
"""Canonically equivalent strings are the same text, so they are one name under any option."""


def create_literal_names_error(create_error: ErrorFactory, index: int, cause: str) -> InputError:
    hint = "literal_names=true reads each name as it is, spaces included"
    return create_error(index, f"{cause}; {hint}", code=ErrorCode.OPTION_REQUIRED, option="literal_names")


def merge_spellings(
    bundles: Rows, spellings: list[NameT], literal_names: bool, create_error: ErrorFactory
) -> tuple[Rows, list[NameT]]:
    """Merge equivalent spellings, such as 7 and "7". Returns the new bundles and each good's first spelling."""
    keys = list(map(str, spellings))
    if not unicodedata.is_normalized("NFC", NAME_END.join(keys)):
        keys = list(map(normalize_name, keys))
    if len(set(keys)) < len(keys):
        numbers: dict[str, int] = defaultdict(count().__next__)
        merged = np.array([numbers[key] for key in keys], np.uint32)
        bundles, keys = Rows(bundles.offsets, merged[bundles.items]), list(numbers)
        spellings = [spellings[first] for first in np.unique(merged, return_index=True)[1].tolist()]
    check_confusables(keys, "goods", literal_names, remap_goods_to_bids(bundles, create_error))
    return bundles, spellings


def remap_goods_to_bids(bundles: Rows, create_error: ErrorFactory) -> ErrorFactory:
    """An `ErrorFactory` by good index, which reports the first bid that contains the good."""
    return remap_errors(create_error, lambda good: find_bid(bundles, int((bundles.items == good).argmax())))


def compact_numbers(numbers: Int64s) -> tuple[Int64s, Int64s]:
    """`numbers` renumbered from 0 without gaps, preserving order; and the sorted distinct originals."""
    minimum, maximum = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    # A lookup table is faster than sorting, but its size must be bounded by the input's length.
    if maximum - minimum > 4 * numbers.size:
        distinct, ranks = np.unique(numbers, return_inverse=True)
        return ranks, distinct
    shifted = numbers - minimum if minimum else numbers
    used = np.zeros(maximum - minimum + 1, np.bool_)
    used[shifted] = True
    return shifted if used.all() else (np.cumsum(used) - 1)[shifted], np.flatnonzero(used) + minimum


def find_bid(bundles: Rows, position: int) -> int:
    """The index of the bid that contains `bundles.items[position]`."""
    return int(np.searchsorted(bundles.offsets, position, side="right")) - 1


def check_control_characters(names: Sequence[str], create_error: ErrorFactory) -> None:
    if _CONTROL.search("".join(names)):
        index = next(index for index, name in enumerate(names) if _CONTROL.search(name))
        cause = f"{quote_excerpt(names[index])} has a control character: remove it"
        raise create_literal_names_error(create_error, index, cause)


def check_confusables(names: Sequence[str], plural: str, literal_names: bool, create_error: ErrorFactory) -> None:
    """Reject NFC names that may be two spellings of one name, since either guess could select the wrong winners."""
    keys = list(map(str.strip, names)) if literal_names else _fold_names(names)
    if "" in keys:
        raise create_error(keys.index(""), f"one of the {plural} has an empty name")
    if literal_names or keys is names or len(set(keys)) == len(keys):
        return
    seen: dict[str, str] = {}
    for index, (name, key) in enumerate(zip(names, keys, strict=True)):
        if (other := seen.setdefault(key, name)) != name:
            raise create_literal_names_error(
                create_error,
                index,
                f"the {plural} {quote_excerpt(other)} and {quote_excerpt(name)} differ only in letter "
                "case, spacing, a final "
                "period, padding zeros or similar characters: use one spelling if they are the same",
            )


def _fold_names(names: Sequence[str]) -> Sequence[str]:
    """Keys that are equal for confusable names. Returns `names` itself if folding changes none."""
    text = original = NAME_END.join(["", *names, ""])
    if text.count(NAME_END) > len(names) + 1:  # a lone surrogate, which no name has, replaces a NUL inside a name
        text = NAME_END.join(["", *(name.replace(NAME_END, "\ud800") for name in names), ""])
    if not text.isascii():
        text = _DASH.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))).replace("\u2019", "'")
    text = "".join(text.casefold().replace(" ", "").split())
    text = _PADDED_NUMBER.sub(r"\0\1", _FINAL_PERIODS.sub("", text))
    return names if text == original else text.split(NAME_END)[1:-1]
