import itertools

import networkx as nx
import numpy as np
import pytest

from predictor.kinds.registry import KINDS
from problems.count.answer import describe_answer
from problems.errors import InputError
from training.generators.registry import GENERATORS

BY_NAME = GENERATORS["count"]


def count_models(name, seed=0, **parameters):
    formula, answers = BY_NAME[name].build_instance(seed, parameters), []
    KINDS["count"].get_solver("components-guided").solve(formula, answers.append)
    return int(describe_answer(formula, answers[0])["count"])


@pytest.mark.parametrize("name", BY_NAME)
def test_the_seed_determines_the_formula(name):
    generator = BY_NAME[name]
    first, repeated, other = (
        KINDS["count"].write(generator.build_instance(seed, generator.sample_parameters(seed))) for seed in (1, 1, 2)
    )
    assert first == repeated != other
    assert generator.summary.endswith(".")


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("independent_sets", {"shape": "grid", "vertices": 25, "degree": 4}, 55_447),
        ("matchings", {"shape": "grid", "vertices": 16, "degree": 4, "perfect": False}, 10_012),
        ("matchings", {"shape": "grid", "vertices": 64, "degree": 4, "perfect": True}, 12_988_816),
        ("colorings", {"shape": "grid", "vertices": 16, "degree": 4, "colors": 3}, 7_812),
        ("dominating_sets", {"shape": "grid", "vertices": 16, "degree": 4}, 28_661),
        ("independent_sets", {"shape": "geometric", "vertices": 9, "degree": 0}, 512),
        ("banded", {"variables": 10, "band": 1, "width": 3}, 144),
        ("queens", {"side": 7, "blocked": 0}, 40),
        ("knapsack", {"items": 10, "bits": 1, "fill": 0.3}, 1 + 10 + 45 + 120),
        ("circuit", {"inputs": 9, "gates": 40, "xor_share": 0.3, "outputs": 0}, 512),
    ],
)
def test_known_counts(name, parameters, expected):
    assert count_models(name, **parameters) == count_models(name, shuffled=True, **parameters) == expected


def test_planted_formulas_are_satisfiable():
    for seed in range(10):
        assert count_models("circuit", seed, inputs=8, gates=40, xor_share=0.5, outputs=12)
        assert count_models("bayesian_network", seed, nodes=20, reach=4, parents=2, certain_share=1, observed_share=0.8)
        assert count_models("bounded_treewidth", seed, variables=30, treewidth=4, ratio=8, reach=3)


def test_bounded_treewidth_is_bounded():
    formula = BY_NAME["bounded_treewidth"].build_instance(0, {"variables": 80, "treewidth": 4, "ratio": 30, "reach": 9})
    rows = (formula.clauses.items.reshape(-1, 3) >> np.uint32(1)).tolist()
    graph = nx.Graph(pair for row in rows for pair in itertools.combinations(row, 2))
    assert nx.approximation.treewidth_min_fill_in(graph)[0] == 4


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("colorings", {"shape": "torus"}),
        ("colorings", {"colors": 0}),
        ("matchings", {"shape": "grid", "degree": 5}),
        ("queens", {"blocked": 10_000}),
        ("bounded_treewidth", {"treewidth": 10_000}),
        ("bayesian_network", {"certain_share": 1.5}),
        ("knapsack", {"bits": 0}),
        ("hashed", {"length": 1_000}),
    ],
)
def test_invalid_parameters_are_rejected(name, overrides):
    with pytest.raises(InputError, match=list(overrides)[-1]):
        BY_NAME[name].build_instance(0, BY_NAME[name].sample_parameters(0) | overrides)
