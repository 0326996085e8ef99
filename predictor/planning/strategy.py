"""The planner's learned parameters: a runtime model and its portfolio."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predictor.model.runtime_model import NOVELTY_QUANTILES, RuntimeModel, compute_novelty, find_neighbors
from predictor.model.scaling import impute_mean
from predictor.planning.plan import Objective, Plan, SolverPrior
from predictor.planning.portfolio import FeatureCutoffModel, Portfolio, build_cheap_scenarios, compute_cost_ratio
from problems.kernels import Float32s, Int32s

_MAX_REFERENCE_ROWS = 150


@dataclass(frozen=True)
class Strategy:
    model: RuntimeModel
    portfolio: Portfolio
    cutoff_model: FeatureCutoffModel | None  # set if the portfolio has a last cheap group

    def choose_early_plan(
        self,
        features: Mapping[str, float],
        applicable: Collection[str],
        prior: SolverPrior,
        objective: Objective,
        slowdown: float = 1,
    ) -> Plan | None:
        """After the last cheap group: a plan, if the other features' expected cost exceeds their benefit."""
        if self.cutoff_model is None:
            return None
        neighbors = find_neighbors(
            self.cutoff_model.forest, self.model.compute_scores(features), self.cutoff_model.continuation_s.size
        )
        if cheap_forecast := build_cheap_scenarios(self.model, self.cutoff_model, *neighbors, slowdown):
            scenarios, continuation_s = cheap_forecast
            plan = self.portfolio.choose_plan(scenarios, applicable, prior, objective)
            if compute_cost_ratio(scenarios, plan, continuation_s, objective) < self.portfolio.stop_ratio:
                novelty = self._estimate_novelty(features, neighbors[0])
                return replace(plan, scenarios=replace(scenarios, novelty=novelty))
        return None

    def _estimate_novelty(self, features: Mapping[str, float], neighbors: Int32s) -> float:
        """From the cheap features alone. The model's own measure would count each skipped feature as a difference."""
        columns, training_scores, familiar_distances = self._cheap_reference
        distance = float(
            abs(training_scores - impute_mean(self.model.compute_scores(features))[columns]).mean(axis=1).min()
        )
        size_excess = self.model.compute_size_excess(self.model.compute_log_size(features), neighbors)
        return compute_novelty(distance, familiar_distances, size_excess)

    @cached_property
    def _cheap_reference(self) -> tuple[Int32s, Float32s, tuple[float, float]]:
        """The columns that the cutoff model splits on, their training scores, and the novelty distances."""
        assert self.cutoff_model
        split_features = self.cutoff_model.forest.split_feature
        columns = np.unique(split_features[split_features >= 0])
        scores = np.ascontiguousarray(self.model.examples.scores[:, columns])
        sample = scores[:: 1 + len(scores) // _MAX_REFERENCE_ROWS]
        # The smallest distance is that of a row to itself.
        distances = [np.partition(abs(scores - row).mean(axis=1), 1)[1] for row in sample]
        low, high = np.quantile(distances, NOVELTY_QUANTILES).tolist()
        return columns, scores, (low, high)
