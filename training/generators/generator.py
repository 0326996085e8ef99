"""The interface of an instance generator."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic

import numpy as np

from problems.errors import InputError
from problems.limits import Limit
from solvers.solver import InstanceT
from training.generators.parameter import Parameter, inspect_parameters, parse_assignments
from training.generators.parameter import Parameters as Parameters

ParameterMap = Mapping[str, Any]
EMPTY_MAP: ParameterMap = MappingProxyType({})

Sampler = Callable[..., Parameters]
"""Called with `rng`. A sampler with an argument named `fixed` also gets the user's values, and conditions on them."""

ENTRY_LIMIT = Limit(200_000_000, "the generator's working data", "numbers")

_MAX_DRAWS = 200
_EXAMPLE_SEED_COUNT = 40


@dataclass(frozen=True)
class Generator(Generic[InstanceT]):
    """A distribution of instances. A seed and parameter values determine one instance."""

    name: str
    sample: Sampler  # sizes that spread runtimes evenly on a log scale
    build: Callable[..., InstanceT]  # called with `rng`, then the parameters by keyword
    declared: Mapping[str, Parameter] = field(default_factory=dict, compare=False)  # if `build` takes **kwargs
    # Maps each class of its instances to the parameter values that membership requires.
    classes: Mapping[str, Parameters] = field(default_factory=dict, compare=False)
    # False for sampled parameters that only training uses, such as very large sizes.
    is_typical: Callable[[ParameterMap], bool] = lambda sampled: True
    for_training: bool = True  # whether a collection includes it by default
    is_preset: bool = False  # a special case of another generator, which selection by class would count twice

    @property
    def summary(self) -> str:
        return (self.build.__doc__ or "").partition("\n")[0]

    @cached_property
    def example_values(self) -> Parameters:
        """An example value of each parameter that `sample` draws for at least one seed."""
        return {
            name: value for seed in range(_EXAMPLE_SEED_COUNT) for name, value in self.sample_parameters(seed).items()
        }

    @cached_property
    def signature(self) -> dict[str, Parameter]:
        return dict(self.declared) or inspect_parameters(self.build)

    def parse_assignments(self, assignments: Sequence[str]) -> Parameters:
        """Validated values from NAME=VALUE strings."""
        return parse_assignments(self.signature, assignments, self.name)

    def sample_parameters(self, seed: int, fixed: ParameterMap = EMPTY_MAP) -> Parameters:
        """The `fixed` values, and the other parameters sampled conditionally on them."""
        return call_sampler(self.sample, self._make_rng(seed, stream=0), fixed)

    def sample_typical_parameters(self, seed: int, fixed: ParameterMap = EMPTY_MAP) -> Parameters:
        """Resample until `is_typical` accepts the parameters that are not in `fixed`."""

        def is_accepted(parameters: ParameterMap) -> bool:
            return self.is_typical({name: value for name, value in parameters.items() if name not in fixed})

        return sample_until(is_accepted, self.sample, self._make_rng(seed, stream=0), fixed)

    def build_instance(self, seed: int, parameters: Parameters) -> InstanceT:
        for name, parameter in self.signature.items():
            if name in parameters:
                parameter.check(parameters[name])
        return self.build(self._make_rng(seed, stream=1), **parameters)

    def _make_rng(self, seed: int, stream: int) -> np.random.Generator:
        # The name is part of the seed, so that one seed does not give every generator an extreme size.
        return np.random.default_rng([seed, stream, *self.name.encode()])


def call_sampler(sample: Sampler, rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
    return {**(sample(rng, fixed=fixed) if "fixed" in inspect.signature(sample).parameters else sample(rng)), **fixed}


def sample_until(
    accept: Callable[[ParameterMap], bool], sample: Sampler, rng: np.random.Generator, fixed: ParameterMap
) -> Parameters:
    """Rejection sampling. Returns the last sample if all `_MAX_DRAWS` fail, since `fixed` may make `accept` false."""
    for _ in range(_MAX_DRAWS):
        if accept(parameters := call_sampler(sample, rng, fixed)):
            break
    return parameters


def require(condition: bool, message: str) -> None:
    """Raise an InputError with `message` unless `condition` is true."""
    if not condition:
        raise InputError(message)
