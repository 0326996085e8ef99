"""Names of goods that may denote a list, a range or a quantity.

A name is refused only if reading it literally could sell a good twice or lose a quantity. The evidence is the file's
other names. A CSV cell is free text, so it needs less evidence than a JSON array element or a column title.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from problems.diagnostics import quote_excerpt
from problems.wdp.names import NAME_END, QUANTITY_HINT, create_literal_names_error
from problems.wdp.prices import ErrorFactory

CONJUNCTIONS = frozenset({"and", "or", "plus", "with", "und", "oder", "et", "ou", "och", "og", "и"})

_Ambiguities = Iterator[tuple[int, str]]  # the index of a name, and the cause

_LIST_MARKS = "/\u2044&+,;|\n\u3001\u060c\u061b"
_WORD_MARKS = "-\u2010\u2013\u2014_.:'\u2019\u05f3\u05f4#@%!?()[]{}\u00b7\u30fb\u0f0b"
_OPENERS, _CLOSERS = "([{<\"'«“\u2018", ")]}>\"'»”\u2019"
_LIST_CAUSE = "may be one good or several, since {} occurs elsewhere: separate or rename them"
_QUANTITY_CAUSE = f"looks like a quantity: {QUANTITY_HINT}"

# Patterns search all names at once, each between two `NAME_END`.
_KEYWORD = re.compile(r"\0(all|any|everything|none|nothing|null|nan|n/a)(?=\0)")
_QUANTITIES = {  # a pattern is searched for only if its key occurs
    "x": re.compile(r"\0\d++\s?x[\s\0]|\sx\s?\d++\0"),
    "*": re.compile(r"\*(?:\s?\d|(?<=\d.)|(?<=\d\s.))"),
    "=": re.compile(r"=\s?\d"),
    "(": re.compile(r"\(\s?(?:x\d++|\d++\s?(?:x|units?|pcs|pieces?))\s?\)"),
    # A colon before a digit is plain only in a time of day.
    ":": re.compile(r":(?:\s\d|(?=\d)(?!(?:(?<=\b\d:)|(?<=\b[0-2]\d:)|(?<=\d[Tt:][0-5]\d:))[0-5]\d(?!\d)))"),
}
_DIMENSIONS = re.compile(r"[x\u00d7](?:(?<=\d\d.)|(?<=\d\d .) )(?=\d\d)")
_COUNT_PREFIX = re.compile(rf"\0(\d\d?)(?:x\s?|\s)(?=[^\W\d])(?!(?:{'|'.join(sorted(CONJUNCTIONS))}|to) )")
_COUNT_SUFFIX = re.compile(r"[(xX](?:(?<=\()|(?<=\w\w.))(\d{1,3}+)\)?(?=\0)")
_BRACKET_PAIR = re.compile(r"[(\[{][^()\[\]{}\0]++[)\]}]")
_CALL_PREFIX = re.compile(r"\A\w*+[(\[{]")
_CODE = r"(?:[a-z]*+\d++|[a-z])"
_SPACED_CODES = re.compile(rf"\0{_CODE}(?: ++{_CODE})++(?=\0)")
_JOINED_CODES = re.compile(r"\0([a-z]++)\d++(?:\1\d++)++(?=\0)")
_CODE_SEQUENCE = re.compile(r"\0(?:[1-9]\d{0,2}+(?:[-_.:][1-9]\d{0,2}+)++|[a-z](?:[-_.:][a-z])++)(?=\0)")
_RANGE = re.compile(r"\0([^\d\0]*+)(\d{1,9}+)\s?(?:[-\u2013]|\.{2,3}|to)\s?\1?(\d{1,9})(?=\0)")
_LETTER_RANGE = re.compile(r"\0([a-z])\s?(?:[-\u2013]|\.{2,3}|to\s)\s?([a-z])(?=\0)")
_NUMBERED = re.compile(r"\0([^\d\0]*+)(\d{1,9})(?=\0)")


class _Names:
    """All names joined, since one search of a long text is several times faster than a call for each name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.text = unicodedata.normalize("NFKC", NAME_END.join(["", *map(str.strip, names), ""]))
        self.folded = self.text.casefold()
        code_points = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        is_present = np.zeros(code_points.max() + 1, np.bool_)
        is_present[code_points] = True
        self.characters = set(map(chr, np.flatnonzero(is_present).tolist())) - {NAME_END}
        self.has_joined_codes = ((code_points[:-1] - ord("0") < 10) & (code_points[1:] >= ord("A"))).any()
        self.marks = {c for c in self.characters if unicodedata.category(c).startswith(("P", "Z", "Cc", "Sm", "Sk"))}

    @cached_property
    def keys(self) -> list[str]:
        return self.folded.split(NAME_END)[1:-1]


