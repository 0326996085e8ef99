"""Subset selection and cost of omission for linear regression (thesis 2.3).

Inputs are finite and standardized. Every model has an intercept.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dger
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path
from sklearn.model_selection import KFold

from problems.kernels import FloatMatrix, Floats

RIDGE_PENALTY = 1e-4  # per row: stabilizes a fit with collinear columns, with negligible shrinkage
FOLD_COUNT = 10
_TOLERANCE = 1e-9


def select_columns(inputs: FloatMatrix, targets: FloatMatrix, count: int) -> list[int]:
    """Up to `count` columns for all of `targets` [row, target], in the order selected.

    Each step adds the column that most reduces the squared error, until generalized cross-validation shows no gain.
    """
    row_count, width = inputs.shape
    inputs, targets = inputs - inputs.mean(axis=0), (targets - targets.mean(axis=0)).reshape(row_count, -1)
    gram, ridge = inputs.T @ inputs, RIDGE_PENALTY * row_count
    # Residuals given the selected columns: each column's squared norm, its products with the targets, and the error.
    squares, products, error = np.diag(gram) + ridge, inputs.T @ targets, float(np.sum(targets**2))
    factor = np.zeros((max(0, min(count, width, row_count - 2)), width))  # the first rows of a Cholesky factor
    selected: list[int] = []
    for size in range(len(factor)):
        # A duplicate of a selected column has a residual of 2 * `ridge`, and would only reduce the penalty.
        gains = np.where(squares > 3 * ridge, np.sum(products**2, axis=1), 0) / np.maximum(squares, ridge)
        best, dof = int(gains.argmax()), row_count - size - 1
        if gains[best] <= _TOLERANCE * row_count or (error - gains[best]) / (dof - 1) ** 2 >= error / dof**2:
            break
        pivot = np.sqrt(squares[best])
        factor[size] = (gram[best] - factor[:size, best] @ factor[:size]) / pivot
        products -= np.outer(factor[size], products[best] / pivot)
        squares -= factor[size] ** 2
        squares[best] = 0
        error -= gains[best]
        selected.append(best)
    return selected


class _Fold:
    """The Gram matrix of the training rows, above the held-out rows. The target is the last column.

    Sweeping a column (Goodnight 1979) puts it into the regression or takes it out, by one update of rank one.
    The held-out rows are swept along, so their last column always holds their residuals.
    """

    def __init__(self, training: FloatMatrix, held_out: FloatMatrix, ridge: float) -> None:
        mean, width = training.mean(axis=0), training.shape[1]
        training = training - mean
        gram = training.T @ training + ridge * len(training) * np.eye(width)
        self._table = np.asfortranarray(np.vstack([gram, held_out - mean]))  # so that dger works in place
        self._held_out = self._table[width:]

    def sweep_column(self, index: int) -> None:
        row, column = self._table[index].copy(), self._table[:, index].copy()
        pivot = row[index]  # negative while the column is in the regression
        dger(-1 / pivot, column, row, a=self._table, overwrite_a=True)
        self._table[index], self._table[:, index] = row / abs(pivot), column / abs(pivot)
        self._table[index, index] = -1 / pivot

    def get_weights(self) -> Floats:
        """Valid only for the columns in the regression."""
        return self._table[: self._table.shape[1] - 1, -1]

    def compute_error(self) -> float:
        return float(np.sum(self._held_out[:, -1] ** 2))

    def compute_swept_errors(self) -> Floats:
        columns, residuals = self._held_out[:, :-1], self._held_out[:, -1]
        steps = self.get_weights() / np.diag(self._table)[:-1]
        changes = steps * (steps * np.einsum("ij,ij->j", columns, columns) - 2 * residuals @ columns)
        errors: Floats = np.maximum(self.compute_error() + changes, 0)
        return errors


class Regression:
    """A cross-validated regression with incremental addition and removal of columns. It starts with none."""

    def __init__(self, inputs: FloatMatrix, target: Floats, seed: int, ridge: float = RIDGE_PENALTY) -> None:
        self.inputs, self.target = inputs, target
        self.columns: list[int] = []
        table = np.column_stack([inputs, target])
        splits = KFold(min(FOLD_COUNT, len(table)), shuffle=True, random_state=seed).split(table)
        self._folds = [_Fold(table[training], table[held_out], ridge) for training, held_out in splits]

    def toggle_column(self, column: int) -> None:
        for fold in self._folds:
            fold.sweep_column(column)
        if column in self.columns:
            self.columns.remove(column)
        else:
            self.columns.append(column)

    def set_columns(self, columns: Sequence[int]) -> "Regression":
        for column in sorted(set(self.columns) ^ set(columns)):
            self.toggle_column(column)
        return self

    def compute_rmse(self) -> float:
        """The root mean squared error on held-out rows."""
        return float(np.sqrt(sum(fold.compute_error() for fold in self._folds) / len(self.target)))

    def compute_toggled_rmses(self) -> Floats:
        errors: Floats = np.sum([fold.compute_swept_errors() for fold in self._folds], axis=0)
        return np.sqrt(errors / len(self.target))

    def compute_weights(self) -> Floats:
        """Of each column, as a mean over the folds; 0 for one that is not in use."""
        weights = np.mean([fold.get_weights() for fold in self._folds], axis=0)
        return np.where(np.isin(np.arange(len(weights)), self.columns), weights, 0)

    def add_best(self) -> None:
        errors = self.compute_toggled_rmses()
        errors[self.columns] = np.inf
        self.toggle_column(int(errors.argmin()))

    def drop_worst(self) -> None:
        self.toggle_column(self.columns[self.compute_toggled_rmses()[self.columns].argmin()])


def select_forward(model: Regression, max_size: int) -> Iterator[Regression]:
    """Forward selection, by cross-validated error."""
    model.set_columns([])
    for _ in range(max_size):
        model.add_best()
        yield model


def eliminate_backward(model: Regression, max_size: int) -> Iterator[Regression]:
    model.set_columns(range(model.inputs.shape[1]))
    while model.columns:
        if len(model.columns) <= max_size:
            yield model
        model.drop_worst()


def replace_sequentially(model: Regression, max_size: int) -> Iterator[Regression]:
    """After each addition, swap columns for unused ones until no swap helps."""
    for _ in select_forward(model, max_size):
        previous_rmse = np.inf
        while model.compute_rmse() < previous_rmse - _TOLERANCE:
            previous_rmse = model.compute_rmse()
            for column in list(model.columns):
                model.toggle_column(column)
                model.add_best()
        yield model


def follow_lars_path(model: Regression, max_size: int) -> Iterator[Regression]:
    """The first columns on the path of least-angle regression (Efron et al. 2004), refitted without shrinkage."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it warns of the dependent columns that it skips
        _, order, _ = lars_path(model.inputs, model.target - model.target.mean(), max_iter=max_size, method="lar")
    for size in range(1, len(order) + 1):
        yield model.set_columns([int(column) for column in order[:size]])


