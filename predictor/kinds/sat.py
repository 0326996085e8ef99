"""Satisfiability of a formula."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NotRequired

from typing_extensions import TypedDict

from predictor.kinds.declaration import Block, Declaration, ItemList, Option
from predictor.kinds.shared_options import IGNORE_HEADER

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind


_QUESTION_NAME = "satisfiable"
_CERTIFY = Option(
    "certify",
    "Formulas: count an unsatisfiable answer as solved only after its proof has been checked.",
    label="Unsatisfiable answer",
    choices={"true": "Check its proof"},
    affects_parsing=False,
)
_CERTIFY_WARNING = "the model has no runs with certify, so the forecast omits the time to write and check the proof"


class SatSolution(TypedDict):
    satisfiable: bool
    assignment: NotRequired[list[int]]
    certified: NotRequired[bool]


def format_solution(solution: SatSolution) -> Iterator[Block]:
    if solution["satisfiable"]:
        yield "Satisfiable."
        yield ItemList(solution["assignment"], label="Assignment: ")
    elif "certified" in solution:
        yield "Unsatisfiable, with a checked proof." if solution["certified"] else "Unsatisfiable, but not certified."
    else:
        yield "Unsatisfiable."


def build_kind() -> "AnyKind":
    from features.group import Measurement
    from features.sat import BASELINE_FEATURES, FEATURE_GROUPS
    from predictor.kinds.kind import Kind, Question
    from problems.diagnostics import Warn
    from problems.errors import ErrorCode, InputError
    from problems.sat.answer import Verdict, accept_verdict, describe_verdict, is_satisfiable
    from problems.sat.dimacs import is_dimacs, write_dimacs
    from problems.sat.formula import Formula
    from problems.sat.graph import build_variable_graph
    from problems.sat.reader import EXAMPLES, read_formula
    from problems.sat.solution import read_solution
    from problems.sat.writers import FORMATS
    from solvers.engines import native
    from solvers.sat import SOLVERS
    from solvers.sat.certification import add_certification, get_no_proof_reason

    def read_instance(data: bytes, options: Mapping[str, Any], warn: Warn) -> Formula:
        if options.get(_CERTIFY.name) and not native.is_available():
            message = "the option certify needs direct calls into python-sat, and this build failed their self-test"
            raise InputError(message, code=ErrorCode.INVALID_OPTION, option=_CERTIFY.name)
        return read_formula(data, options, warn)

    tiny_probe, *other_groups = FEATURE_GROUPS

    def measure_tiny(formula: Formula) -> Measurement[Verdict]:
        """A forecast treats a tiny formula as settled, which one that still needs its proof is not."""
        measurement = tiny_probe.measure(formula)
        needs_proof = formula.requires_proof and measurement.answer and not is_satisfiable(measurement.answer)
        return Measurement((0,)) if needs_proof else measurement

    return Kind(
        name=DECLARATION.name,
        json_key="clauses",
        has_header=is_dimacs,
        read=read_instance,
        write=write_dimacs,
        size_feature="clauses",
        question=Question(_QUESTION_NAME, is_satisfiable),
        graph=build_variable_graph,
        read_solution=read_solution,
        feature_groups=(replace(tiny_probe, measure=measure_tiny), *other_groups),
        baseline_features=BASELINE_FEATURES,
        solvers=tuple(map(add_certification, SOLVERS)),
        accept=accept_verdict,
        describe=describe_verdict,
        get_forecast_warning=lambda formula: _CERTIFY_WARNING if formula.requires_proof else None,
        get_unwritable_reason=get_no_proof_reason,  # external solvers give no proof
        time_shares={
            "kissat": 1,
            "simulation": 0.4,
            "cardinality": 0.2,
            "symmetry": 0.04,
            "weighting": 0.04,
            "local-search": 0.03,
            "cadical": 0.02,
            "lookahead": 0.01,
        },
        examples=EXAMPLES,
        formats=FORMATS,
    )


DECLARATION = Declaration(
    name="sat",
    title="Satisfiability",
    format_names="DIMACS CNF, JSON",
    related_names=("cnf", "dimacs", "formula", "satisfiability"),
    options=(IGNORE_HEADER, _CERTIFY),
    question_name=_QUESTION_NAME,
    solve_columns={"satisfiable": 5},
    predict_columns={"p_satisfiable": 11},
    solution_schema=SatSolution,
    format_solution=format_solution,
    build_kind=build_kind,
)
