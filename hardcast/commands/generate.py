"""The command that generates instances."""

from pathlib import Path

import click

from hardcast.commands.parameters import OUTPUT_DIRECTORY, class_option, seed_option, set_option
from hardcast.output.terminal import json_option, print_json, print_line, to_json, translate_write_errors
from problems.errors import InputError


@click.command()
@click.argument("kind", required=False)
@click.argument("name", required=False)
@seed_option()
@set_option
@click.option("--defaults", is_flag=True, help="Sample only the parameters that have no default.")
@class_option
@click.option("--format", "format_name", help="One of the kind's file formats.  [default: the first that --list names]")
@click.option("--count", type=click.IntRange(1), default=1, help="How many instances, from consecutive seeds.")
@click.option("--out", type=OUTPUT_DIRECTORY, help="Write files into this directory.")
@click.option("--list", "listing", is_flag=True, help="List the generators and their parameters.")
@json_option
def generate(
    kind: str | None,
    name: str | None,
    seed: int,
    assignments: tuple[str, ...],
    defaults: bool,
    classes: tuple[str, ...],
    format_name: str | None,
    count: int,
    out: Path | None,
    listing: bool,
    as_json: bool,
) -> None:
    """Print an instance from a generator, or list the generators. The seed picks the parameters that are not given.

    \b
    Example: hardcast generate sat factoring --seed 3 > factoring.cnf
             hardcast generate wdp regions --set goods=256 --set bids=1000 --count 20 --out auctions/
             hardcast generate game --class symmetric --class zero-sum --format json
             hardcast generate game PolymatrixGame --list
    """
    from hardcast.output.generator_catalog import print_catalog
    from predictor.kinds.lookup import get_kind
    from predictor.kinds.registry import KINDS
    from training.generators.parameter import match_name
    from training.generators.request import Request

    kind = kind and get_kind(kind.lower()).name
    has_generation_options = assignments or defaults or format_name or out or count > 1
    if listing or not (name or classes or has_generation_options):
        if has_generation_options:
            raise click.UsageError("--list takes only KIND, NAME, --class and --json")
        print_catalog(kind, name, classes, as_json)
        return
    if not kind or not (name or classes):
        raise click.UsageError("give KIND, and NAME or --class")
    if count > 1 and not out:
        raise click.UsageError("--count needs --out DIR")
    request = Request(kind, name, classes, assignments, defaults)
    formats, format_name = KINDS[kind].formats, format_name or ("json" if as_json and not out else None)
    file_format = formats[
        match_name(format_name.removeprefix("."), formats, "format", kind) if format_name else next(iter(formats))
    ]
    for instance_seed in range(seed, seed + count):
        recipe, instance = request.build_instance(instance_seed)
        if out:
            path = out / f"{recipe.generator}-{instance_seed}{file_format.suffix}"
            with translate_write_errors(path):
                out.mkdir(parents=True, exist_ok=True)
                _write_without_overwriting(path, file_format.write(instance))
            if as_json:
                print_json({"file": click.format_filename(path), **vars(recipe)})
            else:
                print_line(f"{click.format_filename(path)}: {to_json(recipe.parameters)}")
        else:
            print_line(f"{recipe.generator}: {to_json(recipe.parameters)}", err=True)
            click.echo(file_format.write(instance), nl=False)


def _write_without_overwriting(path: Path, content: bytes) -> None:
    """The file name omits the parameters, so a second command could overwrite the first one's instances."""
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{click.format_filename(path)} exists with different content; give another --out or --seed")
    path.write_bytes(content)
