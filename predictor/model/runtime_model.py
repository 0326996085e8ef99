"""The runtime model: from an instance's features to a joint distribution of all solvers' runtimes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predictor.model.forest import Forest, compute_contributions, compute_neighbor_weights
from predictor.model.regressors import Query, Regressor
from predictor.model.scaling import Scaling, impute_mean, impute_sentinel
from problems.kernels import Bools, Float32s, FloatMatrix, Floats, Int32s, Int64s

SETTLED = "settled"
"""An extra input: 1 if a probe has solved the instance, else 0. Instances that no probe solves have longer runtimes."""

NOVELTY_QUANTILES = (0.6, 0.95)
"""The quantiles of the training instances' nearest-neighbor distances at which novelty is 0 and 1."""

_MAX_SCENARIOS = 150
_NEAREST_COUNT = 30  # the neighbors used for the nearest distance and the size excess
_MAX_SIZE_EXCESS = math.log10(2)
# Neighbors are less informative at high novelty, so up to this weight goes to similar-sized instances of all families.
_BACKGROUND_WEIGHT = 0.4
_BACKGROUND_SCENARIOS = 150
_MIN_NOVELTY = 0.3  # below it, the background weight is negligible
_MAX_LOG_EXTRAPOLATION = 0.2  # the noise of a single run
_MAX_IMPUTED_LOG_SECONDS = 0.5  # up to here, a wrong forecast costs little, so it needs no finished run
_MIN_PROBABILITY = 0.01  # a finite sample cannot show that an answer is certain


@dataclass(frozen=True)
class Scenarios:
    """Weighted samples of an instance's runtimes. A row has all solvers' runtimes, preserving their correlation."""

    solvers: list[str]
    seconds: FloatMatrix  # [scenario, solver]
    weights: Floats  # they sum to 1
    novelty: float = 0  # from 0 (a typical nearest-neighbor distance) to 1 (out of distribution)
    yes_probability: float = math.nan  # that the answer to the kind's question is yes
    # [variant, scenario, solver]: `seconds`, and as a hedge against model error the own runtimes of the training
    # instance behind each scenario. Infinite where no finished run supports the time.
    evidence: FloatMatrix | None = None

    @property
    def is_unfamiliar(self) -> bool:
        return self.novelty >= 1

    def get_runtimes(self, solver: str) -> Floats:
        return self.seconds[:, self.solvers.index(solver)]

    def get_evidence(self) -> tuple[FloatMatrix, Floats]:
        """The runtimes that a plan may rely on, and the weight of each row."""
        seconds = self.seconds[None] if self.evidence is None else self.evidence
        return seconds.reshape(-1, len(self.solvers)), np.tile(self.weights / len(seconds), len(seconds))


class TrainingExamples(NamedTuple):
    """The training instances, a row each."""

    scores: Float32s  # with no NaN
    log_seconds: Float32s  # for each solver, censored runs imputed
    residuals: Float32s  # for each solver, the residual of the held-out prediction
    truths: Floats
    log_sizes: Floats
    settled: Bools
    family_weights: Floats  # the inverse of the number of instances with the same family and `settled` value
    is_finished: Bools  # for each solver, whether `log_seconds` is that of a finished run


