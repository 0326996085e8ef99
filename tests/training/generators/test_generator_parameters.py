import math
import tracemalloc
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

from predictor.kinds.registry import KINDS
from problems.errors import InputError, TooLargeError
from training.data.sources import generate_instance
from training.data.store import read_records
from training.generators.generator import Generator
from training.generators.parameter import Meta
from training.generators.registry import GENERATORS, find_generator, list_training_names
from training.generators.request import Request


def draw_samples(kind, name, *assignments):
    generator = find_generator(kind, name)
    return [generator.sample_typical_parameters(seed, generator.parse_assignments(assignments)) for seed in range(25)]


@pytest.mark.parametrize("kind", GENERATORS)
def test_sampled_values_round_trip_through_text(kind):
    for generator in GENERATORS[kind].values():
        for seed in range(5):
            parameters = generator.sample_parameters(seed)
            fixed = generator.parse_assignments([f"{name}={value}" for name, value in parameters.items()])
            assert generator.sample_parameters(seed, fixed).items() >= parameters.items(), generator.name


@pytest.mark.parametrize("kind", GENERATORS)
def test_every_parameter_is_declared_with_a_description(kind):
    assert all(generator.example_values.keys() <= generator.signature.keys() for generator in GENERATORS[kind].values())
    assert all(
        each.meta.description for generator in GENERATORS[kind].values() for each in generator.signature.values()
    )


@pytest.mark.parametrize("kind", GENERATORS)
def test_shipped_recipes_reproduce_their_stored_features(kind):
    (export,) = Path(__file__).parents[3].glob(f"models/{kind}/*/runs.jsonl.gz")
    table = KINDS[kind]
    records = [record for record in read_records(export, kind) if record.recipe]
    records.sort(key=lambda record: -(record.features.get(table.size_feature) or math.inf))
    smallest = {record.recipe.generator: record for record in records}
    assert smallest.keys() == set(list_training_names(kind))
    for name, record in smallest.items():
        if not name.startswith("large"):
            instance = table.read(generate_instance(kind, record.recipe), {}, lambda note: None)
            for group in table.feature_groups:
                if group.is_probe and kind == "coloring":  # its other groups describe what the probes leave open
                    group.measure(instance)
                elif not group.is_probe and record.features.get(group.feature_names[0]) is not None:
                    stored = np.array([record.features.get(feature) for feature in group.feature_names], float)
                    assert list(group.measure(instance).values) == pytest.approx(stored, 1e-3, 1e-6, nan_ok=True), name


def test_sampling_is_conditioned_on_fixed_parameters():
    assert all(20 < each["ratio"] < 22 for each in draw_samples("sat", "threshold_ksat", "width=5"))
    assert {each["width"] for each in draw_samples("sat", "threshold_ksat", "variables=200")} == {3}
    assert all(each["choices"] <= 4 for each in draw_samples("sat", "pigeonhole", "holes=4"))
    assert all(1_000 < each["edges"] < 30_000 for each in draw_samples("sat", "coloring", "vertices=2000"))
    assert all(each.get("longest", 0) <= 5 for each in draw_samples("wdp", "scheduling", "goods=10"))
    assert all(each["high"] > 5 for each in draw_samples("wdp", "L3", "low=5"))
    assert {each["players"] for each in draw_samples("game", "CovariantGame", "correlation=-0.9")} == {2}
    assert all(each["actions"] <= 7 for each in draw_samples("game", "RandomGame", "players=6"))
    assert all(each == {"players": 2, "actions": 300} for each in draw_samples("game", "RandomGame", "actions=300"))


def test_typical_games_are_neither_large_nor_rounded():
    for each in draw_samples("game", "RandomGame"):
        assert each["players"] * each["actions"] ** each["players"] <= 100_000
        assert "levels" not in each


def test_a_generator_is_described_by_its_builder_signature():
    def build(
        rng,
        nodes: Annotated[int, Meta("vertices")],
        loops: bool,
        shape: Annotated[str, Meta("graph type", choices=("ring", "star"))] = "ring",
    ):
        """A graph."""

    generator = Generator("graph", lambda rng: {"nodes": 5, "loops": False}, build)
    assert [(each.name, each.type, each.default, each.meta.description) for each in generator.signature.values()] == [
        ("nodes", int, None, "vertices"),
        ("loops", bool, None, ""),
        ("shape", str, "ring", "graph type"),
    ]
    fixed = generator.parse_assignments(["NODES = 1e3", "shape=Star", "loops=YES"])
    assert generator.sample_parameters(0, fixed) == {"nodes": 1_000, "shape": "star", "loops": True}


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["width"], "expected NAME=VALUE, found 'width'"),
        (["depth=3"], "no parameter 'depth' for threshold_ksat; there are width, variables"),
        (["width=3.5"], "width must be an integer, not '3.5'"),
        (["width=1e999999999"], "width must be an integer"),
        (["ratio=4,2"], "ratio must be a finite number"),
        (["ratio=nan"], "ratio must be a finite number"),
        (["shuffled=maybe"], "shuffled must be true or false"),
        (["width=1"], "width must be at least 2, not 1"),
        (["width=3", "Width=4"], "width is given twice"),
        (["width=7", "variables=6"], "need more than 6 variables"),
    ],
)
def test_invalid_assignments_raise_an_input_error(assignments, message):
    with pytest.raises(InputError, match=message):
        Request("sat", "threshold_ksat", (), assignments).build_instance(0)


@pytest.mark.parametrize(
    ("kind", "name", "assignments"),
    [
        ("game", "RandomGame", ["players=12", "actions=10"]),
        ("game", "GreedyGame", ["items=16", "first_most=16"]),
        ("sat", "threshold_ksat", ["variables=1e9"]),
        ("sat", "quasigroup_existence", ["order=300"]),
        ("sat", "queue_bmc", ["steps=1e9"]),
        ("wdp", "L3", ["bids=1e7"]),
        ("wdp", "L1", ["goods=1e6", "bids=1e4"]),
        ("wdp", "regions", ["goods=1e5", "bids=10"]),
        ("wdp", "paths", ["goods=1e6"]),
        ("coloring", "sparse", ["vertices=1e7", "degree=100"]),
        ("coloring", "queens", ["rows=200", "columns=200"]),
        ("coloring", "timetable", ["exams=1e4", "students=1e6"]),
        ("count", "banded", ["variables=1e9"]),
        ("count", "bayesian_network", ["nodes=1e9"]),
        ("count", "bounded_treewidth", ["variables=1e6", "treewidth=1e4"]),
        ("count", "circuit", ["gates=1e9"]),
        ("count", "colorings", ["colors=1e6"]),
        ("count", "feature_model", ["rules=1e9"]),
        ("count", "hashed", ["equations=1e9"]),
        ("count", "independent_sets", ["vertices=1e9"]),
        ("count", "knapsack", ["items=1e9"]),
        ("count", "queens", ["side=2000"]),
    ],
)
def test_sizes_above_a_limit_are_rejected_before_allocation(kind, name, assignments):
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError):
            Request(kind, name, (), assignments).build_instance(0)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
