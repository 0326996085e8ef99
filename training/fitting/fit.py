"""Fitting a runtime model to censored runs."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from predictor.model.runtime_model import (
    NOVELTY_QUANTILES,
    RuntimeModel,
    Scenarios,
    TrainingExamples,
    compute_nearest_distance,
)
from predictor.model.scaling import fit_scaling, impute_mean
from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.kernels import Float32s, FloatMatrix, Floats
from training.data.dataset import Dataset
from training.fitting.imputation import build_smoother, impute_runtimes
from training.fitting.learners import LEARNERS
from training.fitting.learners.training_set import TrainingSet
from training.fitting.learners.trees import build_split_targets, convert_to_forest, fit_trees

_TREE_COUNT = 150
_SINGLETON_LEAF_LIMIT = 1_200  # instances; with more, single-instance leaves make the artifact too large
_MIN_LEARNER_WEIGHT = 0.05  # of a learner in the forecast
_EXPONENT_RANGE = (1.0, 3.0)


@dataclass(frozen=True)
class FitResult:
    model: RuntimeModel
    scores: Float32s  # [instance, feature], NaN where missing
    targets: FloatMatrix  # the regression targets: log runtimes, with censored runs imputed
    held_out_forecasts: list[Scenarios]  # of each training instance
    learner_errors: dict[str, float]


def fit_model(data: Dataset, seed: int, learner: str | None = None) -> FitResult:
    """Fit `learner`, or else the ensemble of learners with the lowest out-of-sample error."""
    if learner and learner not in LEARNERS:
        raise InputError(f"no learner {quote_excerpt(learner)}; there are {', '.join(LEARNERS)}")
    scaling, smoother = fit_scaling(data.inputs), build_smoother(data, seed)
    scores, (expected, sampled) = scaling.transform(data.inputs), impute_runtimes(data, seed, smoother)
    targets = np.column_stack([build_split_targets(expected), np.nan_to_num(data.truths, nan=0.5)])
    leaf_size = 1 if len(data) <= _SINGLETON_LEAF_LIMIT else 2
    forest, queries = convert_to_forest(fit_trees(scores, targets, _TREE_COUNT, leaf_size, seed), scores)
    training_set = TrainingSet(data, impute_mean(scores), expected, queries, smoother, seed)
    fits = {name: result for name in ([learner] if learner else LEARNERS) if (result := LEARNERS[name](training_set))}
    if not fits:
        raise InputError(f"{learner} needs instances of several families (by family) or with known answers (by answer)")
    shares, errors = _stack_learners(data, expected, {name: held_out for name, (_, held_out) in fits.items()})
    means = np.sum([share * fits[name][1] for name, share in shares.items()], axis=0)
    log_sizes, residuals, rarity = _compute_log_sizes(data), _quantize_values(sampled - means), _compute_rarity(data)
    distances = [compute_nearest_distance(query, training_set.scores) for query in queries]
    low, high = np.quantile(distances, NOVELTY_QUANTILES).tolist()
    model = RuntimeModel(
        feature_names=data.feature_names,
        solvers=data.solvers,
        scaling=scaling,
        forest=forest,
        examples=TrainingExamples(
            training_set.scores,
            _quantize_values(sampled),
            residuals,
            data.truths,
            log_sizes,
            data.settled,
            rarity,
            data.solved,
        ),
        regressors={name: fits[name][0] for name in shares},
        learner_weights=shares,
        size_feature=data.size_feature,
        size_exponent=_fit_size_exponent(data, log_sizes, expected.min(axis=1)),
        novelty_distances=(low, high),
    )
    rows = zip(queries, means, log_sizes, data.settled, strict=True)
    held_out = [model.build_scenarios(*row, data.solvers) for row in rows]
    return FitResult(model, scores, expected, held_out, errors)


def _stack_learners(
    data: Dataset, log_seconds: FloatMatrix, held_out: dict[str, FloatMatrix]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each learner's weight by stacking (Breiman 1996), and its individual RMSE.

    Imputed runtimes would favor the learner that made them, so a censored run counts only if the forecast is below it.
    """
    forecasts = np.array(list(held_out.values()))
    bounds = np.log10(data.seconds)
    ran = np.isfinite(bounds)
    errors = np.where(data.solved, forecasts - log_seconds, np.minimum(forecasts - bounds, 0))[:, ran]
    # The last row makes the shares sum to 1.
    weights, _ = nnls(np.vstack([errors.T / np.sqrt(ran.sum()), np.full(len(held_out), 100)]), [*[0] * ran.sum(), 100])
    weights[weights < _MIN_LEARNER_WEIGHT] = 0
    shares = {name: float(weight / weights.sum()) for name, weight in zip(held_out, weights, strict=True) if weight}
    return shares, dict(zip(held_out, np.sqrt(np.mean(errors**2, axis=1)).round(3).tolist(), strict=True))


def _compute_rarity(data: Dataset) -> Floats:
    groups = 2 * np.unique(data.families, return_inverse=True)[1] + data.settled
    return 1 / np.bincount(groups)[groups]


def _compute_log_sizes(data: Dataset) -> Floats:
    if data.size_feature is None:
        return np.zeros(len(data))
    sizes: Floats = np.log10(np.fmax(data.features[:, data.feature_names.index(data.size_feature)], 1))
    return sizes


def _fit_size_exponent(data: Dataset, log_sizes: Floats, log_seconds: Floats) -> float:
    """The median over families of the log-log slope of runtime on size, on the larger half. Parsing makes it >= 1."""
    slopes = []
    for family in np.unique(data.families):
        rows = (data.families == family) & (log_sizes >= np.median(log_sizes[data.families == family]))
        if rows.sum() >= 5 and np.ptp(log_sizes[rows]) > 0.1:
            slopes.append(np.polyfit(log_sizes[rows], log_seconds[rows], 1)[0])
    return round(float(np.clip(np.median(slopes or [0]), *_EXPONENT_RANGE)), 2)


def _quantize_values(values: FloatMatrix) -> Float32s:
    """Round to multiples of 1/1024, so that an artifact compresses."""
    return (np.round(values * 1024) / 1024).astype(np.float32)
