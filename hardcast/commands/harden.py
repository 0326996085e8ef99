"""The command that generates instances of a requested hardness."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hardcast.commands.parameters import FiniteRange, seed_option, set_option
from hardcast.commands.runner import INTERRUPTED_EXIT_CODE
from hardcast.output.formatting import format_duration, format_number
from hardcast.output.terminal import json_option, print_json, print_line, print_table

if TYPE_CHECKING:
    from predictor.pipeline import Pipeline

_DEFAULT_EFFORT, _DEFAULT_RUNTIME_EFFORT = 150, 30
_DEFAULT_POWER, _DEFAULT_MEASURED_POWER = 8, 2
_RUNS_PER_INSTANCE = 4


@click.command()
@click.argument("kind")
@click.argument("generators", nargs=-1)
@click.option("--out", "directory", required=True, type=click.Path(path_type=Path), help="A new or empty directory.")
@click.option("--count", type=click.IntRange(1), default=10, show_default=True, help="How many instances.")
@set_option
@click.option("--solver", help="Use this solver's runtime, not the portfolio's.")
@click.option("--runtime", "runtime_s", metavar="SECONDS", type=FiniteRange(0.001), help="The target CPU time.")
@click.option("--within", type=FiniteRange(1.1, 100), default=2, show_default=True, help="Its tolerance factor.")
@click.option("--score", "expression", metavar="EXPRESSION", help="Maximize this function of features.")
@click.option("--score-command", "command", metavar="COMMAND", help="Maximize the number that this prints.")
@click.option(
    "--effort",
    type=click.IntRange(1),
    help=f"Instances to examine for each one kept.  "
    f"[default: {_DEFAULT_EFFORT}, or {_DEFAULT_RUNTIME_EFFORT} with --runtime]",
)
@click.option(
    "--runs",
    type=click.IntRange(0),
    help=f"Maximum solver runs; 0 uses only forecasts.  [default: {_RUNS_PER_INSTANCE} for each instance]",
)
@click.option(
    "--cap",
    "cap_s",
    type=FiniteRange(0.01),
    default=10,
    show_default=True,
    help="CPU seconds for a real run or the score command. --runtime sets its own.",
)
@click.option(
    "--power",
    type=FiniteRange(0, 1000),
    help=f"Higher selects more strictly, and lower keeps more variety.  "
    f"[default: {_DEFAULT_POWER}, or {_DEFAULT_MEASURED_POWER} where runs check a --runtime]",
)
@seed_option()
@click.option(
    "--slowdown", type=FiniteRange(0.001, 1000), help="This machine's, from an earlier index.  [default: timed]"
)
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="Cores to use.")
@json_option
def harden(
    kind: str,
    generators: tuple[str, ...],
    directory: Path,
    count: int,
    assignments: tuple[str, ...],
    solver: str | None,
    runtime_s: float | None,
    within: float,
    expression: str | None,
    command: str | None,
    effort: int | None,
    runs: int | None,
    cap_s: float,
    power: float | None,
    seed: int,
    slowdown: float | None,
    jobs: int,
    as_json: bool,
) -> None:
    """Write instances that are hard, that take a given time, or that score well, with an index of them.

    They come from the GENERATORS named, or else from all of the kind's. Ctrl-C keeps those that were written.

    \b
    Example: hardcast harden wdp --count 100 --runtime 2 --out auctions
             hardcast harden wdp matching --set goods=256 --set bids=1000 --solver highs --out hard
             hardcast harden sat --score 'forecast_s * (clauses < 5000)' --out small
    """
    if sum(objective is not None for objective in (runtime_s, expression, command)) > 1:
        raise click.UsageError("give only one of --runtime, --score and --score-command")
    has_score = expression is not None or command is not None
    if runs and has_score:
        raise click.UsageError("a score needs no real runs, so it cannot be combined with --runs")
    if not runtime_s and click.get_current_context().get_parameter_source("within") is not ParameterSource.DEFAULT:
        raise click.UsageError("--within needs --runtime")
    from hardcast.commands.batch import interrupt_on_signals
    from predictor.kinds.lookup import get_kind
    from predictor.settings import read_settings
    from solvers.supervisor import RunLimits
    from training.hardening import request
    from training.hardening.proposals import find_families
    from training.hardening.search import Budget, Search
    from training.progress_bar import ProgressBar

    kind = get_kind(kind.lower()).name
    runs = 0 if has_score else _RUNS_PER_INSTANCE * count if runs is None else runs
    if power is None:
        power = _DEFAULT_MEASURED_POWER if runtime_s and runs > count else _DEFAULT_POWER
    hardening_request = request.HardeningRequest(
        kind,
        find_families(kind, generators, assignments),
        Budget(count, effort or (_DEFAULT_RUNTIME_EFFORT if runtime_s else _DEFAULT_EFFORT), runs, power),
        seed,
        cap_s,
        within,
        solver and get_kind(kind).get_solver(solver.lower()).name,
        runtime_s,
        request.build_score(kind, expression, command, RunLimits(read_settings().limits.memory_bytes, cap_s)),
        slowdown,
    )
    pipeline, entries = load_pipeline(kind), list[request.IndexEntry]()
    bar = ProgressBar("Examining", hardening_request.budget.total_count)

    def show_entry(entry: request.IndexEntry) -> None:
        entries.append(entry)
        if as_json:
            with bar.suspend():
                print_json(entry)

    def show_progress(search: Search) -> None:
        total = max(hardening_request.budget.total_count, search.evaluated_count)
        bar.update(search.evaluated_count, total, f"{search.run_count} run, {search.selected_count} of {count} kept")

    try:
        with interrupt_on_signals(), bar:
            request.harden_instances(pipeline, hardening_request, directory, jobs, show_entry, show_progress)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_EXIT_CODE)
    finally:
        if entries and not as_json:
            print_table([["file", "forecast", "score" if has_score else "measured"], *map(_format_entry_row, entries)])
        if entries:
            print_line(f"{directory} holds {len(entries)} of {count} instances, and their index.", err=True)


def load_pipeline(kind: str) -> "Pipeline":
    from predictor.pipeline import Pipeline
    from predictor.settings import read_settings

    settings = read_settings()
    settings.check_models_dir()
    return Pipeline.load(settings.models_dir, settings.limits, settings.model_versions, [kind])


def _format_entry_row(entry: dict[str, Any]) -> list[str]:
    median_s, measured_s = entry["forecast"]["p50_s"], entry["measured_s"]
    outcome = (
        f"{'over ' * entry['capped']}{format_duration(measured_s)}" if measured_s else format_number(entry["score"])
    )
    return [entry["file"], format_duration(median_s) if median_s else "past the horizon", outcome]