# Each method sets the model to one subset of each size up to `max_size`, and yields it.
METHODS: dict[str, Callable[[Regression, int], Iterator[Regression]]] = {
    "forward selection": select_forward,
    "backward elimination": eliminate_backward,
    "sequential replacement": replace_sequentially,
    "least angle": follow_lars_path,
}


@dataclass(frozen=True)
class Subset:
    columns: list[int]
    error: float
    method: str  # the first that found it


def find_best_subsets(model: Regression, max_size: int) -> list[Subset]:
    """For each size from 1, the subset with the least cross-validated error that any method finds."""
    best: dict[int, Subset] = {}
    for name, method in METHODS.items():
        for _ in method(model, min(max_size, model.inputs.shape[1])):
            size, error = len(model.columns), model.compute_rmse()
            if size not in best or error < best[size].error - _TOLERANCE:
                best[size] = Subset(sorted(model.columns), error, name)
    return [best[size] for size in sorted(best)]


def compute_omission_costs(model: Regression, columns: list[int]) -> Floats:
    """The increase in error when each of `columns` is omitted, scaled so that the maximum is 100."""
    increases = model.set_columns(columns).compute_toggled_rmses()[columns] - model.compute_rmse()
    return increases / increases.max() * 100 if increases.max() > 0 else np.zeros(len(columns))
