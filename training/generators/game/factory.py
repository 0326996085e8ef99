"""Wraps a payoff function in a generator."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from problems.game.game import Game
from problems.game.layout import Layout
from problems.kernels import FloatMatrix
from training.generators.game import graphs
from training.generators.game.classes import Classes
from training.generators.game.rescaling import rescale_payoffs
from training.generators.game.sizes import ANY, SizeSpec, is_typical
from training.generators.generator import EMPTY_MAP, Generator, ParameterMap, Parameters, require, sample_until
from training.generators.parameter import inspect_parameters

PayoffBuilder = Callable[..., FloatMatrix]
"""Called with `rng`, a shape and its declared parameters. Returns payoffs indexed [player, profile]."""

_SCALE_PARAMETERS = inspect_parameters(rescale_payoffs)
_PRESET_GRAPHS: dict[str, graphs.GraphClass] = {
    "complete": graphs.build_complete,
    "random": graphs.build_random,
    "road": graphs.build_road,
    "small-world": graphs.build_small_world,
    "star": graphs.build_star,
}


def make_generator(
    name: str,
    build_payoffs: PayoffBuilder,
    sizes: SizeSpec = ANY,
    classes: Classes = EMPTY_MAP,
    accept: Callable[[ParameterMap], bool] = lambda parameters: True,
    is_preset: bool = False,
) -> Generator[Game]:
    """`accept` returns whether sampled sizes are compatible with the fixed parameters of `build_payoffs`."""
    shape_parameters, game_parameters = inspect_parameters(sizes.build_shape), inspect_parameters(build_payoffs)
    declared = shape_parameters | game_parameters | _SCALE_PARAMETERS
    for size, value in sizes.constants.items():
        meta = replace(declared[size].meta, low=value, high=value)
        declared[size] = replace(declared[size], meta=meta)

    def sample(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
        return sample_until(accept, sizes.sample, rng, fixed)

    def build(rng: np.random.Generator, **parameters: Any) -> Game:
        def select(names: Collection[str]) -> dict[str, Any]:
            return {name: value for name, value in parameters.items() if name in names}

        unknown = parameters.keys() - declared.keys()
        require(not unknown, f"{name} takes no {', '.join(sorted(unknown))}")
        shape = sizes.build_shape(rng, **select(shape_parameters))
        Layout(shape.action_counts)  # raises if the game exceeds a size limit
        with np.errstate(over="ignore", invalid="ignore"):
            payoffs = rescale_payoffs(build_payoffs(rng, shape, **select(game_parameters)), **select(_SCALE_PARAMETERS))
        require(bool(np.isfinite(payoffs).all()), "with these parameters, payoffs are too large for floats")
        return Game(np.ascontiguousarray(payoffs, np.float64), np.array(shape.action_counts, np.int64))

    build.__doc__ = build_payoffs.__doc__
    size_classes: dict[str, Parameters] = {"two-player": {"players": 2}}
    if "actions" in declared and sizes.constants.get("actions", 2) == 2:
        size_classes |= {"two-action": {"actions": 2}, "2x2": {"players": 2, "actions": 2}}
    return Generator(name, sample, build, declared, {**classes, **size_classes}, is_typical, is_preset=is_preset)


def make_preset(name: str, build_payoffs: PayoffBuilder, graph: str, classes: Classes = EMPTY_MAP) -> Generator[Game]:
    """Bind the graph class of `build_payoffs`, whose docstring has the placeholder {graph}."""
    preset = partial(build_payoffs, graph=_PRESET_GRAPHS[graph])
    preset.__doc__ = (build_payoffs.__doc__ or "").format(graph=graph)
    return make_generator(name, preset, classes=classes, is_preset=True)
