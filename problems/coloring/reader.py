"""Format detection and dispatch for graph uploads."""

from collections.abc import Mapping
from typing import Any

from problems.coloring.dimacs import is_col, is_headerless_col, read_col
from problems.coloring.edge_list import read_edge_list
from problems.coloring.graph import Graph
from problems.coloring.json_format import read_json
from problems.coloring.matrix_market import is_matrix_market, read_matrix_market
from problems.diagnostics import Warn
from problems.upload import is_json

EXAMPLES = {
    "text/plain": "p edge 5 6\ne 1 2\ne 2 3\ne 3 4\ne 4 5\ne 5 1\ne 1 3\n",
    "application/json": '{"vertices": 5, "edges": [[1, 2], [2, 3], [3, 4], [4, 5], [5, 1]]}',
}


def is_graph(data: bytes) -> bool:
    """An edge list has no header that identifies it, so it needs the option `kind`."""
    return is_col(data) or is_matrix_market(data)


def read_graph(data: bytes, options: Mapping[str, Any], warn: Warn) -> Graph:
    if is_json(data):
        return read_json(data, warn)
    ignore_header = options.get("ignore_header", False)
    if is_col(data) or is_headerless_col(data):
        return read_col(data, warn, ignore_header)
    if is_matrix_market(data):
        return read_matrix_market(data, warn, ignore_header)
    return read_edge_list(data, warn, ignore_header)
