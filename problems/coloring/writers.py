"""Output formats for graphs."""

import msgspec

from problems.coloring.dimacs import write_col
from problems.coloring.graph import Graph
from problems.file_format import FileFormat


def write_json(graph: Graph) -> bytes:
    return msgspec.json.encode({"vertices": graph.vertex_count, "edges": (graph.list_edges() + 1).tolist()}) + b"\n"


FORMATS = {"col": FileFormat(".col", write_col), "json": FileFormat(".json", write_json)}
