"""What the interfaces know about a kind. It loads neither pydantic nor numba, so `--help` and `--server` can use it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind

ProvenStatus = Literal["solved", "within_gap", "infeasible"]
PROVEN_STATUSES = get_args(ProvenStatus)
"""The statuses of a solve that has done all that its request asks for."""


@dataclass(frozen=True)
class NumberRange:
    """The valid values of a numeric option. Both limits are inclusive."""

    minimum: float
    maximum: float
    is_integer: bool = False


@dataclass(frozen=True, eq=False)
class Option:
    """A query parameter, command-line option and form field. The kind's reader receives its value."""

    name: str
    description: str
    label: str  # of the form field
    choices: Mapping[str, str] = field(default_factory=dict)  # each value's label; a flag has only "true"
    number_range: NumberRange | None = None  # in place of `choices`, for a numeric option
    prompt: str | None = None  # what the page asks when an error names this option
    affects_parsing: bool = True  # if not, only `predict` and `solve` have the command-line option

    @property
    def is_flag(self) -> bool:
        return self.choices.keys() == {"true"}


class ItemList(NamedTuple):
    """A line or table cell that is truncated on a terminal."""

    items: Sequence[object]
    separator: str = " "
    label: str = ""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


Block = str | ItemList | Table


@dataclass(frozen=True)
class Declaration:
    name: str
    title: str
    format_names: str  # as the web page lists them
    related_names: tuple[str, ...]  # suggested, never accepted, in place of `name`: `cnf` is related to two kinds
    options: tuple[Option, ...]
    solution_schema: type  # a TypedDict
    format_solution: Callable[[Any], Iterable[Block]]  # for a terminal
    build_kind: Callable[[], "AnyKind"]  # imports the readers, features and solvers
    # Fields with their 0-based column index in `--csv`. A new one goes after all existing columns, so that none moves.
    solve_columns: Mapping[str, int]
    predict_columns: Mapping[str, int] = field(default_factory=dict)
    question_name: str | None = None  # of the kind's `Question`
    has_detection_priority: bool = False  # for a kind whose files another kind would also recognize
