"""Structured instances for the compression experiment, each with a random counterpart of the same size."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from predictor.job import read_job
from predictor.options import SolveOptions
from problems.coloring.graph import Graph, build_graph
from problems.named_graph import to_matrix
from problems.sat.formula import Formula, build_formula
from problems.sat.graph import build_variable_graph
from problems.sparse import get_row_sizes
from solvers.engines.loading import to_dimacs_literals
from training.generators.registry import find_generator

# The paper's graphs have 34 to 337 vertices. Ours have 185 or more, too hard when random, so subgraphs are used.
VERTEX_COUNTS = range(35, 180, 15)
VARIABLE_COUNTS = (30, 45, 60, 75, 100, 140, 200, 285)  # the paper's subformulas have 75 to 285
PROGRAMS = ("mulsol", "fpsol2", "inithx")
FAMILIES = ("ais", "beijing", "bf", "dubois", "fpga-routing", "ii", "logistics", "parity", "qg", "ssa")
GENERATORS = ("fpga_routing", "factoring", "logic_miter", "machine_bmc", "planning", "quasigroup_completion")
_MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class InstancePair:
    name: str
    structured: Any
    random: Any
    is_full_size: bool = False


def generate_graph_pairs(data_directory: Path, rng: np.random.Generator) -> Iterator[InstancePair]:
    for path in sorted(path for program in PROGRAMS for path in (data_directory / "coloring").glob(f"{program}*")):
        graph, name = _read_instance(path), path.name.partition(".col")[0]
        for size in VERTEX_COUNTS:
            subgraph = graph.induce_subgraph(
                np.sort(rng.choice(graph.vertex_count, size, replace=False)).astype(np.int32)
            )
            yield InstancePair(name, subgraph, _generate_random_graph(subgraph, rng))
        yield InstancePair(name, graph, _generate_random_graph(graph, rng), is_full_size=True)


def generate_formula_pairs(data_directory: Path, rng: np.random.Generator) -> Iterator[InstancePair]:
    """From the smallest file of each family that is large enough, and from the first such seed of each generator."""
    files = {
        name: map(_read_instance, sorted((data_directory / "sat" / name).iterdir(), key=_get_file_size))
        for name in FAMILIES
    }
    for name, formulas in (files | {name: _generate_formulas(name) for name in GENERATORS}).items():
        formula = next((formula for formula in formulas if formula.variable_count >= VARIABLE_COUNTS[-2]), None)
        for subformula in _extract_subformulas(formula, rng) if formula else ():
            yield InstancePair(name, subformula, _generate_random_formula(subformula, rng))


def _get_file_size(path: Path) -> int:
    return path.stat().st_size


def _read_instance(path: Path) -> Any:
    return read_job(path.read_bytes(), SolveOptions(), _MAX_BYTES).instance


def _generate_formulas(name: str) -> Iterator[Formula]:
    generator = find_generator("sat", name)
    return (
        generator.build_instance(seed, generator.sample_parameters(seed) | {"shuffled": False}) for seed in range(10)
    )


def _generate_random_graph(graph: Graph, rng: np.random.Generator) -> Graph:
    pairs = np.column_stack(np.triu_indices(graph.vertex_count, 1))
    return build_graph(graph.vertex_count, rng.choice(pairs, graph.edge_count, replace=False))


def _extract_subformulas(formula: Formula, rng: np.random.Generator) -> Iterator[Formula]:
    """The clauses within the variables nearest to a random one, which keeps every type of constraint."""
    graph = nx.from_numpy_array(to_matrix(build_variable_graph(formula).build()))
    component = sorted(max(nx.connected_components(graph), key=len))
    sizes, literals = get_row_sizes(formula.clauses), formula.clauses.items
    for size in (size for size in VARIABLE_COUNTS if size <= len(component)):
        nearest = [*nx.bfs_tree(graph, int(rng.choice(component)))][:size]
        inside = np.minimum.reduceat(np.isin(literals >> 1, nearest), formula.clauses.offsets[:-1].astype(np.intp))
        kept = to_dimacs_literals(literals[inside.repeat(sizes)])
        numbers = np.unique(np.abs(kept), return_inverse=True)[1] + 1
        if kept.size:
            yield build_formula(np.insert(np.sign(kept) * numbers, np.cumsum(sizes[inside]), 0).astype(np.int32))


def _generate_random_formula(formula: Formula, rng: np.random.Generator) -> Formula:
    """With clauses of the same lengths, all true under one hidden assignment."""
    planted = rng.choice([-1, 1], formula.variable_count)
    literals: list[int] = []
    for size in get_row_sizes(formula.clauses).tolist():
        variables, agreements = rng.choice(formula.variable_count, size, replace=False), np.full(size, -1)
        while agreements.max() < 0:
            agreements = rng.choice([-1, 1], size)
        literals += [*((variables + 1) * planted[variables] * agreements), 0]
    return build_formula(np.array(literals, np.int32), formula.variable_count)