def check_plain_names(
    names: Sequence[str], has_lists: bool, create_error: ErrorFactory, *, in_cells: bool = False
) -> None:
    """`has_lists`: some bid lists several goods. `in_cells`: the names were split from CSV cells."""
    for index, cause in _find_ambiguities(names, has_lists, in_cells):
        raise create_literal_names_error(create_error, index, f"{quote_excerpt(names[index])} {cause}")


def _find_ambiguities(spellings: Sequence[str], has_lists: bool, in_cells: bool) -> _Ambiguities:
    names = _Names(spellings)
    controls = {c for c in names.characters - set("\t\n\r\u200c\u200d") if unicodedata.category(c) in ("Cc", "Cf")}
    if controls or names.text.count(NAME_END) > len(spellings) + 1:
        index = next(index for index, name in enumerate(spellings) if NAME_END in name or controls.intersection(name))
        yield index, "has a control or invisible character: remove it"
    for index, match in _search_names(_KEYWORD, names.folded):
        # Upper-case codes such as ALL and NAN are names where the file has lists.
        if not (has_lists and spellings[index].isupper() and match[1].isalpha()):
            yield index, "may mean all goods or none: list the goods"
    yield from _find_quantities(names, in_cells)
    if names.marks:
        yield from _find_list_fragments(names, in_cells)
        yield from _find_ranges(names, has_lists)
        yield from _find_joined_goods(names) if in_cells else ()
    yield from _find_lists(names, has_lists, in_cells)
    if not has_lists and len(spellings) > 1:
        yield from _find_character_lists(names)


