"""Proposing recipes: hardness models over the generators and over each one's parameters, the thesis's h_g and h_p."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.ensemble import ExtraTreesRegressor

from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.kernels import Float32s, FloatMatrix, Floats
from training.data.records import Recipe
from training.generators.generator import Generator, Parameters
from training.generators.registry import find_generator, list_training_names
from training.hardening.candidate import Candidate, Proposal
from training.hardening.objectives import SearchObjective

_SAMPLE_COUNT = 60  # parameter samples per proposal; each costs a few percent of an instance's features
_EXPLORATION_RATE = 0.1  # of the proposals are uniform, so that a wrong model is corrected
_MIN_EXAMPLES = 8
_REFIT_GROWTH = 1.15
_TREE_COUNT = 20
_MAX_POWER = 4  # caps the exponent on the weights, since the proposal models are inaccurate
_SEED_RANGE = (10**6, 2**31)  # disjoint from collection seeds, which count up from 0


@dataclass
class Family:
    """A generator with some parameters fixed, and a hardness model over the others."""

    generator: Generator[Any]
    fixed_parameters: Parameters
    log_weight: float | None = None  # of the mean weight under the generator's distribution; None until fitted
    _columns: list[tuple[str, str | None]] = field(default_factory=list)  # (parameter, category or None)
    _trees: list[Any] = field(default_factory=list)
    _example_count: int = 0
    _fitted_count: int = 0

    def update_model(
        self, new_count: int, candidates: Sequence[Candidate], objective: SearchObjective, rng: np.random.Generator
    ) -> None:
        """Refit on `candidates` once the example count has grown by `_REFIT_GROWTH`."""
        self._example_count += new_count
        if self._example_count < max(_MIN_EXAMPLES, _REFIT_GROWTH * self._fitted_count) or not candidates:
            return
        self._fitted_count = self._example_count
        # A random quantile of each forecast, since the median would hide the variance.
        values = np.array([rng.choice(objective.get_values(c)) if c.evaluation else np.nan for c in candidates])
        values = np.nan_to_num(values, nan=np.nanmin([*values, -3]))  # rejected instances count as trivial
        samples = [candidate.recipe.parameters for candidate in candidates]
        items = (item for sample in samples for item in sample.items())
        self._columns = list(dict.fromkeys((name, value if isinstance(value, str) else None) for name, value in items))
        forest = ExtraTreesRegressor(_TREE_COUNT, max_features=0.7, bootstrap=True, random_state=rng.integers(2**31))
        self._trees = forest.fit(self._encode_parameters(samples), values).estimators_
        self.log_weight = float(logsumexp(self._sample_recipes(_SAMPLE_COUNT, objective, rng)[1], b=1 / _SAMPLE_COUNT))

    def propose_recipes(
        self, count: int, objective: SearchObjective, power: float, rng: np.random.Generator
    ) -> list[Proposal]:
        """Importance resampling of the generator's own samples, so that only valid combinations are proposed."""
        recipes, log_weights = self._sample_recipes(count * (_SAMPLE_COUNT if self._trees else 1), objective, rng)
        probabilities = _compute_probabilities(power * log_weights)
        indices = rng.choice(len(recipes), count, replace=False, p=probabilities)
        return [Proposal(recipes[index], len(recipes) * min(probabilities[index], 1 / count)) for index in indices]

    def _sample_recipes(
        self, count: int, objective: SearchObjective, rng: np.random.Generator
    ) -> tuple[list[Recipe], Floats]:
        generator, seeds = self.generator, rng.integers(*_SEED_RANGE, count).tolist()
        recipes = [
            Recipe(generator.name, seed, generator.sample_parameters(seed, self.fixed_parameters)) for seed in seeds
        ]
        if not self._trees:
            return recipes, np.zeros(count)
        matrix = self._encode_parameters([recipe.parameters for recipe in recipes])
        # Each tree predicts the value of one similar instance, so the trees give an empirical distribution.
        values: FloatMatrix = np.column_stack([tree.predict(matrix, check_input=False) for tree in self._trees])
        return recipes, objective.compute_log_weights(values)

    def _encode_parameters(self, samples: Sequence[Parameters]) -> Float32s:
        """Log-scaled numbers and one-hot categories. Column 0 is padding, for a generator with no parameters."""
        matrix = np.zeros((len(samples), 1 + len(self._columns)), np.float32)
        for column, (name, category) in enumerate(self._columns, 1):
            values = [sample.get(name) for sample in samples]
            matrix[:, column] = [value == category if category else _encode_number(value) for value in values]
        return matrix


def _encode_number(value: object) -> float:
    """A missing parameter is encoded below most values, so that one split can separate it."""
    return math.asinh(value) if isinstance(value, int | float) else -2


def _compute_probabilities(log_weights: Floats) -> Floats:
    probabilities: Floats = (1 - _EXPLORATION_RATE) * softmax(log_weights) + _EXPLORATION_RATE / log_weights.size
    return probabilities


def sample_proposals(
    families: Sequence[Family], count: int, objective: SearchObjective, power: float, rng: np.random.Generator
) -> list[Proposal]:
    """Sample families by their mean weight. A family with no model yet gets the maximum."""
    power = min(power, _MAX_POWER)
    best = max((family.log_weight for family in families if family.log_weight is not None), default=0)
    probabilities = _compute_probabilities(np.array([best if f.log_weight is None else f.log_weight for f in families]))
    counts = rng.multinomial(count, probabilities)
    return [
        Proposal(recipe, ratio * probability * len(families))
        for family, probability, family_count in zip(families, probabilities, counts, strict=True)
        if family_count
        for recipe, ratio in family.propose_recipes(family_count, objective, power, rng)
    ]


def find_families(kind: str, names: Sequence[str], assignments: Sequence[str] = ()) -> list[Family]:
    """The generators in `names`, or else all training generators that accept the NAME=VALUE `assignments`."""
    generators = {g.name: g for g in (find_generator(kind, name) for name in names or list_training_names(kind))}
    families, errors = [], []
    for generator in generators.values():
        try:
            fixed_parameters = generator.parse_assignments(assignments)
            generator.sample_parameters(0, fixed_parameters)  # some values are rejected only by the sampler
            families.append(Family(generator, fixed_parameters))
        except InputError as error:
            if names:
                raise
            errors.append(error)
    if not families:
        raise InputError(f"no {kind} generator accepts {', '.join(map(quote_excerpt, assignments))}: {errors[0]}")
    return families
