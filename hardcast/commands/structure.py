"""The command that describes the structure of an instance's graph."""

import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from hardcast.backends.backend import Backend, Reply
from hardcast.commands.parameters import INPUT_PARAMETERS, OUTPUT_FILE, seed_option, with_parameters
from hardcast.commands.runner import print_each, run_files, skip_errors
from hardcast.garbage_collection import suspend_gc
from hardcast.output.reports import print_warnings
from hardcast.output.terminal import json_option, print_json, print_line, print_table
from problems.errors import InputError

_MAX_EFFORT = 1000


@click.command()
@with_parameters(*INPUT_PARAMETERS)
@click.option("--draw", "plot_path", type=OUTPUT_FILE, help="Draw it into this .png or .svg file.")
@seed_option(bits=64)
@click.option("--effort", type=float, default=1, show_default=True, help="Search this many times as long.")
@json_option
def structure(
    files: Sequence[str], plot_path: Path | None, seed: int, effort: float, as_json: bool, **options: Any
) -> None:
    """Find the cliques, paths and other parts of a graph, a formula's variable graph or an auction's bid graph.

    \b
    Example: hardcast structure examples/auction.txt --draw bids.png
    """
    if not 0 < effort <= _MAX_EFFORT:
        raise InputError(f"--effort must be above 0 and at most {_MAX_EFFORT:,}")
    if plot_path and len(files) > 1:
        raise click.UsageError("--draw takes one instance")
    if plot_path and plot_path.suffix.lower() not in (".png", ".svg"):
        raise InputError("the name after --draw must end in .png or .svg")

    def create_backend(*_: object, **options: Any) -> Backend:
        with suspend_gc():
            from hardcast.commands.structure_analysis import StructureBackend

            return StructureBackend(options, seed, effort, plot_path)

    printer = skip_errors(print_each(print_json if as_json else _print_structure))
    sys.exit(run_files("features", files, options, printer, create_backend))


def _print_structure(reply: Reply) -> None:
    size = f"{reply['vertex_count']:,} {reply['vertices_are']}, {reply['edge_count']:,} edges"
    print_line(f"{reply['file']}: {reply['kind']}, {size}", bold=True)
    print_warnings(reply)
    print_line(f"{reply['bits']:,} bits, against {reply['matrix_bits']:,} for the adjacency matrix")
    rows = [["object", "size", "edges", reply["vertices_are"]]]
    further_vertices = []
    for part in reply["objects"]:
        if part["type"] == "further_vertex":
            further_vertices += part["vertices"]
            continue
        missing = f" ({len(part['missing_edges']):,} missing)" if part.get("missing_edges") else ""
        names = " > ".join(map(str, part["vertices"])) if part["type"] == "path" else _format_names(part["vertices"])
        size = f"{len(part['vertices']):,}"
        rows.append([part["type"].replace("_", "-"), size, f"{part['edge_count']:,}{missing}", names])
    print_table(
        [*rows, ["further vertices", f"{len(further_vertices):,}", "", _format_names(further_vertices)]]
        if further_vertices
        else rows
    )
    print_line(f"Further edges: {reply['further_edge_count']:,}. Overlaps: {len(reply['overlaps']):,}.")


def _format_names(names: list[str | int]) -> str:
    """Three or more consecutive numbers become a range."""
    runs = groupby(enumerate(names), lambda entry: entry[1] - entry[0] if isinstance(entry[1], int) else entry)
    groups = ([name for _, name in run] for _, run in runs)
    return ", ".join(f"{run[0]}..{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in groups)
