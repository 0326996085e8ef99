import json

import networkx as nx
import numpy as np
import pytest

from problems.coloring.dimacs import write_col
from problems.errors import InputError
from solvers.coloring import SOLVERS
from training.generators.coloring import GENERATORS

BY_NAME = {generator.name: generator for generator in GENERATORS}
for_each_generator = pytest.mark.parametrize("generator", GENERATORS, ids=BY_NAME)


def build_graph(name, **parameters):
    return BY_NAME[name].build_instance(0, parameters)


@for_each_generator
def test_the_seed_determines_the_graph(generator):
    parameters = json.loads(json.dumps(generator.sample_parameters(3)))
    first, repeated, other = (write_col(generator.build_instance(seed, parameters)) for seed in (3, 3, 4))
    assert first == repeated != other
    assert generator.summary


@for_each_generator
def test_out_of_range_parameters_are_rejected(generator):
    parameters = generator.sample_parameters(0)
    for name in (name for name, value in parameters.items() if not isinstance(value, bool)):
        for value in (-1, 10**12):
            with pytest.raises(InputError, match=f"^{name} must be at (least|most)"):
                generator.build_instance(0, {**parameters, name: value})


@pytest.mark.parametrize(
    ("name", "parameters", "reference"),
    [
        ("kneser", {"elements": 5, "size": 2, "kept": 1}, nx.petersen_graph()),
        (
            "mycielski",
            {"base_vertices": 2, "base_density": 1, "levels": 3, "layers": 2, "dropped": 0},
            nx.mycielski_graph(5),
        ),
        ("circulant", {"vertices": 7, "steps": 1, "dropped": 0}, nx.cycle_graph(7)),
        ("edge_coloring", {"teams": 9, "rounds": 2}, nx.cycle_graph(9)),
        ("queens", {"rows": 2, "columns": 2, "holes": 0}, nx.complete_graph(4)),
    ],
)
def test_graph_is_isomorphic_to_the_reference(name, parameters, reference):
    assert nx.is_isomorphic(nx.Graph(build_graph(name, **parameters).list_edges().tolist()), reference)


@pytest.mark.parametrize(
    ("name", "parameters", "chromatic"),
    [
        ("planted", {"vertices": 60, "colors": 4, "degree": 25}, 4),
        ("flat", {"vertices": 62, "colors": 5, "density": 0.7}, 5),
        ("leighton", {"vertices": 80, "colors": 7, "degree": 25}, 7),
        ("latin_square", {"order": 7, "filled": 0.5}, 7),
        ("school", {"classes": 6, "periods": 8, "clash_chance": 0.4}, 8),
        ("queens", {"rows": 6, "columns": 6, "holes": 0}, 7),
    ],
)
def test_graph_has_the_expected_chromatic_number(name, parameters, chromatic):
    answers = []
    SOLVERS[0].solve(build_graph(name, **parameters), answers.append)
    assert (answers[-1].color_count, answers[-1].lower_bound) == (chromatic, chromatic)


def test_a_flat_graph_has_nearly_equal_degrees():
    flat, uniform = (
        build_graph("flat", vertices=200, colors=10, density=0.5),
        build_graph("uniform", vertices=200, density=0.45),
    )
    assert flat.edge_count == pytest.approx(uniform.edge_count, rel=0.05)
    assert np.std(flat.degrees) < np.std(uniform.degrees) / 3
