"""A plot of a graph's description: its objects as rings, and its adjacency matrix in their order."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from features.gsa.coding import get_vertex_order
from features.gsa.description import Description, ObjectType
from hardcast.output.terminal import escape_unprintable
from problems.kernels import BitMatrix, FloatMatrix
from problems.named_graph import count_graph_edges, to_matrix

_COLORS = {
    ObjectType.VERTEX: "dimgray",
    ObjectType.EMPTY: "tab:green",
    ObjectType.CHAOS: "tab:orange",
    ObjectType.COMPLETE: "tab:blue",
    ObjectType.PATH: "tab:red",
}
# A cell of the matrix is a row of this: for each shape a tint for a pair with no edge, and then its full color.
_PALETTE = to_rgba_array([*_COLORS.values()] * 2, [0, 0.15, 0.15, 0.15, 0, 1, 1, 1, 1, 1])
_TINT = {shape: row for row, shape in enumerate(_COLORS)}
_EDGE = len(_COLORS)

_MAX_DRAWN_EDGES = 20_000  # more are unreadable, so such a graph gets the matrix alone
_MAX_LABELS = 200
_LABEL_LENGTH = 12
_MAX_CELLS_PER_SIDE = 600  # each cell needs a pixel


def plot_structure(graph: BitMatrix, description: Description, names: Sequence[str | int], path: Path) -> None:
    cells, with_rings = _compute_palette_indices(graph, description), count_graph_edges(graph) <= _MAX_DRAWN_EDGES
    figure = Figure((8 + 8 * with_rings, 9), layout="compressed")
    panels = figure.subplots(1, 1 + with_rings, squeeze=False)[0]
    if len(graph):
        if with_rings:
            _draw_rings(panels[0], cells, description, names)
        order = get_vertex_order(description)
        _draw_matrix(panels[-1], cells[np.ix_(order, order)])
    labels = {
        shape: "further vertex or edge" if shape is ObjectType.VERTEX else shape.replace("_", "-")
        for shape in ObjectType
    }
    legend_handles = [Patch(color=_COLORS[shape], label=label) for shape, label in labels.items()]
    figure.legend(handles=legend_handles, loc="outside lower center", ncols=len(legend_handles))
    figure.suptitle(f"{len(graph):,} vertices and {count_graph_edges(graph):,} edges in {description.bits:,} bits")
    figure.savefig(path, dpi=100)


def _compute_palette_indices(graph: BitMatrix, description: Description) -> NDArray[np.uint8]:
    """For each pair of vertices, its row of the palette."""
    cells = np.zeros((len(graph), len(graph)), np.uint8)
    for shape, vertices in reversed(description.objects):
        if shape is ObjectType.PATH:
            cells[vertices[:-1], vertices[1:]] = cells[vertices[1:], vertices[:-1]] = _TINT[shape]
        else:
            cells[np.ix_(vertices, vertices)] = _TINT[shape]
    cells += to_matrix(graph) * np.uint8(_EDGE)
    return cells


def _draw_matrix(axes: Axes, cells: NDArray[np.uint8]) -> None:
    count = len(cells)
    starts = np.arange(0, count, -(-count // _MAX_CELLS_PER_SIDE))
    for axis in (0, 1):  # the highest row of the palette wins, so that no edge is lost
        cells = np.maximum.reduceat(cells, starts, axis)
    axes.imshow(_PALETTE[cells], interpolation="none", extent=(0, count, count, 0))
    axes.set_title("adjacency matrix, with the vertices in the order of the objects", size=10)


def _draw_rings(axes: Axes, cells: NDArray[np.uint8], description: Description, names: Sequence[str | int]) -> None:
    """A vertex of several objects is drawn in the ring of the first."""
    ring_key_by_vertex: dict[int, tuple[ObjectType, int]] = {}
    for number, (shape, vertices) in enumerate(description.objects):
        for vertex in vertices:
            ring_key_by_vertex.setdefault(vertex, (shape, 0 if shape is ObjectType.VERTEX else number))
    rings: dict[tuple[ObjectType, int], list[int]] = {}
    for vertex, ring_key in ring_key_by_vertex.items():
        rings.setdefault(ring_key, []).append(vertex)
    points = _compute_ring_layout([*rings.values()])

    edges = np.argwhere(np.triu(cells >= _EDGE))
    rows = cells[edges[:, 0], edges[:, 1]]
    for mask, style in ((rows == _EDGE, "dashed"), (rows > _EDGE, "solid")):
        lines = [*points[edges[mask]]]
        axes.add_collection(LineCollection(lines, colors=_PALETTE[rows[mask]], linestyles=style, linewidths=0.4))
    colors = [_COLORS[ring_key_by_vertex[vertex][0]] for vertex in range(len(points))]
    axes.scatter(points[:, 0], points[:, 1], s=min(30, 3000 / len(points)), c=colors, zorder=3)
    for name, point in zip(names, points, strict=True) if len(points) <= _MAX_LABELS else ():
        label = escape_unprintable(str(name)[:_LABEL_LENGTH])
        axes.annotate(label, point, (2, 3), textcoords="offset points", size=6, parse_math=False, zorder=4)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _compute_ring_layout(rings: list[list[int]]) -> FloatMatrix:
    """Each vertex's point, with the rings themselves on a ring, each with an arc that grows with its radius."""
    radii = np.sqrt([len(ring) - 1 for ring in rings])
    arcs = 2.4 * radii + 1
    angles = 2 * np.pi * (np.cumsum(arcs) - arcs / 2) / arcs.sum()
    half_angles = np.pi * arcs / arcs.sum()
    distance = (arcs / 2 / np.sin(np.minimum(half_angles, np.pi / 2))).max()
    points = np.empty(sum(map(len, rings)), complex)
    for ring, radius, angle in zip(rings, radii, angles, strict=True):
        points[ring] = distance * np.exp(1j * angle) + radius * np.exp(2j * np.pi * np.arange(len(ring)) / len(ring))
    return np.column_stack([points.real, points.imag])
