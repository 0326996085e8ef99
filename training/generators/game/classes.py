"""Classes of games, by which generators can be chosen."""

from collections.abc import Mapping

from training.generators.parameter import Parameters, Value

Classes = Mapping[str, Parameters]
"""Maps a class name to the parameter values that put a generator's games in it."""

_SUPERSETS = {
    "zero-sum": ["constant-sum"],
    "common-payoff": ["potential"],
    "potential": ["pure-equilibrium"],
    "supermodular": ["pure-equilibrium"],
    "dominant-strategy": ["pure-equilibrium", "unique-equilibrium"],
}


def expand_classes(*names: str, **parameters: Value) -> dict[str, Parameters]:
    """The classes `names` and all their superclasses, each of which requires `parameters`."""
    classes = dict.fromkeys(names, parameters)
    for name in names:
        classes |= expand_classes(*_SUPERSETS.get(name, []), **parameters)
    return classes
