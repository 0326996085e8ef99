"""The commands that take instances."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from hardcast.backends.backend import Operation
from hardcast.commands.competition import run_competition
from hardcast.commands.parameters import INPUT_PARAMETERS, OUTPUT_FILE, create_kind_options, with_parameters
from hardcast.commands.proof import run_solve
from hardcast.commands.runner import Printer, print_each, run_files, skip_errors
from hardcast.output import reports
from hardcast.output.csv_output import print_csv
from hardcast.output.terminal import json_option, print_json

_SOLVER_OPTIONS = [
    *create_kind_options(affects_parsing=False),
    click.option("--solver", help="Run this solver alone."),
    click.option("--timeout", "timeout_s", type=float, help="Seconds for each file.  [default: 50]"),
    click.option("--threads", type=int, help="Cores for each file.  [default: 1]"),
]
_OUTPUT_AND_SERVER_OPTIONS = [
    json_option,
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a row for each file."),
    click.option("--server", metavar="URL", help="Send the requests to this server. Its token is in HARDCAST_TOKEN."),
    click.option(
        "--wait",
        "max_wait_s",
        type=click.FloatRange(0),
        default=300,
        show_default=True,
        help="Seconds for which to retry while the server is busy.",
    ),
]


@click.command()
@with_parameters(*INPUT_PARAMETERS, *_SOLVER_OPTIONS)
@click.option("--deadline", "deadline_s", type=float, help="Add the probability of an answer within this many seconds.")
@click.option("--explain", is_flag=True, help="Add the features that make the instance hard.")
@click.option("--features", is_flag=True, help="Add the feature values.")
@with_parameters(*_OUTPUT_AND_SERVER_OPTIONS)
def predict(files: Sequence[str], as_json: bool, as_csv: bool, **options: Any) -> None:
    """Forecast how long solving each file, or standard input, will take.

    \b
    Example: hardcast predict examples/random.cnf --deadline 10
             hardcast predict examples/*.cnf --csv > forecasts.csv
    """
    is_summary = len(files) > 1 and not options["explain"] and not options["features"]
    text_printer = reports.print_comparison if is_summary else print_each(reports.print_prediction)
    sys.exit(
        run_files(
            "predict", files, options, _select_printer("predict", as_json, as_csv, options["features"], text_printer)
        )
    )


@click.command()
@with_parameters(*INPUT_PARAMETERS, *_SOLVER_OPTIONS)
@click.option(
    "--competition", is_flag=True, help="Act as a SAT solver: s and v lines, exit codes 10 and 20, an hour's timeout."
)
@click.option("--proof", type=OUTPUT_FILE, help="Certify, and write an unsatisfiable formula's LRAT proof here.")
@with_parameters(*_OUTPUT_AND_SERVER_OPTIONS)
def solve(
    files: Sequence[str], as_json: bool, as_csv: bool, competition: bool, proof: Path | None, **options: Any
) -> None:
    """Solve each file, or standard input, and check the answer.

    Ctrl-C prints the best answer so far. The exit code is 3 if a file is not solved.

    \b
    Example: hardcast solve examples/auction.txt --timeout 10
             hardcast solve --competition < examples/random.cnf
             hardcast solve examples/penalty.nfg --server localhost:8000
    """
    if not competition:
        printer = _select_printer("solve", as_json, as_csv, False, print_each(reports.print_result))
        sys.exit(run_solve(files, options, printer, proof))
    if len(files) > 1 or as_json or as_csv or (options["kind"] or "sat").lower() != "sat":
        raise click.UsageError("--competition takes one formula, and cannot be combined with --json or --csv")
    sys.exit(run_competition(files, options, proof))


@click.command()
@with_parameters(*INPUT_PARAMETERS, *_OUTPUT_AND_SERVER_OPTIONS)
def features(files: Sequence[str], as_json: bool, as_csv: bool, **options: Any) -> None:
    """Print the features of each file, or of standard input.

    \b
    Example: hardcast features examples/*.cnf --csv > features.csv
    """
    printer = _select_printer("features", as_json, as_csv, True, print_each(reports.print_features))
    sys.exit(run_files("features", files, options, printer))


def _select_printer(
    operation: Operation, as_json: bool, as_csv: bool, with_features: bool, text_printer: Printer
) -> Printer:
    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")
    if as_csv:
        return lambda replies: print_csv(replies, operation, with_features)
    return skip_errors(print_each(print_json) if as_json else text_printer)
