"""A request for instances: a generator or classes of generators, and fixed parameter values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from problems.errors import InputError
from training.data.records import Recipe
from training.generators.generator import Generator, Parameters, require
from training.generators.parameter import match_name
from training.generators.registry import GENERATORS, find_generator


@dataclass(frozen=True)
class Request:
    kind: str
    name: str | None = None  # if None, each seed selects a generator that is in all the `classes`
    classes: Sequence[str] = ()
    assignments: Sequence[str] = ()  # NAME=VALUE
    defaults: bool = False  # whether to use default values, where they exist, instead of sampling

    def list_members(self) -> list[Generator[Any]]:
        """The generators that match `name` and all the `classes`."""
        classes = self._resolve_classes()
        if self.name:
            generator = find_generator(self.kind, self.name)
            for name in classes:
                require(name in generator.classes, f"{generator.name} is not in the class {name}")
            return [generator]
        members = [generator for generator in GENERATORS[self.kind].values() if classes <= generator.classes.keys()]
        require(bool(members), f"no generator is in all the classes {', '.join(sorted(classes))}")
        return members

    def list_candidates(self) -> list[Generator[Any]]:
        """The matching generators that accept the `assignments`."""
        candidates, errors = [], {}
        for generator in self.list_members():
            try:
                if self.name or not generator.is_preset:
                    self._parse_fixed(generator)
                    candidates.append(generator)
            except InputError as error:
                errors[generator.name] = error
        if not candidates:
            raise self._create_error(errors)
        return candidates

    def build_instance(self, seed: int) -> tuple[Recipe, Any]:
        """Build an instance with a generator chosen uniformly among the candidates that succeed."""
        candidates, errors = self.list_candidates(), {}
        for index in np.random.default_rng(seed).permutation(len(candidates)).tolist():
            try:
                return self._build_with(candidates[index], seed)
            except InputError as error:
                errors[candidates[index].name] = error
        raise self._create_error(errors)

    def _build_with(self, generator: Generator[Any], seed: int) -> tuple[Recipe, Any]:
        fixed = self._parse_fixed(generator)
        try:
            parameters = {
                name: value
                for name, value in generator.sample_typical_parameters(seed, fixed).items()
                if name in fixed or not self.defaults or generator.signature[name].required
            }
            return Recipe(generator.name, seed, parameters), generator.build_instance(seed, parameters)
        except (ArithmeticError, LookupError, MemoryError, ValueError) as error:
            if not fixed:
                raise
            # Bounds on single parameters cannot exclude every invalid combination.
            raise InputError(f"{generator.name} cannot make an instance with these parameters: {error}") from error

    def _parse_fixed(self, generator: Generator[Any]) -> Parameters:
        fixed = generator.parse_assignments(self.assignments)
        for name in sorted(self._resolve_classes()):
            for parameter, value in generator.classes[name].items():
                is_consistent = fixed.setdefault(parameter, value) == value
                require(is_consistent, f"{generator.name} is in the class {name} only with {parameter}={value}")
        return fixed

    def _resolve_classes(self) -> set[str]:
        return {match_name(name, list_class_names(self.kind), "class", self.kind) for name in self.classes}

    def _create_error(self, errors: dict[str, InputError]) -> InputError:
        name, error = next(iter(errors.items()))
        if self.name:
            return error
        return type(error)(f"no generator in these classes accepts these parameters. For example, {name}: {error}")


def list_class_names(kind: str) -> list[str]:
    return sorted({name for generator in GENERATORS[kind].values() for name in generator.classes})
