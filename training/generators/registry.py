"""The generators by kind and name, collected from `GENERATORS` of each kind's subpackage."""

from importlib import import_module
from typing import Any

from predictor.kinds.registry import KINDS
from training.generators.generator import Generator
from training.generators.parameter import match_name

GENERATORS: dict[str, dict[str, Generator[Any]]] = {
    kind: {generator.name: generator for generator in import_module(f"training.generators.{kind}").GENERATORS}
    for kind in KINDS
}


def find_generator(kind: str, name: str) -> Generator[Any]:
    return GENERATORS[kind][match_name(name, GENERATORS[kind], "generator", kind)]


def list_training_names(kind: str) -> list[str]:
    """The names of the generators that a collection uses by default."""
    return [name for name, generator in GENERATORS[kind].items() if generator.for_training]
