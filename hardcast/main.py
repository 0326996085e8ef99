"""The `hardcast` command. Commands import what they need when they run, so that --help is quick."""

import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from hardcast.backends.backend import UNUSABLE_MODEL, BackendError, ServerError
from hardcast.commands.analysis import evaluate, explain, export
from hardcast.commands.collect import collect
from hardcast.commands.generate import generate
from hardcast.commands.harden import harden
from hardcast.commands.instances import features, predict, solve
from hardcast.commands.learn import learn
from hardcast.commands.serve import serve
from hardcast.commands.structure import structure
from hardcast.commands.train import train
from hardcast.configuration import apply_settings
from hardcast.output.terminal import print_error
from problems.errors import InputError, ModelError
from solvers.threads import SINGLE_THREAD_ENVIRONMENT


def _run_command(callback: Callable[..., Any], /, **options: Any) -> Any:
    """Runs after a command's options are parsed, so that its --help does not load the settings."""
    has_overrides = {"HARDCAST_SOLVERS_FILE", "HARDCAST_INSTANCE_LIMITS"}.intersection(map(str.upper, os.environ))
    try:
        # A server applies its own settings.
        if has_overrides and not options.get("server") and click.get_current_context().command is not serve:
            apply_settings(is_serving=False)
        return callback(**options)
    except (InputError, ServerError) as error:
        print_error(error)
    except ModelError as error:
        print_error(BackendError(str(error), UNUSABLE_MODEL))
    sys.exit(1)


class _CommandGroup(click.Group):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for command in self.commands.values():
            command.callback = command.callback and partial(_run_command, command.callback)


@click.group(
    cls=_CommandGroup,
    commands=[
        serve,
        predict,
        solve,
        features,
        structure,
        generate,
        harden,
        collect,
        train,
        evaluate,
        explain,
        export,
        learn,
    ],
)
@click.version_option(package_name="hardcast")
def main() -> None:
    """Forecast how long a hard problem will take, then solve it with the best solver for it.

    \b
    Example: hardcast predict examples/random.cnf
             hardcast solve examples/auction.txt
    """
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
