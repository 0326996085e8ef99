"""Generator parameters: their declarations in function signatures, and parsing and validation of their values."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Annotated, Any, TypeVar, get_args, get_origin

from problems.diagnostics import quote_excerpt
from problems.errors import InputError

Value = int | float | bool | str
Parameters = dict[str, Value]
ResultT = TypeVar("ResultT")

TYPE_NAMES = {int: "integer", float: "number", bool: "boolean", str: "text"}
_DEFAULT_BOUND = 10**15  # the default bound: above every size, and far from an overflow
_MAX_DIGITS = 300
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, eq=False)
class Meta:
    """A parameter's description and domain, as in `Annotated[int, Meta("literals in a clause", 1, 30)]`."""

    description: str = ""
    low: float = -_DEFAULT_BOUND
    high: float = _DEFAULT_BOUND
    choices: Collection[str] = ()
    # Choices that take parameters of their own, as in "SmallWorldGraph,reach=2".
    variants: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    if_none: str = "sampled"  # how the catalog describes a default of None


@dataclass(frozen=True)
class Parameter:
    name: str
    type: type
    meta: Meta
    default: Value | None = None
    required: bool = True

    @property
    def choices(self) -> list[str]:
        return [*self.meta.choices, *self.meta.variants]

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        low, high = (bound if abs(bound) < _DEFAULT_BOUND else None for bound in (self.meta.low, self.meta.high))
        return low, high

    def parse(self, text: str) -> Value:
        if self.meta.variants:
            name, options = _parse_variant(self.meta.variants, text, self.name)
            return ",".join([name, *(f"{option}={value}" for option, value in options.items())])
        if self.type is str:
            return match_name(text, self.meta.choices, self.name) if self.meta.choices else text
        value = _BOOLEANS.get(text.lower()) if self.type is bool else _parse_number(text, self.type)
        if value is None:
            expected = {int: "an integer", float: "a finite number such as 0.5", bool: "true or false"}[self.type]
            raise InputError(f"{self.name} must be {expected}, not {quote_excerpt(text)}")
        self.check(value)
        return value

    def check(self, value: Value) -> None:
        low, high, choices = self.meta.low, self.meta.high, self.meta.choices
        if isinstance(value, str):
            if choices and value not in choices:
                raise InputError(f"{self.name} must be one of {', '.join(choices)}, not {quote_excerpt(value)}")
        elif not low <= value <= high:
            expected = f"{low:,}" if low == high else f"at least {low:,}" if value < low else f"at most {high:,}"
            raise InputError(f"{self.name} must be {expected}, not {value:,}")


def inspect_parameters(*functions: Callable[..., Any]) -> dict[str, Parameter]:
    """The scalar arguments of `functions`. The first declaration of a name takes precedence."""
    declared: dict[str, Parameter] = {}
    for function in functions:
        for name, argument in inspect.signature(function, eval_str=True).parameters.items():
            hint, meta = argument.annotation, Meta(if_none="none")
            if get_origin(hint) is Annotated:
                hint, meta = get_args(hint)
            scalar_type = next(
                (scalar_type for scalar_type in TYPE_NAMES if hint in (scalar_type, scalar_type | None)), None
            )
            if scalar_type and argument.kind != argument.VAR_KEYWORD:
                required = argument.default is argument.empty
                default = None if required else argument.default
                declared.setdefault(name, Parameter(name, scalar_type, meta, default, required))
    return declared


def parse_assignments(declared: Mapping[str, Parameter], assignments: Sequence[str], owner: str) -> Parameters:
    values: Parameters = {}
    for assignment in assignments:
        name, equals, text = map(str.strip, assignment.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, found {quote_excerpt(assignment)}")
        name = match_name(name, declared, "parameter", owner)
        if name in values:
            raise InputError(f"{name} is given twice")
        values[name] = declared[name].parse(text)
    return values


def bind_variant(variants: Mapping[str, Callable[..., ResultT]], text: str) -> Callable[..., ResultT]:
    """The function that `text`, such as "SmallWorldGraph,reach=2", names, with those options bound."""
    name, options = _parse_variant(variants, text, "class")
    return partial(variants[name], **options)


def match_name(name: str, names: Collection[str], category: str, owner: str = "") -> str:
    """The element of `names` that matches `name`, ignoring case and the difference between - and _."""
    if name in names:
        return name
    for candidate in names:
        if candidate.casefold().replace("-", "_") == name.casefold().replace("-", "_"):
            return candidate
    raise InputError(
        f"no {category} {quote_excerpt(name)}{owner and f' for {owner}'}; there are {', '.join(names) or 'none'}"
    )


def _parse_variant(variants: Mapping[str, Callable[..., Any]], text: str, category: str) -> tuple[str, Parameters]:
    name, *assignments = text.split(",")
    name = match_name(name.strip(), variants, category)
    return name, parse_assignments(inspect_options(variants[name]), assignments, name)


def inspect_options(function: Callable[..., Any]) -> dict[str, Parameter]:
    """A variant's optional parameters. Its caller supplies the required ones."""
    return {name: parameter for name, parameter in inspect_parameters(function).items() if not parameter.required}


def _parse_number(text: str, number_type: type) -> int | float | None:
    """Parsed as a Decimal, so that 1e6 is an integer and a long integer keeps all its digits."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    if not number.is_finite() or number.adjusted() > _MAX_DIGITS:
        return None
    if number_type is float:
        return float(number)
    return math.floor(number) if number == number.to_integral_value() else None
