"""Size limits for graphs."""

from problems.limits import Limit, register_limit

# Vertex indices must fit in 31 bits, and offsets into the adjacency lists in 32.
MAX_VERTEX = 2**31 - 1
VERTICES = register_limit("max_vertices", Limit(50_000_000, "the graph", "vertices", ceiling=MAX_VERTEX))
EDGES = register_limit("max_edges", Limit(200_000_000, "the graph", "edges", ceiling=2**31 - 1))
