"""The metrics of a cross-validation, and the calibration fitted to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.model.distribution import NOVELTY_EXPONENT, Calibration, IntervalScale
from predictor.model.manifest import Accuracy, HeldOutForecast
from predictor.planning.plan import Objective
from predictor.schemas import round_significant
from problems.kernels import Bools, FloatMatrix, Floats
from training.data.dataset import Dataset
from training.evaluation.censored_error import FLOOR_S
from training.evaluation.cross_validation import Trial
from training.fitting.calibration import HeldOutForecasts, fit_interval_scale

_SAMPLE_SIZE = 400
_ITERATIONS = 3  # the two interval scales are fitted alternately


@dataclass(frozen=True)
class Validation:
    data: Dataset
    seconds: FloatMatrix  # that the plans were replayed on
    cap_s: float
    trials: list[Trial]

    def get_column(self, name: str) -> FloatMatrix:
        return np.array([getattr(trial, name) for trial in self.trials])

    @cached_property
    def novelty_powers(self) -> FloatMatrix:
        """Each instance's exponent on the interval scale for unfamiliar instances, as a column."""
        return self.get_column("novelty")[:, None] ** NOVELTY_EXPONENT

    @cached_property
    def unsettled(self) -> Bools:
        """The instances that no probe solves, or all instances if there are none."""
        return ~self.data.settled if not self.data.settled.all() else self.data.settled

    @cached_property
    def plans(self) -> HeldOutForecasts:
        caps = np.full(len(self.data), np.log10(self.cap_s))
        return HeldOutForecasts(self.get_column("plan_quantiles"), np.log10(self.get_column("plan_s")), caps)

    @cached_property
    def has_run(self) -> Bools:
        return np.isfinite(self.data.seconds)

    @cached_property
    def runs(self) -> HeldOutForecasts:
        """Of every run, in the order of `has_run`."""
        actual = np.where(self.data.solved, np.log10(self.data.seconds), np.inf)[self.has_run]
        return HeldOutForecasts(
            self.get_column("solver_quantiles")[self.has_run], actual, np.log10(self.data.cutoffs[self.has_run])
        )

    @cached_property
    def selector_seconds(self) -> dict[str, Floats]:
        portfolio_s, single_best_s = self.get_column("total_s"), self.get_column("single_best_s")
        return {"virtual_best": self.seconds.min(axis=1), "portfolio": portfolio_s, "single_best": single_best_s}

    def get_runs(self, solver: int) -> HeldOutForecasts:
        return self.runs.select_rows(np.nonzero(self.has_run)[1] == solver)


def fit_calibration(by_instance: Validation, by_family: Validation | None) -> Calibration:
    plan_scale, novel_scale = _fit_scales(by_instance, by_family, np.ones(len(by_instance.data), bool))
    solvers = {
        name: fit_interval_scale(by_instance.get_runs(column)) for column, name in enumerate(by_instance.data.solvers)
    }
    return Calibration(plan=plan_scale, solvers=solvers, unfamiliar=novel_scale)


def _fit_scales(
    by_instance: Validation, by_family: Validation | None, rows: Bools
) -> tuple[IntervalScale, IntervalScale]:
    """The interval scale for plans, and the additional scale for unfamiliar instances."""
    rows = rows & by_instance.unsettled
    unfamiliar, plan_scale, novel_scale = by_family or by_instance, IntervalScale(), IntervalScale()
    for _ in range(_ITERATIONS):
        scaled = by_instance.plans.scale_intervals(np.array(novel_scale) ** by_instance.novelty_powers)
        plan_scale = fit_interval_scale(scaled.select_rows(rows))
        # Fitted on novel instances only, since this scale does not affect the misses at novelty 0.
        novel = rows & (unfamiliar.novelty_powers[:, 0] > 0)
        scaled = unfamiliar.plans.scale_intervals(np.array(plan_scale))
        novel_scale = fit_interval_scale(scaled.select_rows(novel), 1, unfamiliar.novelty_powers[novel])
    return plan_scale, novel_scale


