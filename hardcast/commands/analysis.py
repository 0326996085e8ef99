"""The commands that evaluate, explain and export runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hardcast.commands.parameters import INPUT_DIRECTORY, OUTPUT_DIRECTORY, runs_option, seed_option
from hardcast.output.terminal import json_option, print_json, print_table

if TYPE_CHECKING:
    from training.analysis.cost_of_omission import Explanation
    from training.data.dataset import Dataset

_scenario_option = click.option("--aslib", type=INPUT_DIRECTORY, help="An ASlib scenario's directory, instead of KIND.")


@click.command()
@click.argument("kind", required=False)
@runs_option
@_scenario_option
@click.option("--learner", help="Use only this learner. By default, the mix that `train` uses.")
@seed_option(bits=32)
@click.option("--plots", type=OUTPUT_DIRECTORY, help="Draw plots into this directory.")
@json_option
def evaluate(
    kind: str | None,
    runs: tuple[Path, ...],
    aslib: Path | None,
    learner: str | None,
    seed: int,
    plots: Path | None,
    as_json: bool,
) -> None:
    """Cross-validate the forecasts and the choice of solver.

    \b
    Example: hardcast evaluate sat --runs runs.sqlite
             hardcast evaluate --aslib SAT12-INDU
    """
    from training.data.aslib.reader import read_scenario
    from training.evaluation.evaluate import evaluate_dataset, evaluate_scenario
    from training.fitting.optional_groups import select_feature_groups

    _check_source(kind, runs, aslib)
    if aslib:
        scenario = read_scenario(aslib)
        result = evaluate_scenario(scenario, seed, learner, plots).model_dump()
        columns = {scenario.name: result}
    else:
        accuracies = evaluate_dataset(
            select_feature_groups(_load_dataset(kind or "", runs), seed), seed, learner, plots
        ).accuracy
        result = columns = {name: accuracy.model_dump() for name, accuracy in accuracies.items()}
    if as_json:
        print_json(result)
        return
    cells = [_flatten_metrics(fields) for fields in columns.values()]
    labels = dict.fromkeys(label for column in cells for label in column)
    print_table([["", *columns], *([label, *(column.get(label, "-") for column in cells)] for label in labels)])


@click.command()
@click.argument("kind", required=False)
@runs_option
@_scenario_option
@click.option("--solver", help="Explain this solver's runtime. By default, the fastest solver's on each instance.")
@click.option("--family", "families", multiple=True, help="Use only this family's instances; may be repeated.")
@click.option("--group", "groups", multiple=True, help="Use only this feature group; may be repeated.")
@click.option("--static", is_flag=True, help="Use only the feature groups that do not search.")
@click.option("--size", type=click.IntRange(1), help="How many terms. By default, the fewest that suffice.")
@click.option("--quadratic", is_flag=True, help="Also try products of two features.")
@seed_option(bits=32)
@json_option
def explain(
    kind: str | None,
    runs: tuple[Path, ...],
    aslib: Path | None,
    solver: str | None,
    families: tuple[str, ...],
    groups: tuple[str, ...],
    static: bool,
    size: int | None,
    quadratic: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Find the few features that best predict runtime.

    \b
    Example: hardcast explain sat --family threshold_ksat --static
    """
    from predictor.kinds.lookup import get_kind
    from training.analysis.cost_of_omission import explain_hardness
    from training.data.aslib.reader import read_scenario

    _check_source(kind, runs, aslib)
    if static and (aslib or groups):
        raise click.UsageError("--static cannot be combined with --group or --aslib; name the groups with --group")
    if static and kind:
        groups = tuple(group.name for group in get_kind(kind).feature_groups if not group.is_probe)
    data = read_scenario(aslib).data if aslib else _load_dataset(kind or "", runs)
    explanation = explain_hardness(
        data, solver, families=families, groups=groups, size=size, quadratic=quadratic, seed=seed
    )
    (print_json if as_json else print_explanation)(explanation)


@click.command()
@click.argument("kind")
@runs_option
@click.option(
    "--aslib", "directory", type=OUTPUT_DIRECTORY, required=True, help="A new or empty directory for the scenario."
)
@click.option("--solver", "solvers", multiple=True, help="Export only this solver; may be repeated.")
@click.option("--cutoff", "cutoff_s", type=float, help="In CPU seconds. By default, the longest that the runs support.")
def export(
    kind: str, runs: tuple[Path, ...], directory: Path, solvers: tuple[str, ...], cutoff_s: float | None
) -> None:
    """Write runs as an ASlib scenario, for other algorithm selectors.

    \b
    Example: hardcast export sat --runs runs.sqlite --aslib MY-SAT
    """
    from predictor.kinds.lookup import get_kind
    from training.data.aslib.writer import write_scenario
    from training.data.loading import load_records

    records = load_records(get_kind(kind).name, runs)
    click.echo(write_scenario(get_kind(kind), records, directory, solvers, cutoff_s), err=True)


def print_explanation(explanation: "Explanation") -> None:
    click.echo(
        f"Log10 runtime of {explanation.solver or 'the fastest solver'} on {explanation.instances} instances, "
        f"{explanation.censored} of them imputed.\n"
    )
    rows = [["terms", "error", "found by"], ["0", f"{explanation.constant_rmse:.3f}", ""]]
    for best in explanation.sizes:
        rows.append(
            [str(best.size), f"{best.rmse:.3f}", best.method + (" (chosen)" if best.size == explanation.size else "")]
        )
    print_table([*rows, [f"all {explanation.candidates}", f"{explanation.full_rmse:.3f}", ""]])
    if not explanation.terms:
        click.echo(
            "\nNo term helps more than a random one would. More instances may show some, and --size N forces a model."
        )
        return
    rows = [["term", "cost of omission", "weight", "same as"]]
    for term in explanation.terms:
        more = f" and {len(term.same_as) - 1} more" if len(term.same_as) > 1 else ""
        rows.append(
            [term.name, f"{term.cost_of_omission:.0f}", f"{term.weight:+.2f}", "".join(term.same_as[:1]) + more]
        )
    click.echo()
    print_table(rows)


def _check_source(kind: str | None, runs: tuple[Path, ...], aslib: Path | None) -> None:
    if not kind and not aslib:
        raise click.UsageError("give KIND, or --aslib DIR")
    if aslib and (kind or runs):
        raise click.UsageError("--aslib cannot be combined with KIND or --runs")


def _load_dataset(kind: str, runs: tuple[Path, ...]) -> "Dataset":
    from predictor.kinds.lookup import get_kind
    from training.data.dataset import build_dataset
    from training.data.loading import load_records

    return build_dataset(get_kind(kind), load_records(get_kind(kind).name, runs))


def _flatten_metrics(fields: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Formatted values by label. A nested dictionary gives an entry for each of its values."""
    cells: dict[str, str] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            cells |= _flatten_metrics(value, f"{prefix}{name} ")
        elif value is not None:
            cells[prefix + name] = f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return cells
