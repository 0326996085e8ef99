from itertools import combinations

import numpy as np
import pytest
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from training.analysis.subset_selection import (
    FOLD_COUNT,
    METHODS,
    RIDGE_PENALTY,
    Regression,
    compute_omission_costs,
    find_best_subsets,
    select_columns,
)


def make_correlated_data(seed, row_count=120, width=7, target_count=1):
    rng = np.random.default_rng(seed)
    inputs = scale(rng.normal(size=(row_count, width)) @ rng.normal(size=(width, width)))
    return inputs, 5 + inputs @ rng.normal(size=(width, target_count)) + 0.3 * rng.normal(
        size=(row_count, target_count)
    )


def fit_ridge(inputs, targets):
    """The weights, intercept first, and the penalized squared error."""
    row_count, width = inputs.shape
    design = np.vstack(
        [np.column_stack([np.ones(row_count), inputs]), np.sqrt(RIDGE_PENALTY * row_count) * np.eye(width + 1)[1:]]
    )
    padded = np.concatenate([targets, np.zeros((width, *targets.shape[1:]))])
    weights = np.linalg.lstsq(design, padded)[0]
    return weights, np.sum((design @ weights - padded) ** 2)


def compute_refit_rmse(inputs, target, columns):
    inputs, residuals = inputs[:, list(columns)], np.zeros(len(target))
    for training, held_out in KFold(FOLD_COUNT, shuffle=True, random_state=0).split(target):
        weights, _ = fit_ridge(inputs[training], target[training])
        residuals[held_out] = target[held_out] - weights[0] - inputs[held_out] @ weights[1:]
    return np.sqrt(np.mean(residuals**2))


@pytest.mark.parametrize("target_count", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_forward_selection_matches_refitting(seed, target_count):
    inputs, targets = make_correlated_data(seed, width=12, target_count=target_count)
    expected = []
    for _ in range(5):
        unused = set(range(12)) - set(expected)
        expected.append(min(unused, key=lambda column: fit_ridge(inputs[:, [*expected, column]], targets)[1]))
    assert select_columns(inputs, targets, 5) == expected


def test_forward_selection_stops_at_an_exact_fit_and_skips_copies_and_constants():
    inputs = scale(np.random.default_rng(0).normal(size=(200, 6)))
    targets = inputs[:, [4]] * 3 + inputs[:, [1]]
    chosen = select_columns(np.column_stack([inputs, inputs, np.zeros(200)]), targets, 10)
    assert [column % 6 for column in chosen] == [4, 1]


@pytest.mark.parametrize(("row_count", "width"), [(1, 3), (2, 3), (30, 0), (30, 3)])
def test_forward_selection_is_empty_for_a_constant_target(row_count, width):
    inputs = np.random.default_rng(0).normal(size=(row_count, width))
    assert select_columns(inputs, np.full((row_count, 1), 0.1), 5) == []


def test_incremental_errors_match_refitting():
    inputs, targets = make_correlated_data(0)
    inputs[:, 6] = inputs[:, 0]
    model = Regression(inputs, targets[:, 0], seed=0)
    for columns in [{0, 3}, set(range(7)), {2, 3, 6}, set()]:
        assert model.set_columns(columns).compute_rmse() == pytest.approx(
            compute_refit_rmse(inputs, targets[:, 0], columns)
        )
        toggled = [compute_refit_rmse(inputs, targets[:, 0], columns ^ {column}) for column in range(7)]
        assert model.compute_toggled_rmses() == pytest.approx(toggled)


@pytest.mark.parametrize("seed", range(2))
def test_best_subsets_match_exhaustive_search(seed):
    inputs, targets = make_correlated_data(seed, width=6)
    subsets = find_best_subsets(Regression(inputs, targets[:, 0], seed=0), 9)
    assert [tuple(subset.columns) for subset in subsets] == [
        min(combinations(range(6), size), key=lambda columns: compute_refit_rmse(inputs, targets[:, 0], columns))
        for size in range(1, 7)
    ]


@pytest.mark.parametrize(
    ("method", "finds_optimum"),
    [
        ("forward selection", False),
        ("least angle", False),
        ("backward elimination", True),
        ("sequential replacement", True),
    ],
)
def test_only_greedy_methods_miss_a_pair_without_the_best_single_column(method, finds_optimum):
    first, second, noise = np.random.default_rng(0).normal(size=(3, 200))
    inputs = scale(np.column_stack([first, second, first + second + 0.5 * noise]))
    path = [set(model.columns) for model in METHODS[method](Regression(inputs, first + second, seed=0), 2)]
    assert sorted(map(len, path)) == [1, 2]
    assert ({0, 1} in path) == finds_optimum


def test_omission_costs_are_scaled_error_increases():
    inputs, targets = make_correlated_data(1)
    target, columns = targets[:, 0], [5, 0, 2]
    increases = np.array([compute_refit_rmse(inputs, target, set(columns) - {column}) for column in columns])
    increases -= compute_refit_rmse(inputs, target, columns)
    assert compute_omission_costs(Regression(inputs, target, seed=0), columns) == pytest.approx(
        100 * increases / increases.max()
    )
