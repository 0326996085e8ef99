"""Counting the models of a formula."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from predictor.kinds.declaration import Block, Declaration
from predictor.kinds.shared_options import IGNORE_HEADER

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind


class CountSolution(TypedDict):
    count: str
    relative_error: NotRequired[float]
    probabilistic: NotRequired[bool]


def format_solution(solution: CountSolution) -> Iterator[Block]:
    yield f"{'Models' if solution['count'].isdigit() else 'Weighted count'}: {solution['count']}"
    if "relative_error" in solution:
        yield f"Rounded, with a relative error of at most {solution['relative_error']:g}."
    if solution.get("probabilistic"):
        yield "Probabilistic: a hash collision in the solver's cache could have changed it."


def build_kind() -> "AnyKind":
    from features.count import BASELINE_FEATURES, FEATURE_GROUPS
    from predictor.kinds.kind import Kind
    from problems.count.answer import accept_answer, describe_answer
    from problems.count.directives import has_counting_directive
    from problems.count.reader import EXAMPLES, FORMATS, read_formula, write_formula
    from problems.count.solution import read_solution
    from problems.count.variant import get_unfamiliar_reason, get_unwritable_reason
    from problems.sat.graph import build_variable_graph
    from solvers.count import SOLVERS

    return Kind(
        name=DECLARATION.name,
        json_key=None,
        has_header=has_counting_directive,
        read=read_formula,
        write=write_formula,
        get_unfamiliar_reason=get_unfamiliar_reason,
        get_unwritable_reason=get_unwritable_reason,
        size_feature="clauses",
        graph=build_variable_graph,
        read_solution=read_solution,
        feature_groups=FEATURE_GROUPS,
        baseline_features=BASELINE_FEATURES,
        solvers=SOLVERS,
        time_shares={
            "preprocessed": 0.9,
            "ganak": 1,
            "components-guided": 0.3,
            "sweep": 0.12,
            "components": 0.06,
            "tables": 0.05,
        },
        accept=accept_answer,
        describe=describe_answer,
        examples=EXAMPLES,
        formats=FORMATS,
    )


DECLARATION = Declaration(
    name="count",
    title="Model counting",
    format_names="DIMACS CNF, JSON",
    related_names=("cnf", "mc", "#sat", "sharpsat"),
    has_detection_priority=True,  # `sat` recognizes every DIMACS file
    options=(IGNORE_HEADER,),
    solve_columns={"count": 11},
    solution_schema=CountSolution,
    format_solution=format_solution,
    build_kind=build_kind,
)
