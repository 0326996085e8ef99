"""Coloring a graph with the minimum number of colors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from predictor.kinds.declaration import Block, Declaration, ItemList
from predictor.kinds.shared_options import IGNORE_HEADER

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind


class ColoringSolution(TypedDict):
    """`colors[0]` is the color of `first_vertex`, which defaults to 1."""

    colors: list[int]
    color_count: int
    lower_bound: int
    first_vertex: NotRequired[int]


def format_solution(solution: ColoringSolution) -> Iterator[Block]:
    count, bound = solution["color_count"], solution["lower_bound"]
    yield f"Colors: {count}, {'the fewest possible' if count == bound else f'and at least {bound} are needed'}"
    yield ItemList(solution["colors"], label=f"By vertex, from vertex {solution.get('first_vertex', 1)}: ")


def build_kind() -> "AnyKind":
    from features.coloring import BASELINE_FEATURES, FEATURE_GROUPS
    from predictor.kinds.kind import Kind
    from problems.coloring.answer import accept_answer, describe_answer
    from problems.coloring.dimacs import write_col
    from problems.coloring.graph import to_named_graph
    from problems.coloring.reader import EXAMPLES, is_graph, read_graph
    from problems.coloring.solution import read_solution
    from problems.coloring.writers import FORMATS
    from solvers.coloring import SOLVERS

    return Kind(
        name=DECLARATION.name,
        json_key="edges",
        has_header=is_graph,
        read=read_graph,
        write=write_col,
        size_feature="size",
        summary_keys=("color_count", "lower_bound"),
        graph=to_named_graph,
        read_solution=read_solution,
        feature_groups=FEATURE_GROUPS,
        baseline_features=BASELINE_FEATURES,
        solvers=SOLVERS,
        time_shares={"blend": 1, "sat": 0.15},
        accept=accept_answer,
        describe=describe_answer,
        examples=EXAMPLES,
        formats=FORMATS,
    )


DECLARATION = Declaration(
    name="coloring",
    title="Graph coloring",
    format_names="DIMACS .col, edge lists, Matrix Market, JSON",
    related_names=("col", "dimacs", "graph", "mtx"),
    options=(IGNORE_HEADER,),
    solve_columns={"color_count": 9, "lower_bound": 10},
    solution_schema=ColoringSolution,
    format_solution=format_solution,
    build_kind=build_kind,
    has_detection_priority=True,  # its header is quicker to find than a table's
)
