"""Wraps an encoder in a generator that shuffles a fraction of its formulas."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from problems.sat.formula import Formula
from training.generators.generator import Generator, ParameterMap, Parameters, Sampler, call_sampler
from training.generators.parameter import Meta, inspect_parameters
from training.generators.sampling import draw_bool
from training.generators.sat.cnf import Cnf

# Benchmark files are often shuffled, so a model must not rely on an encoder's order.
SHUFFLED_RATE = 0.25
_MAX_TYPICAL_CLAUSES = 300_000


def make_generator(name: str, sample: Sampler, encode: Callable[..., Cnf]) -> Generator[Formula]:
    def sample_with_shuffling(rng: np.random.Generator, fixed: ParameterMap) -> Parameters:
        return {**call_sampler(sample, rng, fixed), "shuffled": draw_bool(rng, SHUFFLED_RATE)}

    def build(
        rng: np.random.Generator,
        shuffled: Annotated[bool, Meta("renumber the variables and reorder the clauses")] = False,
        **parameters: object,
    ) -> Formula:
        cnf = encode(rng, **parameters)
        return cnf.to_shuffled_formula(rng) if shuffled else cnf.to_formula()

    build.__doc__ = encode.__doc__
    return Generator(name, sample_with_shuffling, build, inspect_parameters(encode, build), is_typical=_is_typical)


def _is_typical(sampled: ParameterMap) -> bool:
    return bool(sampled.get("clauses", sampled.get("variables", 0) * sampled.get("ratio", 0)) <= _MAX_TYPICAL_CLAUSES)
