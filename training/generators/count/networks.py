"""Applications of model counting: inference in Bayesian networks, and the configurations of a product line."""

import itertools
from typing import Annotated

import numpy as np

from training.generators.generator import Parameters, require
from training.generators.parameter import Meta
from training.generators.sampling import draw_bool, draw_float, draw_int, draw_log_int
from training.generators.sat.cnf import FALSE, TRUE, Cnf, check_size


def sample_bayesian(rng: np.random.Generator) -> Parameters:
    reach = draw_int(rng, 10, 32)
    return {
        "nodes": round(reach * draw_float(rng, 4, 16)),
        "reach": reach,
        "parents": draw_int(rng, 2, 3),
        "certain_share": draw_float(rng, 0.1, 0.8),
        "observed_share": draw_float(rng, 0.02, 0.15),
    }


def encode_bayesian(
    rng: np.random.Generator,
    nodes: Annotated[int, Meta("nodes", 1)],
    reach: Annotated[int, Meta("preceding nodes from which a node's parents are drawn", 0)],
    parents: Annotated[int, Meta("parents of each node", 0, 10)],
    certain_share: Annotated[float, Meta("fraction of table rows that are deterministic", 0, 1)],
    observed_share: Annotated[float, Meta("fraction of the nodes that are observed", 0, 1)],
) -> Cnf:
    """A Bayesian network with evidence; each row of a node's table is deterministic or has its own variable."""
    require(parents <= reach, f"reach must be at least the {parents} parents")
    check_size(nodes * 2 ** (parents + 1), parents + 2)
    cnf = Cnf()
    true_literals: list[int] = []  # each node's true literal in one forward sample, so that the evidence is consistent
    for index in range(nodes):
        node, is_true = cnf.new_variable(), draw_bool(rng, 0.5)
        inputs = rng.permutation(true_literals[max(0, index - reach) :])[:parents].tolist()
        for row, signs in enumerate(itertools.product((1, -1), repeat=len(inputs))):
            other_row = [-sign * literal for sign, literal in zip(signs, inputs, strict=True)]
            value = is_true if row == 0 else draw_bool(rng, 0.5)
            outcome = (TRUE if value else FALSE) if inputs and draw_bool(rng, certain_share) else cnf.new_variable()
            cnf.add_clause(*other_row, -outcome, node)
            cnf.add_clause(*other_row, outcome, -node)
        true_literals.append(node if is_true else -node)
        if draw_bool(rng, observed_share):
            cnf.add_clause(true_literals[-1])
    return cnf


def sample_feature_model(rng: np.random.Generator) -> Parameters:
    features = draw_log_int(rng, 200, 3_500)
    return {"features": features, "rules": round(features**0.5 * draw_float(rng, 3, 7))}


def encode_feature_model(
    rng: np.random.Generator,
    features: Annotated[int, Meta("features", 3)],
    rules: Annotated[int, Meta("cross-tree constraints", 0)],
) -> Cnf:
    """Configure a product from a tree of optional and alternative features, with cross-tree constraints."""
    check_size(2 * features + rules)
    cnf = Cnf()
    cnf.add_clause(cnf.new_variable())
    while cnf.variable_count < features:
        parent = draw_int(rng, 1, cnf.variable_count)
        children = cnf.new_variables(min(draw_int(rng, 2, 7), features - cnf.variable_count))
        cnf.add_columns(-children, parent)
        if draw_bool(rng, 0.5):
            cnf.add_clause(-parent, *children.tolist())
            if draw_bool(rng, 0.6):
                cnf.add_at_most_one(children)
    for _ in range(rules):
        feature, *others = (rng.choice(features, draw_int(rng, 2, 3), replace=False) + 1).tolist()
        cnf.add_clause(-feature, *(other if draw_bool(rng, 0.6) else -other for other in others))
    return cnf