def _search_names(pattern: re.Pattern[str] | str, text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match in joined names, with the index of its name."""
    index, position = -1, 0
    for match in re.finditer(pattern, text):
        index, position = index + text.count(NAME_END, position, match.start() + 1), match.start() + 1
        yield index, match


def _find_quantities(names: _Names, in_cells: bool) -> _Ambiguities:
    """Numbers with a quantity's operator, as in 'a=2', and bare numbers that other names show to be counts."""
    text = names.text if names.characters.isdisjoint("x\u00d7") else _DIMENSIONS.sub("_", names.text)
    text = text.replace("\u00d7", "*")
    for operator, pattern in _QUANTITIES.items():
        if operator in text:
            yield from ((index, _QUANTITY_CAUSE) for index, _ in _search_names(pattern, text))
    counted = [(i, names.keys[i][len(m[0]) - 1 :], int(m[1])) for i, m in _search_names(_COUNT_PREFIX, names.folded)]
    suffixes = () if names.characters.isdisjoint("(xX") else _search_names(_COUNT_SUFFIX, text)
    counted += [(index, names.keys[index][: -len(match[0])].rstrip(), int(match[1])) for index, match in suffixes]
    known, stem_counts = set(names.keys if counted else ()), Counter(stem for _, stem, _ in counted)
    # Labels number one noun, as in 'Lot (1)'; counts precede a plural, or are small and apply to several goods.
    small_stems = {stem for _, stem, count in counted if count < 10 and " " not in stem}
    for index, stem, _ in counted:
        is_count = in_cells or (stem[-1:] == "s" and " " not in stem) or (stem in small_stems and len(small_stems) > 1)
        is_word = names.keys[index].startswith(f"{stem}x") and stem[-1:].isalpha()  # 'box1' is not a count of 'bo'
        is_shared = is_count and not is_word and stem_counts[stem] > 1
        if stem in known or is_shared or (in_cells and names.keys[index].endswith(")")):
            yield index, _QUANTITY_CAUSE


def _find_list_fragments(names: _Names, in_cells: bool) -> _Ambiguities:
    """Names that keep the quotes or brackets of a list, or have nothing but punctuation."""
    for index, _ in _search_names(rf"\0[{re.escape(''.join(names.marks))}]++(?=\0)", names.text):
        yield index, "has no letter or digit: list the goods"
    if names.marks.isdisjoint(_OPENERS + _CLOSERS):
        return
    if in_cells:  # two passes match nested brackets
        for index, _ in _search_names(r"[()\[\]{}]", _BRACKET_PAIR.sub("_", _BRACKET_PAIR.sub("_", names.text))):
            yield index, "has an unmatched or empty bracket: list goods as 'a;b'"
    first_indices: dict[str, int] = {}
    for index, key in enumerate(names.keys):
        if (other := first_indices.setdefault(key.lstrip(_OPENERS).rstrip(_CLOSERS), index)) != index:
            yield index, f"may be the good {quote_excerpt(names.keys[other])}: remove the quotes or brackets"


def _find_joined_goods(names: _Names) -> _Ambiguities:
    """Names that start with a good, and end with a good or a count: 'a b' or 'a-b' with 'a' and 'b'; 'a 2' with 'a'."""
    spaced = names.folded
    for mark in names.marks:
        spaced = spaced.replace(mark, " ")
    if not (known := set(re.findall(r"\0([^\0 ]++)(?=\0)", spaced))):
        return
    for index, match in _search_names(r"\0([^\0 ]++) (?:[^\0]* )?([^\0 ]++) *+(?=\0)", spaced):
        first, last = match.groups()
        is_count = last.isdigit() and names.keys[index] == f"{first} {last}"
        if first in known and (last in known or is_count) and not re.fullmatch(r"\d+\.\d+", names.keys[index]):
            yield index, _LIST_CAUSE.format(quote_excerpt(first))


def _find_lists(names: _Names, has_lists: bool, in_cells: bool) -> _Ambiguities:
    """Names with a part that is a good too, or that is an element of another such name."""
    is_free_text = in_cells and not has_lists  # any unusual mark may then be the file's separator
    marks = names.marks - set(_WORD_MARKS + " ") if is_free_text else names.marks & set(_LIST_MARKS)
    spaced = names.folded.replace(NAME_END, " ") if " " in names.marks else ""
    words = [f" {word} " for word in CONJUNCTIONS - {"with"} if f" {word} " in spaced]
    lists: dict[int, list[str]] = {}
    if marks or words:
        split = re.compile("|".join(map(re.escape, [*marks, *words])), re.IGNORECASE).split
        for index, name in enumerate(names.text.split(NAME_END)[1:-1]):
            parts = split(" " + (_CALL_PREFIX.sub("", name) if name[-1:] in _CLOSERS else name))
            lists[index] = [stripped for part in parts if (stripped := part.strip(_OPENERS + _CLOSERS + " \t\r"))]
    patterns = {_JOINED_CODES: names.has_joined_codes, _SPACED_CODES: bool(spaced), _CODE_SEQUENCE: is_free_text}
    for pattern in filter(patterns.get, patterns):
        lists |= {index: re.findall(_CODE, match[0]) for index, match in _search_names(pattern, names.folded)}
    known = set(names.keys if lists else ())
    occurrences: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, parts in lists.items():
        for position, key in enumerate(map(str.casefold, parts)):
            if key in known and (len(parts) > 1 or names.keys[index].partition(" ")[0] in CONJUNCTIONS):
                yield index, _LIST_CAUSE.format(quote_excerpt(key))
            if in_cells or not has_lists:
                occurrences[key].append((index, position))
    for key, shared in occurrences.items():
        if shared[0][0] == shared[-1][0]:  # only one name has the part
            continue
        # A qualifier, as in 'Chicago, IL' and 'Peoria, IL', has a fixed position and differs in shape from the rest.
        index, position = max(shared, key=lambda occurrence: len(lists[occurrence[0]]))
        shapes = [(part.isdigit(), part[-1].isdigit(), part.isupper()) for part in lists[index]]
        if shapes.count(shapes[position]) > 1 or any(other != position for _, other in shared):
            yield index, _LIST_CAUSE.format(quote_excerpt(key))


def _find_character_lists(names: _Names) -> _Ambiguities:
    """Names in which each character denotes a good: '110' and '011', or 'AB' and 'BC'."""
    if names.characters <= set("01"):
        for index, key in enumerate(names.keys):
            if key.count("1") > 1:
                yield index, "may be a 0 or 1 for each good: list the goods, or give each good a column"
    letters = sorted(set("".join(names.characters).casefold()))
    if all(map(str.isalpha, letters)) and all(len(set(key)) == len(key) for key in names.keys):
        is_alphabet_range = ord(letters[-1]) - ord(letters[0]) < len(letters)
        is_sorted = all(list(key) == sorted(key) for key in names.keys) and any(len(key) == 1 for key in names.keys)
        counts = Counter("".join(names.keys))
        for index, key in enumerate(names.keys if is_alphabet_range or is_sorted else ()):
            if len(key) > 1 and any(counts[letter] > 1 for letter in key):
                yield index, "may be one good or a good for each letter: separate the goods"


def _find_ranges(names: _Names, has_lists: bool) -> _Ambiguities:
    """Names such as '1-3' or 'A-C' that include another good if they are ranges."""
    if names.marks.isdisjoint("-\u2013.") and "to" not in names.folded:
        return
    ranges = {index: (m[1], int(m[2]), int(m[3])) for index, m in _search_names(_RANGE, names.folded)}
    ranges |= {index: (NAME_END, ord(m[1]), ord(m[2])) for index, m in _search_names(_LETTER_RANGE, names.folded)}
    if not ranges:
        return
    numbers: dict[str, list[int]] = defaultdict(list)  # by prefix; single letters have the prefix `NAME_END`
    numbers[NAME_END] = [ord(key) for key in names.keys if len(key) == 1]
    for prefix, number in _NUMBERED.findall(names.folded):
        numbers[prefix].append(int(number))
    for prefix, low, _ in () if has_lists else ranges.values():
        numbers[prefix].append(low)  # ranges overlap if one includes the start of another
    for values in numbers.values():
        values.sort()
    for index, (prefix, low, high) in ranges.items():
        if bisect_right(numbers[prefix], high) - bisect_left(numbers[prefix], low) > (not has_lists):
            yield index, "may be one good or a range that includes another good: list each good of a range"
