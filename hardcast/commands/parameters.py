"""The arguments, options and types that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from predictor.kinds.declarations import KIND_OPTIONS

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)


def create_kind_options(affects_parsing: bool) -> list[Callable[[Any], Any]]:
    """The backend validates the values, so that the errors are those of the HTTP API."""
    return [
        click.option(
            f"--{option.name.replace('_', '-')}", is_flag=option.is_flag, default=None, help=option.description
        )
        for option in KIND_OPTIONS
        if option.affects_parsing == affects_parsing
    ]


INPUT_PARAMETERS = [
    # Files are not checked here, so that a missing one does not stop the others.
    click.argument("files", nargs=-1, type=click.Path(readable=False, allow_dash=True)),
    click.option("--kind", help="Required only if the kind cannot be detected."),
    *create_kind_options(affects_parsing=True),
]

class_option = click.option(
    "--class", "classes", multiple=True, help="Only generators in this class, such as zero-sum; may be repeated."
)
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Give a parameter; may be repeated."
)
runs_option = click.option(
    "--runs",
    type=INPUT_FILE,
    multiple=True,
    help="A run database, export, run log or CSV of runtimes; may be repeated. By default, the shipped model's runs.",
)


def seed_option(bits: int | None = None) -> Callable[[Command], Command]:
    """scikit-learn takes a seed of 32 bits, kernels one of 64, and numpy any."""
    return click.option("--seed", type=click.IntRange(0, bits and 2**bits - 1), default=0, show_default=True)


class FiniteRange(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def with_parameters(*parameters: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for parameter in reversed(parameters):
            command = parameter(command)
        return command

    return decorate
