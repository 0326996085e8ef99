"""Reading and writing the type, projection and weight lines of the model counting competition's format."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from problems.count.arithmetic import to_decimal
from problems.count.directives import Directive, compile_pattern
from problems.count.variant import VariantFormula
from problems.diagnostics import Warn, create_error_at, quote_excerpt
from problems.errors import InputError
from problems.sat.formula import Formula

_MAX_WEIGHT_DIGITS = 10_000  # an exponent expands to this many digits in exact arithmetic
_LINE_END = r"(?: 0)? ?(?:$|[#%]|c\b)"
_NUMBER = r"(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d{1,9})?"
_TYPE_LINE = compile_pattern(r"c ?t (\w+)")
_WEIGHT_LINE = compile_pattern(rf"c ?p weight ([-+]?[1-9]\d{{0,17}}) ([-+]?{_NUMBER}(?:/{_NUMBER})?){_LINE_END}")
_PROJECTION_LINE = compile_pattern(rf"c ?(?:p )?(show|ind|vp|r):?((?: [1-9]\d{{0,17}}+)*+){_LINE_END}")


def read_variant(data: bytes, directives: dict[str, list[Directive]], formula: Formula, warn: Warn) -> Formula:
    """Return `formula` itself if the `directives` of `data` leave its count plain."""
    variable_count = formula.uploaded_variable_count
    projection = _read_projection(data, directives["projection"], variable_count)
    if projection is not None and len(projection) == variable_count:
        projection = None
    weights = _read_weights(data, directives["weight"], variable_count, warn)
    for directive in directives["type"]:
        type_name = _TYPE_LINE.findall(directive.line)[0].lower()
        if b"p" in type_name and not directives["projection"]:
            raise _create_error(data, directive, "asks for a projected count, but the file has no 'c p show' line")
        if b"p" not in type_name and projection is not None:
            cause = "asks for no projection, but the file has one; write 'c t pmc' or 'c t pwmc', or remove it"
            raise _create_error(data, directive, cause)
        if b"w" not in type_name and weights:
            cause = "asks for no weights, but the file has some; write 'c t wmc' or 'c t pwmc', or remove them"
            raise _create_error(data, directive, cause)
    if projection is not None and (ignored := weights.keys() - projection):
        warn(f"weights outside the projection are ignored ({len(ignored):,} variables, the first is {min(ignored)})")
        weights = {variable: pair for variable, pair in weights.items() if variable in projection}
    if projection is None and not weights:
        return formula
    projected = None if projection is None else np.array(sorted(projection), np.int64)
    return VariantFormula(**vars(formula), projection=projected, weights=weights)


def write_variant(formula: VariantFormula) -> bytes:
    lines = [f"c t {'p' * (formula.projection is not None)}{'w' * bool(formula.weights)}mc"]
    if formula.projection is not None:
        lines.append(" ".join(["c p show", *map(str, formula.projection.tolist()), "0"]))
    for variable, pair in formula.weights.items():
        for literal, weight in zip((variable, -variable), pair, strict=True):
            lines.append(f"c p weight {literal} {to_decimal(weight.numerator)}/{to_decimal(weight.denominator)} 0")
    return "\n".join([*lines, ""]).encode()


def _read_projection(data: bytes, directives: list[Directive], variable_count: int) -> set[int] | None:
    """Lines with the same keyword are merged. All keywords must agree, since counters read different ones."""
    variables_by_keyword: dict[bytes, set[int]] = {}
    first_directives: dict[bytes, Directive] = {}
    for directive in directives:
        if not (match := _PROJECTION_LINE.match(directive.line)):
            raise _create_error(data, directive, "is not a list of variables, such as 'c p show 1 2 0'")
        keyword, variables = match[1].lower(), [*map(int, re.findall(rb"\d+", match[2]))]
        _check_variable(data, directive, max(variables, default=0), variable_count)
        variables_by_keyword.setdefault(keyword, set()).update(variables)
        first_directives.setdefault(keyword, directive)
    projection = next(iter(variables_by_keyword.values()), None)
    for keyword, variable_set in variables_by_keyword.items():
        if variable_set != projection:
            cause = f"starts a projection that differs from that of {quote_excerpt(directives[0].line)}; remove one"
            raise _create_error(data, first_directives[keyword], cause)
    return projection


def _read_weights(
    data: bytes, directives: list[Directive], variable_count: int, warn: Warn
) -> dict[int, tuple[Fraction, Fraction]]:
    """Return the weights of each variable's literals, unless both are 1."""
    weights: dict[int, Fraction] = {}
    sources: dict[int, Directive] = {}
    parse_weight = lru_cache(_parse_weight)
    for directive in directives:
        if not (match := _WEIGHT_LINE.match(directive.line)):
            raise _create_error(data, directive, "is not a literal and its weight, such as 'c p weight -1 0.25 0'")
        literal = int(match[1])
        _check_variable(data, directive, abs(literal), variable_count)
        try:
            weight = parse_weight(match[2])
        except InputError as error:
            raise _create_error(data, directive, str(error)) from None
        if literal in weights and weights[literal] != weight:
            raise _create_error(data, directive, f"contradicts {quote_excerpt(sources[literal].line)}")
        weights[literal], sources[literal] = weight, directive
    if unpaired := [literal for literal in weights if -literal not in weights]:
        for literal in unpaired:
            if not 0 <= weights[literal] <= 1:
                cause = f"is outside 0 to 1, so the literal {-literal} needs a weight too"
                raise _create_error(data, sources[literal], cause)
            weights[-literal] = 1 - weights[literal]
        warn(
            f"a literal with no weight gets 1 minus that of its negation "
            f"({len(unpaired):,} literals, the first is {-unpaired[0]})"
        )
    pairs = ((variable, (weight, weights[-variable])) for variable, weight in weights.items() if variable > 0)
    return {variable: pair for variable, pair in pairs if not pair[0] == pair[1] == 1}


def _parse_weight(text: bytes) -> Fraction:
    parts = text.decode().split("/")
    numbers = [*map(Decimal, parts)]
    if max(*map(len, parts), *(abs(number.adjusted()) for number in numbers)) > _MAX_WEIGHT_DIGITS:
        raise InputError(f"has a weight whose length or exponent is over the limit of {_MAX_WEIGHT_DIGITS:,}")
    if numbers[1:] == [0]:
        raise InputError("divides by 0")
    return Fraction(numbers[0]) / Fraction(numbers[1]) if numbers[1:] else Fraction(numbers[0])


def _check_variable(data: bytes, directive: Directive, variable: int, variable_count: int) -> None:
    if variable > variable_count:
        raise _create_error(data, directive, f"names variable {variable}, but the formula has {variable_count:,}")


def _create_error(data: bytes, directive: Directive, cause: str) -> InputError:
    return create_error_at(data, directive.position, f"{quote_excerpt(directive.line)} {cause}")
