"""Imputing the runtimes of censored and missing runs."""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri_exp
from scipy.stats import CensoredData, ecdf, rankdata

from predictor.model.scaling import fit_scaling
from problems.kernels import Bools, FloatMatrix, Floats
from training.data.dataset import Dataset
from training.fitting.learners.smoother import Smoother, fit_feature_scale

_ITERATIONS = 25
# In log10 seconds: bounds on the residual standard deviation, and the limit above the largest observed value.
_STD_RANGE = (0.2, 1.2)
_MAX_EXTRAPOLATION = 2.0


class Imputation(NamedTuple):
    """Log runtimes as [instance, solver]. Both fields hold the measured values unchanged."""

    expected: FloatMatrix  # conditional means, used as regression targets
    sampled: FloatMatrix  # samples from the conditional distribution


def build_smoother(data: Dataset, seed: int) -> Smoother:
    scores = fit_scaling(data.inputs).transform(data.inputs)
    observed, _ = _find_best_times(data)
    initial = np.where(data.solved, np.log10(data.seconds), np.fmax(np.log10(data.seconds), observed[:, None]) + 0.5)
    return Smoother(scores, fit_feature_scale(scores, initial, seed), seed)


def impute_runtimes(data: Dataset, seed: int, smoother: Smoother | None = None) -> Imputation:
    """Impute the fastest solver's log runtime, then each solver's gap to it.

    Only the most promising solver gets a long run. Imputed independently, the others would appear faster only because
    of their lower cutoffs (thesis 2.4.2, on capping).
    """
    log_seconds, ran, rng = np.log10(data.seconds), np.isfinite(data.seconds), np.random.default_rng(seed)
    smoother = smoother or build_smoother(data, seed)
    observed, solved = _find_best_times(data)
    fastest = _impute_censored(smoother, np.ones(len(data), bool), observed[:, None], solved[:, None], rng)
    min_gaps = np.fmax(log_seconds - fastest.expected, 0)
    gaps = Imputation(min_gaps.copy(), min_gaps.copy())
    measured = ran & solved[:, None]
    for rows in np.unique(measured, axis=1).T:
        columns = (measured == rows[:, None]).all(axis=0)
        filled = _impute_censored(smoother, rows, min_gaps[:, columns], data.solved[:, columns], rng)
        gaps.expected[:, columns], gaps.sampled[:, columns] = filled

    def add_gaps(best: FloatMatrix, gap: FloatMatrix) -> FloatMatrix:
        # On an unsolved instance, the fastest solver is the one with the smallest gap among those that ran.
        gap = np.maximum(gap - np.where(ran, gap, np.inf).min(axis=1, keepdims=True) * ~solved[:, None], 0)
        times = _match_survival_curve(best[:, 0], observed, solved)[:, None] + gap
        return np.where(data.solved, log_seconds, np.fmax(times, log_seconds + 0.01))

    return Imputation(*map(add_gaps, fastest, gaps))


def _find_best_times(data: Dataset) -> tuple[Floats, Bools]:
    """Each instance's log time of its fastest solve, or else of its longest run, and whether it is solved."""
    log_seconds, solved = np.log10(data.seconds), data.solved.sum(axis=1) > 0
    fastest = np.where(data.solved, log_seconds, np.inf).min(axis=1)
    return np.where(solved, fastest, np.nanmax(log_seconds, axis=1)), solved


def _impute_censored(
    smoother: Smoother, rows: Bools, values: FloatMatrix, exact: Bools, rng: np.random.Generator
) -> Imputation:
    """Replace each inexact value, a lower bound, by its truncated normal mean (Schmee and Hahn 1979).

    Each iteration refits `smoother` on `rows`, with the values that the previous iteration imputed.
    """
    std, limit = np.full(values.shape[1], np.mean(_STD_RANGE)), values.max() + _MAX_EXTRAPOLATION
    means = values
    for iteration in range(_ITERATIONS + 1 if rows.any() and not exact.all() else 1):
        bounds = (values - means) / std
        hazards = np.sqrt(2 / np.pi) / erfcx(np.maximum(bounds, -20) / np.sqrt(2))
        expected = np.where(exact, values, np.minimum(means + std * hazards, limit))
        if rows.any() and iteration < _ITERATIONS:
            squares = np.where(exact, bounds**2, 1 + bounds * hazards)[rows].mean(axis=0)
            std = (std * np.sqrt(squares)).clip(*_STD_RANGE) if iteration else std
            means = smoother.predict_held_out(rows, expected)
    tails = log_ndtr((means - values) / std) + np.log(rng.uniform(0.02, 0.98, values.shape))
    return Imputation(expected, np.where(exact, values, np.minimum(means - std * ndtri_exp(tails), limit)))


def _match_survival_curve(imputed: Floats, observed: Floats, solved: Bools) -> Floats:
    """Map the ranks of the `imputed` times to the survival function of the runs (Kaplan and Meier 1958).

    Long runs are made on an unbiased sample of the unsolved instances, and their tail is heavier than a normal one.
    """
    if solved.all() or not solved.any():
        return imputed
    survival = ecdf(CensoredData(observed[solved], right=observed[~solved])).sf
    excess = (imputed - observed)[~solved]
    tail = survival.evaluate(observed[~solved]) * (1 - rankdata(excess) / (excess.size + 1))
    index = np.searchsorted(-survival.probabilities, -tail)
    last = survival.quantiles.size - 1
    result = imputed.copy()
    result[~solved] = np.where(index <= last, survival.quantiles[np.minimum(index, last)], observed.max() + excess)
    return result
