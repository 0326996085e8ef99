"""The search: propose recipes, forecast the instances, run the most promising, and sample by weight.

An instance is selected with probability proportional to its weight ** `power`, divided by its proposal's density ratio.
So the sample follows the generators' distribution times weight ** `power`, even with poor proposal models.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, islice

import numpy as np

from problems.errors import InputError
from training.hardening.candidate import Candidate
from training.hardening.correction import correct_forecasts
from training.hardening.evaluator import Evaluator, EvaluatorPool
from training.hardening.objectives import SearchObjective
from training.hardening.proposals import Family, sample_proposals

_BATCH_SIZE = 24  # instances evaluated between two model updates
_EXTRA_COUNT = 4  # added to the count in the budget, since a small search needs as much warm-up as a large one
_WARMUP_FRACTION = 0.5  # of the budget, spent before the first selection
_MAX_WARMUP = 1_500
_MAX_OVERRUN = 3  # times the budget, while too few instances satisfy the objective
_WINDOW_SIZE = 4_000  # the most recent candidates are retained, which bounds the time of a batch
_REJECTION_LIMIT = 100  # the search fails if this many instances are evaluated and all are rejected


@dataclass(frozen=True)
class Budget:
    count: int  # of instances requested
    evaluations_per_instance: int
    max_runs: int  # timed runs, in total
    power: float

    @property
    def total_count(self) -> int:
        return self.evaluations_per_instance * (self.count + _EXTRA_COUNT)

    def count_due_selections(self, evaluated_count: int) -> int:
        """Linear in `evaluated_count` after the warm-up, so that an interrupted search has partial results."""
        warmup = min(_WARMUP_FRACTION * self.total_count, _MAX_WARMUP)
        return int(np.clip(self.count * (evaluated_count - warmup) / (self.total_count - warmup), 0, self.count))

    def count_due_runs(self, evaluated_count: int) -> int:
        """Quadratic in `evaluated_count`, since later candidates are better."""
        return int(self.max_runs * min(1, evaluated_count / self.total_count) ** 2)


class Search:
    def __init__(
        self, families: Sequence[Family], objective: SearchObjective, budget: Budget, workers: EvaluatorPool, seed: int
    ) -> None:
        self._families, self._objective, self._budget, self._workers = families, objective, budget, workers
        self._rng = np.random.default_rng(seed)
        self._recent: deque[Candidate] = deque(maxlen=_WINDOW_SIZE)
        self._content_keys: set[str] = set()
        self.evaluated_count = self.selected_count = self.run_count = 0
        self.timed: list[Candidate] = []
        self.rejections: Counter[str] = Counter()

    def select_candidates(self, on_progress: Callable[[], object] = lambda: None) -> Iterator[Candidate]:
        """Yield the requested number of candidates, or fewer if the budget is exhausted."""
        budget = self._budget
        while self.selected_count < budget.count and self.evaluated_count < _MAX_OVERRUN * budget.total_count:
            remaining = budget.total_count - self.evaluated_count
            self._evaluate_batch(min(_BATCH_SIZE, remaining) if remaining > 0 else _BATCH_SIZE)
            on_progress()
            due_runs = budget.count_due_runs(self.evaluated_count)
            while self.run_count < due_runs and (to_run := self._choose_runs()):
                self._time_candidates(to_run[: due_runs - self.run_count])
                on_progress()
            due_count = budget.count_due_selections(self.evaluated_count) - self.selected_count
            for selected in islice(self._iterate_eligible() if due_count else (), due_count):
                selected.is_selected = True
                self.selected_count += 1
                yield selected

    def rank_candidates(self) -> list[Candidate]:
        """The unselected candidates, in the order of weighted sampling without replacement (Gumbel top-k)."""
        remaining = [entry for entry in self._recent if entry.evaluation and not entry.is_selected]
        if not remaining:
            return []
        values = np.array([self._objective.get_values(candidate) for candidate in remaining])
        offsets = [candidate.gumbel_noise - math.log(candidate.proposal.density_ratio) for candidate in remaining]
        keys = self._budget.power * self._objective.compute_log_weights(values) + offsets
        return [remaining[index] for index in np.argsort(-keys, kind="stable")]

    def _evaluate_batch(self, count: int) -> None:
        proposals = sample_proposals(self._families, count, self._objective, self._budget.power, self._rng)
        results = self._workers.map(Evaluator.evaluate_recipe, [proposal.recipe for proposal in proposals])
        for proposal, result in zip(proposals, results, strict=True):
            if not isinstance(result, str) and result.content_key in self._content_keys:
                result = "it is a duplicate"  # some generators are random only in their parameters
            if isinstance(result, str):
                self.rejections[result] += 1
            else:
                self._content_keys.add(result.content_key)
            self._recent.append(Candidate(proposal, None if isinstance(result, str) else result, self._rng.gumbel()))
        self.evaluated_count += count
        if not self._content_keys and self.evaluated_count >= min(_REJECTION_LIMIT, self._budget.total_count):
            [(reason, _)] = self.rejections.most_common(1)
            raise InputError(f"none of {self.evaluated_count} instances can be used: {reason}")
        self._correct_forecasts()
        new_counts = Counter(proposal.recipe.generator for proposal in proposals)
        for family in self._families:
            if new_count := new_counts[family.generator.name]:
                members = [entry for entry in self._recent if entry.recipe.generator == family.generator.name]
                family.update_model(new_count, members, self._objective, self._rng)

    def _choose_runs(self) -> list[Candidate]:
        """The candidates to time next: any while too few are verified, then those that may outrank the last needed."""
        objective, ranked, needed = self._objective, self.rank_candidates(), self._budget.count - self.selected_count
        incumbent = next(islice(filter(self._is_verified, ranked), needed - 1, None), None)
        untimed = (entry for entry in ranked if not entry.timing and objective.needs_run(entry))
        eligible = (entry for entry in untimed if not incumbent or objective.can_outrank(entry, incumbent))
        return list(islice(eligible, self._workers.count))

    def _time_candidates(self, candidates: Sequence[Candidate]) -> None:
        recipes = [candidate.recipe for candidate in candidates]
        timings = self._workers.map(Evaluator.time_solve, recipes, self._objective.cap_s)
        self.run_count += len(candidates)
        for candidate, timing in zip(candidates, timings, strict=True):
            candidate.timing = timing
            if timing:
                self.timed.append(candidate)
            else:
                candidate.evaluation = None
                self.rejections["its run failed"] += 1
        self._correct_forecasts()

    def _correct_forecasts(self) -> None:
        if self.timed and (usable := [entry for entry in self._recent if entry.evaluation and not entry.timing]):
            correct_forecasts(usable, self.timed)

    def _is_verified(self, candidate: Candidate) -> bool:
        """True if it satisfies the objective, and has been timed or needs no run."""
        is_run_pending = not candidate.timing and self._objective.needs_run(candidate)
        return self._objective.is_satisfied(candidate) and not is_run_pending

    def _iterate_eligible(self) -> Iterator[Candidate]:
        """If the budget has a run for each selection, unverified candidates are eligible only once it is spent."""
        satisfying = [entry for entry in self.rank_candidates() if self._objective.is_satisfied(entry)]
        if self._budget.max_runs < self._budget.count:
            return iter(satisfying)
        unverified = filterfalse(self._is_verified, satisfying) if self.run_count >= self._budget.max_runs else ()
        return chain(filter(self._is_verified, satisfying), unverified)
