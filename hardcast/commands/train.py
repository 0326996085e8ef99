"""The command that trains models."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hardcast.commands.parameters import OUTPUT_DIRECTORY, runs_option, seed_option
from hardcast.output.terminal import json_option, print_json, print_table

if TYPE_CHECKING:
    from predictor.model.manifest import Manifest
    from training.evaluation.comparison import Comparison

_NOT_BETTER_EXIT_CODE = 3
_DEFAULT_OUTPUT_DIRECTORY = Path("models")
_CHECKOUT_OUTPUT_DIRECTORY = Path("my-models")


@click.command()
@click.argument("kind")
@runs_option
@click.option(
    "--out",
    type=OUTPUT_DIRECTORY,
    help=f"[default: {_DEFAULT_OUTPUT_DIRECTORY}, or {_CHECKOUT_OUTPUT_DIRECTORY} if that holds the shipped models]",
)
@seed_option(bits=32)
@click.option("--learner", metavar="NAME", help="Fit this kind of model rather than the default.")
@click.option("--jobs", type=click.IntRange(1), help="Cores for the features of a CSV's instances.  [default: all]")
@click.option("--log-only", is_flag=True, help="Do not add the serving model's runs to a run log.")
@click.option(
    "--if-better", is_flag=True, help="Store the model only if it beats the serving one, or else exit with 3."
)
@json_option
def train(
    kind: str,
    runs: tuple[Path, ...],
    out: Path | None,
    seed: int,
    learner: str | None,
    jobs: int | None,
    log_only: bool,
    if_better: bool,
    as_json: bool,
) -> None:
    """Fit and cross-validate a model, compare it with the serving one, and store it as the next version in --out.

    A CSV has the columns instance, solver, seconds, status and cutoff, with paths relative to its directory.
    The serving model is the one that `serve` would load from HARDCAST_MODELS_DIR, or else from --out.

    \b
    Example: hardcast train sat --runs runs.sqlite --out my-models
             HARDCAST_MODELS_DIR=my-models hardcast serve
    """
    from predictor.kinds.lookup import get_kind
    from predictor.model import artifact
    from predictor.model.manifest import EXPORT_NAME
    from predictor.settings import read_settings
    from training.data.dataset import build_dataset
    from training.data.loading import load_records
    from training.data.run_log_import import is_run_log
    from training.data.store import write_export
    from training.evaluation.comparison import compare_models
    from training.evaluation.serving_model import load_serving_model
    from training.fitting.train import train_model

    problem, settings, learner = get_kind(kind), read_settings(), learner or None
    out = out or _choose_output_directory()
    serving = load_serving_model(problem, settings.models_dir or out, settings.model_versions.get(kind))
    if serving and not log_only and any(map(is_run_log, runs)):
        runs = (serving.export, *runs)  # a log has runs only of the solvers that were chosen
    records = load_records(kind, runs, settings.limits, jobs)
    comparison = None
    if serving:
        comparison = compare_models(build_dataset(problem, records), serving.artifact, serving.keys, seed, learner)
        if not as_json:
            _print_comparison(comparison)
    if if_better and serving and not (comparison and comparison.verdict == "better"):
        if as_json:
            print_json({"comparison": comparison})
        click.echo("Nothing is stored, since the new model is not shown to be better.", err=True)
        raise click.exceptions.Exit(_NOT_BETTER_EXIT_CODE)
    directory = artifact.save_artifact(train_model(problem, records, seed, learner=learner), out)
    if not (directory / EXPORT_NAME).exists():
        write_export(records, directory / EXPORT_NAME)
    manifest = artifact.load_artifact(directory).manifest
    if as_json:
        print_json(manifest.model_dump() | {"comparison": comparison})
    else:
        _print_model(directory, manifest)


def _choose_output_directory() -> Path:
    """The shipped models are a sibling of the `hardcast` package, in a checkout and in site-packages alike."""
    if not (_DEFAULT_OUTPUT_DIRECTORY.resolve().parent / "hardcast" / "main.py").exists():
        return _DEFAULT_OUTPUT_DIRECTORY
    click.echo(
        f"{_DEFAULT_OUTPUT_DIRECTORY}/ holds the shipped models, so --out defaults to {_CHECKOUT_OUTPUT_DIRECTORY}. "
        f"Serve it with HARDCAST_MODELS_DIR={_CHECKOUT_OUTPUT_DIRECTORY}.",
        err=True,
    )
    return _CHECKOUT_OUTPUT_DIRECTORY


def _print_comparison(comparison: "Comparison | None") -> None:
    if comparison is None:
        click.echo("Too few instances are new to the serving model to compare with it.")
        return
    click.echo(
        f"Against the serving model {comparison.serving_version}, on {comparison.runs} held-out runs of "
        f"{comparison.instances} new instances: {comparison.verdict}. "
        f"The error is {comparison.new_rmse:.2f} (log10 s), and was {comparison.serving_rmse:.2f}."
    )


def _print_model(directory: Path, manifest: "Manifest") -> None:
    click.echo(f"Stored {directory}, trained on {manifest.instances} instances.")
    scores = [
        [name, f"{score.rmse:.2f}", "-" if score.coverage is None else f"{score.coverage:.0%}"]
        for name, score in manifest.accuracy.items()
    ]
    print_table([["held out", "error (log10 s)", "within p10 to p90"], *scores])
