"""Explaining hardness: a small linear model of log runtime, and each term's cost of omission (thesis 2.3)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.stats import skew, zscore

from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from problems.kernels import Bools, FloatMatrix, Floats
from training.analysis.subset_selection import Regression, compute_omission_costs, find_best_subsets, select_columns
from training.data.dataset import MIN_INSTANCES, Dataset
from training.fitting.imputation import impute_runtimes

_MAX_TERMS = 12  # a larger model is not interpretable
_GAIN_TOLERANCE = 0.05
_MAX_FACTORS = 20  # the terms whose products a quadratic model may use
_FULL_RIDGES = (1e-4, 1e-3, 1e-2, 1e-1, 1)  # the full model needs shrinkage to be a fair baseline
_MAX_SKEW = 2
_MAX_Z_SCORE = 5  # in standard deviations, so that one outlier cannot decide the error
_MAX_CORRELATION = 0.9999  # columns with a higher correlation are duplicates

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Term:
    name: str
    cost_of_omission: float
    weight: float  # log10 seconds for each standard deviation
    same_as: list[str]  # the terms that are collinear with it on these instances


@dataclass(frozen=True)
class BestOfSize:
    size: int
    rmse: float
    method: str
    terms: list[str]


@dataclass(frozen=True)
class Explanation:
    """Errors are cross-validated, in log10 seconds."""

    solver: str | None  # None for the fastest on each instance
    instances: int
    censored: int  # the instances whose runtime is imputed
    candidates: int  # the terms of the full model
    constant_rmse: float
    full_rmse: float
    sizes: list[BestOfSize]
    size: int
    terms: list[Term]  # the most important first


def explain_hardness(
    data: Dataset,
    solver: str | None = None,
    *,
    families: Sequence[str] = (),
    groups: Sequence[str] = (),
    size: int | None = None,
    quadratic: bool = False,
    seed: int = 0,
) -> Explanation:
    """Empty `families` or `groups` means all. The default `size` is the smallest with nearly all of the gain."""
    _check_names("solver", [solver] if solver else [], data.solvers)
    _check_names("family", families, sorted(set(data.families.tolist())))
    _check_names("feature group", groups, data.groups)
    if families:
        data = data.select_rows(np.isin(data.families, families))
    data, target, exact = _build_target(data, solver, seed)
    columns = _build_columns(data, groups)
    if quadratic:
        columns |= _build_products(columns, target)
    inputs, duplicates = _standardize_columns(columns)
    names = list(duplicates)
    if size and size > len(names):
        raise InputError(f"a model of {size} terms was requested, but there are only {len(names)} distinct ones")
    model = Regression(inputs, target, seed)
    constant_rmse = model.compute_rmse()
    subsets = find_best_subsets(model, max(_MAX_TERMS, size or 0))
    size = size or _select_size([constant_rmse, *(subset.error for subset in subsets)], *inputs.shape)
    terms = []
    if size:
        selected = subsets[size - 1].columns
        costs, weights = compute_omission_costs(model, selected).tolist(), model.compute_weights()[selected].tolist()
        for column, cost, weight in zip(selected, costs, weights, strict=True):
            terms.append(Term(names[column], cost, weight, duplicates[names[column]]))
    full_models = (Regression(inputs, target, seed, ridge).set_columns(range(len(names))) for ridge in _FULL_RIDGES)
    return Explanation(
        solver=solver,
        instances=len(data),
        censored=int(np.sum(~exact)),
        candidates=len(names),
        constant_rmse=constant_rmse,
        full_rmse=min(full.compute_rmse() for full in full_models),
        sizes=[BestOfSize(len(s.columns), s.error, s.method, [names[c] for c in s.columns]) for s in subsets],
        size=size,
        terms=sorted(terms, key=lambda term: -term.cost_of_omission),
    )


def _check_names(noun: str, names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"no {noun} {quote_excerpt(name)} in these runs; there are {', '.join(known)}")


def _build_target(data: Dataset, solver: str | None, seed: int) -> tuple[Dataset, Floats, Bools]:
    """The instances that the solver was run on, its log runtimes, and which of those were measured."""
    columns = [data.solvers.index(solver)] if solver else list(range(len(data.solvers)))
    data = data.select_rows(np.isfinite(data.seconds[:, columns]).sum(axis=1) > 0)
    solved = data.solved[:, columns]
    exact = solved.sum(axis=1) > 0
    if exact.sum() < MIN_INSTANCES:
        raise InputError(f"an explanation needs {MIN_INSTANCES} solved instances, but there are {exact.sum()}")
    target = np.where(solved, np.log10(data.seconds[:, columns]), np.inf).min(axis=1)
    if not exact.all():
        target = np.where(exact, target, impute_runtimes(data, seed).expected[:, columns].min(axis=1))
    return data, target, exact


def _build_columns(data: Dataset, groups: Sequence[str]) -> Columns:
    """Each feature with median imputation, and a missing-value indicator for each."""
    values, indicators = {}, {}
    for name in (name for group in data.groups if not groups or group in groups for name in data.groups[group]):
        column = data.features[:, data.feature_names.index(name)]
        known = np.isfinite(column)
        if not known.any():
            continue
        indicators[f"missing({name})"] = (~known).astype(float)
        if np.unique(column[known]).size > 2 and _compute_skew(column[known]) > _MAX_SKEW:
            # arcsinh is logarithmic except around 0, so zeros and negative values need no special case.
            logged = np.arcsinh(column / np.quantile(np.abs(column[known & (column != 0)]), 0.05))
            if abs(_compute_skew(logged[known])) < _compute_skew(column[known]):
                name, column = f"log({name})", logged
        values[name] = np.where(known, column, np.median(column[known]))
    return values | indicators


def _has_variance(column: Floats) -> bool:
    """True if the range exceeds rounding error."""
    return bool(np.ptp(column) > 1e-9 * np.abs(column).max())


def _compute_skew(column: Floats) -> float:
    return float(skew(column / np.abs(column).max())) if _has_variance(column) else 0


def _build_products(columns: Columns, target: Floats) -> Columns:
    inputs, duplicates = _standardize_columns(columns)
    names = list(duplicates)
    factors = {names[index]: columns[names[index]] for index in select_columns(inputs, target[:, None], _MAX_FACTORS)}
    factors = {name: column / np.abs(column).max() for name, column in factors.items()}
    return {f"{a} * {b}": factors[a] * factors[b] for a, b in combinations_with_replacement(factors, 2)}


def _standardize_columns(columns: Columns) -> tuple[FloatMatrix, dict[str, list[str]]]:
    """The distinct nonconstant columns, and the names of each one's duplicates, which would hide its omission cost."""
    names = [name for name, column in columns.items() if _has_variance(column)]
    if not names:
        raise InputError("none of the features differs between these instances")
    table = np.column_stack([columns[name] / np.abs(columns[name]).max() for name in names])
    table = zscore(np.clip(zscore(table), -_MAX_Z_SCORE, _MAX_Z_SCORE))
    is_duplicate = np.abs(table.T @ table) > _MAX_CORRELATION * len(table)
    duplicates: dict[int, list[str]] = {}
    for index, name in enumerate(names):
        original = next((kept for kept in duplicates if is_duplicate[kept, index]), None)
        if original is None:
            duplicates[index] = []
        else:
            duplicates[original].append(name)
    return table[:, list(duplicates)], {names[index]: others for index, others in duplicates.items()}


def _select_size(errors: list[float], row_count: int, term_count: int) -> int:
    """The smallest size with nearly all of the gain, after a selection penalty. `errors` is indexed by size."""
    # The best of many irrelevant terms lowers even a cross-validated error, by about this (Foster and George 1994).
    selection_penalty = np.log(term_count) / row_count
    min_error = errors[int(np.argmin(errors * np.exp(selection_penalty * np.arange(len(errors)))))]
    threshold = min_error + _GAIN_TOLERANCE * (errors[0] - min_error)
    return next(size for size, error in enumerate(errors) if error <= threshold)
