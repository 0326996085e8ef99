"""Feature groups for graph coloring, cheapest first."""

from features.coloring import probes, structure
from features.group import FeatureGroup
from problems.coloring.answer import Coloring
from problems.coloring.graph import Graph

# The greedy group runs early, so that a solve has a coloring even with a very short timeout.
FEATURE_GROUPS: tuple[FeatureGroup[Graph, Coloring], ...] = (
    structure.TINY_PROBE,
    structure.GREEDY,
    structure.REDUCTION,
    probes.CLIQUE,
    probes.DSATUR,
    probes.MYCIELSKI,
    probes.EVICTION,
    probes.TABU,
    probes.CDCL,
    probes.TREE,
    structure.GAP,
    structure.CORE_GRAPH,
    structure.COMPRESSION,
)

BASELINE_FEATURES = (*structure.GREEDY.feature_names, *structure.CORE_GRAPH.feature_names)
