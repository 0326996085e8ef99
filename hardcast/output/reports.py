"""Printing replies as text."""

from collections.abc import Iterable

import click

from hardcast.backends.backend import Reply
from hardcast.output.formatting import format_duration, format_number
from hardcast.output.solutions import print_solution
from hardcast.output.terminal import print_line, print_table
from predictor.kinds.declaration import PROVEN_STATUSES
from predictor.kinds.declarations import DECLARATIONS

_QUANTILES = ("p10_s", "p50_s", "p90_s")
_UNFAMILIAR = "unlike any instance in training"


def print_prediction(prediction: Reply) -> None:
    warning = f"; {_UNFAMILIAR}" if prediction["unfamiliar"] else ""
    _print_heading(prediction, f"{prediction['kind']}, to be solved by {_get_expected_solver(prediction)}{warning}")
    solver_rows = (
        [
            solver["name"] + ("" if solver.get("installed", True) else " (not installed)"),
            *_format_times(solver, prediction),
        ]
        for solver in prediction["solvers"]
    )
    print_table([["", *_list_time_headers(prediction)], ["solve", *_format_solve_times(prediction)], *solver_rows])
    if (declaration := DECLARATIONS.get(prediction["kind"])) and (question := declaration.question_name):
        print_line(f"{question.capitalize()} with a probability of {prediction[f'p_{question}']:.0%}.")
    for reason in prediction.get("explanation", []):
        value = "missing" if reason["value"] is None else f"{reason['value']:.4g}"
        print_line(
            f"{reason['factor']:.3g} times slower: {reason['feature']} is {value}, typically {reason['typical']:.4g}"
        )
    _print_feature_values(prediction.get("features", {}))


def print_comparison(predictions: Iterable[Reply]) -> None:
    """One table, with a row for each file. It is printed even if the command is interrupted."""
    rows: list[list[str]] = []
    any_unfamiliar = False
    try:
        for prediction in predictions:
            print_warnings(prediction)
            rows = rows or [["file", "kind", "solver", *_list_time_headers(prediction)]]
            any_unfamiliar |= prediction["unfamiliar"]
            kind = prediction["kind"] + "*" * prediction["unfamiliar"]
            rows.append([prediction["file"], kind, _get_expected_solver(prediction), *_format_solve_times(prediction)])
    finally:
        print_table(rows)
        if any_unfamiliar:
            click.echo(f"* {_UNFAMILIAR}")


def print_result(result: Reply) -> None:
    attribution = f", answer by {result['solver']}" if result["solver"] else ""
    _print_heading(
        result, f"{result['status'].replace('_', ' ')} after {format_duration(result['elapsed_s'])}{attribution}"
    )
    if result["status"] not in PROVEN_STATUSES:
        click.echo("No answer was found." if result["solution"] is None else "The best answer so far:")
    if result["solution"] is not None:
        print_solution(result["kind"], result["solution"])


def print_features(reply: Reply) -> None:
    _print_heading(reply, reply["kind"])
    _print_feature_values(reply["features"])


def print_warnings(reply: Reply) -> None:
    for warning in reply["warnings"]:
        print_line(f"Warning: {reply['file']}: {warning}", err=True, color="yellow")


def _print_heading(reply: Reply, summary: str) -> None:
    print_line(f"{reply['file']}: {summary}", bold=True)
    print_warnings(reply)


def _print_feature_values(features: dict[str, float | None]) -> None:
    print_table(([name, format_number(value)] for name, value in features.items()), has_header=False)


def _get_expected_solver(prediction: Reply) -> str:
    return str(prediction["settled_by"] or prediction["chosen_solver"])


def _list_time_headers(prediction: Reply) -> list[str]:
    return ["p10", "p50", "p90", *(["in time"] if "p_within_deadline" in prediction else [])]


def _format_solve_times(prediction: Reply) -> list[str]:
    return _format_times(prediction | prediction["runtime"], prediction)


def _format_times(forecast: Reply, prediction: Reply) -> list[str]:
    past_horizon = f"> {format_duration(prediction['horizon_s'])}"
    cells = [past_horizon if forecast[name] is None else format_duration(forecast[name]) for name in _QUANTILES]
    if "p_within_deadline_at_least" in forecast:
        cells.append(f">= {forecast['p_within_deadline_at_least']:.1%}")
    elif "p_within_deadline" in prediction:
        cells.append("-" if forecast["p_within_deadline"] is None else f"{forecast['p_within_deadline']:.1%}")
    return cells