@dataclass(frozen=True)
class RuntimeModel:
    feature_names: list[str]
    solvers: list[str]
    scaling: Scaling
    forest: Forest
    examples: TrainingExamples
    regressors: dict[str, Regressor]  # by learner
    learner_weights: dict[str, float]  # each learner's weight in the ensemble
    size_feature: str | None
    size_exponent: float  # of the runtime, past the sizes in training
    novelty_distances: tuple[float, float]  # the nearest-neighbor distances at which novelty is 0 and 1
    stale_features: frozenset[str] = frozenset()  # their definition has changed since training

    def get_value(self, features: Mapping[str, float], name: str | None) -> float:
        return math.nan if name is None or name in self.stale_features else features.get(name, math.nan)

    def compute_log_size(self, features: Mapping[str, float]) -> float:
        size = self.get_value(features, self.size_feature)
        return math.log10(size) if size > 1 else 0

    def compute_scores(self, features: Mapping[str, float]) -> Float32s:
        values = [self.get_value(features, name) for name in (*self.feature_names, SETTLED)]
        return self.scaling.transform(np.array(values))

    def forecast(self, features: Mapping[str, float], solvers: Sequence[str], slowdown: float = 1) -> Scenarios:
        scores = self.compute_scores(features)
        query = Query(impute_mean(scores), *find_neighbors(self.forest, scores, len(self.examples.scores)))
        predictions = [
            self.learner_weights[name] * regressor.predict(query) for name, regressor in self.regressors.items()
        ]
        log_mean = np.sum(predictions, axis=0)
        log_size = self.compute_log_size(features)
        return self.build_scenarios(query, log_mean, log_size, features.get(SETTLED) == 1, solvers, slowdown)

    def build_scenarios(
        self,
        query: Query,
        log_mean: Floats,
        log_size: float,
        settled: bool,
        solvers: Sequence[str],
        slowdown: float = 1,
    ) -> Scenarios:
        """One scenario per neighbor: the predicted `log_mean` plus that neighbor's residuals."""
        examples, neighbors, weights = self.examples, query.neighbors[:_MAX_SCENARIOS], query.weights[:_MAX_SCENARIOS]
        size_excess = self.compute_size_excess(log_size, neighbors)
        novelty = compute_novelty(compute_nearest_distance(query, examples.scores), self.novelty_distances, size_excess)
        yes_probability = self._estimate_yes_probability(neighbors, weights, novelty)
        log_seconds = (
            np.array([log_mean + examples.residuals[neighbors], examples.log_seconds[neighbors]])
            + self.size_exponent * size_excess
        )
        rows, weights = neighbors, weights / weights.sum()
        if novelty > _MIN_NOVELTY and (background := self._select_background(log_size, settled)).size:
            growth = self.size_exponent * np.maximum(0, log_size - examples.log_sizes[background])[:, None]
            log_seconds = np.hstack([log_seconds, [examples.log_seconds[background] + growth] * 2])
            rows = np.append(rows, background)
            mixture_weight, family_weights = _BACKGROUND_WEIGHT * novelty**3, examples.family_weights[background]
            weights = np.append((1 - mixture_weight) * weights, mixture_weight * family_weights / family_weights.sum())
        is_supported = np.array([examples.is_finished[rows]] * 2)
        is_supported[0] |= log_seconds[0] <= _MAX_IMPUTED_LOG_SECONDS
        is_supported &= log_seconds <= self._max_supported_log_seconds
        columns = [*map(self.solvers.index, solvers)]
        seconds = slowdown * 10 ** log_seconds[..., columns]
        evidence = np.where(is_supported[..., columns], seconds, np.inf)
        return Scenarios(list(solvers), seconds[0], weights, novelty, yes_probability, evidence)

    @cached_property
    def _max_supported_log_seconds(self) -> Float32s:
        """For each solver, just past its longest finished run."""
        longest: Float32s = self.examples.log_seconds.max(axis=0, initial=-np.inf, where=self.examples.is_finished)
        return longest + _MAX_LOG_EXTRAPOLATION

    def compute_size_excess(self, log_size: float, neighbors: Int32s) -> float:
        """How much larger an instance is than its nearest neighbors, in log10."""
        return max(0, log_size - float(self.examples.log_sizes[neighbors[:_NEAREST_COUNT]].max()))

    def _estimate_yes_probability(self, neighbors: Int32s, weights: Floats, novelty: float) -> float:
        # An unsolved neighbor counts as 0.5. Omitting it would bias toward the answer that is easier to prove.
        probability = weights @ np.nan_to_num(self.examples.truths[neighbors], nan=0.5) / weights.sum()
        probability += _BACKGROUND_WEIGHT * novelty * (0.5 - probability)
        return min(max(float(probability), _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)

    def _select_background(self, log_size: float, settled: bool) -> Int64s:
        """The training instances nearest to `log_size` among those with the same `settled` value."""
        candidates = np.flatnonzero(self.examples.settled == settled)
        # Ties are broken quasi-randomly, since instances may be sorted by family.
        distances = abs(self.examples.log_sizes[candidates] - log_size) + 1e-6 * (0.618 * candidates % 1)
        return candidates[np.argsort(distances)[:_BACKGROUND_SCENARIOS]]

    def select_runtimes(self, flag: str, truth: bool | None) -> FloatMatrix:
        """Runtimes [instance, solver] of the training instances with the answer `truth` and binary feature `flag` 1."""
        examples = self.examples
        rows = (examples.scores[:, np.equal([*self.feature_names, SETTLED], flag)] > 0).any(axis=1)
        if truth is not None:
            rows &= examples.truths == truth
        seconds: FloatMatrix = 10 ** examples.log_seconds[rows].astype(float)
        return seconds

    def compute_hardness_factors(self, features: Mapping[str, float], solver: str) -> dict[str, float]:
        """By what factor each feature makes a solver slower than on the average training instance, in the forest."""
        log_seconds = self.examples.log_seconds[:, self.solvers.index(solver)].astype(float)
        effects = compute_contributions(self.forest, impute_sentinel(self.compute_scores(features)), log_seconds)
        factors = zip(self.feature_names, (10 ** effects[:-1]).tolist(), strict=True)
        return {name: factor for name, factor in factors if name not in self.stale_features}

    def compute_typical_value(self, feature: str) -> float:
        """The training mean of `feature` on the arcsinh scale, transformed back."""
        column = self.feature_names.index(feature)
        return float(np.sinh(self.scaling.mean[column]) * self.scaling.unit[column])


def find_neighbors(forest: Forest, scores: Float32s, instance_count: int) -> tuple[Int32s, Floats]:
    """The training instances that share a leaf with an instance, the closest first, and their weights."""
    weights = compute_neighbor_weights(forest, impute_sentinel(scores), instance_count)
    neighbors = np.flatnonzero(weights)
    neighbors = neighbors[np.argsort(-weights[neighbors], kind="stable")]
    return neighbors.astype(np.int32), weights[neighbors]


def compute_novelty(distance: float, familiar_distances: tuple[float, float], size_excess: float) -> float:
    """0 for a typical nearest-neighbor `distance` and size, and 1 for an out-of-distribution instance."""
    low, high = familiar_distances
    return float(min(1, max((distance - low) / max(high - low, 1e-9), size_excess / _MAX_SIZE_EXCESS)))


def compute_nearest_distance(query: Query, scores: Float32s) -> float:
    """The minimum, over the highest-weighted neighbors, of the mean absolute difference in scores."""
    return float(np.abs(scores[query.neighbors[:_NEAREST_COUNT]] - query.scores).mean(axis=1).min())