def calibrate_plans(scored: Validation, by_instance: Validation, by_family: Validation | None) -> HeldOutForecasts:
    """Each fold's intervals, calibrated on the other folds."""
    folds, factors = scored.get_column("fold"), np.ones((len(scored.data), 2))
    for fold in np.unique(folds):
        plan_scale, novel_scale = _fit_scales(by_instance, by_family, folds != fold)
        factors[folds == fold] = np.array(novel_scale) ** scored.novelty_powers[folds == fold] * plan_scale
    return scored.plans.scale_intervals(factors).select_rows(scored.unsettled)


def sample_plans(by_instance: Validation, by_family: Validation | None) -> list[HeldOutForecast]:
    """The first `_SAMPLE_SIZE` instances by key, which is a hash and so gives a random sample."""
    plans = calibrate_plans(by_instance, by_instance, by_family)
    seconds = 10 ** np.column_stack([plans.quantiles, np.minimum(plans.actual, plans.caps)])[:_SAMPLE_SIZE]
    families, fields = by_instance.data.families[by_instance.unsettled], ("p10_s", "p50_s", "p90_s", "actual_s")
    return [
        HeldOutForecast(family=family, solved=solved, **dict(zip(fields, map(round_significant, row), strict=True)))
        for row, family, solved in zip(seconds, families.tolist(), (plans.actual <= plans.caps).tolist(), strict=False)
    ]


def compute_accuracy(scored: Validation, by_instance: Validation, by_family: Validation | None) -> Accuracy:
    data, plans, runs = scored.data, calibrate_plans(scored, by_instance, by_family), scored.runs
    times = scored.selector_seconds
    best_s = times["virtual_best"]
    par10 = {name: float(Objective(scored.cap_s, 10).compute_cost(seconds).mean()) for name, seconds in times.items()}
    gap = par10["single_best"] - par10["virtual_best"]
    solvable = best_s <= scored.cap_s
    chosen_s, best_s = (np.clip(s[solvable], FLOOR_S, scored.cap_s) for s in (scored.get_column("chosen_s"), best_s))
    known = np.isfinite(data.truths) & scored.unsettled
    correct = (scored.get_column("yes_probability")[known] > 0.5) == data.truths[known]
    return Accuracy(
        instances=len(data),
        cap_s=scored.cap_s,
        rmse=runs.compute_rmse(scored.get_column("solver_means")[scored.has_run]),
        rmse_of_median=runs.compute_rmse(),
        rmse_of_thesis=runs.compute_rmse(scored.get_column("baseline")[scored.has_run]),
        rmse_by_solver={name: scored.get_runs(column).compute_rmse() for column, name in enumerate(data.solvers)},
        unsettled=len(plans.actual),
        solve_rmse=plans.compute_rmse(),
        solve_rmse_of_constant=round(float(plans.actual.clip(np.log10(FLOOR_S), plans.caps).std()), 3),
        coverage=plans.compute_coverage(),
        unfamiliar=round(float((scored.get_column("novelty") >= 1).mean()), 3),
        par2=round_significant(Objective(scored.cap_s).compute_cost(times["portfolio"]).mean()),
        par10=round_significant(par10["portfolio"]),
        par10_of_single_best=round_significant(par10["single_best"]),
        par10_of_virtual_best=round_significant(par10["virtual_best"]),
        gap_closed=round((par10["single_best"] - par10["portfolio"]) / gap, 3) if gap > 0 else None,
        percent_optimal=round_significant(100 * np.mean(chosen_s <= best_s)) if solvable.any() else None,
        percent_suboptimal=round_significant(100 * np.mean(chosen_s / best_s - 1)) if solvable.any() else None,
        answers_right=round(float(correct.mean()), 3) if known.any() else None,
    )
