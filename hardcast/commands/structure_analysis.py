"""The backend of `hardcast structure`. It runs in this process: the search is bounded, so no worker has to limit it."""

from collections.abc import Mapping
from math import comb
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from features.gsa.coding import find_exception_pairs
from features.gsa.description import GraphObject, ObjectType
from features.gsa.search import VERTEX_LIMIT, analyze_graph
from hardcast.backends.backend import OnEvent, Reply
from hardcast.output.terminal import translate_write_errors
from predictor.job import read_job
from predictor.kinds.lookup import get_kind
from predictor.kinds.registry import KINDS
from predictor.options import SolveOptions, parse_options
from predictor.settings import read_settings
from predictor.workers.warmup import load_kernels
from problems.errors import InputError
from problems.kernels import BitMatrix
from problems.named_graph import count_graph_edges, get_induced_matrix


class StructureBackend:
    def __init__(self, options: Mapping[str, Any], seed: int, effort: float, plot_path: Path | None) -> None:
        self._options, self._settings = parse_options(SolveOptions, options), read_settings()
        if self._options.kind:
            get_kind(self._options.kind)
        self._seed, self._effort, self._plot_path = seed, effort, plot_path
        load_kernels(kinds=())

    def read(self, file: BinaryIO) -> bytes:
        body = file.read(self._settings.upload_limit_bytes + 1)
        self._settings.check_upload_size(len(body))
        return body

    def execute(self, body: bytes, on_event: OnEvent) -> Reply:
        job = read_job(body, self._options, self._settings.max_instance_bytes)
        if job.kind.graph is None:
            others = ", ".join(kind.name for kind in KINDS.values() if kind.graph)
            raise InputError(f"the kind {job.kind.name} has no graph to describe; these have one: {others}")
        named = job.kind.graph(job.instance)
        VERTEX_LIMIT.check(len(named.names), f"the graph of {len(named.names):,} {named.vertex_noun}")
        graph, names = named.build(), np.array(named.names, object).tolist()
        description = analyze_graph(graph, self._seed, self._effort)
        if self._plot_path:
            from hardcast.output.structure_plot import plot_structure  # matplotlib is slow to load

            with translate_write_errors(self._plot_path):
                plot_structure(graph, description, names, self._plot_path)
        return {
            "kind": job.kind.name,
            "vertices_are": named.vertex_noun,
            "vertex_count": len(graph),
            "edge_count": count_graph_edges(graph),
            "bits": description.bits,
            "matrix_bits": comb(len(graph), 2),
            "objects": [_describe_part(graph, part, names) for part in description.objects],
            "further_edge_count": description.further_edge_count,
            "overlaps": [names[vertex] for vertex in np.flatnonzero(description.cover_counts > 1)],
            "warnings": job.warnings,
        }

    def close(self) -> None:
        """Nothing was started."""


def _describe_part(graph: BitMatrix, part: GraphObject, names: list[str | int]) -> Reply:
    vertex_names = [names[vertex] for vertex in part.vertices]
    edges = (
        len(vertex_names) - 1
        if part.object_type is ObjectType.PATH
        else int(np.count_nonzero(get_induced_matrix(graph, part.vertices))) // 2
    )
    entry: Reply = {"type": part.object_type.value, "vertices": vertex_names, "edge_count": edges}
    if key := {ObjectType.COMPLETE: "missing_edges", ObjectType.EMPTY: "edges"}.get(part.object_type):
        entry[key] = [
            [vertex_names[first], vertex_names[second]] for first, second in find_exception_pairs(graph, part)
        ]
    return entry
