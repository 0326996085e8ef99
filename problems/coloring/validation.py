"""Validation of parsed edges, shared by all graph formats."""

import re

import numpy as np

from problems.coloring.graph import Graph, build_graph
from problems.coloring.limits import EDGES, VERTICES
from problems.diagnostics import Warn, check_item_count
from problems.errors import TooLargeError
from problems.kernels import Int32Matrix

# A coloring lists every vertex, so without this limit a short file could demand any amount of memory.
MAX_EXCESS_VERTICES = 1_000_000
VERTEX_ZERO_MESSAGE = "there is no vertex 0: vertices are numbered from 1, so add 1 to each"


def build_checked_graph(edges: Int32Matrix, declared_count: int | None, warn: Warn, first_vertex: int = 1) -> Graph:
    """Vertices are numbered from 0 in `edges`, and from `first_vertex` in the upload."""
    vertex_count = max(declared_count or 0, int(edges.max(initial=-1)) + 1)
    VERTICES.check(vertex_count)
    EDGES.check(len(edges))
    if vertex_count > edges.size + MAX_EXCESS_VERTICES:
        raise TooLargeError(
            f"the graph has {vertex_count:,} vertices but only {len(edges):,} edges; at most {MAX_EXCESS_VERTICES:,} "
            "vertices may be unused, so number them without gaps"
        )
    if declared_count is not None and vertex_count > declared_count:
        warn(f"{declared_count:,} vertices are declared, but the edges use {vertex_count:,}; all were read")
    if (loops := np.flatnonzero(edges[:, 0] == edges[:, 1])).size:
        warn(
            "loops (edges from a vertex to itself) were ignored, since no coloring could satisfy them: "
            f"{loops.size:,} in all, the first at vertex {edges[loops[0], 0] + first_vertex}"
        )
    return build_graph(vertex_count, edges)


def check_edge_count(declared_count: int, edges: Int32Matrix, graph: Graph, ignore_header: bool, warn: Warn) -> None:
    """Reject a truncated file. A header may count the lines, the distinct edges, or each edge in both directions."""
    if declared_count == len(edges):
        return
    distinct_count = graph.edge_count + np.unique(edges[edges[:, 0] == edges[:, 1], 0]).size
    # If edges repeat, a header of twice the line count means a truncated file that lists both directions.
    if 2 * graph.edge_count <= declared_count <= 2 * distinct_count and declared_count > len(edges):
        warn(
            f"the header declares {declared_count:,} edges, but the file has {len(edges):,}; "
            "it seems to count each in both directions"
        )
    elif distinct_count < declared_count < len(edges):
        check_item_count(declared_count, distinct_count, "distinct edges", ignore_header, warn)
    else:
        check_item_count(declared_count, len(edges), "edges", ignore_header, warn)


def check_last_edge(data: bytes, edges: Int32Matrix, vertex_count: int, warn: Warn) -> None:
    """A final "1 2" without a line end may be the start of "1 23". Intact files end like this too, so it is read."""
    last_vertex = int(edges[-1, 1]) + 1 if len(edges) else vertex_count
    if 10 * last_vertex <= vertex_count and re.search(rb"\d[ \t,;]++%d\Z" % last_vertex, data[-40:]):
        warn(f"the last line has no line end, so its vertex {last_vertex} may be a longer number that was truncated")
