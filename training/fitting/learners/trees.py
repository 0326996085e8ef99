"""Extremely randomized trees (Geurts, Ernst and Wehenkel 2006)."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from predictor.model.forest import Forest
from predictor.model.regressors import Query
from predictor.model.runtime_model import find_neighbors
from predictor.model.scaling import impute_mean, impute_sentinel
from problems.kernels import Float32s, FloatMatrix

_COMPONENT_COUNT = 8  # principal components of the correlated runtimes; each costs as much to fit as one solver


def build_split_targets(log_seconds: FloatMatrix) -> FloatMatrix:
    """Principal components of `log_seconds`, and its row minimum, which is the solve time and so weighs most."""
    centered = log_seconds - log_seconds.mean(axis=0)
    _, _, components = np.linalg.svd(centered, full_matrices=False)
    projected = centered @ components[:_COMPONENT_COUNT].T / np.sqrt(centered.shape[1])
    return np.column_stack([projected[:, :1] / 2, 1.5 * projected[:, 1:], log_seconds.min(axis=1)]).round(4)


def fit_trees(scores: Float32s, targets: FloatMatrix, count: int, leaf_size: int, seed: int) -> ExtraTreesRegressor:
    trees = ExtraTreesRegressor(count, max_features=0.4, min_samples_leaf=leaf_size, bootstrap=True, random_state=seed)
    return trees.fit(impute_sentinel(scores), targets)


def convert_to_forest(trees: ExtraTreesRegressor, scores: Float32s) -> tuple[Forest, list[Query]]:
    """The trees as arrays, and each instance's neighbors in the trees for which it is out of bag."""
    nodes = [estimator.tree_ for estimator in trees.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in nodes)])
    in_bag = np.array(trees.estimators_samples_)
    leaves = (np.take_along_axis(trees.apply(impute_sentinel(scores)).T, in_bag, axis=1) + roots[:-1, None]).ravel()
    is_leaf = np.concatenate([tree.children_left < 0 for tree in nodes])
    member_counts = np.bincount(leaves, minlength=roots[-1])
    right_child = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in nodes])
    features = np.concatenate([tree.feature for tree in nodes])
    forest = Forest(
        roots=roots[:-1].astype(np.int32),
        split_feature=np.where(is_leaf, -member_counts, features).astype(np.int32),
        # `scores` are quantized, so thresholds can be too, which makes them compressible.
        threshold=(np.floor(np.concatenate([tree.threshold for tree in nodes]) * 256) / 256).astype(np.float32),
        offset=np.where(is_leaf, np.cumsum(member_counts) - member_counts, right_child).astype(np.int32),
        members=in_bag.ravel()[np.lexsort((in_bag.ravel(), leaves))].astype(np.int32),
    )
    out_of_bag = np.ones(in_bag.shape, bool)
    np.put_along_axis(out_of_bag, in_bag, False, axis=1)
    queries = [
        Query(impute_mean(row), *find_neighbors(forest._replace(roots=forest.roots[tree_mask]), row, len(scores)))
        for row, tree_mask in zip(scores, out_of_bag.T, strict=True)
    ]
    return forest, queries
