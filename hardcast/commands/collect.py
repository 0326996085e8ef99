"""The command that measures runs."""

import random
from contextlib import closing
from pathlib import Path

import click

from hardcast.commands.harden import load_pipeline
from hardcast.commands.parameters import INPUT_DIRECTORY, INPUT_FILE, OUTPUT_FILE, FiniteRange


@click.command()
@click.argument("kind")
@click.argument("directories", nargs=-1, type=INPUT_DIRECTORY)
@click.option("--db", type=OUTPUT_FILE, default="runs.sqlite", show_default=True)
@click.option("--generate", "count", type=click.IntRange(0), default=0, help="How many instances to generate.")
@click.option("--where-unsure", "where_unsure", is_flag=True, help="Generate them where the model is most uncertain.")
@click.option("--family", "families", multiple=True, help="Use only this generator; may be repeated.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first seed of each generator.")
@click.option("--solver", "solvers", multiple=True, help="Run only this solver; may be repeated.")
@click.option("--cap", "cap_s", type=FiniteRange(0.01), default=2.0, show_default=True, help="CPU seconds per run.")
@click.option("--long", "long_runs", type=click.IntRange(1), help="Only make long runs, until there are this many.")
@click.option("--from-export", "export", type=INPUT_FILE, help="First add the runs of a runs.jsonl.gz file.")
@click.option("--to-export", "export_target", type=OUTPUT_FILE, help="Resume from this export, and update it.")
@click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: 1]")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler instead.")
def collect(
    kind: str,
    directories: tuple[Path, ...],
    db: Path,
    count: int,
    where_unsure: bool,
    families: tuple[str, ...],
    seed: int,
    solvers: tuple[str, ...],
    cap_s: float,
    long_runs: int | None,
    export: Path | None,
    export_target: Path | None,
    jobs: int | None,
    cluster: str | None,
) -> None:
    """Measure features and runtimes on the files in DIRECTORIES and on generated instances.

    Stop it at any time: the same command resumes it.

    \b
    Example: hardcast collect sat my-formulas/ --generate 200
             hardcast collect sat --generate 200 --where-unsure
             hardcast collect sat my-formulas/ --long 20 --cap 60
             hardcast collect sat my-formulas/ --cluster tcp://scheduler:8786
    """
    if cluster is not None and jobs:
        raise click.UsageError("--jobs is for this machine; a cluster makes as many runs at once as it has threads")
    if cluster == "":  # as from an unset shell variable
        raise click.UsageError("--cluster needs an address, such as tcp://scheduler:8786")
    if where_unsure and not count:
        raise click.UsageError("--where-unsure needs --generate N")
    from predictor.kinds.lookup import get_kind
    from predictor.settings import read_settings
    from training.collection import collector
    from training.data import sources
    from training.data.store import RunStore, read_export, read_records, write_export
    from training.generators.registry import list_training_names

    kind = get_kind(kind).name
    selected_solvers = [*map(get_kind(kind).get_solver, solvers)] or get_kind(kind).solvers
    requested_sources = [source for directory in directories for source in sources.find_file_sources(kind, directory)]
    if where_unsure:
        from training.hardening.active_learning import select_uncertain_sources
        from training.hardening.proposals import find_families

        selected_families, names = find_families(kind, families), [solver.name for solver in selected_solvers]
        requested_sources += select_uncertain_sources(
            load_pipeline(kind), kind, selected_families, names, count, cap_s, seed, jobs or 1
        )
    else:
        requested_sources += sources.generate_sources(kind, families or list_training_names(kind), count, seed)
    if not requested_sources and not export and not db.exists():
        raise click.UsageError("give a directory that contains instances, or --generate N")
    if export_target and export_target.suffix != ".gz":
        raise click.UsageError("--to-export needs a name that ends in .gz, such as runs.jsonl.gz")
    exported = read_export(export_target) if export_target and export_target.exists() else []
    other_kinds = [record for record in exported if record.kind != kind]
    with closing(RunStore(db)) as store:
        store.import_records([record for record in exported if record.kind == kind])
        store.import_records(read_records(export, kind) if export else [])
        all_sources = collector.merge_stored(requested_sources, store.load_records(kind))
        if long_runs:
            from training.collection.long_runs import plan_long_runs

            tasks = plan_long_runs(kind, all_sources, list(store.load_records(kind).values()), long_runs, cap_s)
        else:
            tasks = collector.plan_missing_runs(all_sources, selected_solvers, cap_s)
            random.Random(seed).shuffle(tasks)  # so that the remaining time is estimated from a random sample
        limits = read_settings().compute_limits(jobs or 1)
        try:
            if cluster:
                skipped = collector.collect_on_cluster(tasks, store.save_record, limits, cluster)
            else:
                skipped = collector.collect_locally(tasks, store.save_record, limits, jobs or 1)
        finally:  # on Ctrl-C too
            if export_target:
                write_export([*other_kinds, *store.load_records(kind).values()], export_target)
        click.echo(f"{db} holds {len(store.load_records(kind))} {kind} instances; {skipped} were skipped.", err=True)
