"""A quantile regression forest, which weights the training instances by their similarity to an instance."""

from typing import NamedTuple

import numpy as np

from problems.kernels import Float32s, Floats, Int32s, inline_kernel, kernel, to_int64


class Forest(NamedTuple):
    """All trees' nodes, in depth-first order: a node's left child is the next node."""

    roots: Int32s
    split_feature: Int32s  # at a leaf, minus the number of its members
    threshold: Float32s
    offset: Int32s  # the offset to the right child; at a leaf, its start index in `members`
    members: Int32s  # the training instances of each tree's bootstrap sample, with repeats, grouped by leaf


@kernel
def compute_neighbor_weights(forest: Forest, scores: Float32s, instance_count: int) -> Floats:
    """Each training instance's weight in the leaves that the feature `scores` reach (Meinshausen 2006). Sums to 1."""
    weights = np.zeros(instance_count)
    for root in forest.roots:
        node = to_int64(root)
        while forest.split_feature[node] >= 0:
            goes_left = scores[forest.split_feature[node]] <= forest.threshold[node]
            node += 1 if goes_left else forest.offset[node]
        start, count = forest.offset[node], -forest.split_feature[node]
        for position in range(start, start + count):
            weights[forest.members[position]] += 1 / (count * forest.roots.size)
    return weights


@kernel
def compute_contributions(forest: Forest, scores: Float32s, values: Floats) -> Floats:
    """Per feature, the change in the mean of `values` (one per training instance) along the paths of `scores`."""
    prefix_sums = np.zeros(forest.members.size + 1)
    for position, member in enumerate(forest.members):
        prefix_sums[position + 1] = prefix_sums[position] + values[member]
    effects, sample_size = np.zeros(scores.size), forest.members.size // forest.roots.size
    for root in forest.roots:
        node, start = to_int64(root), _find_first_member(forest, to_int64(root))
        end = start + sample_size
        while forest.split_feature[node] >= 0:
            feature, parent_mean = forest.split_feature[node], (prefix_sums[end] - prefix_sums[start]) / (end - start)
            right = node + forest.offset[node]
            if scores[feature] <= forest.threshold[node]:
                node, end = node + 1, _find_first_member(forest, right)
            else:
                node, start = right, _find_first_member(forest, right)
            child_mean = (prefix_sums[end] - prefix_sums[start]) / (end - start)
            effects[feature] += (child_mean - parent_mean) / forest.roots.size
    return effects


@inline_kernel
def _find_first_member(forest: Forest, node: int) -> int:
    while forest.split_feature[node] >= 0:
        node += 1
    return to_int64(forest.offset[node])
